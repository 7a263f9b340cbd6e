package tree

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/internal/readlog"
	"github.com/tangram-gen/tangram-gen/ir"
)

// ReadFile returns the bytes of a file of at most [MaxSize] bytes, or one error finding. They must not be changed.
func ReadFile(path string) ([]byte, ir.Findings) {
	data, perr := readFile(path)
	if perr != nil {
		return nil, perr.findings(path)
	}
	return data, nil
}

// Read is [ReadFile] for a stream, which findings call name.
func Read(name string, r io.Reader) ([]byte, ir.Findings) {
	data, err := readAll(r, 0)
	if err != nil {
		return nil, readError(err).findings(name)
	}
	return data, nil
}

func readFile(path string) ([]byte, *parseError) {
	file, err := os.Open(path)
	if err != nil {
		return nil, readError(err)
	}
	defer func() { _ = file.Close() }() // only read from
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, readError(err)
	case info.IsDir():
		return nil, newError(position{}, codeRead, "this is a folder, not a file; name the file inside it")
	case info.Size() > MaxSize:
		return nil, tooLarge()
	}
	data, whole := readInParts(file, int(info.Size()))
	if !whole {
		data, err = readAll(file, int(info.Size()))
	}
	if err != nil {
		return nil, readError(err)
	}
	if !info.Mode().IsRegular() {
		readlog.Unrepeatable()
	}
	readlog.Read(path, data)
	return data, nil
}

// readInParts reads a large file on all cores, since most of the time goes into fresh memory.
// It reports false, with the file's offset unmoved, unless it got exactly the expected size.
func readInParts(file *os.File, size int) (data []byte, whole bool) {
	const part = 32 << 10
	if size < 64*part {
		return nil, false
	}
	data = make([]byte, size)
	var failed atomic.Bool
	parallel.For((size+part-1)/part, func(i int) {
		if _, err := file.ReadAt(data[i*part:min((i+1)*part, size)], int64(i*part)); err != nil {
			failed.Store(true)
		}
	})
	_, err := file.ReadAt(make([]byte, 1), int64(size))
	return data, !failed.Load() && errors.Is(err, io.EOF)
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

func readError(err error) *parseError {
	switch {
	case errors.Is(err, errTooLarge):
		return tooLarge()
	case errors.Is(err, fs.ErrNotExist):
		return newError(position{}, codeRead, "the file does not exist; check the path and the folder that it is relative to")
	case errors.Is(err, fs.ErrPermission):
		return newError(position{}, codeRead, "permission to read the file is denied; make it readable for this user")
	}
	if pathErr, ok := errtype.As[*fs.PathError](err); ok {
		err = pathErr.Err // the finding names the path already
	}
	return newError(position{}, codeRead, "the input cannot be read (%v); check the path, and try again", err)
}

// Decode returns the text of a file as UTF-8 with "\n" for every line break.
// It reads UTF-8, UTF-16 and UTF-32 with or without a byte-order mark, takes
// other bytes for Windows-1252 with a warning, unpacks gzip, and drops padding
// at the end. A file that is not text gives one error.
func Decode(name string, data []byte) (string, ir.Findings) {
	b := builder{file: &File{Name: name}}
	text, perr := b.decode(data)
	if perr != nil {
		return "", perr.findings(name)
	}
	return text, b.findings
}

func (b *builder) decode(data []byte) (string, *parseError) {
	data, perr := gunzip(data)
	if perr != nil {
		return "", perr
	}
	if perr := detectBySignature(data); perr != nil {
		return "", perr
	}
	text := strings.TrimRight(strings.TrimLeft(b.text(toUTF8(data)), "\ufeff"), "\x00\x1a")
	if isBinary(text) {
		return "", wrongKind(position{}, "binary data, not text", "check that it is the right file and that it was not encrypted or compressed")
	}
	if strings.Contains(text, "\r") {
		// "\r\r\n" is what converting CRLF to CRLF leaves.
		text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
	}
	if !utf8.ValidString(text) {
		text = b.fromWindows1252(text)
	}
	return text, nil
}

func (b *builder) text(data []byte) string {
	if b.shares {
		return unsafe.String(unsafe.SliceData(data), len(data)) // safe by the contract of ParseShared
	}
	return string(data)
}

func gunzip(data []byte) ([]byte, *parseError) {
	if len(data) > MaxSize {
		return nil, tooLarge()
	}
	if !bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		return data, nil
	}
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = readAll(r, 0)
	}
	switch {
	case errors.Is(err, errTooLarge):
		return nil, tooLarge()
	case err != nil:
		return nil, newError(position{}, codeEncoding, "this gzip file is cut off or damaged (%v); get a complete copy", err)
	}
	return data, nil
}

