// Package store keeps the user's installed apps, in the layout of Tangram's SDK.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/app/state"
	"github.com/tangram-gen/tangram-gen/internal/home"
)

const entryFile = ".install.json"

// An Entry describes an installed app.
type Entry struct {
	ID          string `json:"id"`
	Version     string `json:"version"`
	Root        string `json:"root"`
	Source      string `json:"source"`
	InstalledAt string `json:"installedAt"`
	// SavedEdits is the folder in which [Install] or [Entry.Uninstall] has kept the sources that the user changed.
	SavedEdits string `json:"-"`
}

// inHome returns "" if there is no home. No app is found there, and lockStore refuses every change.
func inHome(name string) string {
	dir, _ := home.Path(name)
	return dir
}

func appsDir() string { return inHome("apps") }

// workDir holds what is on its way into or out of the store.
func workDir() string { return inHome(".installing") }

// List returns the installed apps, in the order of their folders.
func List(ctx context.Context) ([]Entry, error) {
	if exists(workDir()) { // wait for a change, or finish one that was cut short
		release, err := lockStore(ctx)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	folders, err := os.ReadDir(appsDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []Entry
	for _, folder := range folders {
		var e Entry
		root := filepath.Join(appsDir(), folder.Name())
		if data, err := os.ReadFile(filepath.Join(root, entryFile)); err == nil && json.Unmarshal(data, &e) == nil && e.ID != "" {
			e.Root = root // the store may have been moved
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// Find returns the app with the given id, or the only one with that name, or nil.
func Find(ctx context.Context, ref string) (*Entry, error) {
	entries, err := List(ctx)
	if err != nil {
		return nil, err
	}
	var named []string
	var found *Entry
	for _, e := range entries {
		if e.ID == ref {
			return &e, nil
		}
		if path.Base(e.ID) == ref {
			named, found = append(named, e.ID), &e
		}
	}
	if len(named) > 1 {
		return nil, fmt.Errorf("several installed apps are named %q; say which: %s", ref, strings.Join(named, ", "))
	}
	return found, nil
}

// Resolve returns the folder of the installed app that source names. A path
// that exists, and anything else, is returned as it is.
func Resolve(ctx context.Context, source string) (string, error) {
	if source == "-" || exists(source) || strings.Count(source, "/") > 1 {
		return source, nil
	}
	e, err := Find(ctx, source)
	if e == nil {
		return source, err
	}
	return e.Root, nil
}

// A DataFile is a file or folder that an app's runs have left.
type DataFile struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

// regenerated are the parts of an app's state that any run makes again.
var regenerated = []string{".gitignore", "runtime.lock", "preparing.lock", "session.json", "backend.log", "postgres.log", "backend-sdk", "ui-bundle", "backend-venv", "ui-runtime"}

// Data returns what uninstalling the app would lose for good.
func (e *Entry) Data() []DataFile {
	names := dataFiles(e.Root)
	children, _ := os.ReadDir(filepath.Join(e.Root, state.Preview)) // absent until the first run
	for _, child := range children {
		if !slices.Contains(regenerated, child.Name()) {
			names = append(names, filepath.Join(state.Preview, child.Name()))
		}
	}
	data := []DataFile{}
	for _, name := range names {
		d := DataFile{Path: filepath.Join(e.Root, name)}
		_ = filepath.WalkDir(d.Path, func(path string, _ fs.DirEntry, _ error) error { // which never fails
			if info, err := os.Lstat(path); err == nil && !info.IsDir() {
				d.Bytes += info.Size()
			}
			return nil
		})
		data = append(data, d)
	}
	return data
}

// Uninstall removes an app that is not running, with its data, if agree returns no error.
func (e *Entry) Uninstall(ctx context.Context, agree func([]DataFile) error) error {
	unlock, err := lockApp(e.ID, e.Root)
	if err != nil {
		return err
	}
	defer unlock()
	if err := agree(e.Data()); err != nil {
		return err
	}
	release, err := lockStore(ctx)
	if err != nil {
		return err
	}
	defer release()
	e.SavedEdits, err = saveEdits(e.Root)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(workDir(), 0o755); err != nil {
		return err
	}
	if err := os.Rename(e.Root, filepath.Join(workDir(), "removed")); err != nil {
		return err
	}
	return finishChange()
}

func lockApp(id, root string) (release func(), err error) {
	release, err = state.LockProject(root)
	if errors.Is(err, state.ErrBusy) {
		return nil, fmt.Errorf("%s is running; stop it first", id)
	}
	return release, err
}

// lockStore locks the store, and finishes what an earlier holder left.
func lockStore(ctx context.Context) (release func(), err error) {
	lock, err := home.Path("locks", "store.lock")
	if err != nil {
		return nil, err
	}
	release, err = state.Lock(ctx, lock)
	if err != nil {
		return nil, err
	}
	if err := finishChange(); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// finishChange ends a change at whatever step it has got to. An app that was set aside
// hands its data to its replacement, or goes back if that never arrived.
func finishChange() error {
	replacedDir := filepath.Join(workDir(), "replaced")
	folders, _ := os.ReadDir(replacedDir) // usually absent
	for _, folder := range folders {
		old, root := filepath.Join(replacedDir, folder.Name()), filepath.Join(appsDir(), folder.Name())
		kept := []string{"."}
		if exists(root) {
			kept = append([]string{state.Preview}, dataFiles(old)...)
		}
		for _, name := range kept {
			if err := moveData(filepath.Join(old, name), filepath.Join(root, name)); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(workDir())
}

func moveData(from, to string) error {
	if !exists(from) {
		return nil
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.Rename(from, to)); err != nil {
		return fmt.Errorf("an installation was cut short, and the app's data is in %s; move it to %s: %w", from, to, err)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
