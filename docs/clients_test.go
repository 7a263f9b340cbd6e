package docs

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

const goProgram = `package main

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

// runClient generates the library's client in a language, and runs code that has it, url and card. It returns the output.
func runClient(t *testing.T, language, url, code string) string {
	testenv.NotQuick(t, "it compiles a client")
	dir := t.TempDir()
	generate := func(flags ...string) {
		source := filepath.Join(testenv.Root(t), "examples/library/openapi.yaml")
		testenv.Run(t, dir, nil, testenv.Program(t), append([]string{"generate", source}, flags...)...)
	}
	switch language {
	case "go":
		save(t, dir, "go.mod", "module example.test/around\n\ngo 1.24\n")
		save(t, dir, "main.go", fmt.Sprintf(goProgram, url, server.Card, code))
		generate("--go", "library")
		return testenv.Run(t, dir, nil, "go", "run", ".")
	case "python":
		save(t, dir, "main.py", fmt.Sprintf("url, card = %q, %q\n%s", url, server.Card, code))
		generate("--python", "library", "--bare")
		return testenv.Run(t, dir, nil, filepath.Join(filepath.Dir(testenv.Tool(t, "mypy")), "python"), "main.py")
	default:
		code = strings.Replace(code, `from "library"`, `from "./library/index.js"`, 1)
		save(t, dir, "package.json", `{"type": "module"}`)
		save(t, dir, "main.ts", fmt.Sprintf("const url = %q, card = %q;\n%s", url, server.Card, code))
		generate("--typescript", "library", "--bare")
		testenv.Run(t, dir, nil, testenv.Tool(t, "tsc"), "--strict", "--target", "es2023", "--module", "nodenext", "main.ts")
		return testenv.Run(t, dir, nil, testenv.Tool(t, "node"), "main.js")
	}
}

func TestTheREADMEsClientsFindTheBook(t *testing.T) {
	for language, program := range map[string]string{
		"python": "import library\n%sprint(books[0].title)",
		"ts":     "import * as library from \"library\";\n%sconsole.log(books[0]?.title);",
	} {
		t.Run(language, func(t *testing.T) {
			url, _ := recordedLibrary(t)
			if printed := runClient(t, language, url, fmt.Sprintf(program, block(t, "../README.md", language))); printed != "Moby-Dick\n" {
				t.Errorf("it printed %s", printed)
			}
		})
	}
}

// Each language's example on the page must send the same three requests.
func TestGoingAroundTheDocument(t *testing.T) {
	for _, language := range []string{"go", "python", "ts"} {
		t.Run(language, func(t *testing.T) {
			url, requests := recordedLibrary(t)
			printed := runClient(t, language, url, block(t, "guides/wrong-documents.md", language))
			if !regexp.MustCompile(`^on_loan 200 .*opens.*09:00`).MatchString(printed) {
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
