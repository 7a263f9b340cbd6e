package docs

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

const goAroundProgram = `package main

import (
	"context"
	"fmt"
	"log"

	"example.test/around/library"
	"example.test/around/library/tangram"
)

func main() {
	ctx, url, card := context.Background(), %q, %q
	%s
}
`

// Each language's example on the page must send the same three requests.
func TestGoingAroundTheDocument(t *testing.T) {
	testenv.NotQuick(t, "it compiles a client in each language")
	page, program := pages(t)["guides/wrong-documents.md"], testenv.Program(t)
	source := filepath.Join(testenv.Root(t), "examples/library/openapi.yaml")
	for language, run := range map[string]func(t *testing.T, dir, url, code string) string{
		"go": func(t *testing.T, dir, url, code string) string {
			save(t, dir, "go.mod", "module example.test/around\n\ngo 1.24\n")
			save(t, dir, "main.go", fmt.Sprintf(goAroundProgram, url, server.Card, code))
			testenv.Run(t, dir, nil, program, "generate", source, "--go", "library")
			return testenv.Run(t, dir, nil, "go", "run", ".")
		},
		"python": func(t *testing.T, dir, url, code string) string {
			save(t, dir, "main.py", fmt.Sprintf("url, card = %q, %q\n%s", url, server.Card, code))
			testenv.Run(t, dir, nil, program, "generate", source, "--python", "library", "--bare")
			return testenv.Run(t, dir, nil, filepath.Join(filepath.Dir(testenv.Tool(t, "mypy")), "python"), "main.py")
		},
		"ts": func(t *testing.T, dir, url, code string) string {
			code = strings.Replace(code, `from "library"`, `from "./library/index.js"`, 1)
			save(t, dir, "package.json", `{"type": "module"}`)
			save(t, dir, "main.ts", fmt.Sprintf("const url = %q, card = %q;\n%s", url, server.Card, code))
			testenv.Run(t, dir, nil, program, "generate", source, "--typescript", "library", "--bare")
			testenv.Run(t, dir, nil, testenv.Tool(t, "tsc"), "--strict", "--target", "es2023", "--module", "nodenext", "main.ts")
			return testenv.Run(t, dir, nil, testenv.Tool(t, "node"), "main.js")
		},
	} {
		t.Run(language, func(t *testing.T) {
			url, requests := recordedLibrary(t)
			code := regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```").FindStringSubmatch(page)[1]
			if printed := run(t, t.TempDir(), url, code); !regexp.MustCompile(`^on_loan 200 .*opens.*09:00`).MatchString(printed) {
				t.Errorf("it printed %s", printed)
			}
			want := []string{`POST /books/b1/borrow?notify=mail {"days":60,"branch":"north"}`, "GET /books ", "GET /hours "}
			if got := requests(); !slices.Equal(got, want) {
				t.Errorf("it sent %q, want %q", got, want)
			}
		})
	}
}

// recordedLibrary starts the library, and returns a function that lists the requests that it has had.
func recordedLibrary(t *testing.T) (url string, requests func() []string) {
	var mu sync.Mutex
	var seen []string
	library := server.New()
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		seen = append(seen, fmt.Sprintf("%s %s %s", r.Method, r.RequestURI, body))
		mu.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		library.ServeHTTP(w, r)
	}))
	t.Cleanup(service.Close)
	return service.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}

func save(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
