package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
)

//go:embed launcher.mjs
var launcher []byte

// writeTarball packs every platform's program into one package, so that one
// lock file serves a whole team and nothing is downloaded at installation.
func writeTarball(out, version string, files []file) error {
	manifest, err := json.MarshalIndent(map[string]any{
		"name": "tangram-gen", "version": version, "description": summary, "license": "MIT",
		"bin": map[string]string{"tangram-gen": "launcher.mjs"}, "engines": map[string]string{"node": ">=20"},
	}, "", "  ")
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	for _, f := range append([]file{{"package.json", manifest, 0o644}, {"launcher.mjs", launcher, 0o755}}, files...) {
		header := &tar.Header{Name: "package/" + f.path, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: epoch}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	if err := errors.Join(archive.Close(), compressed.Close()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, "tangram-gen-"+version+".tgz"), packed.Bytes(), 0o644)
}
