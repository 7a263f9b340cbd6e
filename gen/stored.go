package gen

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	stdhash "hash"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
)

// stored is the content of a file that has left memory. It is staged, or in the
// output folder already or, in a check, known by its hash alone. A few files are held instead.
type stored struct {
	sum        string
	stage      *Stage
	path       string
	executable bool
	staged     string        // its work file
	held       *bytes.Buffer // if it may prove not to be needed, since a run that changes nothing should make no work file
	same       fs.FileInfo   // the file at path, if that had these bytes
	err        error         // why it could not be staged, which matters only if it is needed
}

var errChanged = errors.New("a generated file changed during the run, so generate again")

func (c *stored) isStaged() bool { return c.staged != "" && c.err == nil }

func (c *stored) isAt(s *Stage, path string, executable bool) bool {
	return c.stage == s && c.path == path && c.executable == executable
}

func (c *stored) writeTo(w io.Writer) error {
	switch {
	case c.err != nil:
		return c.err
	case c.held != nil:
		_, err := w.Write(c.held.Bytes())
		return err
	case c.isStaged():
		return copyFile(w, c.stage.folder.root, c.staged)
	}
	sum := sha256.New() // anyone may have edited a file of the output
	if c.same == nil || copyFile(io.MultiWriter(w, sum), c.stage.folder.root, c.path) != nil || spellHash(sum.Sum(nil)) != c.sum {
		return errChanged
	}
	return nil
}

// SHA256 returns the hash of the file's content, in hexadecimal. That of a file from a [Stage] is known already.
func (f File) SHA256() string { return strings.TrimPrefix(f.hash(), hashPrefix) }

func (f File) hash() string {
	if f.Sum != "" {
		return f.Sum
	}
	return hash(f.Data)
}

func (f File) writeTo(w io.Writer) error {
	if f.stored != nil {
		return f.stored.writeTo(w)
	} else if f.Sum != "" {
		return errors.New("only its hash is known")
	}
	_, err := w.Write(f.Data)
	return err
}

func (f File) mode() fs.FileMode {
	if f.Executable {
		return 0o777
	}
	return 0o666
}

// lacksMode reports whether a file on disk cannot be run, though f must be.
func (f File) lacksMode(disk fs.FileInfo) bool {
	return f.Executable && disk.Mode()&0o100 == 0 && runtime.GOOS != "windows"
}

// A fileWriter hashes a file's content, and compares it with the file that is at
// its path. It stages the content only once they differ.
type fileWriter struct {
	*stored
	mode    fs.FileMode
	hash    stdhash.Hash // nil if the sum is known
	old     *os.File     // nil once it differs
	matched int64
	holds   bool // the file at its path may stay, though it differs
	file    *os.File
	out     io.Writer // file or held, once it differs
}

func newFileWriter(s *Stage, file File, sum string) *fileWriter {
	w := &fileWriter{stored: &stored{sum: sum, stage: s, path: file.Path, executable: file.Executable}, mode: file.mode()}
	if sum == "" {
		w.hash = sha256.New()
	}
	if w.err = checkPath(file.Path); w.err != nil {
		return w
	}
	disk := s.existing.look(file.Path)
	w.holds = disk.info != nil && (file.Seed || file.Optional)
	if disk.isRegular() && !file.lacksMode(disk.info) {
		w.same = disk.info
		w.old, _ = disk.dir.OpenFile(disk.name, os.O_RDONLY|noPolling, 0) // the plan reports what cannot be read
	}
	if w.old == nil {
		w.diverge()
	}
	return w
}

// Write goes by chunks, so that each is still in the processor's cache after it is hashed.
func (w *fileWriter) Write(data []byte) (int, error) {
	for chunk := range slices.Chunk(data, chunkSize) {
		if w.hash != nil {
			w.hash.Write(chunk)
		}
		if w.old != nil && !w.matches(chunk) {
			w.diverge()
		}
		if w.out != nil && w.err == nil {
			_, w.err = w.out.Write(chunk)
		}
	}
	return len(data), nil
}

func (w *fileWriter) matches(chunk []byte) bool {
	buffer := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(buffer)
	if n, _ := io.ReadFull(w.old, buffer[:len(chunk)]); !bytes.Equal(buffer[:n], chunk) {
		w.holds = w.holds || !w.stage.sealed && bytes.IndexByte(buffer[:n], '\r') >= 0 // git may have changed only the line ends
		return false
	}
	w.matched += int64(len(chunk))
	return true
}

// diverge starts the staged file, with as much of the old one as matched.
func (w *fileWriter) diverge() {
	switch {
	case !w.stage.writes:
	case w.holds:
		w.held = new(bytes.Buffer)
		w.out = w.held
	default:
		if w.file, w.staged, w.err = w.stage.work.create(w.path, w.mode); w.err == nil {
			w.out = w.file
		}
	}
	if w.out != nil && w.matched > 0 {
		_, w.err = io.Copy(w.out, io.NewSectionReader(w.old, 0, w.matched))
		if now, err := w.old.Stat(); err != nil || !isUntouched(w.same, now) {
			w.err = errChanged
		}
	}
	if w.old != nil {
		_ = w.old.Close()
	}
	w.old, w.same = nil, nil
}

// finish returns the content, which is not whole if err is set.
func (w *fileWriter) finish(err error) *stored {
	if w.old != nil && (w.matched != w.same.Size() || err != nil) {
		w.diverge()
	}
	if w.old != nil {
		_ = w.old.Close()
	}
	if w.file != nil {
		err = cmp.Or(err, w.file.Close())
	}
	if w.hash != nil {
		w.sum = spellHash(w.hash.Sum(nil))
	}
	w.err = cmp.Or(w.err, err)
	return w.stored
}
