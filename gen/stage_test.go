package gen

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func beginWrite(t *testing.T, places ...Output) *Session {
	t.Helper()
	s, err := BeginWrite(places...)
	must(t, err)
	return s
}

// The old and the new content share a start of any length, so the stage has to copy some of the old.
func TestStreamedFilesReplaceAnyOldContent(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	var data []byte
	for range 40 {
		old := data
		added := bytes.Repeat([]byte{byte('a' + random.IntN(26))}, random.IntN(2)*random.IntN(2*chunkSize))
		data = slices.Concat(old[:min(len(old), random.IntN(2*len(old)+1))], added)
		out := output(dir, "go")
		s := beginWrite(t, out)
		out.Files = []File{s.Stage(out).Stream(File{Path: "a/b"}, func(w io.Writer) {
			for piece := range slices.Chunk(data, 1+random.IntN(2*chunkSize)) {
				_, _ = w.Write(piece)
			}
		})}
		r, err := s.Write(out)
		s.Close()
		must(t, err)
		if tree(t, dir)["a/b"] != string(data) || out.Files[0].Sum != hash(data) || old != nil && r.Clean() != bytes.Equal(old, data) {
			t.Fatalf("%d bytes after %d are wrong, or the report is: %+v", len(data), len(old), r)
		}
		wantNames(t, dir, "a/ a/b tangram-gen.lock")
	}
}

func TestAStagedFileServesOtherPathsAndOutputs(t *testing.T) {
	dir := t.TempDir()
	for _, copied := range []string{"b/first", "b/second"} { // the second time, the original is on disk and not staged
		one, other := output(dir, "go"), output(filepath.Join(dir, "other"), "python")
		s := beginWrite(t, one, other)
		file := s.Stage(one).Put(File{Path: "a/original", Data: []byte("shared")})
		s.Stage(one).Put(File{Path: "a/dropped/x"})
		one.Files = []File{file, s.Stage(one).Put(File{Path: "journal"})}
		file.Path = copied
		one.Files, other.Files = append(one.Files, file), []File{file}
		_, err := s.Write(one, s.Put(other))
		s.Close()
		must(t, err)
		wantNames(t, dir, "a/ a/original b/ "+copied+" journal other/ other/b/ other/"+copied+" other/tangram-gen.lock tangram-gen.lock")
		if got := tree(t, dir); got[copied] != "shared" || got["other/"+copied] != "shared" || got["journal"] != "" {
			t.Errorf("the folder holds %q", got)
		}
	}
}

func TestASessionThatGivesUpChangesNothing(t *testing.T) {
	dir := startWith(t, 1)
	before := tree(t, dir)
	outputs := append(version(dir, 2), output(filepath.Join(dir, "new", "ts"), "typescript", "a/b", ""))
	s := beginWrite(t, outputs...)
	s.putAll(outputs)
	s.Close()
	wantTree(t, dir, before)
}

func TestChangesDuringASessionAreSeen(t *testing.T) {
	for name, want := range map[string]string{"same": "was changed after it was generated", "new/file": "is not in this target's lock"} {
		dir := t.TempDir()
		mustWrite(t, output(dir, "go", "same", "1"))
		out := output(dir, "go", "same", "1", "new/file", "1")
		s := beginWrite(t, out)
		out = s.Put(out)
		put(t, dir, name, "mine")
		_, err := s.Write(out)
		s.Close()
		wantError(t, err, want)
		if got := tree(t, dir)[name]; got != "mine" {
			t.Errorf("%s holds %q", name, got)
		}
	}
}

func TestAFileThatGoesDuringASessionIsNotGuessed(t *testing.T) {
	out := output(t.TempDir(), "go", "a", "1")
	mustWrite(t, out)
	s := beginWrite(t, out)
	out = s.Put(out)
	must(t, os.Remove(filepath.Join(out.Dir, "a")))
	_, err := s.Write(out)
	s.Close()
	wantError(t, err, "changed during the run")
	wantNames(t, out.Dir, "tangram-gen.lock")
}

