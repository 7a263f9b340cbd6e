package openapi

import (
	"cmp"
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A lowerer turns schemas as written into the graph's normal form.
type lowerer struct {
	*resolver
	legacy   bool // before OpenAPI 3.1
	types    map[string]*ir.Type
	copies   map[string]string     // the type that each was copied from, for one operation's body
	origins  map[string]*tree.Node // where each type is written
	lowered  map[conjunctionKey]*lowering
	unions   []pendingUnion
	declared map[*ir.Union]bool         // those with a declared discriminator
	subtypes map[*tree.Node][]rawSchema // by base schema: the named schemas that extend it
	usable   map[*tree.Node]bool        // the targets of references that isUsable has passed
	depth    int                        // of the lowerings under way
	budget   budget
	patterns map[string]error // what translating each has said
	spare    []*unwrapped     // for use again
}

type conjunctionKey struct {
	name, leaf string
	first      *tree.Node
	bare       bool   // the first is
	rest       string // the same of the others
}

// A lowering is a schema that is done or under way.
type lowering struct {
	schema *ir.Schema
	at     *typeName
	node   *tree.Node
	id     string // set once it is a type
	done   bool
}

// schema lowers a schema that stands outside any other.
func (l *lowerer) schema(s rawSchema) *ir.Schema {
	lowered := l.lower(s)
	l.resolveUnions()
	return lowered
}

// resolve returns the schema of the type that s refers to, or else s.
func (l *lowerer) resolve(s *ir.Schema) *ir.Schema {
	if s.Ref != "" {
		return l.types[s.Ref].Schema
	}
	return s
}

// lower returns a schema, which the caller may change, for the conjunction of
// some schemas. If it needs a name of its own, it takes the last one's.
func (l *lowerer) lower(schemas ...rawSchema) *ir.Schema {
	if only := schemas[0]; len(schemas) == 1 && !only.bare && only.node != nil && !only.at.declared {
		if s := l.lowerPlain(only.node); s != nil {
			return s
		}
	}
	return l.lowerMerged(schemas...)
}

// lowerMerged is [lowerer.lower] for schemas of any form.
func (l *lowerer) lowerMerged(schemas ...rawSchema) *ir.Schema {
	p := l.unwrapAll(schemas)
	defer l.recycle(p)
	var s *ir.Schema
	switch len(p.inner) {
	case 0:
		s = &ir.Schema{}
	case 1:
		s = l.lowerAt(p.inner[0].at, p.inner, ir.Any)
	default:
		at := schemas[len(schemas)-1].at
		s = l.lowerAt(at.withLeaf(at.leaf), p.inner, ir.Any)
	}
	annotate(s, &p.outer)
	l.opts.Origins.noteUses(s, schemas)
	s.OrBlank = s.OrBlank && !admitsBlank(s)
	l.spendText(schemas[0].node, s.Description)
	return s
}

func admitsBlank(s *ir.Schema) bool {
	return s.Kind == ir.String && (s.Constraints == nil || s.MinLength == "" && s.Pattern == "")
}

// lowerAt lowers a conjunction once, however often it is used. If only is set,
// it lowers just that kind out of a list of types.
func (l *lowerer) lowerAt(at *typeName, inner []rawSchema, only ir.Kind) *ir.Schema {
	key := keyOf(at, inner)
	low := l.lowered[key]
	if low == nil {
		const deepest = 20_000 // far beyond any real document, and well within the stack
		if l.depth == deepest {
			l.fail(inner[0].node, "source.limit", "more than %d schemas lead here, one inside the other; shorten the chain of references", deepest)
			return &ir.Schema{}
		}
		low = &lowering{schema: &ir.Schema{}, at: at, node: inner[len(inner)-1].node}
		l.lowered[key] = low
		l.depth++
		l.build(low.schema, at, l.flatten(inner...), only)
		l.depth--
		low.done = true
	}
	if low.id == "" && (!low.done || at.declared || needsName(low.schema)) {
		low.id = l.declare(at, low.schema, low.node)
	}
	if at.declared && len(inner) == 1 && inner[0].at == at && !inner[0].bare {
		at.lowered = low
	}
	if low.id == "" {
		inline := *low.schema
		l.opts.Origins.noteCopy(&inline, low.schema)
		return &inline
	}
	return l.refer(low.id)
}

func keyOf(at *typeName, inner []rawSchema) conjunctionKey {
	rest := make([]byte, 0, 128)
	for _, schema := range inner[1:] {
		rest = strconv.AppendBool(binary.AppendUvarint(rest, uint64(reflect.ValueOf(schema.node).Pointer())), schema.bare)
	}
	return conjunctionKey{at.id, at.leaf, inner[0].node, inner[0].bare, string(rest)}
}

// needsName reports whether s must be a type. One with several children must,
// or sharing it would let the graph grow exponentially when written out.
func needsName(s *ir.Schema) bool {
	if len(s.Properties) > 0 || len(s.Enum) > 0 {
		return true
	}
	children := 0
	for range s.Children() {
		children++
	}
	return children > 1
}

// declare adds a type and returns its id.
func (l *lowerer) declare(at *typeName, s *ir.Schema, origin *tree.Node) string {
	name, path := at.name()
	id := cmp.Or(name, "_")
	for n := 2; l.types[id] != nil && l.spend(origin, 1); n++ {
		id = name + "~" + strconv.Itoa(n)
	}
	l.types[id] = &ir.Type{Path: path, Anonymous: !at.declared, Schema: s}
	l.origins[id] = origin
	return id
}

// refer returns a reference to a type. An anonymous type's words describe the
// property that holds it, so they are repeated there.
func (l *lowerer) refer(id string) *ir.Schema {
	t := l.types[id]
	s := t.Schema
	ref := &ir.Schema{Ref: id, OrNull: s.OrNull, OrBlank: s.OrBlank, ReadOnly: s.ReadOnly, WriteOnly: s.WriteOnly}
	if t.Anonymous {
		ref.Description, ref.Deprecated, ref.Default = s.Description, s.Deprecated, s.Default
	}
	return ref
}

// build fills s. It sets the flags before it lowers any child, because a child
// may refer back to s and copies them.
func (l *lowerer) build(s *ir.Schema, at *typeName, c *conjunction, only ir.Kind) {
	annotate(s, c)
	l.opts.Origins.noteParts(s, c)
	kinds := l.kinds(c)
	if only != ir.Any {
		*s, kinds = ir.Schema{Format: s.Format}, []ir.Kind{only}
	} else {
		s.OrNull = s.OrNull || partsAdmitNull(c)
	}
	if len(kinds) == 1 {
		s.Kind = kinds[0]
	}
	s.Quoted = s.Kind == ir.Integer && slices.ContainsFunc(c.parts, func(f rawSchema) bool { return isQuotedInteger(f.node) })
	plans := l.planChoices(s, at, c)
	l.enum(s, c)
	if len(kinds) > 1 && len(s.Enum) == 0 && len(plans) == 0 {
		l.splitKinds(s, at, c, kinds)
		return
	}
	if s.Kind == ir.Object || s.Kind == ir.Any {
		l.object(s, c)
	}
	if s.Kind == ir.Array || s.Kind == ir.Any {
		l.array(s, c)
	}
	l.constraints(s, c)
	for _, plan := range plans {
		l.applyChoice(s, at, c, plan)
	}
	if len(kinds) > 1 && s.Kind == ir.Any && s.Union == nil && len(plans) > 0 {
		limitKinds(s, kinds)
	}
	dropConditionExamples(s)
}

// octets is the format of a binary string wherever no file can be sent.
const octets = "octets"

func annotate(s *ir.Schema, c *conjunction) {
	s.OrNull, s.OrBlank = s.OrNull || c.orNull, s.OrBlank || c.orBlank
	for _, node := range c.annotated {
		readAnnotations(s, node)
	}
}

func readAnnotations(s *ir.Schema, node *tree.Node) {
	for m := range node.Members() {
		switch m.Key {
		case "title":
			s.Title = m.Text
		case "description":
			s.Description = cmp.Or(m.Text, s.Description)
		case "deprecated":
			s.Deprecated = m.True()
		case "readOnly":
			s.ReadOnly = m.True()
		case "writeOnly":
			s.WriteOnly = m.True()
		case "nullable", "x-nullable":
			s.NeverNull = m.Is(tree.Bool) && !m.True()
		case "xml":
			readXMLHint(s, node, m)
		case "default":
			s.Default = m.JSON()
		case "example", "examples", "x-example":
			s.Example = cmp.Or(schemaExample(m), s.Example)
		case "format", "type", "contentMediaType":
			if s.Ref == "" {
				s.Format = cmp.Or(formatOf(node), s.Format)
			}
		default:
			readSecretMark(s, m)
		}
	}
}

func formatOf(node *tree.Node) string {
	format := node.Get("format").Str()
	raw := node.Get("contentMediaType") != nil && node.Get("contentEncoding") == nil && node.Get("contentSchema") == nil
	if format == "binary" || format == "file" || node.Get("type").Str() == "file" || raw && format == "" {
		return octets
	}
	return format
}

// A budget bounds the work of lowering, and so the size of what is generated.
// Merging can make both exponential, and sharing quadratic.
type budget struct {
	spent, limit int
	sized        bool // the limit has been raised to fit the document
}

const freeSteps, stepsPerNode = 1_000_000, 4

func (b *budget) isSpent() bool { return b.spent > freeSteps+b.limit }

// spend reports whether there is room for more work.
func (l *lowerer) spend(at *tree.Node, steps int) bool {
	b := &l.budget
	if b.isSpent() {
		return false
	}
	b.spent += steps
	if b.spent > freeSteps && !b.sized {
		b.sized = true
		for file := range l.locations {
			b.limit += stepsPerNode * file.Root.Size()
		}
	}
	if b.isSpent() {
		l.fail(at, "source.limit", "what is merged (by allOf, oneOf or anyOf) or shared around here multiplies out to far more than "+
			"the document holds; refer to large schemas from a property instead of combining or repeating them")
		return false
	}
	return true
}

// spendText accounts for a description, which generated code repeats wherever it applies.
func (l *lowerer) spendText(at *tree.Node, text string) {
	const bytesPerStep = 128
	l.spend(at, len(text)/bytesPerStep)
}
