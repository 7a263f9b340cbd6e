package tree

import (
	"math/bits"
	"unicode/utf8"
)

// Most of a document is indentation and plain text, which these functions pass eight bytes at a time.

// eachByte, times a byte, is a word of eight such bytes.
const eachByte = 0x0101010101010101

// wordAt returns the eight bytes at i, with the first lowest. It compiles to one load.
func wordAt(src string, i int) uint64 {
	b := src[i : i+8]
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

// endOfIndent passes the spaces at i. It may stop short in the last eight bytes.
func endOfIndent(src string, i int) int {
	for ; i+8 <= len(src); i += 8 {
		if others := wordAt(src, i) ^ ' '*eachByte; others != 0 {
			return i + bits.TrailingZeros64(others)/8
		}
	}
	return i
}

// endOfPlain passes the bytes at i up to a quotation mark, a backslash, a control
// character or one beyond ASCII. It may stop short in the last eight bytes.
func endOfPlain(src string, i int) int {
	for ; i+8 <= len(src); i += 8 {
		// A byte's top bit is set if it was, or if a subtraction wraps it around. A borrow disturbs only later bytes.
		w := wordAt(src, i)
		if found := (w | (w - ' '*eachByte) | ((w ^ '"'*eachByte) - eachByte) | ((w ^ '\\'*eachByte) - eachByte)) & (0x80 * eachByte); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return i
}

// continuations counts the bytes of text that continue a character of UTF-8.
func continuations(text string) (n int) {
	for ; len(text) >= 8; text = text[8:] {
		w := wordAt(text, 0)
		n += bits.OnesCount64(w &^ (w << 1) & (0x80 * eachByte))
	}
	for i := range len(text) {
		if !utf8.RuneStart(text[i]) {
			n++
		}
	}
	return n
}
