package gateway

import (
	"io/fs"
	"os"
	"slices"
	"strings"
)

// isOwnFile reports whether a file holds the gateway's keys or store, or a secret of any connection.
func (g *Gateway) isOwnFile(file fs.FileInfo) bool {
	paths := slices.Concat(g.opts.PrivateFiles, g.store.Files(), []string{g.keys.Path()})
	for _, c := range g.catalog.latest.Load().connections { // authenticating the caller has loaded them
		paths = append(paths, c.ClientCert, c.ClientKey) // the first may hold the key too
		for _, reference := range c.Secrets {
			if path, ok := strings.CutPrefix(reference, "file:"); ok {
				paths = append(paths, path)
			}
		}
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		own, err := os.Stat(path)
		return err == nil && os.SameFile(own, file)
	})
}
