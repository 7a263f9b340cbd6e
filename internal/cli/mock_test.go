package cli

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"strings"
	"testing"
)

// startMock runs the command until the test ends, and returns the address in its envelope.
func startMock(t *testing.T, args ...string) string {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	printed, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- run(ctx, append([]string{"mock", "--listen", "127.0.0.1:0"}, args...), strings.NewReader(""), stdout, t.Output())
		_ = stdout.Close()
	}()
	t.Cleanup(func() {
		stop()
		if rest, _ := io.ReadAll(printed); <-status != 0 || strings.TrimSpace(string(rest)) != "" {
			t.Errorf("the mock failed, or printed more: %s", rest)
		}
	})
	var ready struct{ Data struct{ Address string } }
	if err := json.NewDecoder(printed).Decode(&ready); err != nil || ready.Data.Address == "" {
		t.Fatalf("the mock printed no address: %v", err)
	}
	return ready.Data.Address
}

func TestMockServesADocumentAndItsGraph(t *testing.T) {
	graph := tempFile(t, "graph.json", "")
	mustExecute(t, "build", libraryDocument(t), "--format", "2", "--output", graph)
	for _, source := range []string{libraryDocument(t), graph} {
		o := mustExecute(t, "call", source, "Books.List", "--backend", startMock(t, source, "--seed", "3"))
		if !strings.Contains(o.stdout, "[") {
			t.Errorf("%s: the call printed %s", source, o.stdout)
		}
	}
}

func TestMockRefusesBadFlags(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = taken.Close() }()
	for want, flag := range map[string]string{
		"other machines could reach": "--listen=0.0.0.0:0",
		"is not HOST:PORT":           "--listen=4010",
		"choose another port":        "--listen=" + taken.Addr().String(),
		"is no fault":                "--faults=slow",
	} {
		if o := execute(t, "", "mock", libraryDocument(t), flag); o.status == 0 || !strings.Contains(o.Error.Message, want) {
			t.Errorf("%s: exit %d, %s", flag, o.status, o.stdout)
		}
	}
}
