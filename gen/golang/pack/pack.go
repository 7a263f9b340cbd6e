// Package pack compresses a call table, so that the Go runtime can unpack one entry with only its neighbours.
package pack

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
)

// Larger blocks compress better and unpack later. One ends at a 32nd of the table, within these bounds.
const (
	smallBlock, largeBlock = 32 << 10, 256 << 10
	mostLines              = 16000 // whose keys fit in gzip's extra field
)

// frame marks the blocks that hold no entries. Together they are a table with empty sections.
const frame = 'f'

// A block is a run of the table's lines, each with the line feed before it.
type block struct {
	section byte // frame, or the first letter of "index", "bindings" or "schemas"
	text    []byte
	lines   int
}

// Table returns a gzip file of a table's JSON, which must have one entry to a line. Each block is a member of
// it, as docs/reference/call-table.md describes. The same text gives the same bytes on any machine.
func Table(text []byte) []byte {
	return slices.Concat(parallel.Map(blocksOf(text), block.member)...)
}

func blocksOf(text []byte) (blocks []block) {
	size := min(max(len(text)/32, smallBlock), largeBlock)
	open := byte(frame) // the section that the last line left open
	last := block{section: frame, text: text[:0]}
	for line := range lines(text) {
		section := open
		if !bytes.HasPrefix(line, []byte("\n\"")) {
			section, open = frame, frame
		} else if open == frame && bytes.HasSuffix(line, []byte("{")) {
			open = line[len("\n\"")]
		}
		if section != last.section || len(last.text) >= size || last.lines == mostLines {
			blocks, last = append(blocks, last), block{section: section, text: line[:0]}
		}
		last.text, last.lines = last.text[:len(last.text)+len(line)], last.lines+1
	}
	return append(blocks, last)
}

// lines cuts text before each line feed.
func lines(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(text) > 0 {
			end := 1 + bytes.IndexByte(text[1:], '\n')
			if end == 0 {
				end = len(text)
			}
			if !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}

// Users commit the file, so its bytes must not vary. Those of compress/gzip change with Go's version.
var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, 6) // the level is valid
	return w
}}

// flushEvery is less than a DEFLATE block. The compressor then never weighs reusing the last
// block's codes, which it does in floating point, and so differently on some processors.
const flushEvery = 60 << 10

func (b block) member() []byte {
	const sumAt, sizeAt = 16, 20 // in the member, where extra leaves room
	var member bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&member)
	w.Extra, w.ModTime = b.extra(), time.Unix(0, 0)
	for piece := range slices.Chunk(b.text, flushEvery) {
		_, _ = w.Write(piece) // a buffer takes all
		_ = w.Flush()
	}
	_ = w.Close()
	out := member.Bytes()
	binary.LittleEndian.PutUint32(out[sizeAt:], uint32(len(out)))
	binary.LittleEndian.PutUint32(out[sumAt:], crc32.Update(crc32.ChecksumIEEE(out[:sumAt]), crc32.IEEETable, out[sizeAt:]))
	return out
}

// extra returns the member's extra field, with zeros for its checksum and its size.
func (b block) extra() []byte {
	field := make([]byte, 8)
	if b.section == 'b' || b.section == 's' {
		for line := range lines(b.text) {
			field = binary.LittleEndian.AppendUint32(field, crc32.ChecksumIEEE(keyOf(line)))
		}
	}
	return append(binary.LittleEndian.AppendUint16([]byte{'T', b.section}, uint16(len(field))), field...)
}

func keyOf(line []byte) []byte {
	key, _, _ := bytes.Cut(line[len("\n\""):], []byte(`"`))
	if bytes.IndexByte(key, '\\') < 0 {
		return key
	}
	var unescaped string
	_ = json.NewDecoder(bytes.NewReader(line)).Decode(&unescaped) // the line starts with a JSON string
	return []byte(unescaped)
}
