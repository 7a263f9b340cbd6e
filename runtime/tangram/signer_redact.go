package tangram

import (
	"bytes"
	"encoding/base64"
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// redactorOf returns what removes a call's credentials from an error.
func redactorOf(c *call) redactor { return newRedactor(ownSecrets(c, true), minSecretInError) }

const (
	redacted = "[redacted]"
	mask     = "TANGRAM0REDACTED" // stands for a credential in a dry run; no encoding changes it
)

// A shorter secret is not looked for, since it is likelier to be in the text by chance than as an echo.
const (
	minSecretInError  = 4
	minSecretInAnswer = 8
)

// ownSecrets returns all that the call knows of its credentials. A modifier names a user, whom answers may name too.
func ownSecrets(c *call, withModifiers bool) []string {
	a := &c.table.api
	var values []string
	if connector, ok := c.table.parts[connectorPart].(adapter); ok {
		values = connector.secrets(c)
	}
	add := func(s *scheme, value string) {
		values = append(values, signerSecrets(c, s, value)...)
		if s.isBasic() {
			values = append(values, basicSecrets(value)...)
		} else if withModifiers || !s.Modifier {
			values = append(values, strings.TrimSpace(value))
		}
	}
	addGiven := func(s *scheme) {
		found := c.secrets.of(c.table, s)
		add(s, found.value)
		if found.from != nil {
			values = append(values, found.from.secrets()...)
		}
	}
	for i := range a.Schemes {
		addGiven(&a.Schemes[i])
	}
	addGiven(&tokenScheme)
	addGiven(&basicScheme)
	for _, f := range c.fetched {
		add(f.scheme, f.value)
	}
	for name, value := range c.header {
		if isSecretHeader(name) || slices.ContainsFunc(a.Schemes, func(s scheme) bool { return !s.Modifier && strings.EqualFold(s.Wire, name) }) {
			values = append(values, value)
		}
	}
	if c.extras.query != nil && withModifiers {
		values = append(values, secretValues(c.extras.query)...)
	}
	for _, value := range values {
		if _, bare, ok := strings.Cut(value, " "); ok { // without a prefix such as "Bearer"
			values = append(values, bare)
		}
	}
	return values
}

func basicSecrets(secret string) []string {
	if secret == "" {
		return nil
	}
	user, password, _ := strings.Cut(secret, ":")
	if (len(password) < minSecretInError || len(user) >= 20) && !strings.Contains(user, "@") { // the user name is an API key
		return []string{encodeBasic(secret), password, user}
	}
	return []string{encodeBasic(secret), password}
}

// secretValues returns the values of the extra parameters that are named as credentials are.
func secretValues(query *object) (values []string) {
	for _, m := range query.members {
		if isSecretHeader(m.key) {
			values = append(values, mapItems(m.value, plainText)...)
		}
	}
	return values
}

// A redactor finds secrets however they are spelt. It holds the texts to look for, and looks
// for them in a text as it is and again each time that it has decoded a layer of escapes.
type redactor [][]byte

const (
	maxEscapeLayers = 3  // such as a URL in HTML in JSON
	maxEscapeBytes  = 32 // what those layers can make of one byte
	minBase64       = 8  // a shorter stretch of base64 turns up by chance
)

func newRedactor(secrets []string, minLength int) (r redactor) {
	for i, secret := range secrets {
		if len(secret) < minLength || slices.Contains(secrets[:i], secret) {
			continue
		}
		r = slices.Grow(r, 8)
		r.add([]byte(strings.ReplaceAll(secret, " ", "+"))) // in a form
		r.add(withNulls(secret))
		for _, inner := range slices.Compact([]string{secret, strictly.apply(secret), strings.ReplaceAll(secret, "/", `\/`)}) {
			r.addBase64(inner)
		}
		for text, more := []byte(secret), true; more; { // decoding also changes a secret that looks escaped itself
			if len(text) >= minLength {
				r.add(text)
			}
			text, more = unescape(text)
		}
	}
	return r
}

func (r *redactor) add(text []byte) {
	if !slices.ContainsFunc(*r, func(known []byte) bool { return bytes.Equal(known, text) }) {
		*r = append(*r, text)
	}
}

// addBase64 adds the characters that secret alone decides, at each of its three alignments and in both alphabets.
func (r *redactor) addBase64(secret string) {
	padded := []byte("\x00\x00" + secret)
	for shift := range 3 {
		for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			stretch := alphabet.AppendEncode(nil, padded[2-shift:])[(shift*8+5)/6 : (shift+len(secret))*8/6]
			if len(stretch) >= minBase64 {
				r.add(stretch)
			}
			if !bytes.ContainsAny(stretch, "+/") { // the other alphabet spells it alike
				break
			}
		}
	}
}

// withNulls returns a text as it is in UTF-16, if it is ASCII.
func withNulls(text string) []byte { return []byte(strings.Join(strings.Split(text, ""), "\x00")) }

// Replace returns text with "[redacted]" for each secret.
func (r redactor) Replace(text string) string {
	if len(r) == 0 {
		return text
	}
	data := []byte(text)
	return string(replaceSpans(data, r.find(data)))
}

type extent struct{ start, end int }

func replaceSpans(text []byte, spans []extent) []byte {
	if len(spans) == 0 {
		return text
	}
	out, done := make([]byte, 0, len(text)), 0
	for _, s := range spans {
		marker := []byte(redacted)
		if bytes.IndexByte(text[s.start:s.end], 0) >= 0 { // the text is in UTF-16
			marker = withNulls(redacted)
		}
		out, done = append(append(out, text[done:s.start]...), marker...), s.end
	}
	return append(out, text[done:]...)
}

