package tree

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Parse reads JSON or YAML 1.2, whichever data holds and however it was saved
// (see [Decode]). Name is only for findings. The file is nil exactly when the
// findings are one error. No two nodes of the tree share their items.
func Parse(name string, data []byte) (*File, ir.Findings) {
	b := builder{file: &File{Name: name}}
	return b.parse(data, b.jsonOrYAML)
}

// ParseShared is [Parse] for data that will never change. It saves a copy, since the tree's texts may lie in data.
func ParseShared(name string, data []byte) (*File, ir.Findings) {
	b := builder{file: &File{Name: name}, shares: true}
	return b.parse(data, b.jsonOrYAML)
}

// ParseJSON is [Parse] for the input of a call, where a guess could send the
// wrong request: it never reads YAML, and a key that is repeated with another
// value is an error.
func ParseJSON(name string, data []byte) (*File, ir.Findings) {
	b := builder{file: &File{Name: name}, strict: true}
	return b.parse(data, b.json)
}

func (b *builder) parse(data []byte, read func(string) (*Node, *parseError)) (*File, ir.Findings) {
	text, perr := b.decode(data)
	text = stripFence(text)
	if perr == nil && strings.TrimSpace(text) == "" {
		perr = emptyError("is empty")
	}
	if perr == nil {
		b.file.Root, perr = read(text)
	}
	if perr != nil {
		return nil, perr.findings(b.file.Name)
	}
	return b.file, b.findings
}

// stripFence removes the Markdown fence that text was copied with. Its first line
// stays, empty, so that positions hold.
func stripFence(text string) string {
	const fence = "```"
	trimmed := strings.TrimSpace(text)
	if !strings.HasPrefix(trimmed, fence) || !strings.HasSuffix(trimmed, "\n"+fence) {
		return text
	}
	start := strings.Index(text, fence)
	body := text[start:strings.LastIndex(text, fence)]
	return text[:start] + body[strings.IndexByte(body, '\n'):]
}

func (b *builder) jsonOrYAML(text string) (root *Node, perr *parseError) {
	perr = detectByPrefix(text)
	if perr != nil {
		return nil, perr
	}
	ahead := scanner{src: text}
	if c := ahead.peek(); c == '{' || c == '[' || c == 0 {
		root, perr = b.jsonOrFlow(text)
	} else {
		root, perr = b.yaml(text)
	}
	// YAML takes almost any text for one long string.
	if root.Is(String) || perr != nil && perr.code == codeSyntax {
		perr = cmp.Or(detectByLine(text), perr)
	}
	return root, perr
}

// jsonOrFlow reads text that opens with a bracket: JSON, or YAML's flow style.
func (b *builder) jsonOrFlow(text string) (*Node, *parseError) {
	asYAML := *b
	root, notJSON := b.json(text)
	if notJSON == nil || !notJSON.maybeYAML || strings.Contains(text, "\n"+conflictMarker) {
		return root, notJSON
	}
	root, notYAML := asYAML.yaml(text)
	*b = asYAML
	switch {
	case !notJSON.afterString:
		return root, notYAML
	case notYAML != nil:
		return nil, notJSON
	}
	// It began as JSON, so this may be a typo that YAML gives a meaning to.
	b.warn(notJSON.at, codeSyntax, "the file is read as YAML, since it is not JSON: %s", notJSON.message)
	return root, nil
}

// MaxSize is the most bytes that a source may have, also once decompressed.
const MaxSize = 256 << 20

const (
	million     = 1_000_000
	maxDepth    = 256
	maxValues   = 8 * million // keeps a tree under 1 GiB
	maxItems    = 2 * million
	maxWarnings = 100
)

// A builder holds what reading JSON and reading YAML have in common.
type builder struct {
	file     *File
	findings ir.Findings // none is an error
	strict   bool        // a repeated key with another value is an error
	shares   bool        // the data never changes, so it can serve as the text
	values   int         // read so far
	slab     []Node      // not yet handed out
}

