package regex

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// class reads what follows a [.
func (p *parser) class() set {
	negated := p.eat("^")
	p.openInClass = strings.HasPrefix(p.rest, "]") // elsewhere []a] is one class
	var members []span
	for !p.eat("]") {
		if p.rest == "" || len(members) > maxLength {
			p.malformed("a [ is never closed")
			return nil
		}
		members = append(members, p.classRange()...)
	}
	s := p.folded(newSet(members))
	if negated {
		return s.negate()
	}
	return s
}

func (p *parser) classRange() set {
	from, fromIsChar := p.classAtom()
	if len(p.rest) < 2 || p.rest[1] == ']' || !p.eat("-") {
		return from
	}
	to, toIsChar := p.classAtom()
	if !fromIsChar || !toIsChar {
		return union(from, single('-'), to) // as in [\w-.]
	}
	if from[0].lo > to[0].lo {
		p.malformed("the range from %q to %q is out of order", from[0].lo, to[0].lo)
		return nil
	}
	return set{{from[0].lo, to[0].lo}}
}

func (p *parser) classAtom() (s set, isChar bool) {
	if p.eat(`\`) {
		return p.escape(true)
	}
	if p.eat("&&[") {
		p.ambiguous("an intersection of classes")
	}
	if rest, ok := strings.CutPrefix(p.rest, "[:"); ok {
		name := leading(rest, "abcdefghijklmnopqrstuvwxyz")
		if s := posixClass(name); s != nil && p.eat("[:"+name+":]") {
			return s, false
		}
	}
	r := p.next()
	p.openInClass = p.openInClass || r == '['
	return single(r), true
}

// escape reads what follows a backslash.
func (p *parser) escape(inClass bool) (s set, isChar bool) {
	if p.rest == "" {
		p.malformed("it ends in a backslash")
		return nil, false
	}
	letter := p.rest[0]
	switch letter {
	case 'd', 'D':
		p.next()
		s = spans(digits)
	case 's', 'S':
		p.next()
		s = spans(whiteSpace)
	case 'w', 'W':
		p.next()
		s = p.folded(spans(wordChars))
	case 'p', 'P':
		p.next()
		s = p.property()
	default:
		return single(p.escapedChar(inClass)), true
	}
	if letter < 'a' {
		s = s.negate()
	}
	return s, false
}

func (p *parser) property() set {
	var name string
	if p.eat("{") {
		var closed bool
		name, p.rest, closed = strings.Cut(p.rest, "}")
		if !closed {
			p.malformed(`a \p{ is never closed`)
		}
	} else {
		name = string(p.next())
		if !strings.Contains("CLMNPSZ", name) {
			p.malformed(`a \p names no property`)
		}
	}
	s := property(name)
	if s == nil {
		p.fail(fmt.Errorf("it has the Unicode property %.40q, which tangram-gen does not know", name))
	}
	return s
}

func (p *parser) escapedChar(inClass bool) rune {
	if c := p.rest[0]; c >= '0' && c <= '9' {
		return p.octal(inClass)
	}
	r := p.next()
	switch r {
	case 'b', 't', 'n', 'v', 'f', 'r':
		return '\b' + rune(strings.IndexRune("btnvfr", r))
	case 'c':
		if p.rest == "" || p.rest[0]|0x20 < 'a' || p.rest[0]|0x20 > 'z' {
			p.malformed(`a \c has no letter after it`)
		}
		return p.next() % 32
	case 'x':
		return p.codePoint(2)
	case 'u':
		return p.codePoint(4)
	case 'k':
		p.inexpressible("a backreference")
	case 'a', 'e', 'g', 'h', 'E', 'G', 'H', 'K', 'N', 'Q', 'R', 'U', 'V', 'X':
		p.ambiguous(`\` + string(r))
	}
	return r
}

func (p *parser) octal(inClass bool) rune {
	if !inClass && p.rest[0] != '0' {
		ref, _ := strconv.Atoi(leading(p.rest, "0123456789")) // an overflow names no group
		if p.lowestRef == 0 || ref < p.lowestRef {
			p.lowestRef = ref
		}
	}
	if p.rest[0] > '7' {
		return p.next()
	}
	var r rune
	for i := 0; i < 3 && r < 0o40 && p.rest != "" && p.rest[0] >= '0' && p.rest[0] <= '7'; i++ {
		r = r*8 + p.next() - '0'
	}
	return r
}

// codePoint reads hex digits, so many or in braces, and joins a surrogate pair.
func (p *parser) codePoint(width int) rune {
	r := p.hex(width)
	if !utf16.IsSurrogate(r) {
		return r
	}
	if p.eat(`\u`) {
		if pair := utf16.DecodeRune(r, p.hex(4)); pair != unicode.ReplacementChar {
			return pair
		}
	}
	p.fail(errors.New("it matches half of a surrogate pair, which only UTF-16 text has"))
	return 0
}

func (p *parser) hex(width int) rune {
	braced := p.eat("{")
	text := leading(p.rest, "0123456789abcdefABCDEF")
	if !braced {
		text = text[:min(width, len(text))]
	}
	p.eat(text)
	value, err := strconv.ParseInt(text, 16, 32)
	if err != nil || value > unicode.MaxRune || braced && !p.eat("}") || !braced && len(text) < width {
		p.malformed(`a \x or \u escape names no character`)
		return 0
	}
	return rune(value)
}
