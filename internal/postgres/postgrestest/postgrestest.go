// Package postgrestest gives a test a PostgreSQL server of its own.
package postgrestest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/postgres"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// Options returns those of a new scratch cluster, which is removed after the test.
// Under -short the test is skipped.
func Options(t testing.TB) postgres.Options {
	t.Helper()
	if testing.Short() {
		t.Skip("-short starts no PostgreSQL; run scripts/test")
	}
	programs, err := postgres.Find(filepath.Join(testenv.Root(t), ".tools", "postgres", "bin"))
	if err != nil {
		t.Fatalf("%v; scripts/test does that", err)
	}
	dir, err := os.MkdirTemp("", "cluster") // t.TempDir is closed to the server's account
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if err := os.Chmod(dir, 0o711); err != nil {
		t.Fatal(err)
	}
	return postgres.Options{Programs: programs, Data: filepath.Join(dir, "data"), Log: filepath.Join(dir, "log"), User: "test", Scratch: true}
}

// Start runs a server with a new cluster until the test ends.
func Start(t testing.TB) *postgres.Server {
	t.Helper()
	server, err := postgres.Start(t.Context(), Options(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server
}
