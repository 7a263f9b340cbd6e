package gen

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
)

// A transaction stages every new file before it touches an old one, then
// commits by renames that it can undo. The locks are renamed last.
type transaction struct {
	plan       *plan
	targets    []*targetPlan // those with a journal
	entries    []*entry      // those to change
	backups    map[[2]*folder]string
	dirs       map[string]bool // known to exist
	carried    map[*entry]bool // installed with their folders
	undo       []func() error
	beforeStep func() error // lets tests fail, or look, between any two steps
}

func newTransaction(p *plan, beforeStep func() error) *transaction {
	tx := &transaction{plan: p, beforeStep: beforeStep, backups: map[[2]*folder]string{}, dirs: map[string]bool{}, carried: map[*entry]bool{}}
	for _, e := range p.entries {
		if e.status != "" {
			tx.entries = append(tx.entries, e)
		}
	}
	for _, t := range p.targets {
		if len(t.work.leftOver) > 0 || slices.ContainsFunc(tx.entries, func(e *entry) bool { return e.target == t }) {
			tx.targets = append(tx.targets, t)
		}
	}
	return tx
}

func (tx *transaction) run() error {
	if err := parallel.Each(tx.targets, tx.prepare); err != nil {
		return err
	}
	if err := parallel.Each(tx.entries, tx.stage); err != nil {
		return err
	}
	if err := tx.dropUnused(); err != nil {
		return err
	}
	for _, e := range tx.entries {
		if err := tx.moveAway(e); err != nil {
			return e.target.folder.failed("remove", e.path, err)
		}
	}
	tx.prune()
	for _, e := range tx.entries {
		if err := tx.install(e); err != nil {
			return e.target.folder.failed("write", e.path, err)
		}
	}
	return tx.beforeStep()
}

func (tx *transaction) prepare(t *targetPlan) error {
	err := t.work.begin()
	if err == nil {
		err = t.appendJournal(tx.entries)
	}
	return t.folder.failed("write to", ".", err)
}

// stage sees that the new content is in a work file, and keeps the old under
// a second name so that one rename can replace it and another bring it back.
func (tx *transaction) stage(e *entry) (err error) {
	f := e.target.folder
	if e.want != nil {
		e.staged, err = e.target.ensure(e.path, e.want)
	}
	if e.status == Stale || e.status == LeftOver {
		e.old = e.target.work.spareName()
	}
	if err == nil && e.status == Stale && f.root.Link(e.path, e.old) != nil {
		var old []byte // the disk has no hard links
		old, err = f.root.ReadFile(e.path)
		if err == nil {
			err = f.root.WriteFile(e.old, old, e.want.mode())
		}
	}
	return f.failed("write", e.path, err)
}

// dropUnused removes the staged files that are not to be installed, since a staged folder may move whole.
func (tx *transaction) dropUnused() error {
	used := make(map[*Stage]map[string]bool, len(tx.targets))
	for _, t := range tx.targets {
		used[t.Stage] = map[string]bool{}
	}
	for _, e := range tx.entries {
		used[e.target.Stage][e.path] = e.isMirrored()
	}
	for _, t := range tx.targets {
		if err := t.work.keepOnly(used[t.Stage]); err != nil {
			return t.folder.failed("write to", ".", err)
		}
	}
	return nil
}

// isMirrored reports whether the new content is staged under the entry's own path.
func (e *entry) isMirrored() bool { return e.staged == e.target.work.mirrorName(e.path) }

// moveAway takes away a file that is left over, or one that is being forced aside.
func (tx *transaction) moveAway(e *entry) error {
	switch {
	case e.status == LeftOver:
		return tx.move(e.target.folder, e.path, e.old)
	case e.conflicts():
		return tx.backUp(e)
	}
	return nil
}

// backUp moves a file to a new numbered folder. That of a sealed folder is beside it, since inside it would break the seal.
func (tx *transaction) backUp(e *entry) (err error) {
	f := e.target.folder
	home, name := f, "."
	if e.target.lock.sealed() {
		home, err = f.parent()
		if err != nil {
			return err
		}
		name = filepath.Base(f.real)
	}
	run := [2]*folder{home, f} // one number for all that a run moves from f to home
	for n := 1; tx.backups[run] == ""; n++ {
		dir := path.Join(backupDir, name, strconv.Itoa(n))
		info, err := home.stat(dir)
		if err != nil {
			return err
		}
		if info == nil {
			tx.backups[run] = dir
		}
	}
	backup := tx.backups[run] + "/" + e.path
	e.backup = home.show(backup)
	if err := tx.makeDir(home, path.Dir(backup)); err != nil {
		return err
	}
	return tx.move(home, path.Join(name, e.path), backup)
}

