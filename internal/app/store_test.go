package app_test

import (
	"archive/zip"
	"bytes"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/examples/todo"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestAnInstalledAppKeepsItsDataUntilItIsUninstalled(t *testing.T) {
	u := newUser(t)
	u.write(".git/config", "")
	root := u.succeeds("app", "install", "todo").Data.Installed.Root
	if _, err := os.Stat(filepath.Join(root, ".git")); err == nil || filepath.Base(root) != "com.example__todo" {
		t.Errorf("the app is in %s, where .git gives %v", root, err)
	}
	const id = "com.example/todo"
	run := u.start("run", id, "--no-ui")
	run.ready()
	u.add(id, "kept")
	u.refused(u.start("app", "install", "todo", "--force").finish(), "invalid_arguments", "is running")
	u.refused(u.start("app", "uninstall", id, "--yes").finish(), "invalid_arguments", "is running")
	run.interrupt()

	u.refused(u.start("app", "install", "todo").finish(), "invalid_arguments", "already installed", "--force")
	manifest := u.read("manifests/app.pkl")
	u.write("manifests/app.pkl", "not Pkl")
	u.refused(u.start("app", "install", "todo", "--force").finish(), "manifest_invalid")
	u.write("manifests/app.pkl", strings.Replace(manifest, "1.0.0", "2.0.0", 1))
	u.succeeds("app", "install", "todo", "--force")

	// As an installation leaves the store if it is killed between its two renames.
	aside := filepath.Join(u.home, ".installing", "replaced")
	u.must(os.MkdirAll(aside, 0o755))
	u.must(os.Rename(root, filepath.Join(aside, filepath.Base(root))))
	if apps := u.succeeds("app", "list").Data.Apps; len(apps) != 1 || apps[0].Version != "2.0.0" {
		t.Errorf("the store has %v", apps)
	}
	if apps := u.launch(testenv.Tool(t, "tangram-app"), "app", "list", "--json").finish().Data.Apps; len(apps) != 1 || apps[0].ID != id {
		t.Errorf("Tangram's SDK finds %v", apps)
	}

	u.must(os.RemoveAll(u.path(""))) // so that the name is no longer a path
	u.refused(u.start("app", "uninstall", "todo").finish(), "invalid_arguments", "pgdata", "MB", "--yes")
	u.contains(u.list("todo"), "kept")
	u.contains(u.succeeds("app", "uninstall", "todo", "--yes").stderr, "pgdata")
	if _, err := os.Stat(root); err == nil || len(u.succeeds("app", "list").Data.Apps) > 0 {
		t.Error("the app is still there")
	}
}

func TestEditsOutliveAnUpgradeAndAnUninstall(t *testing.T) {
	u := newUser(t)
	root := u.succeeds("app", "install", "todo").Data.Installed.Root
	if said := u.succeeds("app", "install", "todo", "--force").stderr; strings.Contains(said, "edited") {
		t.Errorf("nothing was edited, and it says %s", said)
	}
	for note, command := range map[string][]string{"before the upgrade": {"app", "install", "todo", "--force"}, "before the end": {"app", "uninstall", "com.example/todo"}} {
		u.succeeds("app", "install", "todo", "--force")
		u.must(os.RemoveAll(filepath.Join(u.home, "edits")))
		u.must(os.WriteFile(filepath.Join(root, "manifests", "app.pkl"), []byte(note), 0o644))
		u.contains(u.succeeds(command...).stderr, filepath.Join(u.home, "edits"))
		saved, _ := filepath.Glob(filepath.Join(u.home, "edits", "*", "*", "*"))
		if len(saved) != 1 {
			t.Fatalf("%v kept %v", command, saved)
		}
		if text, _ := os.ReadFile(saved[0]); string(text) != note {
			t.Errorf("%v kept %q", command, text)
		}
	}
}

func TestInstallingFromAURL(t *testing.T) {
	u := newUser(t)
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	u.must(w.AddFS(todo.Package))
	u.must(w.Close())
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("plain HTTP was used") }))
	defer plain.Close()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, plain.URL, http.StatusFound)
			return
		}
		_, _ = w.Write(archive.Bytes())
	}))
	defer server.Close()
	u.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	u.env = append(u.env, "SSL_CERT_FILE="+u.path("ca.pem"))

	for url, complaint := range map[string]string{plain.URL: "only an https URL", server.URL + "/moved": "away from https", server.URL + "#sha256=00": "its SHA-256 is"} {
		u.refused(u.start("app", "install", url).finish(), "invalid_arguments", complaint)
	}
	root := u.succeeds("app", "install", server.URL+"/todo.zip?token=private").Data.Installed.Root
	if entry, err := os.ReadFile(filepath.Join(root, ".install.json")); err != nil || bytes.Contains(entry, []byte("private")) {
		t.Errorf("the entry is %s: %v", entry, err)
	}
	u.succeeds("actions", "com.example/todo")
}

func TestTheAuthoringSkillsAndTheirTemplatesAreValid(t *testing.T) {
	u := newUser(t)
	for _, install := range [][]string{{"install-builder"}, {"install", "tangram-connector-builder"}} {
		install = append([]string{"skill"}, install...)
		page := u.succeeds(install...).Data.Skill
		template := filepath.Join(filepath.Dir(page), "template")
		testenv.Run(t, u.dir, nil, testenv.Tool(t, "agentskills"), "validate", filepath.Dir(page))
		u.succeeds("validate", template)

		u.succeeds(install...)
		u.must(os.WriteFile(page, []byte("mine"), 0o644))
		u.refused(u.start(install...).finish(), "invalid_arguments", "--force")
		u.succeeds(append(install, "--force")...)
	}
	u.env = append(u.env, "TANGRAM_HELPDESK_APIKEY=key")
	u.succeeds("call", ".claude/skills/tangram-connector-builder/template", "Ticket.Get", "--dry-run", "--input-json", `{"id": "t1"}`)
	u.refused(u.start("skill", "install", "other").finish(), "invalid_arguments", "tangram-app-builder")
}
