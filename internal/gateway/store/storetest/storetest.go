// Package storetest runs one test on each kind of store.
package storetest

import (
	"database/sql"
	"fmt"
	"maps"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tangram-gen/tangram-gen/internal/app/postgres"
	"github.com/tangram-gen/tangram-gen/internal/tools/postgrestest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// Each runs every test on SQLite, on PostgreSQL and behind PgBouncer, each time with the location of an empty store.
func Each(t *testing.T, tests map[string]func(t *testing.T, location string)) {
	each(t, tests, func(testing.TB) {})
}

// EachSlow is [Each] for tests that take long. Their runs on a server need [testenv.NeedAll].
func EachSlow(t *testing.T, tests map[string]func(t *testing.T, location string)) {
	each(t, tests, testenv.NeedAll)
}

func each(t *testing.T, tests map[string]func(*testing.T, string), beforeServer func(testing.TB)) {
	t.Run("sqlite", func(t *testing.T) {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "a store?#%.db")) })
		}
	})
	t.Run("postgres", func(t *testing.T) {
		beforeServer(t)
		server := postgrestest.Start(t)
		eachSchema(t, server, tests, func(schema string) string { return server.URL("postgres") + "&search_path=" + schema })
	})
	t.Run("pgbouncer", func(t *testing.T) {
		beforeServer(t)
		server, roles := postgrestest.Start(t), make([]string, len(tests))
		for i := range roles {
			roles[i] = schemaName(i)
		}
		pooled := postgrestest.PgBouncer(t, server, roles...)
		eachSchema(t, server, tests, func(schema string) string { return pooled + "&user=" + schema })
	})
}

func schemaName(i int) string { return "test" + strconv.Itoa(i) }

// eachSchema gives each test a schema, which is much quicker to make than a database, and a role that has it by default.
func eachSchema(t *testing.T, server *postgres.Server, tests map[string]func(*testing.T, string), location func(schema string) string) {
	admin, err := pgx.Connect(t.Context(), server.URL("postgres"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = admin.Close(t.Context()) }()
	for i, name := range slices.Sorted(maps.Keys(tests)) {
		schema := schemaName(i)
		t.Run(name, func(t *testing.T) {
			if _, err := admin.Exec(t.Context(), "CREATE ROLE "+schema+" LOGIN; CREATE SCHEMA AUTHORIZATION "+schema); err != nil {
				t.Fatal(err)
			}
			tests[name](t, location(schema))
		})
		// PgBouncer keeps its connections, and the server has only a hundred.
		if _, err := admin.Exec(t.Context(), "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = $1", schema); err != nil {
			t.Fatal(err)
		}
	}
}

// Exec runs statements on a store, behind its back.
func Exec(t testing.TB, location, statements string) {
	t.Helper()
	driver, source := "pgx", location
	if !strings.HasPrefix(location, "postgres:") {
		driver, source = "sqlite", (&url.URL{Scheme: "file", Path: location, RawQuery: "_pragma=busy_timeout(10000)"}).String()
	}
	db, err := sql.Open(driver, source) // the store has registered both
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	if _, err := db.ExecContext(t.Context(), statements); err != nil {
		t.Fatal(err)
	}
}

// Dump returns all that a store holds: an SQLite file with its journal, or the value of every column in PostgreSQL.
func Dump(t testing.TB, location string) string {
	t.Helper()
	if !strings.HasPrefix(location, "postgres:") {
		// Closing the file here would drop the locks that SQLite holds on it in this process.
		dump, _ := exec.Command("cat", location, location+"-wal").Output() // there may be no journal
		return string(dump)
	}
	conn, err := pgx.Connect(t.Context(), location+"&default_query_exec_mode=cache_describe")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	rows, _ := conn.Query(t.Context(), "SELECT tablename FROM pg_tables WHERE schemaname = current_schema") // collecting reports a failure
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	var dump strings.Builder
	for i := 0; i < len(tables) && err == nil; i++ {
		for rows, _ = conn.Query(t.Context(), "SELECT * FROM "+tables[i]); rows.Next(); {
			values, _ := rows.Values()
			fmt.Fprintf(&dump, "%s\n", values)
		}
		err = rows.Err()
	}
	if err != nil {
		t.Fatal(err)
	}
	return dump.String()
}
