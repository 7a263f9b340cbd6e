package gen

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
)

func TestWriteTouchesOnlyWhatChanged(t *testing.T) {
	dir := t.TempDir()
	mustWrite(t, output(dir, "go", "same", "1", "changed", "1", "a/b/gone", "1", "c/gone", "1"))
	put(t, dir, "c/mine", "mine")
	past := time.Unix(1e9, 0)
	must(t, os.Chtimes(filepath.Join(dir, "same"), past, past))

	next := output(dir, "go", "same", "1", "changed", "2", "new", "")
	wantChanges(t, dir, mustWrite(t, next).Changes,
		"a/b/gone left over, c/gone left over, changed stale, new missing, tangram-gen.lock stale")
	wantNames(t, dir, "c/ c/mine changed new same tangram-gen.lock")

	must(t, os.Chtimes(dir, past, past))
	if r := mustWrite(t, next); !r.Clean() || r.Unchanged != 3 {
		t.Errorf("a second run reports %+v", r)
	}
	for _, name := range []string{".", "same"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || !info.ModTime().Equal(past) {
			t.Errorf("%s was touched (%v)", name, err)
		}
	}
}

func TestLockFormat(t *testing.T) {
	out := output(t.TempDir(), "skill", "a/b", "")
	out.Lock, out.Meta = SkillLock, map[string]string{"packageDigest": "d"}
	mustWrite(t, out)
	const want = `{
  "format": "1",
  "packageDigest": "d",
  "targets": {
    "skill": {
      "a/b": "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    }
  }
}
`
	wantTree(t, out.Dir, map[string]string{"a/": "", "a/b": "", SkillLock: want})
}

func TestSeedOptionalAndExecutable(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "README.md", "mine")
	out := Output{Dir: dir, Target: "go", Files: []File{
		{Path: "go.mod", Data: []byte("seed"), Seed: true},
		{Path: "README.md", Data: []byte("ours"), Optional: true},
		{Path: "run", Executable: true},
	}}
	mustWrite(t, out)
	put(t, dir, "go.mod", "edited")
	must(t, os.Chmod(filepath.Join(dir, "run"), 0o644))
	wantChanges(t, dir, mustWrite(t, out).Changes, "run stale")
	if info, err := os.Stat(filepath.Join(dir, "run")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("run is not executable (%v)", err)
	}
	mustWrite(t, output(dir, "go"))
	if got := tree(t, dir); got["go.mod"] != "edited" || got["README.md"] != "mine" || len(got) != 3 {
		t.Errorf("the folder holds %q", got)
	}
}

func TestConflictsLoseNothing(t *testing.T) {
	dir := t.TempDir()
	mustWrite(t, output(dir, "go", "edited", "1", "dropped", "1"))
	mine := []string{"edited", "dropped", "foreign", "folder/x", "file"}
	for _, name := range mine {
		put(t, dir, name, "my "+name)
	}
	put(t, dir, "adopted", "2")
	before := tree(t, dir)
	out := output(dir, "go", "edited", "2", "foreign", "2", "folder", "2", "file/x", "2", "adopted", "2")

	_, err := Write(output(filepath.Join(dir, "new", "py"), "python", "a", "1"), out)
	conflict, ok := errtype.As[*ConflictError](err)
	if !ok {
		t.Fatalf("error is %v", err)
	}
	wantChanges(t, dir, conflict.Files, "dropped edited, edited edited, file foreign, folder foreign, foreign foreign")
	wantError(t, err, filepath.Join(dir, "foreign")+" is not in")
	wantTree(t, dir, before)

	out.Force = true
	mustWrite(t, out)
	put(t, dir, "edited", "again")
	backup := mustWrite(t, out).Changes[0].Backup
	got := tree(t, dir)
	for _, name := range mine {
		if got[backupDir+"/1/"+name] != "my "+name {
			t.Errorf("%s was not kept: %q", name, got)
		}
	}
	if got[backupDir+"/2/edited"] != "again" || got["edited"] != "2" || backup != filepath.Join(dir, backupDir, "2", "edited") {
		t.Errorf("the second backup is %s in %q", backup, got)
	}
}

func TestCRLFIsNotAnEdit(t *testing.T) {
	dir := t.TempDir()
	out := output(dir, "go", "a", "1\n", "b", "1\n")
	mustWrite(t, out)
	for name, text := range tree(t, dir) {
		put(t, dir, name, strings.ReplaceAll(text, "\n", "\r\n"))
	}
	r, err := Verify(dir)
	must(t, err)
	wantChanges(t, dir, append(r.Changes, mustWrite(t, out).Changes...), "")
	wantChanges(t, dir, mustWrite(t, output(dir, "go", "a", "2\n")).Changes, "a stale, b left over, tangram-gen.lock stale")
}

