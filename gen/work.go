package gen

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// sparePrefix starts a name that a skill's check of its lock skips. So a skill
// works while files wait under such names, and after a run that is killed then.
const sparePrefix = "._"

// workFiles are what one target has in its output folder only during a run: a journal, and files that
// wait to go in or out. They have no folder of their own, since removing one may wait for the disk.
type workFiles struct {
	folder     *folder
	journal    string   // its name, which is part of all the others'
	leftOver   []string // by a killed run
	unfinished bool     // the output is half written, by that run or this one, so the journal must stay
	sparesOnly bool     // the folder is a skill that may be in use

	begin    func() error // comes before the first file is made
	mirror   subfolders   // see mirrorName
	mirrored sync.Map     // the paths that are taken there
	spares   atomic.Int64

	closing       sync.RWMutex // back ends may outlive an interrupted session
	begun, closed bool
}

func findWorkFiles(key stageKey) (w *workFiles, err error) {
	w = &workFiles{folder: key.folder, journal: ownPrefix + "-" + shortHash(key.lock+"\x00"+key.target) + ".tmp"}
	w.mirror.root, w.mirror.creates = w.folder.root, true
	if key.lock == SkillLock {
		lock, _ := w.folder.stat(key.lock) // the plan reports what cannot be read
		w.sparesOnly = lock != nil
	}
	w.leftOver, err = w.list()
	if slices.Contains(w.leftOver, w.journal) {
		info, _ := w.folder.stat(w.journal)
		w.unfinished = info != nil && info.Mode().IsRegular() // a link could lead to a file of the user's
	}
	w.begin = sync.OnceValue(func() error {
		w.begun = true
		return w.remove(w.leftOver)
	})
	return w, w.folder.failed("read", ".", err)
}

// list returns the work files and folders that are on disk.
func (w *workFiles) list() ([]string, error) {
	if w.folder.root == nil {
		return nil, nil
	}
	dir, err := w.folder.root.OpenFile(".", os.O_RDONLY|noPolling, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	isOther := func(name string) bool { return !strings.HasPrefix(strings.TrimPrefix(name, sparePrefix), w.journal) }
	return slices.DeleteFunc(names, isOther), err
}

// remove takes away some of those, but not a journal that must stay.
func (w *workFiles) remove(names []string) (err error) {
	for _, name := range names {
		if name != w.journal || !w.unfinished {
			err = errors.Join(err, w.folder.root.RemoveAll(name))
		}
	}
	return err
}

// mirrorName returns where a file or folder of the output waits, so that a new folder takes one rename.
func (w *workFiles) mirrorName(path string) string { return w.journal + "-" + path }

// spareName returns an unused name that mirrors nothing.
func (w *workFiles) spareName() string {
	return sparePrefix + w.mirrorName(strconv.FormatInt(w.spares.Add(1), 10))
}

// create returns a new work file, and its name. That mirrors path, if it can.
func (w *workFiles) create(path string, mode os.FileMode) (file *os.File, name string, err error) {
	w.closing.RLock()
	defer w.closing.RUnlock()
	if w.closed {
		return nil, "", fs.ErrClosed
	}
	if err := w.begin(); err != nil {
		return nil, "", err
	}
	if name = w.mirrorName(path); !w.reserve(path) {
		name = w.spareName()
	}
	dir, base, err := w.mirror.of(name)
	if err == nil {
		file, err = dir.OpenFile(base, os.O_WRONLY|os.O_CREATE|os.O_EXCL|noPolling, mode)
	}
	return file, name, err
}

// reserve reports whether path is free in the mirror, and takes it.
func (w *workFiles) reserve(path string) bool {
	if top, _, _ := strings.Cut(path, "/"); w.sparesOnly || top == "" || len(w.mirrorName(top)) > longestName {
		return false
	}
	_, taken := w.mirrored.LoadOrStore(path, true)
	return !taken
}

// keepOnly ends staging, and leaves in the mirror only the given paths.
func (w *workFiles) keepOnly(paths map[string]bool) (err error) {
	w.mirror.close() // Windows moves no folder that is open
	for key := range w.mirrored.Range {
		if path := key.(string); !paths[path] {
			if failure := w.folder.root.Remove(w.mirrorName(path)); !isAbsent(failure) {
				err = errors.Join(err, failure)
			}
			removeEmpty(w.folder.root, w.mirrorName(path), ".")
		}
	}
	return err
}

func (w *workFiles) close() {
	w.closing.Lock()
	defer w.closing.Unlock()
	w.closed = true
	w.mirror.close()
	if w.begun {
		names, _ := w.list()
		_ = w.remove(names) // the next run removes what this one cannot
	}
}
