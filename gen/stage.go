package gen

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"sync"
)

// A Stage takes one target's files out of memory as they are made. It hashes each
// and, unless the output folder has those bytes already or the run is a check, writes
// it to a work file. Nothing is replaced, and no failure reported, before [Session.Write].
//
// It is safe for concurrent use. A nil *Stage leaves files in memory.
type Stage struct {
	folder   *folder
	writes   bool
	sealed   bool
	existing subfolders // of the output folder
	work     *workFiles
}

func newStage(key stageKey, writes bool) (s *Stage, err error) {
	s = &Stage{folder: key.folder, writes: writes, sealed: key.lock == SkillLock}
	s.existing.root = s.folder.root
	s.work, err = findWorkFiles(key)
	return s, err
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

// ensure returns where the file for path waits, and stages it if it does not.
func (s *Stage) ensure(path string, file *File) (string, error) {
	if c := file.stored; c != nil && c.isStaged() && c.isAt(s, path, file.Executable) {
		return c.staged, nil
	}
	out, name, err := s.work.create("", file.mode())
	if err != nil {
		return "", err
	}
	err = file.writeTo(out)
	return name, cmp.Or(err, out.Close())
}

func (s *Stage) close() {
	s.existing.close()
	s.work.close()
}
