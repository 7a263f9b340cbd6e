package tree

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/tangram-gen/tangram-gen/ir"
)

// ReadFile returns the bytes of a file of at most [MaxSize], or one error finding.
func ReadFile(path string) ([]byte, ir.Findings) {
	data, f := readFile(path)
	if f != nil {
		return nil, f.findings(path)
	}
	return data, nil
}

// Read is [ReadFile] for a stream, which findings call name.
func Read(name string, r io.Reader) ([]byte, ir.Findings) {
	data, err := readAll(r, 0)
	if err != nil {
		return nil, unreadable(err).findings(name)
	}
	return data, nil
}

func readFile(path string) ([]byte, *fault) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(err)
	}
	defer func() { _ = file.Close() }() // only read from
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, unreadable(err)
	case info.IsDir():
		return nil, newFault(place{}, codeRead, "this is a folder, not a file; name the file inside it")
	case info.Size() > MaxSize:
		return nil, tooLarge()
	}
	data, err := readAll(file, int(info.Size()))
	if err != nil {
		return nil, unreadable(err)
	}
	return data, nil
}

var errTooLarge = errors.New("too large")

// readAll reads at most MaxSize bytes. The expected size is 0 if unknown.
func readAll(r io.Reader, expected int) (data []byte, err error) {
	r = io.LimitReader(r, MaxSize+1)
	if expected == 0 {
		data, err = io.ReadAll(r)
	} else {
		buf := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
		_, err = buf.ReadFrom(r)
		data = buf.Bytes()
	}
	if len(data) > MaxSize {
		return nil, errTooLarge
	}
	return data, err
}

func unreadable(err error) *fault {
	switch {
	case errors.Is(err, errTooLarge):
		return tooLarge()
	case errors.Is(err, fs.ErrNotExist):
		return newFault(place{}, codeRead, "the file does not exist; check the path and the folder that it is relative to")
	case errors.Is(err, fs.ErrPermission):
		return newFault(place{}, codeRead, "permission to read the file is denied; make it readable for this user")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the finding names the path already
	}
	return newFault(place{}, codeRead, "the input cannot be read (%v); check the path, and try again", err)
}
