package gen

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestCheckAndVerify(t *testing.T) {
	dir := t.TempDir()
	r, err := Check(output(filepath.Join(dir, "new"), "go", "a", "1"))
	must(t, err)
	wantChanges(t, dir, r.Changes, "new/a missing, new/tangram-gen.lock missing")
	wantNames(t, dir, "")
	_, err = Verify(dir)
	wantError(t, err, "has no tangram-gen.lock")

	mustWrite(t, output(dir, "go", "a", "1", "b", "1", "c", "1", "d", "1", "e", "1"))
	put(t, dir, "b", "edited")
	put(t, dir, "mine", "")
	must(t, os.Remove(filepath.Join(dir, "c")))
	before := tree(t, dir)
	r, err = Check(output(dir, "go", "a", "2", "b", "1", "c", "1", "e", "1"))
	must(t, err)
	wantChanges(t, dir, r.Changes, "a stale, b edited, c missing, d left over, tangram-gen.lock stale")
	r, err = Verify(dir)
	must(t, err)
	wantChanges(t, dir, r.Changes, "b edited, c missing")
	wantTree(t, dir, before)
}

func TestSkillsAreSealed(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "skills", "shop")
	out := output(dir, "skill", "SKILL.md", "1\n")
	out.Lock, out.Meta = SkillLock, map[string]string{"packageDigest": "d"}
	written := mustWrite(t, out)
	put(t, dir, "SKILL.md", "1\r\n")
	put(t, dir, "scripts/json.py", "")
	put(t, dir, ".DS_Store", "")

	r, err := Verify(top)
	must(t, err)
	wantChanges(t, dir, r.Changes, "SKILL.md edited, scripts/json.py added")
	if !reflect.DeepEqual(r.Locks, written.Locks) {
		t.Errorf("Verify found %+v, Write wrote %+v", r.Locks, written.Locks)
	}
	r, err = Check(out)
	must(t, err)
	wantChanges(t, dir, r.Changes, "SKILL.md stale, scripts/json.py added")
	wantChanges(t, dir, mustWrite(t, out).Changes, "SKILL.md stale")
}
