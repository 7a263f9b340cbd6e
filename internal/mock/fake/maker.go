package fake

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

// The bounds of one value.
const (
	fullDepth    = 5       // below it, only what is required
	roomySteps   = 600     // after them too, except at the top
	deepest      = 48      // which only a type that requires itself reaches
	mostSteps    = 50_000  // since choices inside choices multiply
	mostElements = 10_000  // whatever a schema demands
	longestText  = 1 << 16 // likewise
	attempts     = 12
)

// A fill says how much of what is optional a value has.
type fill int

const (
	fillAll fill = iota
	fillNone
	fillSome
)

// A maker makes one value.
type maker struct {
	*Faker
	Options
	rand  *rand.Rand
	fill  fill
	retry bool               // an earlier attempt did not fit, so every choice is left to chance
	open  map[*ir.Schema]int // the objects under way
	steps int
}

func (m *maker) fits(s *ir.Schema, value any) bool {
	return m.schemas.Admits(m.nameOf(s), value, !m.Request)
}

// value makes a value directly where that is sure to fit, and by trial elsewhere.
func (m *maker) value(s *ir.Schema, name string, depth int) any {
	if target := m.g.Resolve(s); target.Union != nil || hasConditions(target) {
		return m.checked(s, name, depth)
	}
	return m.attempt(s, name, depth, 0)
}

func hasConditions(s *ir.Schema) bool {
	for range s.Applied() {
		return true
	}
	return len(s.PatternProperties) > 0 || s.Constraints != nil && (s.Contains != nil || s.PropertyNames != nil || len(s.Enum) > 0)
}

// checked tries other choices and fills until the validator admits the value.
func (m *maker) checked(s *ir.Schema, name string, depth int) (first any) {
	usual, retry := m.fill, m.retry
	defer func() { m.fill, m.retry = usual, retry }()
	for n := 0; n < attempts && m.steps < mostSteps; n++ {
		value := m.attempt(s, name, depth, n)
		if m.fits(s, value) {
			return value
		} else if n == 0 {
			first = value
		}
		m.fill, m.retry = [...]fill{fillAll, fillNone, fillSome}[n%3], true
	}
	if s.OrNull {
		return nil
	}
	return first
}

// attempt makes a value in the nth way.
func (m *maker) attempt(s *ir.Schema, name string, depth, n int) any {
	m.steps++
	if depth > deepest || m.steps > mostSteps {
		return nil
	}
	if value, ok := m.example(s); ok {
		return value
	}
	target := m.g.Resolve(s)
	if s.OrNull && !m.Request && depth > 0 && (m.open[target] > 0 || len(target.Properties) > 0 && !m.hasRoom(depth)) {
		return nil
	}
	if target.Union != nil && !hasOtherConditions(target) {
		return m.variant(target.Union, name, depth, n)
	}
	m.open[target]++
	defer func() { m.open[target]-- }()
	return m.plain(m.flatten(target, n), name, depth)
}

// example returns the schema's example, or a scalar's default, if that fits.
func (m *maker) example(s *ir.Schema) (any, bool) {
	if m.retry {
		return nil, false
	}
	target, text := m.g.Resolve(s), m.g.ExampleOf(s)
	if m.Fresh {
		text = ""
	}
	if text == "" && (target.Kind == ir.Boolean || len(target.Enum) > 0) {
		text = cmp.Or(s.Default, target.Default)
	}
	if text == "" {
		return nil, false
	}
	value, ok := Decode(text)
	return value, ok && value != nil && m.fits(s, value)
}

// variant takes the first choice at first, since authors put the usual one there.
func (m *maker) variant(u *ir.Union, name string, depth, n int) any {
	v := u.Variants[m.choose(len(u.Variants), n)]
	if m.open[m.g.Resolve(v.Schema)] > 0 || depth > 2*fullDepth { // it may be the one that never ends
		v = u.Variants[m.rand.IntN(len(u.Variants))]
		if i := slices.IndexFunc(u.Variants, func(v ir.Variant) bool { return m.isScalar(v.Schema) }); i >= 0 && n == 0 {
			v = u.Variants[i]
		}
	}
	value := m.value(v.Schema, name, depth)
	if object, ok := value.(map[string]any); ok && len(v.Tags) > 0 && !slices.Contains(v.Tags, Text(object[u.Tag])) {
		object[u.Tag] = v.Tags[0]
	}
	return value
}

func (m *maker) isScalar(s *ir.Schema) bool {
	return slices.Contains([]ir.Kind{ir.String, ir.Integer, ir.Number, ir.Boolean}, m.g.Resolve(s).Kind)
}

// choose returns which of count alternatives the nth attempt takes.
func (m *maker) choose(count, n int) int {
	if n == 0 && !m.retry {
		return 0
	}
	return m.rand.IntN(count)
}

func (m *maker) hasRoom(depth int) bool {
	return depth == 0 || depth < fullDepth && m.steps < roomySteps || depth < 3 && m.steps < 4*roomySteps
}

// wants reports whether to add something optional.
func (m *maker) wants(depth int) bool {
	return m.hasRoom(depth) && (m.fill == fillAll || m.fill == fillSome && m.rand.IntN(2) == 0)
}

// plain makes a value of a schema that has no alternatives.
func (m *maker) plain(s *ir.Schema, name string, depth int) any {
	if len(s.Enum) > 0 {
		value, _ := Decode(s.Enum[m.choose(len(s.Enum), 0)])
		return value
	}
	switch kindOf(s) {
	case ir.Object:
		return m.object(s, depth)
	case ir.Array:
		return m.array(s, name, depth)
	case ir.String:
		return m.text(s, name)
	case ir.Integer, ir.Number:
		return m.number(s, name)
	case ir.Boolean:
		return m.boolean(name)
	case ir.Any:
		if name == "" {
			return map[string]any{}
		}
		return m.text(s, name)
	}
	return nil
}

// kindOf also goes by the keywords of a schema that names no kind.
func kindOf(s *ir.Schema) ir.Kind {
	switch c := constraintsOf(s); {
	case s.Kind != ir.Any:
		return s.Kind
	case len(s.Properties)+len(s.Required)+len(s.PatternProperties) > 0 || s.AdditionalProperties != nil:
		return ir.Object
	case s.Items != nil || len(s.PrefixItems) > 0:
		return ir.Array
	case c.Pattern != "" || c.MinLength != "":
		return ir.String
	}
	return ir.Any
}

var noConstraints ir.Constraints

func constraintsOf(s *ir.Schema) *ir.Constraints { return cmp.Or(s.Constraints, &noConstraints) }

// span returns a pair of bounds on a count, within most.
func span(least, greatest json.Number, most int) (low, high int) {
	read := func(n json.Number, absent int) int {
		if value, err := n.Float64(); err == nil {
			return int(max(0, min(value, float64(most))))
		}
		return absent
	}
	return read(least, 0), read(greatest, most)
}
