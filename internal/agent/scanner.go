package agent

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Marker stands in the place of a secret.
const Marker = "[hidden]"

// MarkerBase64 is the [Marker] where base64 is declared.
const MarkerBase64 = "W2hpZGRlbl0="

// A scanner hides the secrets in the JSON that passes through it, and copies all else byte for
// byte. It asks for no valid document, so it also serves for events, for lines, and for a
// message that quotes the start of a body.
type scanner struct {
	secrets *secrets
	root    place
	typed   bool     // put in what a typed client can decode
	prose   bool     // it is an error, where a secret's name may lead to a complaint about it
	depth   int      // how many strings this JSON is inside
	xml     []string // see [ir.Guard.XML]
	plain   []string // see [ir.Guard.XMLPlain]

	open   []container
	held   []byte // a string or a number that has not ended
	probed int    // how much of a held string is known not to end it
	hidden int    // how many values were replaced

	values []span // the strings that a later label in an open object would make secrets
	unsent []byte // the output from the first of those on
}

// A span is a part of a scanner's output.
type span struct{ start, end int }

// A place is what is known of a value before it is read.
type place struct {
	shapes []int
	mark   ir.Mark
	named  bool // its name makes it a secret if it is text
	spread bool // and makes secrets of its members that are text
	link   bool // its name is that of a URL, and not of a page's
	awaits bool // it is a "value" that no label has made a secret so far
	owners int  // for how many levels of objects the owned names count
}

type container struct {
	place
	isObject bool
	wantsKey bool
	next     place // of an item, or of the member whose key was read
	key      nameKind
	labelled bool // its "name" or "key" is a secret's, which makes its "value" one
	first    int  // how many of the scanner's values came before it
}

// ownerLevels reach the items of a page, and the object of an event.
const ownerLevels = 2

func (sc *secrets) placeOf(holds bool, shapes ...int) place {
	var p place
	for _, shape := range shapes {
		p.shapes = ir.ExpandShapes(sc.Shapes, p.shapes, shape)
	}
	p.mark = sc.markOf(p.shapes)
	if holds {
		p.owners = ownerLevels
	}
	return p
}

func (sc *secrets) markOf(shapes []int) ir.Mark {
	rank := 0
	for _, shape := range shapes {
		rank = max(rank, slices.Index(ir.Marks, sc.Shapes[shape].Mark))
	}
	return ir.Marks[rank]
}

func (p *place) isSecret() bool {
	return p.mark == ir.SecretText || p.mark == ir.SecretBytes || p.mark == ir.SecretOther
}

var startsToken, inNumber = byteSet(`{}[],"-0123456789`), byteSet("0123456789+-.eE")

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

// scan returns what it makes of the next piece of text. It may write to out, which is empty, or return the last piece itself.
func (s *scanner) scan(out, piece []byte, last bool) []byte {
	if s.unsent != nil {
		out, s.unsent = s.unsent, nil
	}
	text := piece
	if len(s.held) > 0 {
		text = append(s.held, piece...)
	}
	s.held = nil
	copied := 0
	for i := 0; i < len(text); {
		if !startsToken[text[i]] {
			i++
			continue
		}
		end := s.tokenEnd(text, i)
		if end > len(text) && !last {
			s.held = text[i:]
			if len(text) == len(piece) { // which is the caller's
				s.held = bytes.Clone(s.held)
			}
			return s.release(append(out, text[copied:i]...))
		}
		end = min(end, len(text))
		start, isKey := len(out)+i-copied, len(s.open) > 0 && s.open[len(s.open)-1].wantsKey
		if replacement := s.take(text[i:end]); replacement != nil {
			out, copied = append(append(out, text[copied:i]...), replacement...), end
			s.hidden++
		}
		if text[i] == '"' && len(s.open) > 0 {
			switch top := &s.open[len(s.open)-1]; {
			case top.labelled && len(s.values) > top.first:
				out, copied = s.hideValues(append(out, text[copied:end]...), top.first), end
			case top.next.awaits && !isKey:
				s.values = append(s.values, span{start, len(out) + end - copied})
			}
		}
		i = end
	}
	if last {
		s.values = nil
		if len(out) == 0 && copied == 0 { // nothing was hidden
			return text
		}
	}
	return s.release(append(out, text[copied:]...))
}

// release returns the output that no later label can change, and keeps the rest.
func (s *scanner) release(out []byte) []byte {
	if len(s.values) == 0 {
		return out
	}
	ready := s.values[0].start
	s.unsent = out[ready:]
	if ready == 0 {
		return nil
	}
	for i, value := range s.values {
		s.values[i] = span{value.start - ready, value.end - ready}
	}
	return out[:ready:ready]
}

