package typescript

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// An inliner writes a named schema in the place of its reference, if it is small or has no other.
// That spares a bundle the name, the piece and often the code that follows references. A schema in a
// cycle, or one that many routes lead to, keeps its name, under which the validator remembers verdicts.
type inliner struct {
	table      map[string]ir.TableSchema
	references map[string]int
	// schemas holds all that requests reach, each with its own references inlined.
	schemas map[string]ir.TableSchema
}

const (
	maxRepeated = 200      // bytes of a schema that is written in several places
	maxInlined  = 16 << 10 // bounds how deep a chain of schemas nests
	refMember   = `"$ref":"`
)

// newInliner takes the schemas that bindings hold. Its result may be used concurrently.
func newInliner(table map[string]ir.TableSchema, roots []ir.TableSchema) *inliner {
	n := &inliner{table, map[string]int{}, map[string]ir.TableSchema{}}
	for _, s := range roots {
		n.count(s)
	}
	for key := range n.references {
		n.named(key)
	}
	return n
}

func (n *inliner) count(s ir.TableSchema) {
	keys := referencesIn(s)
	if keys == nil {
		keys = slices.Concat(s.Uses, s.Uses) // they must keep their names
	}
	for _, key := range keys {
		if n.references[key]++; n.references[key] == 1 {
			n.count(n.table[key])
		}
	}
}

// referencesIn returns the key of each reference in s, in order. It returns nil where the text does not show them
// for sure: in a layout of XML, with a key that has escapes, or beside a constant, which may look like one.
func referencesIn(s ir.TableSchema) (keys []string) {
	if len(s.Uses) == 0 || slices.Contains(s.Keywords, "enum") || slices.Contains(s.Keywords, "const") {
		return nil
	}
	for _, rest := range strings.Split(string(s.Value), refMember)[1:] {
		key, _, _ := strings.Cut(rest, `"`)
		keys = append(keys, key)
	}
	if !slices.Equal(sortedSet(slices.Clone(keys)), sortedSet(slices.Clone(s.Uses))) {
		return nil
	}
	return keys
}

func (n *inliner) named(key string) ir.TableSchema {
	if _, done := n.schemas[key]; !done {
		n.schemas[key] = n.inline(n.table[key])
	}
	return n.schemas[key]
}

// replacement returns the schema to write for a reference to key, if there is one.
func (n *inliner) replacement(key string) (ir.TableSchema, bool) {
	if own := n.table[key]; n.references[key] > 1 && (len(own.Uses) > 0 || len(own.Value) > maxRepeated) {
		return ir.TableSchema{}, false
	}
	s := n.named(key)
	return s, strings.HasPrefix(string(s.Value), "{") && len(s.Value) <= maxInlined
}

// inline returns s with the references that can be replaced.
func (n *inliner) inline(s ir.TableSchema) ir.TableSchema {
	keys := referencesIn(s)
	if keys == nil {
		return s
	}
	var text strings.Builder
	uses, keywords, rest := []string(nil), slices.Clone(s.Keywords), string(s.Value)
	for _, key := range keys {
		start := strings.Index(rest, refMember)
		end := start + len(refMember) + len(key) + len(`"`)
		if inner, ok := n.replacement(key); ok && rest[start-1] == '{' && rest[end] == '}' {
			text.WriteString(rest[:start-1])
			text.WriteString(string(inner.Value))
			uses, keywords, rest = append(uses, inner.Uses...), append(keywords, inner.Keywords...), rest[end+1:]
		} else {
			text.WriteString(rest[:end])
			uses, rest = append(uses, key), rest[end:]
		}
	}
	keywords = slices.DeleteFunc(sortedSet(keywords), func(k string) bool { return k == "$ref" && len(uses) == 0 })
	return ir.TableSchema{Value: ir.Value(text.String() + rest), Uses: sortedSet(uses), Keywords: keywords}
}
