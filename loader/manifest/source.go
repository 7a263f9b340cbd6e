package manifest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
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
		l.root, err = os.OpenRoot(l.prefix)
		if err != nil {
			l.fail(root, "layout.package_root", "the package cannot be opened: %v", err)
			return false
		}
		l.fsys = l.root.FS()
	case !info.Mode().IsRegular() || archiveKindOf(path) == notArchive:
		l.fail(root, "layout.package_root", "this is neither a folder nor a tar or zip archive; name the folder that holds manifests/")
		return false
	default:
		l.source, err = openArchive(path)
		if err != nil {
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

// An archive is expanded in memory, within these bounds, and never onto a disk.
const (
	maxArchiveBytes   = tree.MaxSize
	maxArchiveEntries = 50_000
)

var errArchiveTooLarge = fmt.Errorf("it expands to more than %d MiB or %d files; leave out what the package does not need",
	maxArchiveBytes>>20, maxArchiveEntries)

type archiveKind int

const (
	notArchive archiveKind = iota
	zipArchive
	tarArchive
	gzipArchive
)

// archiveKindOf goes by a file's content, since downloads often lose their names.
func archiveKindOf(name string) archiveKind {
	file, err := os.Open(name)
	if err != nil {
		return notArchive
	}
	defer file.Close()
	head := readHead(file)
	switch {
	case strings.HasPrefix(head, "PK\x03\x04") || strings.HasPrefix(head, "PK\x05\x06"):
		return zipArchive
	case isTar(head):
		return tarArchive
	}
	// A gzipped OpenAPI document is not a package.
	plain, err := gzip.NewReader(io.MultiReader(strings.NewReader(head), file))
	if err == nil && isTar(readHead(plain)) {
		return gzipArchive
	}
	return notArchive
}

func readHead(r io.Reader) string {
	head, _ := io.ReadAll(io.LimitReader(r, 512))
	return string(head)
}

func isTar(head string) bool {
	return len(head) == 512 && strings.HasPrefix(head[257:], "ustar") && strings.Contains(head[:257], "\x00")
}

func openArchive(name string) (source, error) {
	fsys, err := extract(name)
	if err != nil {
		return source{}, err
	}
	top := source{fsys: fsys, prefix: name}
	inner, _ := fs.Glob(fsys, "*/manifests/app.pkl")
	if top.isDir("manifests") || len(inner) == 0 {
		return top, nil
	}
	if len(inner) > 1 {
		return source{}, fmt.Errorf("it holds %d packages; make an archive of one", len(inner))
	}
	child, _, _ := strings.Cut(inner[0], "/")
	fsys, err = fs.Sub(fsys, child)
	return source{fsys: fsys, prefix: filepath.Join(name, child)}, err
}

// extract copies an archive's files into an uncompressed zip in memory, which
// the standard library can serve as a file system.
func extract(name string) (fs.FS, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var buf bytes.Buffer
	e := &extraction{out: zip.NewWriter(&buf), seen: set{}}
	switch archiveKindOf(name) {
	case zipArchive:
		err = e.addZip(file)
	case gzipArchive:
		err = e.addGzip(file)
	default:
		err = e.addTar(file)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, zip.ErrFormat) {
		err = errors.New("it is cut short or damaged; make or download it again")
	}
	if err = errors.Join(err, e.out.Close()); err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(buf.Bytes()), int64(buf.Len()))
}

type extraction struct {
	out     *zip.Writer
	seen    set
	size    int64
	entries int
}

func (e *extraction) addZip(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return err
	}
	for _, entry := range archive.File {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(e.add(entry.Name, entry.FileInfo(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (e *extraction) addGzip(file io.Reader) error {
	plain, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	// Headers can be a bomb too, and reading on to the end verifies the checksum.
	bounded := &io.LimitedReader{R: plain, N: 2 * maxArchiveBytes}
	if err = e.addTar(bounded); err == nil {
		_, err = io.Copy(io.Discard, bounded)
	}
	if bounded.N == 0 {
		return errArchiveTooLarge
	}
	return err
}

func (e *extraction) addTar(file io.Reader) error {
	archive := tar.NewReader(file)
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case header.Typeflag == tar.TypeXGlobalHeader: // git archive writes one
		case header.Typeflag == tar.TypeLink:
			return notAFile(header.Name)
		default:
			if err := e.add(header.Name, header.FileInfo(), archive); err != nil {
				return err
			}
		}
	}
}

// add copies one entry. Both formats' readers hold an entry to its declared size.
func (e *extraction) add(name string, info fs.FileInfo, content io.Reader) error {
	name = strings.ReplaceAll(name, `\`, "/") // as some Windows programs write it
	size := info.Size() + int64(len(name))
	e.entries++
	switch {
	case size < 0 || size > maxArchiveBytes-e.size || e.entries > maxArchiveEntries:
		return errArchiveTooLarge
	case escapes(name) || !fs.ValidPath(path.Clean(name)):
		return fmt.Errorf("the entry %q leads outside it; make the archive from inside the package's folder", name)
	}
	e.size += size
	name = path.Clean(name)
	if info.IsDir() {
		return nil
	}
	if !info.Mode().IsRegular() {
		return notAFile(name)
	}
	if e.seen.seenBefore(name) {
		return fmt.Errorf("it holds %q twice; make the archive again", name)
	}
	header := &zip.FileHeader{Name: name}
	header.SetMode(info.Mode().Perm())
	w, err := e.out.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(w, content)
	}
	return err
}

func notAFile(name string) error {
	return fmt.Errorf("the entry %q is a link or a device; replace it with the file itself", name)
}