func (b *builder) warn(at position, code, format string, args ...any) {
	switch where := at.in(b.file.Name); {
	case len(b.findings) < maxWarnings:
		b.findings.Add(ir.Warning, where, code, format, args...)
	case len(b.findings) == maxWarnings:
		b.findings.Add(ir.Warning, where, code, "more warnings follow from here on; fix the first %d to see them", maxWarnings)
	}
}

// allocate returns n zero nodes with no room to spare, so that appending to
// one container never writes into its neighbor.
func (b *builder) allocate(n int) []Node {
	const slabSize = 2048
	switch {
	case n == 0:
		return nil
	case n > slabSize/16:
		return make([]Node, n)
	case n > len(b.slab):
		b.slab = make([]Node, min(n+b.values, slabSize))
	}
	nodes := b.slab[:n:n]
	b.slab = b.slab[n:]
	return nodes
}

// mayRepeatKey is a quick test that spares most objects [builder.dedupeKeys].
func mayRepeatKey(members []Node) bool {
	if len(members) > worthIndexing {
		return true
	}
	var seen uint64 // a bit for each key so far, from its length and last byte
	for i := range members {
		key := members[i].Key
		if key == "" {
			return true
		}
		bit := uint64(1) << ((uint(len(key))*7 + uint(key[len(key)-1])) % 64)
		if seen&bit != 0 && (&keyIndex{members: members[:i]}).find(key) != nil {
			return true
		}
		seen |= bit
	}
	return false
}

// dedupeKeys removes repeated keys from members, in place. As in JavaScript, a
// key keeps its first position and takes its last value.
func (b *builder) dedupeKeys(members []Node) ([]Node, *parseError) {
	keys := newKeyIndex(members[:0], len(members))
	for i := range members {
		member := &members[i]
		switch earlier := keys.find(member.Key); {
		case earlier == nil:
			keys.add(member)
		case equal(earlier, member):
		case b.strict:
			return nil, newError(positionOf(member), codeDuplicate, "the key %s is also at %s, with another value; keep one of them", quote(member.Key), positionOf(earlier))
		default:
			b.warn(positionOf(member), codeDuplicate, "the key %s is also at %s, with another value; the one at %s is used, so remove or rename the other",
				quote(member.Key), positionOf(earlier), positionOf(member))
			if b.file.replaced == nil {
				b.file.replaced = map[position]*Node{}
			}
			copied := *earlier
			b.file.replaced[positionOf(member)] = &copied
			*earlier = *member
		}
	}
	return slices.Clip(keys.members), nil
}

// A keyIndex collects members and finds them by key: by scanning while that is
// the faster way, which it is for nearly every object.
type keyIndex struct {
	members []Node
	indexes map[string]int
}

const worthIndexing = 128 // members

func newKeyIndex(storage []Node, size int) keyIndex {
	if size <= worthIndexing {
		return keyIndex{members: storage}
	}
	return keyIndex{storage, make(map[string]int, size)}
}

func (x *keyIndex) add(member *Node) {
	if x.indexes != nil {
		x.indexes[member.Key] = len(x.members)
	}
	x.members = append(x.members, *member)
}

func (x *keyIndex) find(key string) *Node {
	if x.indexes != nil {
		if i, ok := x.indexes[key]; ok {
			return &x.members[i]
		}
		return nil
	}
	for i := range x.members {
		if x.members[i].Key == key {
			return &x.members[i]
		}
	}
	return nil
}

// equal reports whether a and b are the same value, whatever their keys' order.
func equal(a, b *Node) bool {
	if b == nil || a.Kind != b.Kind || a.Text != b.Text || len(a.Items) != len(b.Items) {
		return false
	}
	var keys keyIndex // built once the orders differ
	for i := range a.Items {
		mine, theirs := &a.Items[i], &b.Items[i]
		if mine.Key != theirs.Key {
			if keys.members == nil {
				keys = newKeyIndex(nil, len(b.Items))
				for member := range b.Members() {
					keys.add(member)
				}
			}
			theirs = keys.find(mine.Key)
		}
		if !equal(mine, theirs) {
			return false
		}
	}
	return true
}
