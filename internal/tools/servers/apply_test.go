package servers

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent/script/scripttest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// tidyGitea has steps that use earlier results, that change what later ones set, and that cannot be undone.
const tidyGitea = `
for (const issue of await api.all("Issue.List", {repo: "demo"})) {
  await api.call("Issue.Edit", {repo: "demo", index: issue.number, title: "[stale] " + issue.title, state: "closed"})
}
const label = await api.call("Issue.CreateLabel", {repo: "demo", name: "stale", color: "#00aabb"})
await api.call("Issue.AddLabel", {repo: "demo", index: 1, labels: [label.id]})
await api.call("Issue.Edit", {repo: "demo", index: 1, title: ` + "`see label ${label.id}`" + `})
await api.call("POST /user/repos", {name: "archive"})
await api.call("PATCH /repos/{owner}/{repo}", {repo: "archive", description: "Old things"})
await api.call("PATCH /repos/{owner}/{repo}", {repo: "inbox", name: "outbox"})
await api.call("PATCH /repos/{owner}/{repo}", {repo: "outbox", description: "Renamed"})
await api.call("PUT /repos/{owner}/{repo}/topics", {repo: "demo", topics: ["tidy"]})
`

func TestGiteaApply(t *testing.T) {
	testenv.NeedAll(t)
	s, _, token := startGitea(t)
	h, w := s.plain(t, ""), newWorkspace(t, s)
	for _, name := range []string{"demo", "inbox"} {
		h.post("/user/repos", object{"name": name})
	}
	for _, title := range []string{"Crash on start", "Café ☕"} {
		h.post(repo+"/issues", object{"title": title})
	}
	env := append(withToken(token), "PATH="+filepath.Dir(scripttest.Program(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	run := func(command string, args ...string) (data any) {
		t.Helper()
		args = append(args, "--backend", s.url, "--permit", "*", "--pin", "owner="+username, "--unpinned", "POST /user/repos")
		printed, err := w.command(t, env, w.tangramGen(command, args...)...).Output()
		if err != nil || json.Unmarshal(printed, &data) != nil {
			t.Fatalf("%s: %v: %s", command, err, printed)
		}
		return at(data, "data")
	}
	writeFile(t, w.path("tidy.js"), []byte(tidyGitea))
	run("script", "tidy.js", "--plan", "plan.json")
	text := at(run("apply", "plan.json", "--show"), "text").(string)
	for _, want := range []string{`title: "Café ☕" -> "[stale] Café ☕"`, "No undo: name is the name by which the thing is found"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in\n%s", want, text)
		}
	}
	run("apply", "plan.json", "--undo", "undo.json")
	h.stored(h.get(repo+"/issues/1"), object{"title": "see label 1", "state": "closed"})
	h.stored(h.get("/repos/"+username+"/outbox"), object{"description": "Renamed"})

	run("apply", "undo.json")
	h.stored(h.get(repo+"/issues/1"), object{"title": "Crash on start", "state": "open"})
	h.stored(h.get(repo+"/issues/2"), object{"title": "Café ☕", "state": "open"})
	h.stored(h.get("/repos/"+username+"/archive"), object{"description": ""})
}
