package gateway

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"mime/multipart"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// maxFiles bounds the descriptors that one call holds.
const maxFiles = 64

// files are the uploads of one call. None is read before the grant has admitted the call.
type files struct {
	folder string                 // the one that the subject is granted, or ""
	parts  *multipart.Reader      // the rest of the request, or nil
	room   int64                  // how many more bytes there may be
	isOwn  func(fs.FileInfo) bool // the gateway's, and so never an upload
	sums   map[string]string      // see [agent.Call.Uploads]

	named    []*file
	opened   []*os.File
	leftover []string // what could not be unlinked while it is open
	fault    error    // of the gateway's own disk
}

type file struct {
	io.ReadSeeker
	store.File
	part int // -1: it is in the folder
}

func (fl *files) open(reference json.RawMessage) (tangram.File, error) {
	ref := struct {
		File, ContentType string
		Upload            *uint8
	}{}
	if json.Unmarshal(reference, &ref) != nil || len(fl.named) == maxFiles {
		return tangram.File{}, fmt.Errorf(`a call has at most %d files, each {"file": PATH} or {"file": NAME, "upload": NUMBER}`, maxFiles)
	}
	f := &file{strings.NewReader(""), store.File{Name: ref.File, ContentType: ref.ContentType}, -1}
	if ref.Upload != nil {
		f.part = int(*ref.Upload)
	} else {
		if err := fl.openInFolder(f); err != nil {
			return tangram.File{}, err
		}
		ref.File = path.Base(ref.File)
	}
	fl.named = append(fl.named, f)
	return tangram.File{Name: ref.File, ContentType: ref.ContentType, Body: f}, nil
}

var errOwnFile = errors.New("it holds the gateway's own keys, records or secrets, which no grant covers")

// openInFolder's errors say nothing of what lies outside the folder.
func (fl *files) openInFolder(f *file) error {
	if fl.folder == "" {
		return errors.New("the subject is granted no folder, so the file must be sent with the request")
	}
	root, err := openFolder(fl.folder)
	if err != nil {
		return errors.New("the granted folder is gone, or has become a link")
	}
	defer func() { _ = root.Close() }()
	// Before opening it too, since closing the store's file would drop this process's locks on it.
	if info, err := root.Stat(filepath.FromSlash(f.Name)); err == nil && fl.isOwn(info) {
		return errOwnFile
	}
	opened, err := root.OpenFile(filepath.FromSlash(f.Name), os.O_RDONLY|nonblocking, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("the granted folder has no such file")
	} else if err != nil {
		return errors.New("its name must be a relative path that stays inside the granted folder, and the gateway must be able to read it")
	}
	fl.opened = append(fl.opened, opened)
	info, err := opened.Stat()
	if err != nil || !info.Mode().IsRegular() || hasOtherLinks(info) {
		return errors.New("it must be a regular file with no other hard link")
	}
	if fl.isOwn(info) {
		return errOwnFile
	}
	f.ReadSeeker, f.Bytes = io.NewSectionReader(opened, 0, info.Size()), info.Size()
	return nil
}

// openFolder refuses a path that a link has been put into since it was granted.
func openFolder(folder string) (*os.Root, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	resolved, _ := filepath.EvalSymlinks(folder) // a failure in any of these makes them differ
	there, _ := os.Lstat(folder)
	if opened, _ := root.Stat("."); resolved != folder || !os.SameFile(opened, there) {
		return nil, errors.Join(fs.ErrPermission, root.Close())
	}
	return root, nil
}

// gather receives the request's files. With exact it also copies those of the
// folder, so that what is sent is what was hashed, whatever becomes of the original.
func (fl *files) gather(exact bool) error {
	next := 0
	for _, f := range slices.SortedFunc(slices.Values(fl.named), func(a, b *file) int { return cmp.Compare(a.part, b.part) }) {
		var err error
		switch {
		case f.part < 0 && fl.sums != nil:
			if err = fl.spool(f, f.ReadSeeker); err == nil && fl.room >= 0 && f.Digest != "sha256:"+fl.sums[path.Clean(f.Name)] {
				err = agent.ErrUploadChanged
			}
		case f.part < 0 && exact:
			err = fl.spool(f, f.ReadSeeker)
		case f.part < 0:
			fl.room -= f.Bytes
		default:
			err = fl.receive(f, next)
			next++
		}
		if err != nil {
			return err
		} else if fl.room < 0 {
			return errors.New("the files are larger than the gateway's limit on uploads")
		}
	}
	return nil
}

func (fl *files) receive(f *file, number int) error {
	if fl.parts != nil && f.part == number {
		if part, err := fl.parts.NextRawPart(); err == nil {
			return fl.spool(f, part)
		}
	}
	return fmt.Errorf("the request has no part for upload %d; uploads count from 0, and each is named once", f.part)
}

func (fl *files) spool(f *file, from io.Reader) error {
	copied, err := os.CreateTemp("", "tangram-upload")
	if err != nil {
		fl.fault = err
		return errors.New("the gateway has no room for the file")
	}
	fl.opened = append(fl.opened, copied)
	if os.Remove(copied.Name()) != nil { // so that a crash leaves nothing behind
		fl.leftover = append(fl.leftover, copied.Name())
	}
	hash := sha256.New()
	f.Bytes, err = io.Copy(io.MultiWriter(copied, hash), io.LimitReader(from, fl.room+1))
	if err != nil {
		fl.fault = err
		return errors.New("a file broke off, or the gateway has no room for it")
	}
	fl.room -= f.Bytes
	f.ReadSeeker, f.Digest = io.NewSectionReader(copied, 0, f.Bytes), fmt.Sprintf("sha256:%x", hash.Sum(nil))
	return nil
}

func (fl *files) described() (all []store.File) {
	for _, f := range fl.named {
		all = append(all, f.File)
	}
	return all
}

// size returns that of all the files, as far as they have been gathered.
func (fl *files) size() (bytes int64) {
	for _, f := range fl.named {
		bytes += f.Bytes
	}
	return bytes
}

func (fl *files) close() {
	for _, f := range fl.opened {
		_ = f.Close() // nothing in them is needed any more
	}
	for _, name := range fl.leftover {
		_ = os.Remove(name)
	}
}

// isOwnFile reports whether a file holds the gateway's keys or store, or a secret of any connection.
func (g *Gateway) isOwnFile(file fs.FileInfo) bool {
	paths := slices.Concat(g.opts.PrivateFiles, g.store.Files(), []string{g.keys.Path()})
	s := g.snapshot.Load() // authenticating the caller has loaded it
	var references []string
	for _, p := range s.pushes {
		references = append(references, p.References...)
	}
	for _, c := range s.connections {
		paths = append(paths, c.ClientCert, c.ClientKey) // the first may hold the key too
		references = slices.AppendSeq(references, maps.Values(c.Secrets))
	}
	for _, reference := range references {
		if path, ok := strings.CutPrefix(reference, "file:"); ok {
			paths = append(paths, path)
		}
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		own, err := os.Stat(path)
		return err == nil && os.SameFile(own, file)
	})
}
