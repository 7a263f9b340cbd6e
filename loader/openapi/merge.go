package openapi

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A rawSchema is a schema as it is written, with the name that it would have as a type.
type rawSchema struct {
	node *tree.Node
	at   *typeName
	// bare means that only the node's own keywords apply: what it refers to,
	// its allOf members and its alternatives are accounted for elsewhere.
	bare bool
}

func (s rawSchema) child(node *tree.Node, word string) rawSchema {
	return rawSchema{node: node, at: s.at.child(word)}
}

// A conjunction is a schema with its references and allOf members expanded:
// a list of parts, all of which a value must satisfy. Merging happens on this
// list and not on lowered schemas, so that a schema can extend one that it is
// itself a part of.
type conjunction struct {
	parts     []rawSchema  // bases first
	choices   []choice     // the oneOf and anyOf lists with more than one option
	annotated []*tree.Node // every node passed, for annotations; the most specific last
	orNull    bool         // stated outright, which overrides the parts
	orBlank   bool
}

func (c *conjunction) has(node *tree.Node) bool { return slices.Contains(c.annotated, node) }

// each returns every part's value for a keyword.
func (c *conjunction) each(keyword string) []rawSchema {
	var found []rawSchema
	for _, f := range c.parts {
		if node := f.node.Get(keyword); node != nil && !node.Is(tree.Null) {
			found = append(found, rawSchema{node: node, at: f.at})
		}
	}
	return found
}

// flatten returns the conjunction of some schemas.
func (l *lowerer) flatten(schemas ...rawSchema) *conjunction {
	g := &flattener{lowerer: l}
	g.parts, g.annotated, g.entered = g.room.parts[:0], g.room.annotated[:0], g.room.entered[:0]
	for _, s := range schemas {
		g.visit(s, len(schemas) == 1)
	}
	// A variant that extends its own union has made that choice already.
	g.choices = slices.DeleteFunc(g.choices, func(c choice) bool {
		return slices.ContainsFunc(c.options, func(o rawSchema) bool {
			target := l.follow(o.node)
			return target != c.holder.node && g.has(target)
		})
	})
	return &g.conjunction
}

type flattener struct {
	*lowerer
	conjunction
	entered []*tree.Node
	room    struct { // for the lists of a schema that stands alone, as most do
		parts              [1]rawSchema
		annotated, entered [1]*tree.Node
	}
}

// visit adds s. Nullable holds for the whole if it is said of the whole, or
// says nothing else; on a typed member it holds only for that member.
func (g *flattener) visit(s rawSchema, whole bool) {
	if s.node == nil || slices.Contains(g.entered, s.node) || !g.spend(s.node, 1+len(g.entered)/64) {
		return
	}
	g.entered = append(g.entered, s.node)
	if !s.bare {
		members, sole := g.members(s)
		for _, member := range members {
			g.visit(member, whole && len(members) == 1 && g.assertionsOf(s.node) == assertsNothing)
		}
		g.orNull, g.orBlank = g.orNull || sole.orNull, g.orBlank || sole.orBlank
		for _, c := range g.choicesOf(s) {
			if len(c.options) > 1 {
				g.choices = append(g.choices, c)
			}
		}
	}
	g.orNull = g.orNull || isNullable(s.node) && (whole || s.node.Get("type") == nil)
	g.annotated = append(g.annotated, s.node)
	if !g.ignoresSiblings(s.node) {
		g.parts = append(g.parts, s)
	}
}

// ignoresSiblings reports whether node's other assertions are void, as beside
// "$ref" before OpenAPI 3.1. Its annotations are still taken as meant.
func (l *lowerer) ignoresSiblings(node *tree.Node) bool { return l.legacy && refOf(node) != nil }

func (l *lowerer) noteIgnoredSiblings(node *tree.Node) {
	for m := range node.Members() {
		if isAssertion(m.Key) && !m.Is(tree.Bool) {
			l.note(m, "schema.ref_sibling", "before OpenAPI 3.1, `%s` beside $ref is ignored; put both under allOf to have it count", m.Key)
			return
		}
	}
}

// members returns the other schemas that apply wherever s does: its reference,
// its allOf, and the one option of a choice whose others are null and "".
func (l *lowerer) members(s rawSchema) (members []rawSchema, sole choice) {
	if ref := refOf(s.node); ref != nil {
		members = append(members, l.target(ref))
	}
	if l.ignoresSiblings(s.node) {
		l.noteIgnoredSiblings(s.node)
		return members, sole
	}
	l.checkSchemaContainers(s.node)
	all := s.node.Get("allOf")
	for member := range all.Elements() {
		if all.Len() > 1 && onlyAdmitsNull(member) { // nothing is both, so "or null" is meant
			sole.orNull = true
			continue
		}
		members = append(members, rawSchema{node: member, at: s.at.withLeaf(s.at.leaf)})
	}
	for _, c := range l.choicesOf(s) {
		if len(c.options) == 1 {
			members = append(members, c.options[0])
			sole.orNull, sole.orBlank = sole.orNull || c.orNull, sole.orBlank || c.orBlank
		}
	}
	return members, sole
}