// find returns the spans of text that spell a secret, in order and apart.
func (r redactor) find(text []byte) []extent { return r.findWithin(text, maxEscapeLayers) }

func (r redactor) findWithin(text []byte, layers int) (spans []extent) {
	if layers > 0 {
		if decoded, changed := unescape(text); changed {
			spans = spansBeforeDecoding(text, r.findWithin(decoded, layers-1))
		}
	}
	for _, needle := range r {
		for at := 0; ; at += len(needle) {
			i := bytes.Index(text[at:], needle)
			if i < 0 {
				break
			}
			at += i
			spans = append(spans, extent{at, at + len(needle)})
		}
	}
	return mergeSpans(spans)
}

func mergeSpans(spans []extent) []extent {
	sort.Slice(spans, func(i, j int) bool { return spans[i].start < spans[j].start })
	merged := spans[:0]
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start < merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// An escape is a stretch of a text that stands for another.
type escape struct {
	extent
	value string
}

// escapes yields those of JSON, URLs and HTML. A line end stands for nothing, since it may wrap base64.
func escapes(text []byte) iter.Seq[escape] {
	return func(yield func(escape) bool) {
		for at := 0; at < len(text); at++ {
			if c := text[at]; c != '\\' && c != '%' && c != '&' && c != '\n' && c != '\r' {
				continue
			}
			value, size := readEscape(text[at:])
			if size > 0 && !yield(escape{extent{at, at + size}, value}) {
				return
			}
			at += max(size-1, 0)
		}
	}
}

// unescape decodes one layer of escapes, and reports whether there were any.
func unescape(text []byte) ([]byte, bool) {
	var decoded []byte
	done := 0
	for e := range escapes(text) {
		if decoded == nil {
			decoded = make([]byte, 0, len(text))
		}
		decoded, done = append(append(decoded, text[done:e.start]...), e.value...), e.end
	}
	if done == 0 {
		return text, false
	}
	return append(decoded, text[done:]...), true
}

// spansBeforeDecoding moves spans, in order, from the decoded text to text.
func spansBeforeDecoding(text []byte, spans []extent) []extent {
	if len(spans) == 0 {
		return nil
	}
	starts, ends, shrunk := 0, 0, 0
	pass := func(start, end int) { // moves the starts and ends that come before these places of the decoded text
		for ; starts < len(spans) && spans[starts].start < start; starts++ {
			spans[starts].start += shrunk
		}
		for ; ends < len(spans) && spans[ends].end <= end; ends++ {
			spans[ends].end += shrunk
		}
	}
	for e := range escapes(text) {
		pass(e.start-shrunk+len(e.value), e.start-shrunk)
		shrunk += e.end - e.start - len(e.value)
	}
	pass(len(text), len(text))
	return spans
}

// readEscape returns what the escape at the start of text stands for and its size, which is 0 if there is none.
func readEscape(text []byte) (value string, size int) {
	switch text[0] {
	case '%':
		if c, ok := readHex(text[1:], 2); ok {
			return string([]byte{byte(c)}), 3 //nolint:gosec // two digits
		}
		return "", 0
	case '&':
		return readEntity(text)
	case '\\':
		return readBackslash(text)
	}
	return "", 1
}

func readHex(text []byte, digits int) (rune, bool) {
	if len(text) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(string(text[:digits]), 16, 16)
	return rune(n), err == nil
}

func readBackslash(text []byte) (value string, size int) {
	if len(text) < 2 {
		return "", 0
	}
	switch c := text[1]; c {
	case 'n', 'r':
		return "", 2
	case '"', '\\', '/', '\'':
		return string(c), 2
	case 'u':
		first, ok := readHex(text[2:], 4)
		if !ok {
			return "", 0
		}
		if rest, paired := bytes.CutPrefix(text[6:], []byte(`\u`)); paired && utf16.IsSurrogate(first) {
			if second, ok := readHex(rest, 4); ok {
				return string(utf16.DecodeRune(first, second)), 12
			}
		}
		return string(first), 6
	}
	return "", 0
}

// entities are HTML's names for the marks of ASCII.
const entities = " excl! quot\" num# dollar$ percnt% amp& apos' lpar( rpar) ast* plus+ comma, period. sol/ colon: semi; lt< equals= gt> " +
	"quest? commat@ lsqb[ lbrack[ bsol\\ rsqb] rbrack] Hat^ lowbar_ grave` lcub{ lbrace{ vert| verbar| rcub} rbrace} "

func readEntity(text []byte) (value string, size int) {
	const longest = len("&#x0010FFFF;")
	end := bytes.IndexByte(text[:min(len(text), longest)], ';')
	if end < 2 {
		return "", 0
	}
	name := string(text[1:end])
	if digits, numeric := strings.CutPrefix(strings.ToLower(name), "#"); numeric {
		base := 10
		if hex, ok := strings.CutPrefix(digits, "x"); ok {
			digits, base = hex, 16
		}
		if n, err := strconv.ParseUint(digits, base, 21); err == nil && utf8.ValidRune(rune(n)) {
			return string(rune(n)), end + 1
		}
	}
	if _, rest, found := strings.Cut(entities, " "+name); found && len(rest) > 1 && rest[1] == ' ' && !isAlphanumeric(rest[0]) {
		return rest[:1], end + 1
	}
	return "", 0
}
