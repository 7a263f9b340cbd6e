package manifest

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Is reports whether path is for [Load]: any folder, a package's app.pkl or
// another of its Pkl files, or a tar, gzipped tar or zip archive.
func Is(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	return info.IsDir() || info.Mode().IsRegular() && (isPklFile(path) || archiveKindOf(path) != notArchive)
}

func isPklFile(path string) bool {
	return filepath.Ext(path) == ".pkl" || slices.Contains([]string{"PklProject", "PklProject.deps.json"}, filepath.Base(path))
}

// A source is an open package.
type source struct {
	fsys   fs.FS    // nothing outside the package can be reached through it
	prefix string   // of file names in findings
	root   *os.Root // nil for an archive
}

func (l *loader) open(path string) bool {
	root := value{path: ".", at: ir.Position{File: path}}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		l.fail(root, "layout.package_root", "there is no such folder; name the folder that holds manifests/, or an archive of it")
		return false
	case info.IsDir() || isPklFile(path):
		l.prefix = rootOf(path, info.IsDir())
		if l.root, err = os.OpenRoot(l.prefix); err != nil {
			l.fail(root, "layout.package_root", "the package cannot be opened: %v", err)
			return false
		}
		l.fsys = l.root.FS()
	case !info.Mode().IsRegular() || archiveKindOf(path) == notArchive:
		l.fail(root, "layout.package_root", "this is neither a folder nor a tar or zip archive; name the folder that holds manifests/")
		return false
	default:
		if l.source, err = openArchive(path); err != nil {
			l.fail(root, "layout.archive", "the archive cannot be used: %v", err)
			return false
		}
	}
	return true
}

// rootOf returns the package that a path names, directly or by a part of its manifests.
func rootOf(path string, isDir bool) string {
	if !isDir {
		path = filepath.Dir(path)
	}
	if info, err := os.Stat(filepath.Join(path, "manifests")); err == nil && info.IsDir() && isDir {
		return path
	}
	for dir := path; ; dir = filepath.Join(dir, "..") {
		abs, err := filepath.Abs(dir)
		if err == nil && filepath.Base(abs) == "manifests" {
			return filepath.Join(dir, "..")
		}
		if err != nil || isDir || abs == filepath.Dir(abs) {
			return path
		}
	}
}

func (s *source) close() {
	if s.root != nil {
		_ = s.root.Close() // it was only read
	}
}

// name returns what findings call a file of the package.
func (s *source) name(file string) string { return filepath.Join(s.prefix, filepath.FromSlash(file)) }

func (s *source) exists(file string) bool {
	_, err := fs.Stat(s.fsys, file)
	return err == nil
}

func (s *source) isFile(file string) bool {
	info, err := fs.Stat(s.fsys, path.Clean(file))
	return err == nil && info.Mode().IsRegular()
}

func (s *source) isDir(file string) bool {
	info, err := fs.Stat(s.fsys, file)
	return err == nil && info.IsDir()
}