// hideValues hides the values from first on, whose label has come after them.
func (s *scanner) hideValues(out []byte, first int) []byte {
	var tail []byte
	start := s.values[first].start
	copied := start
	for _, value := range s.values[first:] {
		if hidden := s.hideString(&place{named: true}, out[value.start:value.end]); hidden != nil {
			tail, copied = append(append(tail, out[copied:value.start]...), hidden...), value.end
			s.hidden++
		}
	}
	s.values, tail = s.values[:first], append(tail, out[copied:]...)
	return append(out[:start], tail...)
}

// tokenEnd returns where the token at i ends, which is beyond the text if it may go on.
func (s *scanner) tokenEnd(text []byte, i int) int {
	switch c := text[i]; {
	case len(s.open) == 0:
	case c == '"':
		return s.stringEnd(text, i)
	case inNumber[c]:
		for i < len(text) && inNumber[text[i]] {
			i++
		}
		if i == len(text) {
			return i + 1
		}
		return i
	}
	return i + 1
}

// stringEnd also stops at a line's end, so that a stray quote in prose swallows no more.
func (s *scanner) stringEnd(text []byte, start int) int {
	i := start + max(1, s.probed)
	for s.probed = 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		case '\n':
			return i
		}
	}
	s.probed = i - start
	return len(text) + 1
}

// take returns what replaces a token, or nil.
func (s *scanner) take(token []byte) []byte {
	c := token[0]
	if c == '{' || c == '[' {
		s.begin(c == '{')
		return nil
	}
	if len(s.open) == 0 {
		return nil
	}
	switch top := &s.open[len(s.open)-1]; {
	case c == '}' || c == ']':
		if top.isObject {
			s.values = s.values[:top.first]
		}
		s.open = s.open[:len(s.open)-1]
	case c == ',':
		top.wantsKey = top.isObject
	case c == '"' && top.wantsKey:
		s.enter(top, token)
	case c == '"':
		if top.key&isLabel != 0 && s.secrets.kindOf(token)&isListed != 0 {
			top.labelled = true
		}
		return s.hideString(&top.next, token)
	case inNumber[c] && !top.wantsKey && top.next.isSecret():
		return s.placeholder(ir.SecretOther)
	}
	return nil
}

func (s *scanner) begin(isObject bool) {
	c := container{place: s.root, isObject: isObject, wantsKey: isObject, first: len(s.values)}
	if len(s.open) > 0 {
		c.place = s.open[len(s.open)-1].next
	}
	if !isObject {
		c.next = c.place
		c.next.spread = false
	}
	if s.open == nil {
		s.open = make([]container, 0, 4)
	}
	s.open = append(s.open, c)
}

func (s *scanner) enter(object *container, key []byte) {
	kind := s.secrets.kindOf(key)
	object.wantsKey, object.key = false, kind
	if object.isSecret() || object.mark == ir.Kept {
		object.next = place{mark: object.mark}
		return
	}
	next := place{owners: max(0, object.owners-1), link: kind&isLink != 0}
	if len(object.shapes) > 0 {
		next.shapes = ir.MemberShapes(s.secrets.Shapes, object.shapes, unquote(key))
		next.mark = s.secrets.markOf(next.shapes)
	}
	if next.mark == "" && s.isStraySecret(key) {
		next.mark = ir.SecretText
	}
	if next.mark != ir.Plain {
		next.spread = object.owners > 0 && kind&isOwned != 0
		next.named = next.spread || object.spread || kind&isListed != 0 || object.labelled && kind&isValue != 0
		next.named = next.named || object.named && string(key) == `"#text"` // of an element that has attributes
		next.awaits = kind&isValue != 0 && !next.named && next.mark == ""
	}
	if kind&isListed != 0 {
		next.owners = max(next.owners, 1)
	}
	object.next = next
}

// isStraySecret reports whether a key is that of an element which is called like a declared secret, and lies where no schema has it.
func (s *scanner) isStraySecret(key []byte) bool {
	if len(s.xml) == 0 {
		return false
	}
	name := unquote(key)
	return slices.Contains(s.xml, ir.FoldXMLKey(name)) && !slices.Contains(s.plain, name)
}

var (
	publicKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^"(ssh-(rsa|dss|ed25519) |ecdsa-sha2-|-----BEGIN ([A-Z]+ )?PUBLIC KEY)`)
	})
	secretValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^"(-----BEGIN [A-Z ]*PRIVATE KEY|(Bearer|Basic) [\w.~+/\\=-]{16,}"?$)`)
	})
	setting     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|; ?)([\w.-]+)=[^;=]`) })
	queryValue  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[?&#][\w.%-]+=[^&#\s]+`) })
	linkName    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)url$`) })
	pageName    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)next|prev|first|last|page|^url$`) })
	urlPassword = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^("[A-Za-z][\w+.:-]*:\\?/\\?/[^/:@\s"]*:)[^/@\s"]+@`)
	})
)

