package skill

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// media returns a skill, and the folder beside it that it may use if files is set.
func media(t *testing.T, files string) (skill, work folder) {
	opts := permit("Photos.Create")
	opts.Files = files
	skill = write(t, load(t, "testdata/media.yaml"), opts)
	work = folder{t: t, dir: skill.path("../work")}
	work.put("cat.png", "a cat")
	work.put("../private.txt", "private")
	if err := os.Symlink("..", work.path("up")); err != nil {
		t.Fatal(err)
	}
	return skill, work
}

func (a answer) has(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(a.text, part) {
			t.Errorf("no %s in %s", part, a.text)
		}
	}
}

func TestMaxItems(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.RequestURI {
		case "/photos/live":
			w.Header().Set("Content-Type", "application/x-ndjson")
			_, _ = io.WriteString(w, "{\"n\":1}\n{\"n\":2}\n")
		case "/photos":
			w.Header().Set("Link", `<?page=2>; rel="next"`)
			_, _ = io.WriteString(w, `[{"id":1,"x":0},{"id":2}]`)
		case "/photos?page=2":
			w.Header().Set("Link", `<?page=3>; rel="next"`)
			_, _ = io.WriteString(w, `[{"id":12345678901234567890.10}]`)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()
	f, _ := media(t, "")
	call := func(ref, items string) answer {
		return f.run("", "call", ref, "--backend", server.URL, "--max-items", items, "--fields", "id,n")
	}
	const three = `"result":[{"id":1},{"id":2},{"id":12345678901234567890.10}]`
	call("Photos.List", "3").expect(t, 0, "").has(t, `"more":true`, three)
	call("Photos.List", "9").expect(t, 3, "upstream_failed").has(t, `"more":true`, three)
	call("Photos.Watch", "9").expect(t, 0, "").has(t, `"more":false`, `"result":[{"n":1},{"n":2}]`)
	call("Photos.Create", "9").expect(t, 2, "invalid_arguments")
}

func TestFilesStayInTheLockedFolder(t *testing.T) {
	t.Parallel()
	f, work := media(t, "../work")
	b := serve(t, "image/png", "\x89PNG\xff")
	upload := func(f folder, name string) answer {
		return f.run(`{"photo": {"file": "`+name+`"}}`, "call", "Photos.Create", "--backend", b.url)
	}
	save := func(f folder, name string) answer {
		return f.run("", "call", "Photos.List", "--backend", b.url, "--output", name)
	}
	for _, name := range []string{"../private.txt", "up/private.txt", work.path("cat.png")} {
		upload(f, name).expect(t, 3, "invalid_input")
	}
	for _, name := range []string{"../new.png", "up/new.png", "cat.png"} {
		save(f, name).expect(t, 2, "invalid_arguments")
	}
	without, _ := media(t, "")
	upload(without, "cat.png").expect(t, 3, "invalid_input").has(t, "--skill-files")
	save(without, "new.png").expect(t, 2, "invalid_arguments").has(t, "--skill-files")
	around, _ := media(t, "..")
	save(around, filepath.Base(around.dir)+"/new.png").expect(t, 2, "invalid_arguments").has(t, "lock")
	f.run("", "call", "Photos.List", "--backend", b.url, "--audit-path", work.path("cat.png")).expect(t, 2, "invalid_arguments")
	if sent := b.take(); sent != "" || work.read("cat.png") != "a cat" {
		t.Errorf("sent %q, and left %q", sent, work.read("cat.png"))
	}

	upload(f, "cat.png").expect(t, 0, "")
	if sent := b.take(); !strings.Contains(sent, `filename="cat.png"`) || !strings.Contains(sent, "a cat") {
		t.Errorf("sent %q", sent)
	}
	save(f, "new/dog.png").expect(t, 0, "").has(t, `"bytes":5`)
	if left, _ := os.ReadDir(work.path("new")); len(left) != 1 || work.read("new/dog.png") != "\x89PNG\xff" {
		t.Errorf("left %v", left)
	}
	// The folder "late" turns into a link once the name has been checked.
	const swap = `import os, runpy, sys
exists = os.path.lexists
def swap(path):
    if path.endswith("late/x.png") and not exists(os.path.dirname(path)):
        os.symlink("..", os.path.dirname(path))
    return exists(path)
os.path.lexists = swap
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")`
	f.python("", "-I", "-S", "-c", swap, f.path(entry), "call", "Photos.List", "--backend", b.url, "--output", "late/x.png").expect(t, 2, "invalid_arguments")
	if _, err := os.Stat(work.path("../x.png")); err == nil {
		t.Error("a file was saved outside the folder")
	}
	if _, err := Generate(load(t, "testdata/media.yaml"), Options{Files: "assets"}); err == nil {
		t.Error("a folder inside the skill was accepted")
	}
}

func TestADryRunSendsNothing(t *testing.T) {
	t.Parallel()
	f, b := notes(t, Options{}), serve(t, "application/json", "{}")
	f.env = []string{"TANGRAM_NOTES_TOKEN=very-secret"}
	a := f.run(`{"text": "hi"}`, "call", "Notes.Create", "--backend", b.url, "--dry-run").expect(t, 0, "")
	a.has(t, `"decision":"deny"`, `"Authorization":"Bearer [redacted]"`, `"body":"{\"text\":\"hi\"}"`)
	if sent := b.take(); sent != "" {
		t.Errorf("sent %s", sent)
	}
}

func TestAGatewayIsNeverPassedBy(t *testing.T) {
	t.Parallel()
	opts := Options{}
	opts.Policy.Deny = []string{"Notes.Delete"}
	f, direct := notes(t, opts), serve(t, "application/json", "{}")
	gateway := serve(t, "application/json", `{"ok":false,"error":{"code":"confirmation_required","message":"wait","approval":"a1"}}`)
	call := func(ref string, more ...string) answer {
		return f.run(`{"id": "n1"}`, append([]string{"call", ref, "--backend", direct.url}, more...)...)
	}
	for _, env := range [][]string{{"TANGRAM_GATEWAY=" + gateway.url}, {"TANGRAM_GATEWAY=", "TANGRAM_GATEWAY_TOKEN=t"}} {
		f.env = env
		call("Notes.Get").expect(t, 2, "invalid_arguments")
	}
	f.env = []string{"TANGRAM_GATEWAY=" + gateway.url, "TANGRAM_GATEWAY_TOKEN=t", "TANGRAM_NOTES_TOKEN=very-secret"}
	call("Notes.Delete").expect(t, 3, "policy_denied")
	if sent := gateway.take(); sent != "" {
		t.Errorf("sent %s", sent)
	}
	call("Notes.Update", "--approval", "a0").expect(t, 3, "confirmation_required").has(t, `"approval":"a1"`, "--approval a1")
	if sent := gateway.take(); !strings.HasPrefix(sent, "POST /v1/invoke Bearer t ") || !strings.Contains(sent, `"approval":"a0"`) || strings.Contains(sent, "very-secret") {
		t.Errorf("sent %s", sent)
	}
	f.run("", "search", "update note").has(t, `"policy":"gateway","ref":"Notes.Update"`, `"policy":"deny","ref":"Notes.Delete"`)
	if sent := direct.take(); sent != "" {
		t.Errorf("sent directly: %s", sent)
	}
}
