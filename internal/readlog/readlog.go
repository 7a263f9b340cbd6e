// Package readlog notes what this process learns from files, so that a later
// one can tell whether it would learn the same.
//
// The loader and the back ends read through it. Outside a [Log], its functions
// only do what they say. A log is the whole process's, so concurrent work adds
// facts to it and never hides one.
package readlog

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
)

// A Fact is what was found at one path.
type Fact struct {
	Path string
	// Root, if set, is the folder that Path is under, and that no link may leave.
	Root string
	// Resolved means that Found is the path with its links followed.
	Resolved bool
	// Found is otherwise the hash of a file, as a lock spells it, or what was there in its place.
	Found string
}

// What a [Fact] has in the place of a hash.
const (
	absent      = "absent"
	irregular   = "irregular"
	unreachable = "unreachable"
	unreadable  = "unreadable"
)

// Holds reports whether f is still so.
func (f Fact) Holds() bool {
	switch {
	case f.Resolved:
		return resolve(f.Path) == f.Found
	case f.Root != "":
		return lookIn(f.Root, f.Path) == f.Found
	}
	return look(f.Path, os.Stat, os.Open) == f.Found
}

// A Log collects facts from [Start] until [Log.Stop].
type Log struct {
	mutex        sync.Mutex
	facts        []func() Fact
	size         int
	unrepeatable bool
}

var current atomic.Pointer[Log]

// Start begins a log. One that is still running ends as unrepeatable.
func Start() *Log {
	log := new(Log)
	if earlier := current.Swap(log); earlier != nil {
		earlier.edit(func() { earlier.unrepeatable = true })
	}
	return log
}

// Stop ends the log, and may be called again. It returns each fact once, and the bytes that were
// read. If something was read that cannot be read again, it returns neither.
func (l *Log) Stop() (facts []Fact, size int) {
	current.CompareAndSwap(l, nil)
	l.edit(func() {
		if l.unrepeatable {
			return
		}
		seen := map[Fact]bool{}
		for _, get := range l.facts {
			if fact := get(); !seen[fact] {
				facts, seen[fact] = append(facts, fact), true
			}
		}
		size = l.size
	})
	return facts, size
}

func (l *Log) edit(change func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	change()
}

func add(f Fact) { addLater(func() Fact { return f }, 0) }

// addLater adds a fact that need be known only when the log stops, and the bytes that were read for it.
func addLater(fact func() Fact, size int) {
	if l := current.Load(); l != nil {
		l.edit(func() { l.facts, l.size = append(l.facts, fact), l.size+size })
	}
}

// Read notes that the regular file at path held data. It is hashed later, so it must not change.
func Read(path string, data []byte) {
	addLater(sync.OnceValue(func() Fact {
		sum := sha256.Sum256(data)
		return Fact{Path: path, Found: spell(sum[:])}
	}), len(data))
}

// HashNow hashes what has been read so far, which [Log.Stop] does otherwise. It is for a core that would be idle.
func HashNow() {
	if l := current.Load(); l != nil {
		var facts []func() Fact
		l.edit(func() { facts = l.facts })
		for _, fact := range facts {
			fact()
		}
	}
}

func spell(sum []byte) string { return "sha256:" + hex.EncodeToString(sum) }

// Unrepeatable notes that a pipe, a server or another program was read.
func Unrepeatable() {
	if l := current.Load(); l != nil {
		l.edit(func() { l.unrepeatable = true })
	}
}

// ReadFile is [os.ReadFile], and notes what it finds.
func ReadFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	switch {
	case err == nil:
		Read(path, data)
	case errors.Is(err, fs.ErrNotExist):
		add(Fact{Path: path, Found: absent})
	default:
		Unrepeatable()
	}
	return data, err
}

// IsFile reports whether path is a regular file, and notes what it finds.
func IsFile(path string) bool {
	found := look(path, os.Stat, os.Open)
	add(Fact{Path: path, Found: found})
	return found != absent && found != unreachable && found != irregular
}

func look(path string, stat func(string) (fs.FileInfo, error), open func(string) (*os.File, error)) string {
	switch info, err := stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return absent
	case err != nil:
		return unreachable
	case !info.Mode().IsRegular():
		return irregular // opening a pipe would wait for its writer
	}
	file, err := open(path)
	if err != nil {
		return unreadable
	}
	defer func() { _ = file.Close() }() // only read from
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return unreadable
	}
	return spell(hash.Sum(nil))
}

// RealPath returns path made absolute, with the links followed in as much of it as exists, and notes it.
func RealPath(path string) string {
	found := resolve(path)
	add(Fact{Path: path, Resolved: true, Found: found})
	return found
}

func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}