func TestFilesAndFoldersSwap(t *testing.T) {
	dir := t.TempDir()
	mustWrite(t, output(dir, "go", "a", "1", "b/c/d", "1"))
	mustWrite(t, output(dir, "go", "a/x", "2", "b", "2"))
	wantNames(t, dir, "a/ a/x b tangram-gen.lock")
}

func TestRenameInCaseOnly(t *testing.T) {
	dir := t.TempDir()
	mustWrite(t, output(dir, "go", "Pet", "1"))
	// Two names for one file are what a case-insensitive disk shows.
	if err := os.Link(filepath.Join(dir, "Pet"), filepath.Join(dir, "pet")); !os.IsExist(err) {
		must(t, err)
	}
	mustWrite(t, output(dir, "go", "pet", "2"))
	wantNames(t, dir, "pet tangram-gen.lock")
}

func TestTargetsShareAndNest(t *testing.T) {
	dir := t.TempDir()
	inner := filepath.Join(dir, "rt")
	mustWrite(t, output(dir, "go", "a.go", "1", "both", "1", "rt/x", "1"))
	mustWrite(t, output(dir+"/.", "python", "a.py", "1", "both", "1"))
	mustWrite(t, output(dir, "go", "b.go", "1"), output(inner, "runtime", "x", "2"))
	wantNames(t, dir, "a.py b.go both rt/ rt/tangram-gen.lock rt/x tangram-gen.lock")

	_, err := Write(output(dir, "go", "a.py", "2"))
	wantError(t, err, "a.py is not in this target's lock")
	_, err = Write(output(dir, "go", "rt/x", "3"), output(inner, "runtime", "x", "2"))
	wantError(t, err, "both write")

	mustWrite(t, output(inner, "runtime", "x", "3"), output(dir, "go", "rt/x", "3"))
	r, err := Verify(dir)
	if err != nil || !r.Clean() || r.Unchanged != 3 {
		t.Errorf("Verify = %+v, %v", r, err)
	}
}

func TestUnsafeNamesAreOurBug(t *testing.T) {
	for _, names := range []string{
		"../x", "/x", "a/../../x", "a//b", ".", `a\b`, "c:x", "a?", "a.", "a /b", "a\nb", "con.go", "x/LPT1", "\xff",
		".git/config", DefaultLock, backupDir + "/x", strings.Repeat("x", 256), "a,A", "a/x,A/y", "a,a/b", "\u00e9,e\u0301",
	} {
		dir := t.TempDir()
		out := output(dir, "go")
		for name := range strings.SplitSeq(names, ",") {
			out.Files = append(out.Files, File{Path: name})
		}
		_, err := Write(out)
		wantError(t, err, "bug in tangram-gen")
		wantNames(t, dir, "")
	}
	mustWrite(t, output(t.TempDir(), "go", "console.go", "", "com.go", "", "comp", "", "注文.go", "", ".gitattributes", ""))
}

func TestLinks(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	put(t, outside, "x", "mine")
	must(t, os.Symlink(outside, filepath.Join(dir, "out")))
	must(t, os.Symlink(filepath.Join(outside, "x"), filepath.Join(dir, "x")))
	for _, name := range []string{"out/x", "out/y", "x"} {
		_, err := Write(output(dir, "go", name, "1"))
		wantError(t, err, filepath.Join(dir, name))
	}
	wantTree(t, outside, map[string]string{"x": "mine"})

	must(t, os.Mkdir(filepath.Join(dir, "real"), 0o777))
	must(t, os.Symlink("real", filepath.Join(dir, "alias")))
	mustWrite(t, output(dir, "go", "alias/y", "1"))
	mustWrite(t, output(dir, "go"))
	wantNames(t, dir, "alias/ out/ real/ tangram-gen.lock x/")

	mustWrite(t, output(filepath.Join(dir, "out"), "go", "y", "1")) // the user may name a link
	wantNames(t, outside, "tangram-gen.lock x y")
}

