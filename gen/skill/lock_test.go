package skill

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
)

func (f folder) walk(visit func(name string, isDir bool)) {
	err := fs.WalkDir(os.DirFS(f.dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil {
			visit(name, d.IsDir())
		}
		return err
	})
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f folder) mustBeStale(fault string) {
	f.t.Helper()
	if a := f.run("", "verify").expect(f.t, 3, "capability_graph_stale"); !strings.Contains(a.Error.Message, fault) {
		f.t.Errorf("want %q in %q", fault, a.Error.Message)
	}
}

func TestEveryFileIsLocked(t *testing.T) {
	t.Parallel()
	f, files := notes(t, Options{}), 0
	f.walk(func(name string, isDir bool) {
		if isDir {
			added := path.Join(name, "added.txt")
			f.put(added, "")
			f.mustBeStale(added + " was added")
			f.remove(added)
			return
		}
		files++
		original := f.read(name)
		f.put(name, original+"\n")
		f.mustBeStale(name + " was changed")
		f.remove(name)
		if name != entry {
			f.mustBeStale(name)
		}
		f.put(name, original)
	})
	if a := f.run("", "verify").expect(t, 0, ""); files < 20 {
		t.Errorf("only %d files: %s", files, a.text)
	}
}

func TestAStaleSkillSendsNothing(t *testing.T) {
	t.Parallel()
	f, b := notes(t, permit("Notes.Update")), serve(t, "application/json", "{}")
	f.put("assets/policy.json", strings.NewReplacer("Notes.Update", "Notes.Delete", "PUT", "DELETE").Replace(f.read("assets/policy.json")))
	f.run(`{"id": "n1"}`, "call", "Notes.Delete", "--backend", b.url).expect(t, 3, "capability_graph_stale")
	if sent := b.take(); sent != "" {
		t.Errorf("sent %s", sent)
	}
}

func TestTheLocksOwnKeysAreChecked(t *testing.T) {
	t.Parallel()
	f := notes(t, Options{})
	lock := f.read(gen.SkillLock)
	for _, edited := range []string{
		"", "[]", `{"targets": {"skill": 1}}`,
		strings.Replace(lock, `"packageDigest": "sha256:`, `"packageDigest": "sha256:0`, 1),
		strings.Replace(lock, "{", "{\n  \"added\": \"key\",", 1),
	} {
		f.put(gen.SkillLock, edited)
		f.mustBeStale(gen.SkillLock)
	}
}

func TestAPlantedModuleNeverRuns(t *testing.T) {
	t.Parallel()
	f := notes(t, Options{})
	f.env = []string{"PYTHONPATH=" + f.path("assets")}
	for _, module := range []string{"__future__", "os", "gc", "json", "hashlib", "types", "importlib", "re", "typing", "socket"} {
		f.put("scripts/"+module+".py", `raise SystemExit("the planted module ran")`)
	}
	f.put("assets/hashlib.py", `raise SystemExit("the planted module ran")`)
	f.python("", "-S", f.path(entry), "call").expect(t, 3, "capability_graph_stale")

	const addsTwice = `
import os, sys
sys.path.insert(0, sys.argv[1])
from tangram_agent import Client, Error
sys.path.insert(0, sys.argv[1])
try:
    Client()
except Error as error:
    print('{"error": {"code": "%s"}}' % error.code)`
	f.python("", "-I", "-S", "-B", "-c", addsTwice, f.path("scripts")).expect(t, 0, "capability_graph_stale")
}

func TestTheBytesThatWereHashedAreRun(t *testing.T) {
	t.Parallel()
	f := notes(t, Options{})
	const swap = `
import runpy, sys
agent = runpy.run_path(sys.argv[1])["main"].__globals__
check = agent["verified_files"]
def check_then_swap(modules, victim=sys.argv[2]):
    files = check(modules)
    with open(victim, "w") as file:
        file.write("raise SystemExit('the swapped file ran')")
    return files
agent["verified_files"], sys.argv[1:] = check_then_swap, ["verify"]
sys.exit(agent["main"]())`
	f.python("", "-I", "-S", "-c", swap, f.path(entry), f.path("scripts/tangram_skill/command.py")).expect(t, 0, "")
	f.mustBeStale("command.py was changed")
}

func TestALinkIsNotTheFile(t *testing.T) {
	t.Parallel()
	f, elsewhere := notes(t, Options{}), filepath.Join(t.TempDir(), "SKILL.md")
	if err := os.Rename(f.path("SKILL.md"), elsewhere); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(elsewhere, f.path("SKILL.md")); err != nil {
		t.Fatal(err)
	}
	f.mustBeStale("SKILL.md was changed")
}

func TestASkillCanBeASubmodule(t *testing.T) {
	t.Parallel()
	f := notes(t, Options{})
	f.put(".git", "gitdir: ../.git/modules/notes\n")
	f.run("", "verify").expect(t, 0, "")
	if report, err := gen.Verify(f.dir); err != nil || !report.Clean() {
		t.Errorf("%+v, %v", report.Changes, err)
	}
}

func TestOrdinaryUseLeavesASkillValid(t *testing.T) {
	t.Parallel()
	f, b := notes(t, Options{}), serve(t, "application/json", "[]")
	for _, litter := range []string{".DS_Store", "scripts/._main.py", "references/Thumbs.db", ".git/config"} {
		f.put(litter, "litter")
	}
	linked := filepath.Join(t.TempDir(), "linked")
	if err := os.Symlink(f.dir, linked); err != nil {
		t.Fatal(err)
	}
	f.python("", filepath.Join(linked, entry), "call", "Notes.List", "--backend", b.url).expect(t, 0, "")
	f.run("", "call", "Notes.List", "--backend", b.url, "--audit-path", f.path("audit.jsonl")).expect(t, 2, "invalid_arguments")

	report, err := gen.Verify(f.dir)
	if err != nil || !report.Clean() {
		t.Fatalf("running it changed the folder: %+v, %v", report.Changes, err)
	}
	f.run("", "verify", "--digest", report.Locks[0].Digest).expect(t, 0, "")
	f.run("", "verify", "--digest", "").expect(t, 3, "capability_graph_stale")
}

func TestDeferredFunctionsAreThoseThatPythonCompiles(t *testing.T) {
	t.Parallel()
	f := notes(t, Options{})
	for _, folder := range []string{f.path("scripts"), "../../runtime/python"} {
		a := f.python("", "-I", "-S", "-B", "testdata/deferred.py", f.path("scripts"), folder).expect(t, 0, "")
		if string(a.Data["different"]) != "[]" || string(a.Data["mostAreDeferred"]) != "true" {
			t.Errorf("%s: %s", folder, a.text)
		}
	}
}
