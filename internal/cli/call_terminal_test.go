//go:build unix

package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

const shelfDocument = `openapi: 3.1.0
info: {title: shelf, version: "1"}
paths:
  /books:
    get:
      operationId: listBooks
      tags: [books]
      parameters:
        - {name: limit, in: query, schema: {type: integer}}
        - {name: state, in: query, schema: {enum: [open, in progress, "x:y=z", "a$(touch ran)` + "`touch ran`" + `;'\"*!b", "e\u001b[2J", "n\ntouch ran"]}}
      responses: {"200": {description: Books., content: {application/json: {schema: {type: array, items: {}}}}}}
    post:
      operationId: createBook
      tags: [books]
      requestBody:
        content:
          multipart/form-data:
            schema: {type: object, properties: {title: {type: string}, cover: {type: string, format: binary}}}
      responses: {"200": {description: Made., content: {application/json: {schema: {}}}}}
`

func serveShelf(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if r.Method == http.MethodGet {
		w.Header().Set("X-Total-Count", "9")
		console.Printf(w, `[{"id":1,"title":"Moby\u001b]0;x\u0007\u009b2J, a title that is too long"}]`)
		return
	}
	seen := r.FormValue("title")
	if file, header, err := r.FormFile("cover"); err == nil {
		data, _ := io.ReadAll(file)
		seen += " " + header.Filename + " " + string(data)
	}
	_ = json.NewEncoder(w).Encode(seen)
}

func TestWordsWithFilesAndStandardInput(t *testing.T) {
	url, _ := countingServer(t, http.HandlerFunc(serveShelf))
	dir := filepath.Dir(tempFile(t, "shelf.yaml", shelfDocument))
	env := []string{"PATH=" + filepath.Dir(testenv.Program(t)) + string(os.PathListSeparator) + os.Getenv("PATH"), "URL=" + url}
	const prelude = `mkdir -p art; printf PNG > art/c.png; echo '{"title":"json"}' > in.json
make() { tangram-gen call shelf.yaml Books.Create "$@" --backend "$URL" --permit '*' 2>&1; }; `
	for script, want := range map[string]string{
		`make title=14 cover=@art/c.png`:                                     `"result":"14 c.png PNG"`,
		`printf piped | make cover=@-`:                                       `"result":" stdin piped"`,
		`make cover=@art/c.png < in.json`:                                    `"result":"json c.png PNG"`,
		`cat in.json | make cover=@art/c.png --input-json -`:                 `"result":"json c.png PNG"`,
		`make title=w --input-json '{"cover":{"file":"c.png"}}' --files art`: `"result":"w c.png PNG"`,
		`cat in.json | make cover=@art/c.png`:                                `standard input is not read`,
		`printf 'a\nb\n' | while read -r t; do make title=$t; done`:          `"result":"b"`,
		`make titel=x || :`:                                                  `{"code":"invalid_input","message":"not sent: titel: there is no such input; did you mean title?"}`,
	} {
		if got := testenv.Run(t, dir, env, "bash", "-c", prelude+script); !strings.Contains(got, want) {
			t.Errorf("%s: %s", script, got)
		}
	}
}

func TestAListIsATableOnlyAtATerminal(t *testing.T) {
	url, _ := countingServer(t, http.HandlerFunc(serveShelf))
	args := []string{"call", tempFile(t, "shelf.yaml", shelfDocument), "Books.List", "limit=1", "--backend", url}
	for flags, want := range map[string]string{
		"":              "id  title\n1   Moby�]0;x��2J, a title th…\n\n1 item\nThere are 9 items in all; to collect them, add --max-items N\n",
		"--format json": "[\n  {\n    \"id\": 1,",
		"--json":        `{"data":{`,
	} {
		screen, terminal, err := pty.Open()
		if err != nil {
			t.Fatal(err)
		}
		_ = pty.Setsize(terminal, &pty.Winsize{Cols: 30, Rows: 24})
		run(t.Context(), append(args, strings.Fields(flags)...), nil, terminal, io.Discard)
		_ = terminal.Close()
		shown, _ := io.ReadAll(screen) // ends in an error once the terminal is closed
		_ = screen.Close()
		if got := strings.ReplaceAll(string(shown), "\r\n", "\n"); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %q", flags, got)
		}
	}
	if o := mustExecute(t, args...); o.Data["more"] != true {
		t.Errorf("a pipe got %s", o.stdout)
	}
	if o := mustExecute(t, append(args, "--columns", "id")...); !strings.HasPrefix(o.stdout, "id\n1\n") {
		t.Errorf("a pipe that asked for columns got %s", o.stdout)
	}
}

