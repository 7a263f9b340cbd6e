// Package scripttest gives tests an engine for scripts without linking QuickJS, which the race detector cannot check.
package scripttest

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent/script"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

var built struct {
	sync.Mutex
	path string
}

// Program returns the path of tangram-gateway as this checkout builds it. Go keeps a
// tool in its build cache, so all packages' tests share one link.
func Program(t testing.TB) string {
	t.Helper()
	built.Lock()
	defer built.Unlock()
	if built.path == "" {
		built.path = strings.TrimSpace(testenv.Run(t, testenv.Root(t), nil, "go", "tool", "-n", "tangram-gateway"))
	}
	return built.path
}

// Engine returns an engine that starts [Program].
func Engine(t testing.TB) *script.Engine {
	t.Helper()
	path := Program(t)
	return script.NewEngine(func() (string, error) { return path, nil }, 0)
}

// OnPath lets [script.FindProgram] find [Program], in this test and in the programs that it starts.
func OnPath(t testing.TB) {
	t.Helper()
	t.Setenv("PATH", filepath.Dir(Program(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
}
