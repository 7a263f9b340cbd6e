package openapi

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A site is a schema as it is written.
type site struct {
	node *tree.Node
	at   *place
	// bare means that only the node's own keywords apply: what it refers to,
	// its allOf members and its alternatives are accounted for elsewhere.
	bare bool
}

func (s site) child(node *tree.Node, word string) site { return site{node: node, at: s.at.child(word)} }

// A conjunction is a schema with its references and allOf members spelled out:
// a list of facets, all of which a value must satisfy. Merging happens on this
// list and not on lowered schemas, so that a schema can extend one that it is
// itself a part of.
type conjunction struct {
	facets  []site       // bases first
	choices []choice     // the oneOf and anyOf lists with more than one option
	notes   []*tree.Node // every node passed, for annotations; the most specific last
	orNull  bool         // said in so many words, which overrides the facets
	orBlank bool
}

func (c *conjunction) has(node *tree.Node) bool { return slices.Contains(c.notes, node) }

// each returns every facet's value for a keyword.
func (c *conjunction) each(keyword string) []site {
	var found []site
	for _, f := range c.facets {
		if node := f.node.Get(keyword); node != nil && !node.Is(tree.Null) {
			found = append(found, site{node: node, at: f.at})
		}
	}
	return found
}

// gather spells out the conjunction of some schemas.
func (l *lowerer) gather(sites ...site) *conjunction {
	g := gatherer{lowerer: l}
	for _, s := range sites {
		g.visit(s, len(sites) == 1)
	}
	// A variant that extends its own union has made that choice already.
	g.choices = slices.DeleteFunc(g.choices, func(c choice) bool {
		return slices.ContainsFunc(c.options, func(o site) bool {
			target := l.follow(o.node)
			return target != c.holder.node && g.has(target)
		})
	})
	return &g.conjunction
}

type gatherer struct {
	*lowerer
	conjunction
	entered []*tree.Node
}

// visit adds s. Nullable holds for the whole if it is said of the whole, or
// says nothing else; on a typed member it is only that member's opinion.
func (g *gatherer) visit(s site, whole bool) {
	if s.node == nil || slices.Contains(g.entered, s.node) || !g.spend(s.node, 1+len(g.entered)/64) {
		return
	}
	g.entered = append(g.entered, s.node)
	if !s.bare {
		members, sole := g.members(s)
		for _, member := range members {
			g.visit(member, whole && len(members) == 1 && g.weigh(s.node) == nothing)
		}
		g.orNull, g.orBlank = g.orNull || sole.orNull, g.orBlank || sole.orBlank
		for _, c := range g.choicesOf(s) {
			if len(c.options) > 1 {
				g.choices = append(g.choices, c)
			}
		}
	}
	g.orNull = g.orNull || isNullable(s.node) && (whole || s.node.Get("type") == nil)
	g.notes = append(g.notes, s.node)
	if !g.ignoresSiblings(s.node) {
		g.facets = append(g.facets, s)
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
// its allOf, and an alternative whose only rivals are null and "".
func (l *lowerer) members(s site) (members []site, sole choice) {
	if ref := refOf(s.node); ref != nil {
		members = append(members, l.target(ref))
	}
	if l.ignoresSiblings(s.node) {
		l.noteIgnoredSiblings(s.node)
		return members, sole
	}
	l.checkSchemaShapes(s.node)
	all := s.node.Get("allOf")
	for member := range all.Elements() {
		if all.Len() > 1 && onlyAdmitsNull(member) { // nothing is both, so "or null" is meant
			sole.orNull = true
			continue
		}
		members = append(members, site{node: member, at: s.at.withLeaf(s.at.leaf)})
	}
	for _, c := range l.choicesOf(s) {
		if len(c.options) == 1 {
			members = append(members, c.options[0])
			sole.orNull, sole.orBlank = sole.orNull || c.orNull, sole.orBlank || c.orBlank
		}
	}
	return members, sole
}

// A weight is how much a node asserts by itself, apart from its members.
type weight int

const (
	nothing weight = iota
	onlyType
	substance
)

func (l *lowerer) weigh(node *tree.Node) weight {
	if !node.Is(tree.Object) {
		return substance
	}
	w := nothing
	if l.ignoresSiblings(node) {
		return w
	}
	for m := range node.Members() {
		switch {
		case m.Key == "type":
			w = onlyType
		case m.Key == "required" && !m.Is(tree.Array):
		case m.Key == "properties" && m.Len() == 0:
		case m.Key == "oneOf" || m.Key == "anyOf":
			if len(l.choice(site{node: node, at: &place{}}, m).options) > 1 {
				return substance
			}
		case isAssertion(m.Key):
			return substance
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

// A peeled schema is one without the wrappers that only annotate it, so that
// `allOf: [$ref]` with a description is still the referred type.
type peeled struct {
	cores []site
	typed []site      // wrappers that also name a type
	outer conjunction // the wrappers' notes and flags
	seen  []*tree.Node
}

func (l *lowerer) peel(sites []site) *peeled {
	p := &peeled{}
	for _, s := range sites {
		l.unwrap(p, s)
	}
	if len(p.cores) != 1 || !l.saysType(p.cores[0], len(p.typed) > 0) {
		p.cores = append(p.typed, p.cores...)
		return p
	}
	for _, s := range p.typed {
		p.outer.orNull = p.outer.orNull || isNullable(s.node) || namesNull(s.node)
	}
	return p
}

// saysType reports whether a wrapper's "type" would only repeat the core.
func (l *lowerer) saysType(core site, wrapped bool) bool {
	if !wrapped {
		return true
	}
	c := l.gather(core)
	return len(c.choices) > 0 || len(l.kinds(c)) > 0
}

func (l *lowerer) unwrap(p *peeled, s site) {
	if s.node == nil || slices.Contains(p.seen, s.node) || !l.spend(s.node, 1+len(p.seen)/64) {
		return
	}
	p.seen = append(p.seen, s.node)
	w := l.weigh(s.node)
	members, sole := l.members(s)
	isAlias := w == nothing && len(members) == 1 && refOf(s.node) != nil
	if s.bare || w == substance || s.at.declared && !isAlias {
		p.cores = append(p.cores, s)
		return
	}
	for _, member := range members {
		l.unwrap(p, member)
	}
	if w == onlyType {
		p.typed = append(p.typed, site{s.node, s.at, true})
	}
	p.outer.notes = append(p.outer.notes, s.node)
	p.outer.orNull = p.outer.orNull || sole.orNull || isNullable(s.node) && (w == nothing || len(members) > 0)
	p.outer.orBlank = p.outer.orBlank || sole.orBlank
}
