package gen

import (
	"io/fs"
	"os"
	"runtime"
)

// inspect compares one entry with the disk.
func (e *entry) inspect() error {
	info, data, err := e.target.folder.read(e.path)
	if err != nil {
		return err
	}
	e.disk = info
	if e.want == nil {
		e.status = e.unwantedStatus(data)
		return nil
	}
	e.sum, e.status = hash(e.want.Data), e.wantedStatus(data)
	// Tools such as git lfs append to a .gitattributes, which makes it the user's.
	if e.want.Optional && (e.status == Foreign || e.status == Edited && e.path == attributesFile) {
		e.want, e.status = nil, ""
	}
	return nil
}

func (e *entry) unwantedStatus(data []byte) Status {
	switch {
	case e.disk == nil || !e.disk.Mode().IsRegular():
		return ""
	case e.owns(data):
		return LeftOver
	}
	return Edited
}

func (e *entry) wantedStatus(data []byte) Status {
	switch {
	case e.disk == nil:
		return Missing
	case e.want.Seed:
		return ""
	case !e.disk.Mode().IsRegular():
		return Foreign
	case e.target.lock.same(data, e.want.Data):
		if e.want.Executable && e.disk.Mode()&0o100 == 0 && runtime.GOOS != "windows" {
			return Stale
		}
		return ""
	case e.owns(data) || matches(data, []string{e.sum}):
		return Stale
	case e.claims != nil:
		return Edited
	}
	return Foreign
}

// owns reports whether the file is as we left it. An empty one counts: that is
// what a power cut leaves of a file never synced, and it holds nothing to lose.
func (e *entry) owns(data []byte) bool {
	return e.claims != nil && (len(data) == 0 || matches(data, e.claims))
}

// clearWays settles what one path cannot show by itself: a file that is where
// a folder must go, the reverse, and a name that changes only in case.
func (p *plan) clearWays() error {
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
