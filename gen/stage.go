package gen

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// A Stage takes one target's files out of memory as they are made. It hashes each
// and, unless the output folder has those bytes already or the run is a check, writes
// it to a work folder. Nothing is replaced, and no failure reported, before [Session.Write].
//
// It is safe for concurrent use. A nil *Stage leaves files in memory.
type Stage struct {
	folder      *folder
	writes      bool
	sealed      bool
	inUse       bool       // it is a sealed folder that has its lock already
	existing    subfolders // of the output folder
	workDir     string     // holds the journal and the staged files
	interrupted bool       // a killed run left its work folder
	unfinished  bool       // the output is half written, by that run or this one, so the journal must stay

	open     func() error // makes the work folder, once it is needed
	mirror   subfolders   // of workDir, where files have the paths that they will have in the output
	mirrored sync.Map     // the paths that are taken there
	spares   atomic.Int64

	closing sync.RWMutex // back ends may outlive an interrupted session
	closed  bool
}

func newStage(key stageKey, writes bool) (*Stage, error) {
	s := &Stage{folder: key.folder, writes: writes, workDir: ownPrefix + "-" + shortHash(key.lock+"\x00"+key.target) + ".tmp"}
	s.existing.root, s.mirror.creates, s.open = s.folder.root, true, sync.OnceValue(s.makeWorkDir)
	if s.sealed = key.lock == SkillLock; s.sealed {
		lock, _ := s.folder.stat(key.lock) // the plan reports what cannot be read
		s.inUse = lock != nil
	}
	info, err := s.folder.stat(s.workDir)
	s.interrupted, s.unfinished = info != nil, info != nil
	return s, err
}

func (s *Stage) makeWorkDir() (err error) {
	if info, _ := s.folder.stat(s.workDir); info == nil || !info.IsDir() { // a link could lead dropStaged to the user's files
		if err := s.folder.root.Mkdir(s.workDir, 0o777); err != nil {
			return err
		}
	}
	s.mirror.root, err = s.folder.root.OpenRoot(s.workDir)
	if err == nil && s.interrupted {
		err = s.dropStaged()
	}
	return err
}

// dropStaged empties the work folder, but for the journal.
func (s *Stage) dropStaged() error {
	entries, err := fs.ReadDir(s.mirror.root.FS(), ".")
	for _, entry := range entries {
		if entry.Name() != journalName {
			err = errors.Join(err, s.mirror.root.RemoveAll(entry.Name()))
		}
	}
	return err
}

// Put returns what stands for file in an [Output]. It has no Data, and file's may be reused.
//
// The result may get another Path, or go into another output of the session.
// It is then copied on disk, and not hashed again.
func (s *Stage) Put(file File) File {
	switch c := file.stored; {
	case s == nil:
		return file
	case file.Sum != "":
		if c != nil && c.isStaged() && !c.isAt(s, file.Path, file.Executable) {
			return s.store(file, c.sum, c.writeTo)
		}
		return file
	}
	return s.store(file, "", file.writeTo)
}

// Stream is Put for a file whose content is what write writes, so that it is never whole
// in memory. The writer is buffered, and never fails.
func (s *Stage) Stream(file File, write func(io.Writer)) File {
	if s == nil {
		var data bytes.Buffer
		write(&data)
		file.Data = data.Bytes()
		return file
	}
	return s.store(file, "", func(w io.Writer) error {
		buffered := writers.Get().(*bufio.Writer)
		defer writers.Put(buffered)
		buffered.Reset(w)
		write(buffered)
		return buffered.Flush()
	})
}

// Join is Stream for a file that is some pieces of text.
func (s *Stage) Join(file File, pieces []string) File {
	return s.Stream(file, func(w io.Writer) {
		for _, piece := range pieces {
			_, _ = io.WriteString(w, piece) // it never fails
		}
	})
}

var writers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, chunkSize) }}

// store takes the content that write writes. Its hash is sum, if that is known.
func (s *Stage) store(file File, sum string, write func(io.Writer) error) File {
	w := newFileWriter(s, file, sum)
	file.Data, file.stored = nil, w.finish(write(w))
	file.Sum = file.stored.sum
	return file
}

// create returns a new file in the work folder, and its name. That mirrors path, if it can.
func (s *Stage) create(path string, mode os.FileMode) (file *os.File, name string, err error) {
	s.closing.RLock()
	defer s.closing.RUnlock()
	if s.closed {
		return nil, "", fs.ErrClosed
	}
	if err := s.open(); err != nil {
		return nil, "", err
	}
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL | noPolling
	if !s.reserve(path) {
		path = s.spareName()
	}
	dir, base, err := s.mirror.of(path)
	if err == nil {
		file, err = dir.OpenFile(base, flags, mode)
	}
	return file, s.workDir + "/" + path, err
}

// reserve reports whether path is free in the mirror, and takes it.
func (s *Stage) reserve(path string) bool {
	if top, _, _ := strings.Cut(path, "/"); s.inUse || top == "" || strings.EqualFold(top, journalName) {
		return false
	}
	_, taken := s.mirrored.LoadOrStore(path, true)
	return !taken
}

// spareName returns an unused name in the work folder. A skill's check of its lock skips names that
// start with "._", so the skill works while files wait under them, and after a run that is killed then.
func (s *Stage) spareName() string {
	return "._" + ownPrefix + "-" + strconv.FormatInt(s.spares.Add(1), 10)
}

// ensure returns where the file for path waits in the work folder, and writes it there if it does not.
func (s *Stage) ensure(path string, file *File) (string, error) {
	if c := file.stored; c != nil && c.isStaged() && c.isAt(s, path, file.Executable) {
		return c.staged, nil
	}
	out, name, err := s.create("", file.mode())
	if err != nil {
		return "", err
	}
	err = file.writeTo(out)
	return name, cmp.Or(err, out.Close())
}

// keepOnly ends staging, and leaves in the mirror only the given paths.
func (s *Stage) keepOnly(paths map[string]bool) (err error) {
	s.mirror.close() // Windows moves no folder that is open
	for key := range s.mirrored.Range {
		if path := key.(string); !paths[path] {
			if failure := s.mirror.root.Remove(path); !isAbsent(failure) {
				err = errors.Join(err, failure)
			}
			removeEmpty(s.mirror.root, path, ".")
		}
	}
	return err
}

func (s *Stage) close() {
	s.closing.Lock()
	defer s.closing.Unlock()
	s.closed = true
	s.existing.close()
	s.mirror.close()
	if s.mirror.root == nil {
		return
	}
	if s.unfinished {
		_ = s.dropStaged() // the next run removes what this one cannot
	}
	_ = s.mirror.root.Close()
	if !s.unfinished {
		_ = s.folder.root.RemoveAll(s.workDir)
	}
}
