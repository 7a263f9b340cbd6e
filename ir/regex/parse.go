package regex

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type flags struct{ ignoreCase, dotAll, multiline bool }

// A parser keeps its first error and then acts as if the text had ended.
type parser struct {
	rest string
	flags
	err         error
	depth       int
	size        int  // spans so far, which bounds the work
	groups      int  // that capture
	lowestRef   int  // among escapes such as \1, which are octal only if there is no such group
	openInClass bool // the last class held a bare [
}

func parse(pattern string) (*node, error) {
	body, letters := unwrap(pattern)
	p := &parser{rest: body}
	p.setFlags(letters)
	tree := p.alternation()
	switch {
	case p.rest != "":
		p.malformed("a ) closes no group")
	case p.lowestRef > 0 && p.lowestRef <= p.groups:
		p.inexpressible("a backreference")
	}
	return tree, p.err
}

// unwrap takes the slashes and flags off a JavaScript literal. A pattern for a
// path, such as /v1/ or /users/[0-9]+/, keeps its own.
func unwrap(pattern string) (body, letters string) {
	end := strings.LastIndexByte(pattern, '/')
	if end < 2 || pattern[0] != '/' {
		return pattern, ""
	}
	body, letters = pattern[1:end], pattern[end+1:]
	anchored := body[0] == '^' || strings.HasSuffix(body, "$") && !strings.HasSuffix(body, `\$`)
	plausible := strings.ContainsAny(body, `[\`) && !strings.Contains(strings.ReplaceAll(body, `\/`, ""), "/")
	if strings.Trim(letters, "gimsu") != "" || strings.HasSuffix(body, `\`) || !anchored && !plausible {
		return pattern, ""
	}
	return body, letters
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.rest = ""
}

func (p *parser) malformed(format string, args ...any) {
	p.fail(fmt.Errorf("it is malformed: "+format, args...))
}

func (p *parser) inexpressible(what string) {
	p.fail(fmt.Errorf("it has %s, which RE2 cannot express", what))
}

func (p *parser) ambiguous(what string) {
	p.fail(fmt.Errorf("it has %s, which ECMA-262 and other dialects read differently", what))
}

func (p *parser) eat(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return r
}

// leading returns the longest prefix of text that is made of the given bytes.
func leading(text, chars string) string {
	return text[:len(text)-len(strings.TrimLeft(text, chars))]
}

// alternation joins the alternatives that are one character into one set, so
// that the common (.|\s)* has one place.
func (p *parser) alternation() *node {
	n := &node{op: opAlternate}
	var chars *node
	for more := true; more; more = p.eat("|") {
		sub := p.concatenation()
		if sub.op == opSet && chars != nil {
			chars.set = append(chars.set, sub.set...)
			continue
		}
		if sub.op == opSet {
			chars, sub.set = sub, union(sub.set)
		}
		n.subs = append(n.subs, sub)
	}
	if chars != nil {
		chars.set = newSet(chars.set)
	}
	return n.simplest()
}

func (n *node) simplest() *node {
	if len(n.subs) == 1 {
		return n.subs[0]
	}
	return n
}

func (p *parser) concatenation() *node {
	n := &node{op: opConcat}
	for p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')' {
		if text := p.assertion(); text != "" {
			n.subs = append(n.subs, &node{op: opAssert, text: text})
		} else if atom := p.atom(); atom != nil {
			n.subs = append(n.subs, p.repeat(atom))
		}
	}
	return n.simplest()
}

func (p *parser) assertion() string {
	if p.multiline && (p.rest[0] == '^' || p.rest[0] == '$') {
		p.fail(errors.New("it anchors to lines, whose ends Go, Python and JavaScript find differently"))
	}
	switch {
	case p.eat("^"), p.eat(`\A`):
		return "^"
	case p.eat("$"), p.eat(`\z`), p.eat(`\Z`):
		return "$"
	case p.eat(`\b`):
		return `\b`
	case p.eat(`\B`):
		p.fail(errors.New(`it has \B, which Go, Python and JavaScript match differently`))
	}
	return ""
}

// atom returns nil for what matches nothing itself, such as (?i).
func (p *parser) atom() *node {
	if _, _, ok := p.count(); ok {
		p.malformed("a repeat has nothing to repeat")
	}
	if p.rest == "" {
		return nil
	}
	var s set
	switch r := p.next(); r {
	case '(':
		return p.group()
	case '[':
		s = p.class()
	case '.':
		if !p.dotAll {
			s = spans(lineEnds)
		}
		s = s.negate()
	case '\\':
		s, _ = p.escape(false)
		s = p.folded(s)
	default:
		if r == ']' && p.openInClass {
			p.ambiguous("a class inside a class")
		}
		s = p.folded(single(r))
	}
	return &node{op: opSet, set: s}
}

// folded applies the i flag. Every set passes through it, so it also counts them.
func (p *parser) folded(s set) set {
	p.size += len(s)
	if p.size > maxLength/4 {
		p.fail(errTooLarge)
	}
	if p.ignoreCase {
		return s.fold()
	}
	return s
}

func (p *parser) group() *node {
	outer := p.flags
	switch {
	case p.eat("?="), p.eat("?!"):
		p.inexpressible("a lookahead")
	case p.eat("?<="), p.eat("?<!"):
		p.inexpressible("a lookbehind")
	case p.eat("?>"):
		p.inexpressible("an atomic group")
	case p.eat("?P="):
		p.inexpressible("a backreference")
	case p.eat("?<"), p.eat("?P<"):
		p.groupName()
	case p.eat("?"):
		letters := leading(p.rest, "imsu-")
		p.eat(letters)
		p.setFlags(letters)
		if letters != "" && p.eat(")") {
			return nil // the flags last until the enclosing group ends
		}
		if !p.eat(":") {
			p.fail(errors.New("it has a kind of (? group or flag that ECMA-262 lacks"))
		}
	default:
		p.groups++
	}
	p.depth++
	if p.depth > maxDepth {
		p.fail(fmt.Errorf("its groups nest over %d deep", maxDepth))
	}
	n := p.alternation()
	if !p.eat(")") {
		p.malformed("a ( is never closed")
	}
	p.depth, p.flags = p.depth-1, outer
	return n
}

func (p *parser) groupName() {
	name, rest, ok := strings.Cut(p.rest, ">")
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_$-", r)
	}
	p.rest = rest
	if !ok || name == "" || strings.ContainsFunc(name, odd) {
		p.malformed("a group has no proper name")
	}
	p.groups++
}

func (p *parser) setFlags(letters string) {
	on := true
	for _, letter := range letters {
		switch letter {
		case '-':
			on = false
		case 'i':
			p.ignoreCase = on
		case 's':
			p.dotAll = on
		case 'm':
			p.multiline = on
		}
	}
}

func (p *parser) repeat(atom *node) *node {
	lo, hi, ok := p.count()
	switch {
	case !ok:
		return atom
	case hi != unbounded && lo > hi:
		p.malformed("the repeat {%d,%d} is out of order", lo, hi)
	case max(lo, hi) > maxRepeat:
		p.inexpressible(fmt.Sprintf("a repeat of over %d", maxRepeat))
	case p.eat("+"):
		p.inexpressible("a possessive repeat")
	}
	p.eat("?") // laziness changes which match is found, never whether one is
	return &node{op: opRepeat, subs: []*node{atom}, min: lo, max: hi}
}

// count reads a quantifier. A brace that starts none is an ordinary character.
func (p *parser) count() (lo, hi int, ok bool) {
	switch {
	case p.eat("*"):
		return 0, unbounded, true
	case p.eat("+"):
		return 1, unbounded, true
	case p.eat("?"):
		return 0, 1, true
	case !strings.HasPrefix(p.rest, "{"):
		return 0, 0, false
	}
	inner := leading(p.rest[1:], "0123456789, ")
	if strings.Trim(inner, ", ") == "" || strings.Count(inner, ",") > 1 || !p.eat("{"+inner+"}") {
		return 0, 0, false
	}
	from, to, isRange := strings.Cut(inner, ",")
	if from == "" || strings.Contains(inner, " ") {
		p.ambiguous("{" + inner + "}")
	}
	lo, _ = strconv.Atoi(from) // an overflow gives the largest int, which is refused
	hi, _ = strconv.Atoi(to)
	if !isRange {
		hi = lo
	} else if to == "" {
		hi = unbounded
	}
	return lo, hi, true
}
