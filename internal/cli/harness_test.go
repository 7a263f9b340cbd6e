package cli

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// An outcome is how one run of the command ended.
type outcome struct {
	status         int
	stdout, stderr string
	Data           map[string]any
	Error          agent.Error
}

func execute(t testing.TB, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	o := outcome{status: run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)}
	o.stdout, o.stderr = stdout.String(), stderr.String()
	if strings.HasPrefix(o.stdout, "{") {
		if err := json.Unmarshal(stdout.Bytes(), &o); err != nil {
			t.Fatalf("%v: standard output is not one envelope: %v", args, err)
		}
	}
	return o
}

func mustExecute(t testing.TB, args ...string) outcome {
	t.Helper()
	o := execute(t, "", args...)
	if o.status != 0 {
		t.Fatalf("%v: exit %d\n%s%s", args, o.status, o.stdout, o.stderr)
	}
	return o
}

func libraryDocument(t testing.TB) string {
	return filepath.Join(testenv.Root(t), "examples", "library", "openapi.yaml")
}

// ordersPackage returns the example package, and puts Pkl on PATH.
func ordersPackage(t testing.TB) string {
	t.Setenv("PATH", filepath.Dir(testenv.Pkl(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	return filepath.Join(testenv.Root(t), "examples", "orders")
}

func tempFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// countingServer serves handler on loopback, and counts the requests.
func countingServer(t testing.TB, handler http.Handler) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func folderContents(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(data)
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("%s: %d files, %v", dir, len(files), err)
	}
	return files
}
