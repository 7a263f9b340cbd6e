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

var deflaters = sync.Pool{New: func() any { return new(deflater) }}

func (b block) member() []byte {
	const extraSizeAt, fieldSizeAt, sumAt, sizeAt, keysAt = 10, 14, 16, 20, 24
	le := binary.LittleEndian
	out := make([]byte, keysAt, keysAt+len(b.text)/6)
	copy(out, []byte{0x1f, 0x8b, 8, 4, 0, 0, 0, 0, 0, 255, 0, 0, 'T', b.section}) // DEFLATE, an extra field, no time or system
	if b.section == 'b' || b.section == 's' {
		for line := range lines(b.text) {
			out = le.AppendUint32(out, crc32.ChecksumIEEE(keyOf(line)))
		}
	}
	le.PutUint16(out[extraSizeAt:], uint16(len(out)-extraSizeAt-2))
	le.PutUint16(out[fieldSizeAt:], uint16(len(out)-fieldSizeAt-2))

	d := deflaters.Get().(*deflater)
	defer deflaters.Put(d)
	out = d.compress(out, b.text)
	out = le.AppendUint32(le.AppendUint32(out, crc32.ChecksumIEEE(b.text)), uint32(len(b.text)))
	le.PutUint32(out[sizeAt:], uint32(len(out)))
	le.PutUint32(out[sumAt:], crc32.Update(crc32.ChecksumIEEE(out[:sumAt]), crc32.IEEETable, out[sizeAt:]))
	return out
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
