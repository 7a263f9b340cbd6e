package pack

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

// This file writes DEFLATE (RFC 1951). A library's output is not ours to fix: compress/flate's changes with
// Go's version, and klauspost/compress chooses by floating-point estimates, which processors round differently.

const (
	window            = 1 << 15
	shortest, longest = 6, 258 // of the matches that are looked for
	hashBits          = 14
	tries             = 8 // earlier places that are compared for one match
	endOfBlock        = 256
	literals, offsets = 286, 30 // the sizes of the two alphabets
	longestCode       = 15
)

// A token is a literal, the end of the block, or a match: its symbols, each with the extra bits that follow it.
type token struct{ literal, offset symbol }

type symbol struct {
	value, extra uint16
	extraBits    uint8
}

// A deflater holds the memory that compressing reuses.
type deflater struct {
	latest [1 << hashBits]int32 // by hash, one more than the last place with it
	before [window]int32        // by place, likewise for the one before
	tokens []token
}

// compress appends text as a stream of one block.
func (d *deflater) compress(out, text []byte) []byte {
	d.tokenize(text)
	var counts [literals + offsets]int
	for _, t := range d.tokens {
		counts[t.literal.value]++
		if t.literal.value > endOfBlock {
			counts[literals+t.offset.value]++
		}
	}
	codes := slices.Concat(huffman(counts[:literals]), huffman(counts[literals:]))
	w := bitWriter{out: out}
	w.header(codes)
	for _, t := range d.tokens {
		w.symbol(codes, t.literal)
		if t.literal.value > endOfBlock {
			w.symbol(codes[literals:], t.offset)
		}
	}
	return w.end()
}

// tokenize takes the longest match at each place, among the few that it tries.
func (d *deflater) tokenize(text []byte) {
	clear(d.latest[:])
	d.tokens = d.tokens[:0]
	for at := 0; at < len(text); {
		length, offset := d.match(text, at)
		if length < shortest {
			length, d.tokens = 1, append(d.tokens, token{literal: symbol{value: uint16(text[at])}})
		} else {
			d.tokens = append(d.tokens, token{lengthSymbol(length), rangeSymbol(offset-1, 1)})
		}
		for end := at + length; at < end; at++ {
			if at+8 <= len(text) {
				h := hash(text[at:])
				d.before[at&(window-1)], d.latest[h] = d.latest[h], int32(at+1)
			}
		}
	}
	d.tokens = append(d.tokens, token{literal: symbol{value: endOfBlock}})
}

func hash(text []byte) uint64 {
	return binary.LittleEndian.Uint64(text) << (64 - 8*shortest) * 0x9E3779B185EBCA87 >> (64 - hashBits)
}

func (d *deflater) match(text []byte, at int) (length, offset int) {
	if at+8 > len(text) {
		return 0, 0
	}
	rest := text[at:min(at+longest, len(text))]
	from := int(d.latest[hash(rest)]) - 1
	for try := 0; try < tries && from >= 0 && at-from <= window && length < len(rest); try++ {
		if text[from+length] == rest[length] { // or else it is no longer
			if n := commonPrefix(text[from:], rest); n > length {
				length, offset = n, at-from
			}
		}
		from = int(d.before[from&(window-1)]) - 1
	}
	return length, offset
}

// commonPrefix needs a to be at least as long as b.
func commonPrefix(a, b []byte) (n int) {
	for ; n+8 <= len(b); n += 8 {
		if diff := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); diff != 0 {
			return n + bits.TrailingZeros64(diff)/8
		}
	}
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// rangeSymbol codes n as lengths and offsets are: 1<<precision symbols for each power of two.
func rangeSymbol(n, precision int) symbol {
	extraBits := max(bits.Len(uint(n))-precision-1, 0)
	return symbol{uint16(extraBits<<precision + n>>extraBits), uint16(n & (1<<extraBits - 1)), uint8(extraBits)}
}

func lengthSymbol(length int) symbol {
	if length == longest {
		return symbol{value: literals - 1}
	}
	s := rangeSymbol(length-3, 2)
	s.value += endOfBlock + 1
	return s
}

// A code has its bits in the order that they are written, the first lowest.
type code struct {
	bits   uint16
	length uint8
}

// huffman returns the canonical code for symbols with the given counts.
func huffman(counts []int) []code {
	counts = slices.Clone(counts)
	counts[0], counts[1] = counts[0]+1, counts[1]+1 // a code needs two symbols to be complete
	lengths := codeLengths(counts)
	for slices.Max(lengths) > longestCode {
		for i, n := range counts {
			counts[i] = (n + 1) / 2
		}
		lengths = codeLengths(counts)
	}
	codes, next := make([]code, len(counts)), uint16(0)
	for length := uint8(1); length <= longestCode; length, next = length+1, next<<1 {
		for i := range lengths {
			if lengths[i] == length {
				codes[i], next = code{bits.Reverse16(next) >> (16 - length), length}, next+1
			}
		}
	}
	return codes
}

// codeLengths returns each symbol's depth in a Huffman tree, or 0 if it does not occur.
func codeLengths(counts []int) []uint8 {
	type node struct{ count, symbol, parent int }
	var nodes []node // the leaves, and then the inner nodes: both the rarest first
	for symbol, count := range counts {
		if count > 0 {
			nodes = append(nodes, node{count: count, symbol: symbol})
		}
	}
	slices.SortFunc(nodes, func(a, b node) int { return cmp.Or(a.count-b.count, a.symbol-b.symbol) })
	leaves := len(nodes)
	leaf, inner := 0, leaves
	adoptRarest := func() (count int) {
		next := &inner
		if leaf < leaves && (inner == len(nodes) || nodes[leaf].count <= nodes[inner].count) {
			next = &leaf
		}
		nodes[*next].parent, count = len(nodes), nodes[*next].count
		*next++
		return count
	}
	for range leaves - 1 {
		count := adoptRarest() + adoptRarest()
		nodes = append(nodes, node{count: count})
	}
	lengths := make([]uint8, len(counts))
	for _, n := range nodes[:leaves] {
		for parent := n.parent; parent != 0; parent = nodes[parent].parent {
			lengths[n.symbol]++
		}
	}
	return lengths
}

type bitWriter struct {
	out     []byte
	pending uint64
	count   uint8 // of pending bits
}

func (w *bitWriter) write(value uint32, count uint8) {
	w.pending, w.count = w.pending|uint64(value)<<w.count, w.count+count
	if w.count >= 32 {
		w.out = binary.LittleEndian.AppendUint32(w.out, uint32(w.pending))
		w.pending, w.count = w.pending>>32, w.count-32
	}
}

func (w *bitWriter) symbol(codes []code, s symbol) {
	c := codes[s.value]
	w.write(uint32(c.bits)|uint32(s.extra)<<c.length, c.length+s.extraBits)
}

// header starts a last block with its own codes. Their lengths are not compressed: each takes four bits.
func (w *bitWriter) header(codes []code) {
	const repeats, lengths = 3, longestCode + 1 // the symbols of the code for lengths
	w.write(0b101, 3)
	w.write(literals-257, 5)
	w.write(offsets-1, 5)
	w.write(repeats+lengths-4, 4)
	w.write(0, 3*repeats)
	for range lengths {
		w.write(4, 3)
	}
	for _, c := range codes {
		w.write(uint32(bits.Reverse8(c.length)>>4), 4)
	}
}

func (w *bitWriter) end() []byte {
	return binary.LittleEndian.AppendUint32(w.out, uint32(w.pending))[:len(w.out)+int(w.count+7)/8]
}
