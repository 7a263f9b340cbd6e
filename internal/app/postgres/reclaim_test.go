//go:build unix

package postgres_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/app/postgres"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestReclaimEndsOnlyTheClustersOwnServer(t *testing.T) {
	testenv.NotQuick(t, "it runs PostgreSQL")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	programs, err := postgres.Find(filepath.Join(testenv.Root(t), ".tools", "postgres", "bin"))
	must(err)
	dir, copied := t.TempDir(), t.TempDir()
	opts := postgres.Options{Programs: programs, Data: filepath.Join(dir, "data"), Log: filepath.Join(dir, "log"), User: "test", Scratch: true}
	server, err := postgres.Start(t.Context(), opts)
	must(err)
	defer server.Stop()
	lockFile := filepath.Join(opts.Data, "postmaster.pid")
	lock, err := os.ReadFile(lockFile)
	must(err)

	must(os.WriteFile(filepath.Join(copied, "postmaster.pid"), lock, 0o600))
	must(postgres.Reclaim(t.Context(), copied))
	if _, err := os.Stat(lockFile); err != nil {
		t.Fatalf("reclaiming a copy ended the original's server: %v", err)
	}
	sockets := strings.Split(string(lock), "\n")[4]
	if _, err := os.Stat(sockets); err != nil {
		t.Fatalf("reclaiming a copy removed the original's socket: %v", err)
	}

	must(postgres.Reclaim(t.Context(), opts.Data))
	<-server.Exited()
	if _, err := os.Stat(sockets); err == nil {
		t.Errorf("%s is left", sockets)
	}

	bystander := exec.Command("sleep", "60") // as if it had been given a dead server's id
	must(bystander.Start())
	_, rest, _ := strings.Cut(string(lock), "\n")
	must(os.WriteFile(lockFile, []byte(strconv.Itoa(bystander.Process.Pid)+"\n"+rest), 0o644))
	must(postgres.Reclaim(t.Context(), opts.Data))
	again, err := postgres.Start(t.Context(), opts)
	if err == nil {
		again.Stop()
	}
	must(bystander.Process.Kill())
	_ = bystander.Wait()
	must(err)
	if signal := bystander.ProcessState.Sys().(syscall.WaitStatus).Signal(); signal != syscall.SIGKILL {
		t.Errorf("the bystander got %v", signal)
	}
}
