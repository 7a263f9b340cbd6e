package skill

import "github.com/tangram-gen/tangram-gen/ir"

// In some APIs every type reaches every other, so a schema is stored whole only
// while it has at most this many parts.
const (
	wholeInput   = 1500
	clippedInput = 150
	wholeOutput  = 40
)

// A clipper measures schemas, and cuts large ones down.
type clipper struct {
	g     *ir.Graph
	sizes map[string]*size // by type
	round int              // counts the calls of fits

	// Memory that is used again.
	pending []*size
	roots   []*ir.Schema
	clipped []ir.Schema
}

// A size is that of one type, without the types that it refers to.
type size struct {
	schema *ir.Schema
	parts  int // 0 until it is measured
	refs   []*size
	round  int // the last that counted it
}

// measure returns the number of schema's parts, and appends the types that it refers to.
func (c *clipper) measure(schema *ir.Schema, refs []*size) (parts int, _ []*size) {
	schema.Walk(func(s *ir.Schema) {
		parts++
		if s.Ref == "" {
			return
		}
		ref := c.sizes[s.Ref]
		if ref == nil {
			ref = &size{schema: c.g.Resolve(s)}
			c.sizes[s.Ref] = ref
		}
		refs = append(refs, ref)
	})
	return parts, refs
}

// fits reports whether the schemas, with the types they reach, have at most so many parts.
func (c *clipper) fits(room int, schemas ...*ir.Schema) bool {
	c.round, c.pending = c.round+1, c.pending[:0]
	for _, s := range schemas {
		var parts int
		parts, c.pending = c.measure(s, c.pending)
		room -= parts
	}
	for i := 0; i < len(c.pending) && room >= 0; i++ {
		t := c.pending[i]
		if t.round == c.round {
			continue
		}
		if t.parts == 0 {
			t.parts, t.refs = c.measure(t.schema, nil)
		}
		t.round, room, c.pending = c.round, room-t.parts, append(c.pending, t.refs...)
	}
	return room >= 0
}

// inputs returns the inputs with as many levels of their schemas as fit. The result is valid until the next call.
func (c *clipper) inputs(inputs []*ir.Input) []*ir.Input {
	const deepest = 3
	c.roots, c.clipped = c.roots[:0], c.clipped[:0]
	for _, in := range inputs {
		c.roots = append(c.roots, in.Schema)
	}
	if c.fits(wholeInput, c.roots...) {
		return inputs
	}
	depth := 0
	for depth < deepest && c.roomLeft(clippedInput, depth+1, c.roots...) >= 0 {
		depth++
	}
	shown, copies := make([]*ir.Input, len(inputs)), make([]ir.Input, len(inputs))
	for i, in := range inputs {
		copies[i], shown[i] = *in, &copies[i]
		copies[i].Schema = c.clip(in.Schema, depth)
	}
	return shown
}

// roomLeft takes from room the parts that clip would leave of the schemas. It stops once there is too little.
func (c *clipper) roomLeft(room, depth int, schemas ...*ir.Schema) int {
	for _, s := range schemas {
		if room--; room < 0 || depth == 0 {
			continue
		}
		full := c.g.Resolve(s)
		for _, p := range full.Properties {
			room = c.roomLeft(room, depth-1, p.Schema)
		}
		if full.Items != nil && full.PrefixItems == nil {
			room = c.roomLeft(room, depth-1, full.Items)
		}
		if full.Union != nil {
			for _, v := range full.Union.Variants {
				room = c.roomLeft(room, depth-1, v.Schema)
			}
		}
	}
	return room
}

// clip returns a looser schema than s, which says nothing below depth.
func (c *clipper) clip(s *ir.Schema, depth int) *ir.Schema {
	full := c.g.Resolve(s)
	c.clipped = append(c.clipped, ir.Schema{
		Kind: full.Kind, Enum: full.Enum, Format: full.Format, Description: s.Description,
		OrNull: s.OrNull, OrBlank: s.OrBlank, ReadOnly: s.ReadOnly,
	})
	loose := &c.clipped[len(c.clipped)-1]
	if depth == 0 {
		return loose
	}
	for _, p := range full.Properties {
		loose.Properties = append(loose.Properties, ir.Property{Name: p.Name, Schema: c.clip(p.Schema, depth-1)})
	}
	loose.Required = full.Required
	if full.Items != nil && full.PrefixItems == nil {
		loose.Items = c.clip(full.Items, depth-1)
	}
	if full.Union != nil {
		loose.Union = &ir.Union{}
		for _, v := range full.Union.Variants {
			loose.Union.Variants = append(loose.Union.Variants, ir.Variant{Schema: c.clip(v.Schema, depth-1)})
		}
	}
	return loose
}
