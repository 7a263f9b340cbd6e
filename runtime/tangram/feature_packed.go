package tangram

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"sync"
)

// NewPackedTable is like [NewTableWith], for a large table that is compressed in blocks.
// A call unpacks only the blocks with its entries. Generated code calls it.
func NewPackedTable(packed []byte, parts ...Part) *Table {
	return newTable(func(t *Table) error { return t.unpack(packed) }, parts)
}

// A packedBlock is one gzip member. Its extra field has the section, a checksum, its size and its keys.
type packedBlock struct {
	section byte   // 'i', 'b' or 's' for lines of the index, the bindings or the schemas, or 'f' for the frame around them
	keys    []byte // the CRC-32 of each
	deflate []byte
	size    int // of its text

	once  sync.Once
	lines map[string][]byte
}

func (t *Table) unpack(packed []byte) error {
	var frame []byte
	var index, bindings, schemas packedSection
	for len(packed) > 0 {
		b, rest := cutBlock(packed)
		if b == nil {
			return errors.New("its compressed file is damaged")
		}
		switch packed = rest; b.section {
		case 'i':
			index = append(index, b)
		case 'b':
			bindings = append(bindings, b)
		case 's':
			schemas = append(schemas, b)
		default:
			frame = b.appendText(frame)
		}
	}
	err := t.split(frame)
	t.bindings.packed, t.schemas.packed = bindings, schemas
	t.index = sync.OnceValues(func() ([]row, error) { return parseIndex(objectOf(index...)) })
	return err
}

// cutBlock returns nil unless data starts with a whole, unchanged block. So unpacking one cannot fail later.
func cutBlock(data []byte) (b *packedBlock, rest []byte) {
	const extraSizeAt, extraAt, sectionAt, sumAt, sizeAt, keysAt = 10, 12, 13, 16, 20, 24
	const trailer = 8 // the text's checksum, and then its size
	if len(data) < keysAt {
		return nil, nil
	}
	size := int(binary.LittleEndian.Uint32(data[sizeAt:]))
	deflateAt := extraAt + int(binary.LittleEndian.Uint16(data[extraSizeAt:]))
	if deflateAt < keysAt || size < deflateAt+trailer || size > len(data) {
		return nil, nil
	}
	sum := crc32.Update(crc32.ChecksumIEEE(data[:sumAt]), crc32.IEEETable, data[sizeAt:size])
	if sum != binary.LittleEndian.Uint32(data[sumAt:]) {
		return nil, nil
	}
	b = &packedBlock{section: data[sectionAt], keys: data[keysAt:deflateAt], deflate: data[deflateAt : size-trailer]}
	b.size = int(binary.LittleEndian.Uint32(data[size-trailer/2:]))
	return b, data[size:]
}

func (b *packedBlock) appendText(text []byte) []byte {
	out := bytes.NewBuffer(text)
	_, _ = out.ReadFrom(flate.NewReader(bytes.NewReader(b.deflate))) // cutBlock has checked it
	return out.Bytes()
}

// objectOf returns the lines of blocks that follow each other as a JSON object.
func objectOf(blocks ...*packedBlock) []byte {
	size := bytes.MinRead
	for _, b := range blocks {
		size += b.size
	}
	text := append(make([]byte, 0, size+1), '{')
	for _, b := range blocks {
		text = b.appendText(text)
	}
	return append(bytes.TrimSuffix(text, []byte(",")), '}')
}

func (b *packedBlock) entries() map[string][]byte {
	b.once.Do(func() { b.lines, _ = splitObject(objectOf(b)) }) // likewise
	return b.lines
}

type packedSection []*packedBlock

func (s packedSection) find(key string) (text []byte) {
	sum := binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte(key)))
	for i := 0; i < len(s) && text == nil; i++ {
		if bytes.Contains(s[i].keys, sum) {
			text = s[i].entries()[key]
		}
	}
	return text
}

// all yields each key with its text, in no order.
func (s section) all(yield func(key string, text []byte) bool) {
	each := func(entries map[string][]byte) bool {
		for key, text := range entries {
			if !yield(key, text) {
				return false
			}
		}
		return true
	}
	blocks, _ := s.packed.(packedSection)
	for i, more := 0, each(s.plain); more && i < len(blocks); i++ {
		more = each(blocks[i].entries())
	}
}
