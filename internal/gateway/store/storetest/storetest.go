// Package storetest runs one test on each kind of store.
package storetest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tangram-gen/tangram-gen/internal/postgres/postgrestest"
)

// Each runs every test on SQLite and on PostgreSQL, each time with the location of an empty store.
func Each(t *testing.T, tests map[string]func(t *testing.T, location string)) {
	t.Run("sqlite", func(t *testing.T) {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "a store?#%.db")) })
		}
	})
	t.Run("postgres", func(t *testing.T) {
		url, n := postgrestest.Start(t).URL("postgres"), 0
		admin, err := pgx.Connect(t.Context(), url)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = admin.Close(t.Context()) }()
		for name, test := range tests {
			n++
			schema := "test" + strconv.Itoa(n) // much quicker to make than a database
			if _, err := admin.Exec(t.Context(), "CREATE SCHEMA "+schema); err != nil {
				t.Fatal(err)
			}
			t.Run(name, func(t *testing.T) { test(t, url+"&search_path="+schema) })
		}
	})
}

// Dump returns all that a store holds: an SQLite file with its journal, or the value of every column in PostgreSQL.
func Dump(t testing.TB, location string) string {
	t.Helper()
	if !strings.HasPrefix(location, "postgres:") {
		// Closing the file here would drop the locks that SQLite holds on it in this process.
		dump, _ := exec.Command("cat", location, location+"-wal").Output() // there may be no journal
		return string(dump)
	}
	conn, err := pgx.Connect(t.Context(), location)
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