func TestALinkIsNoWorkFile(t *testing.T) {
	out := output(t.TempDir(), "go", "a/b", "1")
	s := beginWrite(t, out)
	work := s.Stage(out).work
	s.Close()
	put(t, out.Dir, "mine/b", "")
	must(t, os.Symlink("mine/b", filepath.Join(out.Dir, work.journal)))
	must(t, os.Symlink("mine", filepath.Join(out.Dir, work.mirrorName("a"))))
	mustWrite(t, out)
	wantNames(t, out.Dir, "a/ a/b mine/ mine/b tangram-gen.lock")
	if got := tree(t, out.Dir)["mine/b"]; got != "" {
		t.Errorf("the user's file holds %q", got)
	}
}

func TestTheLongestNamesCanBeStaged(t *testing.T) {
	name := strings.Repeat("n", longestName)
	out := output(t.TempDir(), "go", name+"/"+name, "")
	mustWrite(t, out)
	wantNames(t, out.Dir, name+"/ "+name+"/"+name+" tangram-gen.lock")
}

func TestHashedOutputsCanOnlyBeChecked(t *testing.T) {
	out := output(t.TempDir(), "go", "a", "1")
	_, err := Write(out.Hashed())
	wantError(t, err, "only its hash is known")
	mustWrite(t, out)
	if r, err := Check(out.Hashed()); err != nil || !r.Clean() || r.Unchanged != 1 {
		t.Errorf("Check = %+v, %v", r, err)
	}
}

func TestASealedFolderKeepsItsSealWhileFilesWait(t *testing.T) {
	out := output(t.TempDir(), "skill", "a/b", "1")
	out.Lock = SkillLock
	mustWrite(t, out)
	out.Files = output("", "", "a/b", "2", "c/d", "2").Files
	s := beginWrite(t, out)
	defer s.Close()
	out = s.Put(out)
	killed := t.TempDir()
	must(t, os.CopyFS(killed, os.DirFS(out.Dir)))
	if r, err := Verify(killed); err != nil || !r.Clean() {
		t.Errorf("Verify = %+v, %v", r, err)
	}
	_, err := s.Write(out)
	must(t, err)
	s.Close()
	wantNames(t, out.Dir, "a/ a/b c/ c/d "+SkillLock)
}

func TestARunThatChangesNothingMakesNoWorkFile(t *testing.T) {
	long := strings.Repeat("x", chunkSize+1) + "\nline\n"
	out := output(t.TempDir(), "go", "README.md", long, "go.mod", "seed", "code", long)
	out.Files[0].Optional, out.Files[1].Seed = true, true
	put(t, out.Dir, "README.md", "mine")
	mustWrite(t, out)
	put(t, out.Dir, "go.mod", "mine")
	put(t, out.Dir, "code", strings.ReplaceAll(long, "\n", "\r\n"))
	before := tree(t, out.Dir)
	s := beginWrite(t, out)
	defer s.Close()
	_, err := s.Write(s.Put(out))
	must(t, err)
	wantTree(t, out.Dir, before)
}

func TestAClosedSessionStagesNothing(t *testing.T) {
	dir := startWith(t, 1)
	before, outputs := tree(t, dir), version(dir, 2)
	s := beginWrite(t, outputs...)
	var late sync.WaitGroup
	late.Go(func() { s.putAll(outputs) })
	s.Close()
	late.Wait()
	wantTree(t, dir, before)
}

func TestACompressedFileHasNoLineEnds(t *testing.T) {
	out := output(t.TempDir(), "go", "a.gz", "1\n")
	mustWrite(t, out)
	put(t, out.Dir, "a.gz", "1\r\n")
	r, err := Check(out)
	must(t, err)
	wantChanges(t, out.Dir, r.Changes, "a.gz edited")
}