// assertions say how much a node asserts by itself, apart from its members.
type assertions int

const (
	assertsNothing assertions = iota
	assertsType
	assertsMore
)

func (l *lowerer) assertionsOf(node *tree.Node) assertions {
	if !node.Is(tree.Object) {
		return assertsMore
	}
	w := assertsNothing
	if l.ignoresSiblings(node) {
		return w
	}
	for m := range node.Members() {
		switch {
		case m.Key == "type":
			w = assertsType
		case m.Key == "required" && !m.Is(tree.Array):
		case m.Key == "properties" && m.Len() == 0:
		case m.Key == "oneOf" || m.Key == "anyOf":
			if len(l.choice(rawSchema{node: node, at: nameless}, m).options) > 1 {
				return assertsMore
			}
		case isAssertion(m.Key):
			return assertsMore
		}
	}
	return w
}

func isAssertion(keyword string) bool {
	switch keyword {
	case "properties", "required", "items", "enum", "const", "additionalProperties", "patternProperties", "prefixItems",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern",
		"minItems", "maxItems", "uniqueItems", "contains", "minProperties", "maxProperties", "propertyNames",
		"dependentRequired", "dependentSchemas", "dependencies", "not", "if", "unevaluatedProperties", "unevaluatedItems",
		"$recursiveRef", "x-kubernetes-int-or-string":
		return true
	}
	return false
}

func isNullable(node *tree.Node) bool {
	return node.Get("nullable").True() || node.Get("x-nullable").True()
}

// An unwrapped schema is one without the wrappers that only annotate it, so that
// `allOf: [$ref]` with a description is still the referred type.
type unwrapped struct {
	inner []rawSchema
	typed []rawSchema // wrappers that also name a type
	outer conjunction // the wrappers' notes and flags
	seen  []*tree.Node
}

func (l *lowerer) unwrapAll(schemas []rawSchema) *unwrapped {
	if len(l.spare) == 0 {
		l.spare = append(l.spare, &unwrapped{})
	}
	p := l.spare[len(l.spare)-1]
	l.spare = l.spare[:len(l.spare)-1]
	for _, s := range schemas {
		l.unwrap(p, s)
	}
	if len(p.inner) != 1 || !l.hasOwnType(p.inner[0], len(p.typed) > 0) {
		p.inner = slices.Insert(p.inner, 0, p.typed...)
		return p
	}
	for _, s := range p.typed {
		p.outer.orNull = p.outer.orNull || isNullable(s.node) || namesNull(s.node)
	}
	return p
}

// recycle lets unwrapAll use p's lists again.
func (l *lowerer) recycle(p *unwrapped) {
	*p = unwrapped{inner: p.inner[:0], typed: p.typed[:0], outer: conjunction{annotated: p.outer.annotated[:0]}, seen: p.seen[:0]}
	l.spare = append(l.spare, p)
}

// hasOwnType reports whether a wrapper's "type" would only repeat the schema inside.
func (l *lowerer) hasOwnType(schema rawSchema, wrapped bool) bool {
	if !wrapped {
		return true
	}
	c := l.flatten(schema)
	return len(c.choices) > 0 || len(l.kinds(c)) > 0
}

func (l *lowerer) unwrap(p *unwrapped, s rawSchema) {
	if s.node == nil || slices.Contains(p.seen, s.node) || !l.spend(s.node, 1+len(p.seen)/64) {
		return
	}
	p.seen = append(p.seen, s.node)
	w := l.assertionsOf(s.node)
	members, sole := l.members(s)
	isAlias := w == assertsNothing && len(members) == 1 && refOf(s.node) != nil
	if s.bare || w == assertsMore || s.at.declared && !isAlias {
		p.inner = append(p.inner, s)
		return
	}
	for _, member := range members {
		l.unwrap(p, member)
	}
	if w == assertsType {
		p.typed = append(p.typed, rawSchema{s.node, s.at, true})
	}
	p.outer.annotated = append(p.outer.annotated, s.node)
	p.outer.orNull = p.outer.orNull || sole.orNull || isNullable(s.node) && (w == assertsNothing || len(members) > 0)
	p.outer.orBlank = p.outer.orBlank || sole.orBlank
}