// hideString takes a string with its quotes. Where the place says nothing, the text may.
func (s *scanner) hideString(at *place, token []byte) []byte {
	const shortest = len(`"a://:b@c"`)
	switch {
	case at.mark == ir.Kept || len(token) <= len(`""`):
		return nil
	case at.isSecret() || at.named:
		if publicKey().Match(token) || s.prose && bytes.IndexByte(token, ' ') > 0 && !secretValue().Match(token) {
			return nil
		}
		return s.placeholder(at.mark)
	case len(token) < shortest:
		return nil
	case token[1] == '{' || token[1] == '[':
		return s.hideNested(token)
	case (token[1] == '-' || token[1] == 'B') && secretValue().Match(token):
		return s.placeholder(ir.SecretText)
	}
	var hidden []byte
	if bytes.IndexByte(token, '@') > 0 && urlPassword().Match(token) {
		hidden = urlPassword().ReplaceAll(token, []byte("${1}"+Marker+"@"))
		token = hidden
	}
	equals, isURL := bytes.IndexByte(token, '='), bytes.HasPrefix(token, []byte(`"http`))
	if equals < 0 || !isURL && equals > longestSetting {
		return hidden
	}
	text := unquote(token)
	without := s.hideSettings(text)
	if isURL {
		without = s.hideQuery(without, at.link)
	}
	if without != text {
		return ir.AppendString(nil, without)
	}
	return hidden
}

// longestSetting bounds the name of the first setting in a text.
const longestSetting = 100

// hideSettings hides a line such as "DB_PASSWORD=p" or "Host=h;Password=p" from its first secret on, since that may hold a semicolon.
func (s *scanner) hideSettings(text string) string {
	if strings.Contains(text, "\n") {
		return text
	}
	for _, match := range setting().FindAllStringSubmatchIndex(text, -1) {
		if s.secrets.Names.IsSecret(text[match[2]:match[3]]) {
			return text[:match[3]] + "=" + Marker
		}
	}
	return text
}

// hideQuery hides the values with a secret's name in a URL. A plain "token" is as often a cursor, so it counts only in a link.
func (s *scanner) hideQuery(url string, link bool) string {
	return queryValue().ReplaceAllStringFunc(url, func(pair string) string {
		name, _, _ := strings.Cut(pair[1:], "=")
		if s.secrets.Names.IsSecret(name) || link && name == "token" {
			return pair[:1] + name + "=" + Marker
		}
		return pair
	})
}

// hideNested looks into JSON that is kept as text, such as an object's earlier version.
func (s *scanner) hideNested(token []byte) []byte {
	const maxNesting = 3
	if s.depth == maxNesting {
		return nil
	}
	inner := scanner{secrets: s.secrets, root: place{owners: s.root.owners}, prose: s.prose, depth: s.depth + 1}
	text := inner.scan(nil, []byte(unquote(token)), true)
	if inner.hidden == 0 {
		return nil
	}
	return ir.AppendString(nil, string(text))
}

func (s *scanner) placeholder(mark ir.Mark) []byte {
	switch {
	case s.typed && mark == ir.SecretOther:
		return []byte("null")
	case s.typed && mark == ir.SecretBytes:
		return []byte(`"` + MarkerBase64 + `"`)
	}
	return []byte(`"` + Marker + `"`)
}

// unquote returns the text of a string, also of one that was cut off.
func unquote(token []byte) string {
	inner := bytes.TrimSuffix(token[1:], []byte(`"`))
	if bytes.IndexByte(inner, '\\') < 0 {
		return string(inner)
	}
	var text string
	if json.Unmarshal(token, &text) != nil {
		return string(bytes.ReplaceAll(inner, []byte(`\"`), []byte(`"`)))
	}
	return text
}

// A nameKind is a set of what a name can be.
type nameKind uint8

const (
	isListed nameKind = 1 << iota
	isOwned
	isLabel
	isValue
	isLink
)

// secrets says where an API's secrets lie, and caches the kinds of names, since results repeat them.
type secrets struct {
	*ir.Guards
	mu    sync.RWMutex
	known map[string]nameKind
}

// kindOf takes a name with its quotes.
func (sc *secrets) kindOf(token []byte) nameKind {
	const maxCached, maxNameBytes = 10000, 100
	sc.mu.RLock()
	kind, known := sc.known[string(token)]
	sc.mu.RUnlock()
	if known {
		return kind
	}
	kind = sc.classify(unquote(token))
	if len(token) <= maxNameBytes {
		sc.mu.Lock()
		defer sc.mu.Unlock()
		if len(sc.known) == maxCached {
			clear(sc.known)
		}
		sc.known[string(token)] = kind
	}
	return kind
}

func (sc *secrets) classify(name string) (kind nameKind) {
	if sc.Names.IsSecret(name) {
		kind |= isListed
	}
	if sc.Names.IsOwned(name) {
		kind |= isOwned
	}
	if linkName().MatchString(name) && !pageName().MatchString(name) {
		kind |= isLink
	}
	switch ir.Fold(name) {
	case "name", "key":
		kind |= isLabel
	case "value":
		kind |= isValue
	}
	return kind
}
