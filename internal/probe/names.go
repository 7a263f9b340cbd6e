package probe

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// names tells the names of fields from keys that are data, such as users' names.
// JSON does not show the difference, so in doubt a key is data.
type names struct {
	declared map[string]bool // the document's properties and inputs, folded
	words    map[string]bool // those that they are made of, and commonWords
	data     map[string]bool // the texts that answers had as values, folded
}

// commonWords are those that fields are often named with.
const commonWords = "access account action active address age amount api archived at author avatar body by can category city code color " +
	"comment content count country created currency cursor data date day default deleted description detail disabled display duration email " +
	"enabled end error etag expires field file first flag format from full group has hash height href html id image index info is item key kind " +
	"label language last lat latitude length level limit link lng locale location lon longitude max message meta method min mode modified more " +
	"name next note number of offset order owner page parent path per phone postal prev previous price priority private public quantity rank " +
	"rating read reason ref region result revision role score self size slug source start state status street summary tag target text time " +
	"timestamp timezone title to token total type unit updated uri url user uuid value verified version visibility weight width write x y year z zip"

func newNames(g *ir.Graph) *names {
	n := &names{declared: map[string]bool{}, words: map[string]bool{}, data: map[string]bool{}}
	declare := func(name string) {
		n.declared[fold(name)] = true
		for _, word := range words.Split(name) {
			n.words[stem(word)] = true
		}
	}
	for _, t := range g.Types {
		for _, p := range t.Schema.Properties {
			declare(p.Name)
		}
	}
	for t := range g.Targets() {
		for _, in := range t.Binding.Inputs {
			declare(in.Name)
		}
	}
	for word := range strings.FieldsSeq(commonWords) {
		n.words[stem(word)] = true
	}
	return n
}

func fold(name string) string { return strings.ToLower(strings.Join(words.Split(name), "")) }

func stem(word string) string { return words.Singular(strings.ToLower(word)) }

const longestName = 64

func (n *names) noteData(a *answer) {
	var add func(v *tree.Node)
	add = func(v *tree.Node) {
		if v.Is(tree.String) && len(v.Text) <= longestName {
			n.data[fold(v.Text)] = true
		}
		for i := range v.Len() {
			add(&v.Items[i])
		}
	}
	add(a.value())
}

var (
	identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[_$@]{0,2}[A-Za-z][A-Za-z0-9_-]*$`) })
	// numbered matches what ids have and names such as sha256, ipv4 and line2 do not.
	numbered = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d{4}|[_-]\d+$|\d[A-Za-z]+\d`) })
	mapName  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:metadata|labels|annotations|tags|attributes|properties|env|variables|headers|custom.*)$|(?:^|[_-])(?:by|per)[_-]|map$`)
	})
)

func isIdentifier(key string) bool {
	return len(key) <= longestName && identifier().MatchString(key) && !numbered().MatchString(key)
}

// isKnown reports whether a key tells nothing that the document does not: it is a name in it, or is made of usual words and is no value.
func (n *names) isKnown(key string) bool {
	if n.declared[fold(key)] && identifier().MatchString(key) {
		return true
	}
	return n.mayBeName(key) && !slices.ContainsFunc(words.Split(key), func(word string) bool { return !n.words[stem(word)] })
}

func (n *names) mayBeName(key string) bool { return isIdentifier(key) && !n.data[fold(key)] }

func (n *names) isData(key string) bool { return !n.isKnown(key) && !n.mayBeName(key) }

// isField judges one of the undeclared members of a declared object. Several strange names with objects alike are a map's.
func (n *names) isField(m *tree.Node, all []*tree.Node) bool {
	return n.isKnown(m.Key) || n.mayBeName(m.Key) && !slices.ContainsFunc(all, func(other *tree.Node) bool {
		alike := m.Kind == tree.Object && m.Len() > 0 && slices.EqualFunc(m.Items, other.Items, func(a, b tree.Node) bool { return a.Key == b.Key })
		return other != m && !n.isKnown(other.Key) && (alike || !n.mayBeName(other.Key) && other.Kind == m.Kind)
	})
}

// isRecord judges the members of objects that the document does not describe, under the name of what holds them.
// Strange names pass only as the lesser part of an object whose values differ in type, as a map's rarely do.
func (n *names) isRecord(holder string, members []*tree.Node) bool {
	keys, strange, kinds := map[string]bool{}, 0, map[tree.Kind]bool{}
	for _, m := range members {
		if m.Kind != tree.Null {
			kinds[m.Kind] = true
		}
		if !keys[m.Key] && !n.isKnown(m.Key) {
			if strange++; !n.mayBeName(m.Key) {
				return false
			}
		}
		keys[m.Key] = true
	}
	return !mapName().MatchString(holder) && (strange == 0 || len(kinds) > 1 && 2*strange <= len(keys))
}