// prune removes the folders that held only files which are no longer needed.
func (tx *transaction) prune() {
	for _, e := range tx.plan.entries {
		if e.want != nil || e.claims == nil {
			continue
		}
		root := e.target.folder.root
		for dir := range parents(e.path) {
			info, err := root.Lstat(dir)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			// Remove would also take a link that the user made to a folder.
			if err != nil || !info.IsDir() || root.Remove(dir) != nil {
				break
			}
			tx.undo = append(tx.undo, func() error { return root.Mkdir(dir, info.Mode().Perm()) })
		}
	}
}

func (tx *transaction) install(e *entry) error {
	if e.want == nil || tx.carried[e] {
		return nil
	}
	f, staged := e.target.folder, e.staged
	if e.status == Stale {
		return tx.step(
			func() error { return f.root.Rename(staged, e.path) },
			func() error { return f.root.Rename(e.old, e.path) })
	}
	if e.disk != nil && e.disk.IsDir() {
		_ = f.root.Remove(e.path) // an empty folder; the rename reports any other
	}
	if dir := tx.missingDir(f, e.path); dir != "" && e.isMirrored() {
		// A run on a nested folder may have just made it.
		if err := tx.installDir(e.target, dir); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if err := tx.makeDir(f, path.Dir(e.path)); err != nil {
		return err
	}
	return tx.move(f, staged, e.path)
}

// missingDir returns the outermost folder above name that does not exist, or "".
func (tx *transaction) missingDir(f *folder, name string) (missing string) {
	for dir := range parents(name) {
		if tx.dirs[f.key(dir)] {
			break
		}
		if _, err := f.root.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			tx.dirs[f.key(dir)] = err == nil
			break
		}
		missing = dir
	}
	return missing
}

// installDir moves a staged folder into place, with all its files in one rename.
func (tx *transaction) installDir(t *targetPlan, dir string) error {
	var files []*entry
	root, prefix := t.folder.root, dir+"/"
	for _, e := range tx.entries {
		if e.target == t && strings.HasPrefix(e.path, prefix) && e.isMirrored() {
			files = append(files, e)
		}
	}
	err := tx.step(
		func() error { return root.Rename(t.work.mirrorName(dir), dir) },
		func() (err error) { // file by file, since a run on a nested folder may have added its own
			for _, e := range files {
				err = errors.Join(err, root.Remove(e.path))
				removeEmpty(root, e.path, path.Dir(dir))
			}
			return err
		})
	for _, e := range files {
		tx.carried[e] = err == nil
	}
	return err
}

// removeEmpty removes the empty folders between name and top.
func removeEmpty(root *os.Root, name, top string) {
	for dir := range parents(name) {
		if dir == top || root.Remove(dir) != nil {
			return
		}
	}
}

func (tx *transaction) makeDir(f *folder, dir string) error {
	if dir == "." || tx.dirs[f.key(dir)] {
		return nil
	}
	tx.dirs[f.key(dir)] = true
	if err := tx.makeDir(f, path.Dir(dir)); err != nil {
		return err
	}
	err := tx.step(
		func() error { return f.root.Mkdir(dir, 0o777) },
		func() error {
			_ = f.root.Remove(dir) // unless a run on a nested folder has since filled it
			return nil
		})
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	return err
}

func (tx *transaction) move(f *folder, from, to string) error {
	return tx.step(
		func() error { return f.root.Rename(from, to) },
		func() error { return f.root.Rename(to, from) })
}

func (tx *transaction) step(do, undo func() error) error {
	if err := tx.beforeStep(); err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	tx.undo = append(tx.undo, undo)
	return nil
}

func (tx *transaction) rollBack(cause error) error {
	var errs []error
	for _, undo := range slices.Backward(tx.undo) {
		errs = append(errs, undo())
	}
	if err := errors.Join(errs...); err != nil {
		for _, t := range tx.targets {
			t.work.unfinished = true
		}
		return fmt.Errorf("%w; the earlier output could not be restored (%w), so generate again to make it whole", cause, err)
	}
	return fmt.Errorf("%w; nothing was changed", cause)
}