func TestDamagedLocks(t *testing.T) {
	dir := t.TempDir()
	mustWrite(t, output(dir, "go", "a", "ours", "old", "1"), output(dir, "python", "p", "theirs"))
	lock := tree(t, dir)[DefaultLock]
	conflicted := lock
	for name, sides := range map[string][2]string{"a": {"ours", "theirs"}, "p": {"ours", "theirs"}} {
		line := func(text string) string { return fmt.Sprintf("      %q: %q", name, hash([]byte(text))) }
		both := "<<<<<<< HEAD\n" + line(sides[0]) + "\n=======\n" + line(sides[1]) + "\n>>>>>>> topic\n"
		conflicted = strings.NewReplacer(line(sides[0])+",\n", both, line(sides[1])+"\n", both).Replace(conflicted)
	}
	for _, damaged := range []string{conflicted, lock[:len(lock)-8]} {
		put(t, dir, "a", "ours")
		put(t, dir, "old", "1")
		put(t, dir, DefaultLock, damaged)
		_, err := Verify(dir)
		wantError(t, err, "generate again")
		wantChanges(t, dir, mustWrite(t, output(dir, "go", "a", "new")).Changes, "a stale, old left over, tangram-gen.lock stale")
		if r, err := Verify(dir); err != nil || !r.Clean() || r.Unchanged != 2 {
			t.Errorf("Verify = %+v, %v", r, err)
		}
	}

	must(t, os.Remove(filepath.Join(dir, DefaultLock)))
	_, err := Write(output(dir, "go", "a", "newer"))
	wantError(t, err, "the lock was lost")
	wantChanges(t, dir, mustWrite(t, output(dir, "go", "a", "new")).Changes, "tangram-gen.lock missing")

	for text, want := range map[string]string{
		`{"format": "2"}`: "upgrade",
		`{"format": "1", "targets": {"go": {"../x": "sha256:0"}}}`: `lists "../x"`,
	} {
		put(t, dir, DefaultLock, text)
		_, err = Write(output(dir, "go"))
		wantError(t, err, want)
	}
}

func manyFiles(dir string, count, version int) Output {
	out := output(dir, "go")
	for i := range count {
		data := strings.Repeat(fmt.Sprintln("version", version, "of", i), 100)
		out.Files = append(out.Files, File{Path: fmt.Sprintf("d%d/f%d", i%20, i+version%2*20), Data: []byte(data)})
	}
	return out
}

func BenchmarkWrite(b *testing.B) {
	out := manyFiles("", 3000, 0)
	b.Run("plain WriteFile", func(b *testing.B) {
		for b.Loop() {
			dir := b.TempDir()
			for _, file := range out.Files {
				put(b, dir, file.Path, string(file.Data))
			}
		}
	})
	b.Run("fresh", func(b *testing.B) {
		for b.Loop() {
			out.Dir = b.TempDir()
			mustWrite(b, out)
		}
	})
	b.Run("unchanged", func(b *testing.B) {
		out.Dir = b.TempDir()
		mustWrite(b, out)
		for b.Loop() {
			mustWrite(b, out)
		}
	})
}

func TestASealedFoldersBackupIsBesideIt(t *testing.T) {
	skills := t.TempDir()
	out := Output{Dir: filepath.Join(skills, "shop"), Target: "skill", Lock: SkillLock, Force: true, Files: []File{{Path: "a/b", Data: []byte("ours")}}}
	mustWrite(t, out)
	put(t, out.Dir, "a/b", "mine")
	const kept = backupDir + "/shop/1/a/b"
	if backup := mustWrite(t, out).Changes[0].Backup; backup != filepath.Join(skills, kept) || tree(t, skills)[kept] != "mine" {
		t.Errorf("the backup is %s in %q", backup, tree(t, skills))
	}
	if report, err := Verify(out.Dir); err != nil || !report.Clean() {
		t.Errorf("got %v, %v", report, err)
	}
}

func TestGeneratedFilesAreMarkedUnlessTheUserHasAttributes(t *testing.T) {
	client := func(dir string) Output {
		return Output{Dir: dir, Target: "go", Files: MarkGenerated([]File{
			{Path: "a b/[c].go"}, {Path: "go.mod", Seed: true}, {Path: "README.md", Optional: true},
		})}
	}
	dir := t.TempDir()
	mustWrite(t, client(dir))
	put(t, dir, "mine.go", "")
	git := exec.Command("sh", "-c", `git init -q && git check-attr linguist-generated 'a b/[c].go' tangram-gen.lock go.mod README.md mine.go`)
	git.Dir = dir
	out, err := git.CombinedOutput()
	must(t, err)
	if got := strings.ReplaceAll(string(out), ": linguist-generated:", ""); got !=
		"a b/[c].go set\ntangram-gen.lock set\ngo.mod unspecified\nREADME.md unspecified\nmine.go unspecified\n" {
		t.Errorf("git says\n%s", got)
	}
	if !strings.Contains(tree(t, dir)[DefaultLock], attributesFile) {
		t.Error("the attributes are not in the lock")
	}

	for _, dir := range []string{dir, t.TempDir()} { // edited, and there from the start
		put(t, dir, attributesFile, "*.png filter=lfs\n")
		mustWrite(t, client(dir))
		report, err := Check(client(dir))
		if got := tree(t, dir); err != nil || !report.Clean() || got[attributesFile] != "*.png filter=lfs\n" || strings.Contains(got[DefaultLock], attributesFile) {
			t.Errorf("the user's attributes are %q under the lock %s: %+v, %v", got[attributesFile], got[DefaultLock], report, err)
		}
	}
}
