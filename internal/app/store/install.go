package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/app/state"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/loader/manifest"
)

// Install copies a package into the store, whole or not at all. With replace, it
// takes the place of an installed one and keeps that one's data.
func Install(ctx context.Context, pkg *manifest.Package, source string, replace bool) (_ *Entry, err error) {
	id := pkg.Graph.Package.ID
	name := strings.Replace(id, "/", "__", 1)
	if !filepath.IsLocal(name) || strings.ContainsAny(name, `/\`) {
		return nil, fmt.Errorf("the id %q cannot name a folder; correct group and name in app.pkl", id)
	}
	e := &Entry{
		ID: id, Version: pkg.Graph.Package.Version, Root: filepath.Join(appsDir(), name),
		Source: source, InstalledAt: time.Now().UTC().Format(time.RFC3339),
	}
	release, err := lockStore(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	replacing := exists(e.Root)
	if replacing {
		if !replace {
			return nil, fmt.Errorf("%s is already installed; add --force to replace it, which keeps its data", id)
		}
		unlock, err := lockApp(id, e.Root)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	defer func() { err = errors.Join(err, finishChange()) }()
	staged, replacedDir := filepath.Join(workDir(), "new"), filepath.Join(workDir(), "replaced")
	if err := stage(pkg.Files, e, staged); err != nil {
		return nil, err
	}
	if err := errors.Join(os.MkdirAll(replacedDir, 0o755), os.MkdirAll(appsDir(), 0o755)); err != nil {
		return nil, err
	}
	if replacing {
		e.SavedEdits, err = saveEdits(e.Root)
		if err != nil {
			return nil, err
		}
		if err := os.Rename(e.Root, filepath.Join(replacedDir, name)); err != nil {
			return nil, err
		}
	}
	return e, os.Rename(staged, e.Root)
}

// stage lists the files before it copies any, since the store may be among them.
func stage(files fs.FS, e *Entry, dir string) error {
	var names []string
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains([]string{state.Preview, ".git"}, entry.Name()):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.Type().IsRegular() && name != entryFile && name != hashesFile: // a link under manifests/ has failed validation
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	hashes := map[string]string{}
	for _, name := range names {
		target := filepath.Join(dir, filepath.FromSlash(name))
		if err := copyFile(files, name, target); err != nil {
			return err
		}
		hashes[name] = hashOf(target)
	}
	return errors.Join(writeJSON(filepath.Join(dir, hashesFile), hashes), writeJSON(filepath.Join(dir, entryFile), e))
}

func writeJSON(path string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}

func copyFile(files fs.FS, name, target string) error {
	from, err := files.Open(name)
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|info.Mode().Perm()&0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// A Source is something to install, on this machine.
type Source struct {
	Path  string // a folder or an archive
	Label string // where it came from, without what could be a credential
	// Remove deletes a download.
	Remove func()
}

// Fetch finds a folder or an archive, or downloads an https URL, which may end in "#sha256=" and its hash.
func Fetch(ctx context.Context, source string) (*Source, error) {
	if !strings.Contains(source, "://") {
		path, err := filepath.Abs(source)
		return &Source{Path: packageIn(path), Label: path, Remove: func() {}}, err
	}
	address, err := url.Parse(source)
	if err != nil || address.Scheme != "https" {
		return nil, errors.New("only an https URL can be installed; download the archive and name the file")
	}
	label := (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
	data, err := loader.Download(ctx, source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", label, err)
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(data))
	if pin, pinned := strings.CutPrefix(address.Fragment, "sha256="); pinned && !strings.EqualFold(pin, sum) {
		return nil, fmt.Errorf("%s cannot be used: its SHA-256 is %s, not the one in the URL; if you trust the change, put that there", label, sum)
	}
	file, err := os.CreateTemp("", "tangram-app-")
	if err != nil {
		return nil, err
	}
	s := &Source{Path: file.Name(), Label: label, Remove: func() { _ = os.Remove(file.Name()) }}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		s.Remove()
		return nil, err
	}
	return s, nil
}

// packageIn returns the one child of dir that is a package, as in an unpacked archive, or else dir.
func packageIn(dir string) string {
	inner, _ := fs.Glob(os.DirFS(dir), "*/manifests/app.pkl") // the pattern is well formed
	if len(inner) != 1 || exists(filepath.Join(dir, "manifests")) {
		return dir
	}
	return filepath.Join(dir, inner[0], "..", "..")
}