// TestCompletionInBash types lines with tabs into an interactive shell, whose tangram-gen records its arguments.
func TestCompletionInBash(t *testing.T) {
	dir := filepath.Dir(tempFile(t, "shelf.yaml", shelfDocument))
	putFile(t, dir+"/pics/a cover.png", "")
	lines := [][2]string{
		{"Books.L\tli\t5 st\to\t", "Books.List|limit=5|state=open|"},
		{"listB\tstate=i\t", "listBooks|state=in progress|"},
		{"Books.List state='in p\t", "Books.List|state=in progress|"},
		{"Books.List --retries 1 state=x:\t", "Books.List|--retries|1|state=x:y=z|"},
		{"Books.List state=a\t", "Books.List|state=a$(touch ran)`touch ran`;'\"*!b|"},
		{"Books.List state=\"a\t\"", "Books.List|state=a|"},
		{"Books.List state=e\t state=n\t", "Books.List|state=e|state=n|"},
		{"Books.C\tco\t@p\t\t", "Books.Create|cover=@pics/a cover.png|"},
	}
	program := testenv.Program(t)
	putFile(t, dir+"/rc", `source <('`+program+`' completion bash); SHELF=shelf.yaml
tangram-gen() { if [[ $1 == __complete ]]; then '`+program+`' "$@"; else printf '%s|' "${@:3}" >> typed; echo >> typed; fi; }`)
	var keys, want string
	for _, line := range lines {
		keys, want = keys+"tangram-gen call $SHELF "+line[0]+"\n", want+line[1]+"\n"
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	bash := exec.CommandContext(ctx, "bash", "--noprofile", "--rcfile", "rc", "-i")
	bash.Dir, bash.Env = dir, append(os.Environ(), "HOME="+dir, "TERM=dumb", "INPUTRC="+os.DevNull)
	screen, err := pty.Start(bash)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = screen.Close() }()
	console.Printf(screen, "%sexit\n", keys)
	shown, _ := io.ReadAll(screen) // ends in an error once bash has gone
	_ = bash.Wait()
	if got := textOf(t, dir+"/typed"); got != want || bytes.Contains(shown, []byte("\x1b[2J")) {
		t.Errorf("got\n%s\nwant\n%s\non the screen\n%q", got, want, shown)
	}
	if _, err := os.Stat(dir + "/ran"); err == nil {
		t.Error("the shell ran a document's text")
	}
}

func TestCompletionOfSources(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	url, requests := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { console.Printf(w, "%s", shelfDocument) }))
	t.Chdir(filepath.Dir(tempFile(t, "shelf.yaml", shelfDocument)))
	putFile(t, "remote.yaml", "openapi: 3.1.0\npaths: {/a: {$ref: '"+url+"/a.yaml'}}\n")
	putFile(t, "tangram-gen.yaml", "sources: {shelf: {source: shelf.yaml, exclude: [Books.Create]}}\n")
	for line, want := range map[string]string{
		url + "/openapi.yaml B": "", url + "/openapi.yaml#sha256=" + strings.Repeat("0", 64) + " B": "", "remote.yaml --remote-refs A": "",
		"--config tangram-gen.yaml shelf B": "Books.List\n", "--config none.yaml shelf B": "", "shelf.yaml --include Books.Create B": "Books.Create\n",
		"shelf.yaml --backend " + url + " Books.List state=": "state=open\nstate=x:y=z\n",
	} {
		if got := mustExecute(t, strings.Split("__complete call "+line, " ")...).stdout; got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	if requests.Load() > 0 {
		t.Errorf("completion sent %d requests", requests.Load())
	}
}
