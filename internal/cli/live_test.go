package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAProjectFollowsItsDevelopmentServer(t *testing.T) {
	t.Chdir(t.TempDir())
	var version atomic.Int32
	url, _ := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/docs/openapi.yaml" {
			echoRequest(w, r)
			return
		}
		const document = "openapi: 3.1.0\ninfo: {title: Dev}\nservers: [{url: /api}]\npaths: {/a: {get: {operationId: get, summary: version%d}}}\n"
		_, _ = fmt.Fprintf(w, document, version.Load())
	}))
	source := url + "/docs/openapi.yaml"
	if o := mustExecute(t, "call", source, "get"); o.Data["result"] != "GET /api/a" {
		t.Errorf("got %s", o.stdout)
	}
	mustExecute(t, "init", source, "--mcp", "out")
	if text := textOf(t, "tangram-gen.yaml"); !strings.Contains(text, source) || strings.Contains(text, "sha256:") {
		t.Errorf("init wrote\n%s", text)
	}
	mustExecute(t, "generate")
	mustExecute(t, "generate", "--check")
	version.Add(1)
	if o := execute(t, "", "generate", "--check"); o.status != 1 {
		t.Errorf("after a change, --check exits with %d", o.status)
	}

	ctx, stop := context.WithCancel(t.Context())
	status := make(chan int, 1)
	go func() { status <- run(ctx, []string{"generate", "--watch"}, nil, io.Discard, io.Discard) }()
	for range 2 {
		want := fmt.Sprint("version", version.Load())
		eventually(t, want, func() bool {
			data, _ := os.ReadFile("out/tools.json")
			return strings.Contains(string(data), want)
		})
		version.Add(1)
	}
	stop()
	if <-status != 0 {
		t.Error("--watch failed")
	}
}
