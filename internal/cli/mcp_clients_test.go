package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// serveMCP runs the mcp command on a free loopback port until the test ends, and returns its URL.
func serveMCP(t *testing.T, args ...string) string {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	log, stderr := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- run(ctx, append(append([]string{"mcp"}, args...), "--http", "127.0.0.1:0"), strings.NewReader(""), io.Discard, stderr)
		_ = stderr.Close()
	}()
	t.Cleanup(func() {
		_ = log.Close()
		stop()
		if <-status != 0 {
			t.Error("the server did not stop cleanly")
		}
	})
	line, _ := bufio.NewReader(log).ReadString('\n')
	_, url, ready := strings.Cut(strings.TrimSpace(line), "serving MCP at ")
	if !ready {
		t.Fatalf("%v: %s", args, line)
	}
	return url
}

func runWithMCPPackages(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = filepath.Join(testenv.Root(t), ".tools", "mcp"), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func TestOfficialMCPClients(t *testing.T) {
	python := filepath.Join(filepath.Dir(testenv.Tool(t, "mcp")), "python")
	clients := map[string]string{"client.py": python, "client.mjs": testenv.Tool(t, "node22")}
	program := filepath.Join(t.TempDir(), "tangram-gen")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", program, "../../cmd/tangram-gen").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Setenv("TANGRAM_LIBRARY_TOKEN", server.Card)
	t.Setenv(mcpTokenEnv, "for-the-mcp-server-alone")
	const want = `{"revision":%q,"tools":["books_borrow","books_list"],"before":"on_shelf","asked":[%q],"after":"on_loan"}`
	for script, interpreter := range clients {
		for _, revision := range []string{"2025-11-25", "2026-07-28"} {
			for _, transport := range []string{"stdio", "http"} {
				t.Run(script+" "+revision+" "+transport, func(t *testing.T) {
					backend, requests := countingServer(t, server.New())
					args := []string{libraryDocument(t), "--backend", backend, "--allow", "Books.Borrow"}
					if transport == "http" {
						args = []string{serveMCP(t, args...)}
					} else {
						args = append([]string{program, "mcp"}, args...)
					}
					path := filepath.Join(testenv.Root(t), "internal", "cli", "testdata", "mcp", script)
					got := runWithMCPPackages(t, interpreter, append([]string{path, revision}, args...)...)
					if got != fmt.Sprintf(want, revision, strings.TrimSpace(mcpManualBlocks(t, "text")[1])) || requests.Load() != 2 {
						t.Errorf("%d requests, and %s", requests.Load(), got)
					}
				})
			}
		}
	}
}

// The suite's other scenarios expect particular tools.
func TestMCPConformance(t *testing.T) {
	node := testenv.Tool(t, "node22")
	backend, _ := countingServer(t, server.New())
	url := serveMCP(t, libraryDocument(t), "--backend", backend)
	for revision, scenarios := range map[string][]string{
		"2025-11-25": {"server-initialize", "ping", "tools-list", "server-session-lifecycle", "server-sse-multiple-streams", "dns-rebinding-protection"},
		"2026-07-28": {"tools-list", "caching", "http-header-validation", "dns-rebinding-protection"},
	} {
		for _, scenario := range scenarios {
			t.Run(revision+" "+scenario, func(t *testing.T) {
				out := runWithMCPPackages(t, node, "node_modules/.bin/conformance", "server", "--url", url, "--scenario", scenario, "--spec-version", revision)
				if !strings.Contains(out, ", 0 failed") || strings.Contains(out, "Passed: 0/") {
					t.Error(out)
				}
			})
		}
	}
}
