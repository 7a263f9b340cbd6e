package mcp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A Folder is a generated folder that matched its lock.
type Folder struct {
	API         string // the graph's name
	Definitions *Definitions
	Grants      Grants
	// Graph decodes, the first time, the bytes that were there at Open.
	Graph func() (*ir.Graph, error)
}

// IsFolder reports whether path is meant for [Open], even if files are missing from it.
func IsFolder(path string) bool {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(path, name))
		return err == nil
	}
	return !has("manifests") && slices.ContainsFunc([]string{toolsFile, policyFile, gen.DefaultLock}, has)
}

// Open checks a generated folder against its lock, and reads it.
func Open(dir string) (*Folder, error) {
	if err := verify(dir); err != nil {
		return nil, err
	}
	var (
		tools  storedTools
		index  storedIndex
		policy storedPolicy
	)
	for name, into := range map[string]any{toolsFile: &tools, indexFile: &index, policyFile: &policy} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err == nil {
			err = json.Unmarshal(data, into)
		}
		if err != nil {
			return nil, fmt.Errorf("%s is not a folder that `generate --mcp` wrote; name one, or a source", dir)
		}
	}
	if index.Format != format || policy.Format != format {
		return nil, fmt.Errorf("%s was written by another version of tangram-gen; generate it again", dir)
	}
	graph, err := os.ReadFile(filepath.Join(dir, graphFile))
	if err != nil {
		return nil, err
	}
	index.Tools = tools.Tools
	decode := sync.OnceValues(func() (*ir.Graph, error) { return ir.Decode(graph) })
	return &Folder{index.API, &index.Definitions, grantsFrom(policy.Actions), decode}, nil
}

func verify(dir string) error {
	// Verify would otherwise settle for a lock in some folder below.
	if _, err := os.Stat(filepath.Join(dir, gen.DefaultLock)); err != nil {
		return fmt.Errorf("%s has no %s; generate it again", dir, gen.DefaultLock)
	}
	report, err := gen.Verify(dir)
	if err != nil || report.Clean() {
		return err
	}
	changes := make([]string, len(report.Changes))
	for i, change := range report.Changes {
		changes[i] = fmt.Sprintf("%s is %s", change.Path, change.Status)
	}
	return fmt.Errorf("%s; restore the folder, or generate it again with --force", strings.Join(changes, ", "))
}
