package postgres_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tangram-gen/tangram-gen/internal/app/postgres"
	"github.com/tangram-gen/tangram-gen/internal/tools/postgrestest"
)

func TestDataSurvivesARestartAndThePortNeedsThePassword(t *testing.T) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	opts := postgrestest.Options(t)
	opts.Port = free.Addr().(*net.TCPAddr).Port
	free.Close()
	execute := func(url, sql string) error {
		conn, err := pgx.Connect(t.Context(), url)
		if err == nil {
			defer conn.Close(t.Context())
			_, err = conn.Exec(t.Context(), sql)
		}
		return err
	}
	start := func() *postgres.Server {
		server, err := postgres.Start(t.Context(), opts)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(server.Stop)
		return server
	}

	first := start()
	if err := execute(first.URL("postgres"), "CREATE TABLE kept (n int); ALTER ROLE test PASSWORD 'right'"); err != nil {
		t.Fatal(err)
	}
	if _, err := postgres.Start(t.Context(), opts); err == nil || !strings.Contains(err.Error(), "postmaster.pid") {
		t.Errorf("a second server on the same data: %v", err)
	}
	first.Stop()
	start()
	for password, admitted := range map[string]bool{"right": true, "wrong": false, "": false} {
		err := execute(fmt.Sprintf("postgres://test:%s@127.0.0.1:%d/postgres", password, opts.Port), "SELECT * FROM kept")
		if (err == nil) != admitted {
			t.Errorf("with the %s password: %v", password, err)
		}
	}
}
