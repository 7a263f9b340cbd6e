package conformance

import (
	"path/filepath"
	"testing"
)

func TestConnectors(t *testing.T) {
	paths, err := filepath.Glob("connectors/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { runFile(t, path) })
	}
}
