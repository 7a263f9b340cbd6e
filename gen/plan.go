package gen

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
)

// A targetPlan is one section of one lock, and the outputs that fill it.
type targetPlan struct {
	*Stage
	lock   *lockFile
	name   string
	meta   map[string]string
	force  bool
	wanted bool // some output of it is not retired
	claims claims
	files  []*entry // what its new section lists
}

// An entry is one path that is wanted, or was generated earlier, or both.
type entry struct {
	target *targetPlan
	path   string
	want   *File    // nil if the file is no longer needed
	sum    string   // the hash of want
	claims []string // the hashes under which it is ours
	isLock bool

	disk   fs.FileInfo // nil if nothing is there
	status Status      // empty if nothing is to be done
	staged string      // where its new content waits
	old    string      // where its old content is kept
	backup string
}

// A plan is the difference between some outputs and the disk. Its entries are
// keyed by absolute path, so a file can pass between nested targets.
type plan struct {
	session *Session
	targets []*targetPlan
	locks   []*lockFile
	byKey   map[string]*entry
	entries []*entry // the locks come last
	written []Lock
}

func (s *Session) plan(outputs []Output) (*plan, error) {
	if err := parallel.Each(outputs, checkOutput); err != nil {
		return nil, err
	}
	p := &plan{session: s, byKey: map[string]*entry{}}
	return p, p.build(outputs)
}