// toUTF8 converts UTF-16 and UTF-32, and returns other data as it is. As YAML 1.2
// prescribes, the first character tells them apart: it is a byte-order mark or ASCII.
func toUTF8(data []byte) []byte {
	for _, wide := range []struct {
		encoding.Encoding
		unit int
	}{
		{utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), 4}, {utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), 4},
		{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), 2}, {unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), 2},
	} {
		first, _ := wide.NewDecoder().Bytes(data[:min(len(data), wide.unit)]) // these decoders replace, and never fail
		if r, _ := utf8.DecodeRune(first); r == '\ufeff' || '\t' <= r && r < utf8.RuneSelf {
			text, _ := wide.NewDecoder().Bytes(data[:len(data)-len(data)%wide.unit])
			return text
		}
	}
	return data
}

// isBinary reports whether text opens with more control characters than could
// be strays in a description. Random bytes have one in nine.
func isBinary(text string) bool {
	const sample, tolerated = 4096, 4
	text = text[:min(len(text), sample)]
	controls := 0
	for _, c := range []byte(text) {
		if c < ' ' && (c < '\t' || c > '\r') && c != '\x1b' {
			controls++
		}
	}
	return controls > tolerated+len(text)/32
}

// fromWindows1252 converts the bytes that are not UTF-8. The rest stays, since
// a file that several people edited often holds both.
func (b *builder) fromWindows1252(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	warned := false
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd") {
			r = charmap.Windows1252.DecodeByte(text[i])
			if !warned {
				warned = true
				b.warn(fileStart.after(text[:i]), codeEncoding, "the file is not UTF-8, so bytes such as 0x%X here are read as Windows-1252 (%q); save it as UTF-8", text[i], r)
			}
		}
		out.WriteRune(r)
	}
	return out.String()
}

// Lines holds a file's text, decoded as [Parse] decodes it, to quote from.
type Lines []string

// SplitLines returns the lines of a file, and none if it is not text.
func SplitLines(data []byte) Lines {
	text, _ := Decode("", data)
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

// Excerpt returns the line of a position, safe to print on a terminal, and the
// number of characters in it that precede the position. A long line is cut
// around the position. The text is empty if there is no such line.
func (l Lines) Excerpt(at ir.Position) (text string, before int) {
	const width, ellipsis = 120, "..."
	if at.Line < 1 || at.Line > len(l) {
		return "", 0
	}
	before = max(at.Column-1, 0)
	var out []rune
	skip := 0
	if before > width*3/4 {
		skip = before - width/2
		out, before = []rune(ellipsis), len(ellipsis)+width/2
	}
	for _, r := range l[at.Line-1] {
		skip--
		if skip >= 0 {
			continue
		}
		if len(out) == width {
			return string(out) + ellipsis, before
		}
		out = append(out, printable(r))
	}
	return string(out), min(before, len(out))
}

func printable(r rune) rune {
	switch {
	case r == '\t':
		return ' '
	case strconv.IsGraphic(r):
		return r
	}
	return utf8.RuneError
}
