// Package postgrestest gives a test a PostgreSQL server of its own.
package postgrestest

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/app/postgres"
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

// poolerConfig has fewer connections than a client opens, and wipes each after every
// transaction, so that whatever relies on a session fails at once.
const poolerConfig = `[databases]
* = host=%[1]s port=%[2]s
[pgbouncer]
unix_socket_dir = %[1]s
listen_port = 6432
auth_type = trust
auth_file = %[1]s/users
pool_mode = transaction
default_pool_size = 3
max_client_conn = 500
server_round_robin = 1
server_reset_query_always = 1
log_connections = 0
log_disconnections = 0
`

// PgBouncer runs one in transaction mode in front of server until the test
// ends. It admits the given roles, and returns a URL that lacks only "&user=ROLE".
func PgBouncer(t testing.TB, server *postgres.Server, roles ...string) string {
	t.Helper()
	direct, err := url.Parse(server.URL("postgres"))
	if err != nil {
		t.Fatal(err)
	}
	dir, users := direct.Query().Get("host"), ""
	for _, role := range roles {
		users += fmt.Sprintf("%q \"\"\n", role)
	}
	for name, text := range map[string]string{"users": users, "pgbouncer.ini": fmt.Sprintf(poolerConfig, dir, direct.Query().Get("port"))} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	log, err := os.Create(filepath.Join(dir, "pgbouncer.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	pooler := exec.CommandContext(t.Context(), testenv.Tool(t, "pgbouncer"), append(serverUser(), filepath.Join(dir, "pgbouncer.ini"))...)
	pooler.Stderr = log
	if err := pooler.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pooler.Wait() }) // the end of the test's context kills it
	if !awaitSocket(filepath.Join(dir, ".s.PGSQL.6432")) {
		said, _ := os.ReadFile(log.Name())
		t.Fatalf("PgBouncer did not start:\n%s", said)
	}
	return "postgres:///postgres?" + url.Values{"host": {dir}, "port": {"6432"}}.Encode()
}

// serverUser returns the flags with which root runs PgBouncer as the account that a new cluster has.
func serverUser() []string {
	if os.Geteuid() != 0 {
		return nil
	}
	if _, err := user.Lookup("postgres"); err != nil {
		return []string{"--user", "nobody"}
	}
	return []string{"--user", "postgres"}
}

func awaitSocket(path string) bool {
	for end := time.Now().Add(30 * time.Second); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("unix", path); err == nil {
			_ = conn.Close()
			return true
		}
	}
	return false
}
