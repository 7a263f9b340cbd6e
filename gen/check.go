package gen

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
)

// Check writes nothing, and lists how the disk differs from the outputs. An
// error means that it could not tell.
func Check(outputs ...Output) (Report, error) {
	s, err := BeginCheck(outputs...)
	if err != nil {
		return Report{}, err
	}
	defer s.Close()
	return s.Check(s.putAll(outputs)...)
}

// Check is [Check] for the outputs of a session.
func (s *Session) Check(outputs ...Output) (Report, error) {
	p, err := s.plan(outputs)
	if err != nil {
		return Report{}, err
	}
	r := p.report()
	for _, l := range p.locks {
		added, err := l.added(func(name string) bool { return p.byKey[l.folder.key(name)] != nil })
		if err != nil {
			return Report{}, err
		}
		r.Changes = append(r.Changes, added...)
	}
	sortChanges(r.Changes)
	return r, nil
}

// Verify lists the files in dir that differ from its lock, without the source.
// If dir has no lock, it verifies the outputs up to two folders below, where
// `generate --out` puts them.
func Verify(dir string) (Report, error) {
	var r Report
	names := findLocks(dir)
	if len(names) == 0 {
		return r, fmt.Errorf("%s has no %s or %s; name a folder that tangram-gen generated", dir, DefaultLock, SkillLock)
	}
	for _, name := range names {
		if err := verifyLock(&r, filepath.Join(dir, path.Dir(name)), path.Base(name)); err != nil {
			return Report{}, err
		}
	}
	sortChanges(r.Changes)
	return r, nil
}

func findLocks(dir string) []string {
	find := func(prefixes ...string) (names []string) {
		for _, prefix := range prefixes {
			for _, lock := range []string{DefaultLock, SkillLock} {
				found, _ := fs.Glob(os.DirFS(filepath.Clean(dir)), prefix+lock) // only a bad pattern fails
				names = append(names, found...)
			}
		}
		return names
	}
	if names := find(""); names != nil {
		return names
	}
	return find("*/", "*/*/")
}

func verifyLock(r *Report, dir, name string) error {
	held, err := openFolders([]string{dir}, false)
	if err != nil {
		return err
	}
	defer held.close()
	f := held[dir]
	l, err := readLock(f, name)
	if err != nil {
		return err
	}
	if l.damaged || !l.exists {
		return fmt.Errorf("%s is damaged or has a merge conflict; generate again to repair it", f.show(name))
	}
	locked := map[string]*entry{}
	for _, files := range l.targets {
		for file, sums := range files {
			if locked[file] == nil {
				locked[file] = &entry{path: file}
			}
			locked[file].claims = append(locked[file].claims, sums...)
		}
	}
	existing := &subfolders{root: f.root}
	defer existing.close()
	err = parallel.Each(slices.Collect(maps.Values(locked)), func(e *entry) error { return l.verify(e, existing) })
	if err != nil {
		return err
	}
	for _, e := range locked {
		if e.status == "" {
			r.Unchanged++
		} else {
			r.Changes = append(r.Changes, Change{Path: f.show(e.path), Status: e.status})
		}
	}
	added, err := l.added(func(name string) bool { return locked[name] != nil })
	r.Changes = append(r.Changes, added...)
	r.Locks = append(r.Locks, Lock{Path: f.show(name), Digest: hash(withLF(l.data)), Meta: l.meta})
	return err
}

func (l *lockFile) verify(e *entry, existing *subfolders) error {
	file := existing.look(e.path)
	switch {
	case file.info == nil:
		e.status = Missing
	case !file.info.Mode().IsRegular():
		e.status = Edited
	case slices.Contains(e.claims, file.hash()):
	case l.sealed() || !slices.Contains(e.claims, file.hashWithLF()):
		e.status = Edited
	}
	return l.folder.failed("read", e.path, file.err)
}

// added lists the files of a sealed folder that are not known, leaving out
// those that git and file managers drop everywhere.
func (l *lockFile) added(known func(name string) bool) ([]Change, error) {
	if !l.sealed() || l.retired || l.folder.root == nil {
		return nil, nil
	}
	var added []Change
	err := fs.WalkDir(l.folder.root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return l.folder.failed("read", name, err)
		case d.IsDir() && name == ".git":
			return fs.SkipDir
		case name == ".git": // a file, in a submodule or a work tree
		case !d.IsDir() && name != l.name && !known(name) && !isFileManagerFile(d.Name()):
			added = append(added, Change{Path: l.folder.show(name), Status: Added})
		}
		return nil
	})
	return added, err
}

func isFileManagerFile(name string) bool {
	return name == ".DS_Store" || name == "Thumbs.db" || name == "desktop.ini" || strings.HasPrefix(name, "._")
}