func (p *plan) build(outputs []Output) error {
	for _, out := range outputs {
		if err := p.addOutput(out); err != nil {
			return err
		}
	}
	for _, t := range p.targets {
		p.addClaims(t)
		t.existing.close() // what was missing while the files were made may be there by now
	}
	if err := parallel.Each(p.entries, (*entry).inspect); err != nil {
		return err
	}
	if err := p.resolveCollisions(); err != nil {
		return err
	}
	for _, l := range p.locks {
		if err := p.addLock(l); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) addOutput(out Output) error {
	t, err := p.targetOf(out)
	if err != nil {
		return err
	}
	t.force, t.wanted = t.force || out.Force, t.wanted || !out.retired
	maps.Copy(t.meta, out.Meta)
	for i := range out.Files {
		file := &out.Files[i]
		e := p.entryAt(t, file.Path)
		switch {
		case e.want == nil:
			e.want = file
		case file.Seed && e.want.Seed:
		case file.hash() == e.want.hash():
		case file.Optional:
			continue
		default:
			return fmt.Errorf("the %s and %s outputs both write %s; give each its own folder", e.target.name, t.name, t.folder.show(file.Path))
		}
		if !file.Seed {
			t.files = append(t.files, e)
		}
	}
	return nil
}

func (p *plan) targetOf(out Output) (*targetPlan, error) {
	stage := p.session.Stage(out)
	if stage == nil {
		return nil, faulty(out, fmt.Errorf("it was not expected in %s", out.Dir))
	}
	i := slices.IndexFunc(p.locks, func(l *lockFile) bool { return l.folder == stage.folder && l.name == out.lock() })
	if i < 0 {
		l, err := readLock(stage.folder, out.lock())
		if err != nil {
			return nil, err
		}
		i, p.locks = len(p.locks), append(p.locks, l)
	}
	l := p.locks[i]
	if t := p.findTarget(l, out.Target); t != nil {
		return t, nil
	}
	t := &targetPlan{Stage: stage, lock: l, name: out.Target, meta: map[string]string{}, claims: claims{}}
	maps.Copy(t.claims, l.targets[t.name])
	p.targets = append(p.targets, t)
	return t, t.readJournal()
}

func (p *plan) findTarget(l *lockFile, name string) *targetPlan {
	for _, t := range p.targets {
		if t.lock == l && t.name == name {
			return t
		}
	}
	return nil
}

func (p *plan) entryAt(t *targetPlan, path string) *entry {
	key := t.folder.key(path)
	e := p.byKey[key]
	if e == nil {
		e = &entry{target: t, path: path}
		p.byKey[key], p.entries = e, append(p.entries, e)
	}
	return e
}

// addClaims adds what the target wrote earlier, but for unwanted files that a
// target outside this call still lists.
func (p *plan) addClaims(t *targetPlan) {
	var others []claims
	for name, files := range t.lock.targets {
		if p.findTarget(t.lock, name) == nil {
			others = append(others, files)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(t.claims)) {
		shared := slices.ContainsFunc(others, func(files claims) bool { return files[path] != nil })
		if shared && p.byKey[t.folder.key(path)] == nil {
			continue
		}
		e := p.entryAt(t, path)
		e.claims = append(e.claims, t.claims[path]...)
	}
}

// addLock plans the lock's new content, in which targets outside this call
// keep their sections.
func (p *plan) addLock(l *lockFile) error {
	sections, meta := map[string]map[string]string{}, map[string]string{}
	for name, files := range l.targets {
		if p.findTarget(l, name) == nil {
			sections[name] = pickHashes(l.folder, files)
			maps.Copy(meta, l.meta)
		}
	}
	e := &entry{path: l.name, isLock: true}
	for _, t := range p.targets {
		if t.lock == l {
			e.target = t
		}
		if t.lock == l && t.wanted {
			sections[t.name] = t.section()
			maps.Copy(meta, t.meta)
		}
	}
	if len(sections) == 0 {
		l.retired, e.status = true, LeftOver
		p.entries = append(p.entries, e)
		return nil
	}
	data, err := encodeLock(sections, meta)
	if err != nil {
		return err
	}
	e.want = &File{Data: data}
	if !l.exists {
		e.status = Missing
	} else if !l.same(l.data, data) {
		e.status = Stale
	}
	p.entries = append(p.entries, e)
	p.written = append(p.written, Lock{Path: l.folder.show(l.name), Digest: hash(data), Meta: meta})
	return nil
}

func (t *targetPlan) section() map[string]string {
	section := make(map[string]string, len(t.files))
	for _, e := range t.files {
		if e.want == nil {
			continue // an optional file that gave way
		}
		path := e.path
		if e.target.folder != t.folder {
			path = t.folder.relative(e.target.folder.key(e.path))
		}
		section[path] = e.sum
	}
	return section
}

// pickHashes keeps one hash for each file: of a conflict's two, the one on disk.
func pickHashes(f *folder, files claims) map[string]string {
	section := make(map[string]string, len(files))
	for path, sums := range files {
		section[path] = sums[0]
		if len(sums) == 1 {
			continue
		}
		_, data, _ := f.read(path) // an unreadable file is for its own target to report
		for _, sum := range sums {
			if matches(data, []string{sum}) {
				section[path] = sum
			}
		}
	}
	return section
}

func (p *plan) report() Report {
	r := Report{Locks: p.written}
	for _, e := range p.entries {
		if e.status != "" {
			r.Changes = append(r.Changes, e.change())
		} else if e.want != nil && !e.isLock {
			r.Unchanged++
		}
	}
	for _, t := range p.targets {
		for _, name := range t.work.leftOver {
			r.Changes = append(r.Changes, Change{Path: t.folder.show(name), Status: LeftOver})
		}
	}
	sortChanges(r.Changes)
	return r
}

func (e *entry) change() Change {
	return Change{Path: e.target.folder.show(e.path), Status: e.status, Backup: e.backup}
}

func sortChanges(changes []Change) {
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
}

// resolveCollisions finds what one path cannot show by itself: a file that is where
// a folder must go, the reverse, and a name that changes only in case.
func (p *plan) resolveCollisions() error {
	leaving := map[string]*entry{}
	for key, e := range p.byKey {
		if e.want == nil && e.status != "" {
			leaving[fold(key)] = e
		}
	}
	seen := map[string]bool{}
	for _, e := range p.entries {
		if e.want == nil {
			continue
		}
		if e.disk != nil && len(leaving) > 0 {
			if old := leaving[fold(e.target.folder.key(e.path))]; old != nil && os.SameFile(old.disk, e.disk) {
				e.status = Missing
			}
		}
		if e.status == Foreign && e.disk.IsDir() && p.holdsOnlyLeftOvers(e) {
			e.status = Missing
		}
		if e.disk == nil {
			if err := p.addBlocker(e, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *plan) holdsOnlyLeftOvers(e *entry) bool {
	f := e.target.folder
	return nil == fs.WalkDir(f.root.FS(), e.path, func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		if inner := p.byKey[f.key(name)]; inner == nil || inner.status != LeftOver {
			return fs.ErrExist
		}
		return nil
	})
}

// addBlocker notes someone else's file that is where one of e's folders must go.
func (p *plan) addBlocker(e *entry, seen map[string]bool) error {
	f := e.target.folder
	for dir := range parents(e.path) {
		key := f.key(dir)
		if seen[key] {
			break
		}
		seen[key] = true
		info, err := f.stat(dir)
		if err != nil {
			return err
		}
		if info != nil && info.Mode().IsRegular() && p.byKey[key] == nil {
			p.entryAt(e.target, dir).status = Foreign
		}
	}
	return nil
}
