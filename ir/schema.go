package ir

import (
	"encoding/json"
	"iter"
	"slices"
)

// A Type is a schema with a name. Every object with properties, every union
// and every enum is one, whether or not its source named it, so schemas are
// shallow and all recursion passes through Graph.Types.
type Type struct {
	// Path is what identifiers are made from: the declared name alone, or an
	// owner followed by the way from it, such as ["issue", "labels", "item"].
	Path      []string `json:"path"`
	Anonymous bool     `json:"anonymous,omitempty"` // yields to a declared name in a clash
	Schema    *Schema  `json:"schema"`              // never a bare reference
}

// A Kind is a JSON type.
type Kind string

// The kinds.
const (
	Any     Kind = ""
	Never   Kind = "never" // the schema that no value satisfies
	Null    Kind = "null"
	Boolean Kind = "boolean"
	Integer Kind = "integer"
	Number  Kind = "number"
	String  Kind = "string"
	Array   Kind = "array"
	Object  Kind = "object"
)

// A Schema is JSON Schema 2020-12 in a normal form: allOf is merged, a list of
// types is a union, const is an enum of one, and null is a flag. The zero
// Schema admits everything.
//
// A schema's type in generated code follows from the first of these that is
// set: Ref, Union, Enum, Properties, Kind.
type Schema struct {
	// Ref is the id of a type. Only the flags and annotations stand beside it,
	// and they include the type's own flags.
	Ref  string `json:"ref,omitempty"`
	Kind Kind   `json:"kind,omitempty"`

	OrNull    bool `json:"orNull,omitempty"`  // null is admitted, whatever else is said
	OrBlank   bool `json:"orBlank,omitempty"` // so is "", which clears the value
	ReadOnly  bool `json:"readOnly,omitempty"`
	WriteOnly bool `json:"writeOnly,omitempty"`
	NeverNull bool `json:"neverNull,omitempty"` // the source says so in so many words
	// StrayNulls lets a request have null for an optional property that is not NeverNull.
	// It is set on objects that results hold too, since servers send such nulls.
	StrayNulls bool `json:"strayNulls,omitempty"`
	Quoted     bool `json:"quoted,omitempty"`   // an Integer may be written as a string of digits
	OpenEnum   bool `json:"openEnum,omitempty"` // Enum lists the known values, and others are admitted
	Secret     bool `json:"secret,omitempty"`   // agents do not see it; see Graph.MarkSecrets
	Public     bool `json:"public,omitempty"`   // its source says that it is no secret, whatever its name

	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Deprecated  bool   `json:"deprecated,omitempty"`
	Default     Value  `json:"default,omitempty"`
	Example     Value  `json:"example,omitempty"` // see Graph.ExampleOf
	// Format is never asserted. It is "binary" exactly where a file can be
	// sent: in a Binary body, in a Multipart one and at Body.Uploads. Elsewhere
	// a binary string's is "octets".
	Format string `json:"format,omitempty"`

	Union *Union  `json:"union,omitempty"`
	Enum  []Value `json:"enum,omitempty"` // distinct, without null; Kind is Any if they are mixed

	Properties           []Property `json:"properties,omitempty"` // in authored order
	Required             []string   `json:"required,omitempty"`
	AdditionalProperties *Schema    `json:"additionalProperties,omitempty"` // nil: unsaid, so open
	PatternProperties    []Property `json:"patternProperties,omitempty"`

	Items       *Schema   `json:"items,omitempty"`
	PrefixItems []*Schema `json:"prefixItems,omitempty"`

	XML *XMLHint `json:"xml,omitempty"` // it may be shared, so it is replaced and never changed

	*Constraints `json:"constraints,omitempty"` // nil for most schemas
}

// Constraints are the keywords that only the validator reads.
type Constraints struct {
	Minimum          json.Number `json:"minimum,omitempty"`
	Maximum          json.Number `json:"maximum,omitempty"`
	ExclusiveMinimum json.Number `json:"exclusiveMinimum,omitempty"`
	ExclusiveMaximum json.Number `json:"exclusiveMaximum,omitempty"`
	MultipleOf       json.Number `json:"multipleOf,omitempty"`

	MinLength json.Number `json:"minLength,omitempty"`
	MaxLength json.Number `json:"maxLength,omitempty"`
	Pattern   string      `json:"pattern,omitempty"` // ECMA-262

	MinItems    json.Number `json:"minItems,omitempty"`
	MaxItems    json.Number `json:"maxItems,omitempty"`
	UniqueItems bool        `json:"uniqueItems,omitempty"`
	Contains    *Schema     `json:"contains,omitempty"`
	MinContains json.Number `json:"minContains,omitempty"`
	MaxContains json.Number `json:"maxContains,omitempty"`

	MinProperties json.Number `json:"minProperties,omitempty"`
	MaxProperties json.Number `json:"maxProperties,omitempty"`
	PropertyNames *Schema     `json:"propertyNames,omitempty"`
	// DependentSchemas also holds dependentRequired, as schemas with only Required.
	DependentSchemas []Property `json:"dependentSchemas,omitempty"`

	AllOf []*Schema `json:"allOf,omitempty"` // what could not be merged
	// AnyOf and OneOf hold alternatives that add no type, such as lists of
	// required names. Neither stands beside a Union.
	AnyOf []*Schema `json:"anyOf,omitempty"`
	OneOf []*Schema `json:"oneOf,omitempty"`
	Not   *Schema   `json:"not,omitempty"`
	If    *Schema   `json:"if,omitempty"`
	Then  *Schema   `json:"then,omitempty"`
	Else  *Schema   `json:"else,omitempty"`
}

// A Bound is one numeric keyword of a Constraints.
type Bound struct {
	Keyword string
	Value   *json.Number
}

// Bounds returns the numeric keywords, set or not.
func (c *Constraints) Bounds() [13]Bound {
	return [...]Bound{
		{"minimum", &c.Minimum}, {"maximum", &c.Maximum},
		{"exclusiveMinimum", &c.ExclusiveMinimum}, {"exclusiveMaximum", &c.ExclusiveMaximum},
		{"multipleOf", &c.MultipleOf},
		{"minLength", &c.MinLength}, {"maxLength", &c.MaxLength},
		{"minItems", &c.MinItems}, {"maxItems", &c.MaxItems},
		{"minContains", &c.MinContains}, {"maxContains", &c.MaxContains},
		{"minProperties", &c.MinProperties}, {"maxProperties", &c.MaxProperties},
	}
}

// A Property is a schema under a name.
type Property struct {
	Name   string  `json:"name"`
	Schema *Schema `json:"schema"`
}

// A Union is a choice among two or more types. Properties that stand beside it
// in its schema are repeated in each variant.
type Union struct {
	Variants  []Variant `json:"variants"`
	Exclusive bool      `json:"exclusive,omitempty"` // oneOf, not anyOf
	// Tag is the property whose string value picks the variant: the declared
	// discriminator, or one inferred from enums.
	Tag string `json:"tag,omitempty"`
}

// A Variant is one choice of a union.
type Variant struct {
	Name   string   `json:"name"`           // words for an identifier, unique in the union
	Tags   []string `json:"tags,omitempty"` // the values of Union.Tag that pick it
	Schema *Schema  `json:"schema"`
}

// Resolve returns the schema of the type that s refers to, or else s.
func (g *Graph) Resolve(s *Schema) *Schema {
	if s.Ref != "" {
		return g.Types[s.Ref].Schema
	}
	return s
}

// Property returns the schema of a declared property, or nil.
func (s *Schema) Property(name string) *Schema {
	for _, p := range s.Properties {
		if p.Name == name {
			return p.Schema
		}
	}
	return nil
}

// Requires reports whether s lists the property as required.
func (s *Schema) Requires(name string) bool { return slices.Contains(s.Required, name) }

// Walk visits s and every schema inside it. It does not follow Ref.
func (s *Schema) Walk(visit func(*Schema)) {
	visit(s)
	if s.Constraints == nil && s.Union == nil && s.Items == nil && s.AdditionalProperties == nil &&
		len(s.Properties)+len(s.PatternProperties)+len(s.PrefixItems) == 0 {
		return // as most do
	}
	for child := range s.Children() {
		child.Walk(visit)
	}
}

// Children yields the schemas directly inside s. It does not follow Ref.
func (s *Schema) Children() iter.Seq[*Schema] {
	return func(yield func(*Schema) bool) {
		_ = yieldProperties(yield, s.Properties) &&
			yieldProperties(yield, s.PatternProperties) &&
			yieldSchemas(yield, s.AdditionalProperties, s.Items) &&
			yieldSchemas(yield, s.PrefixItems...) &&
			(s.Constraints == nil || yieldSchemas(yield, s.Contains, s.PropertyNames)) &&
			s.yieldApplied(yield)
	}
}

// Applied yields those children of s that apply to the very value that s does,
// not to a part of it. No type reaches itself through these alone.
func (s *Schema) Applied() iter.Seq[*Schema] {
	return func(yield func(*Schema) bool) { s.yieldApplied(yield) }
}

func (s *Schema) yieldApplied(yield func(*Schema) bool) bool {
	if s.Union != nil {
		for _, v := range s.Union.Variants {
			if !yield(v.Schema) {
				return false
			}
		}
	}
	return s.Constraints == nil ||
		yieldProperties(yield, s.DependentSchemas) &&
			yieldSchemas(yield, s.AllOf...) &&
			yieldSchemas(yield, s.AnyOf...) &&
			yieldSchemas(yield, s.OneOf...) &&
			yieldSchemas(yield, s.Not, s.If, s.Then, s.Else)
}

func yieldSchemas(yield func(*Schema) bool, schemas ...*Schema) bool {
	for _, s := range schemas {
		if s != nil && !yield(s) {
			return false
		}
	}
	return true
}

func yieldProperties(yield func(*Schema) bool, properties []Property) bool {
	for _, p := range properties {
		if !yield(p.Schema) {
			return false
		}
	}
	return true
}

// alternatives returns s and its variants at any depth, resolved, and each once
// however many unions share it. With items, it also enters arrays.
func (g *Graph) alternatives(s *Schema, items bool) []*Schema {
	var all []*Schema
	seen := map[*Schema]bool{}
	add := func(s *Schema) {
		s = g.Resolve(s)
		if !seen[s] {
			seen[s], all = true, append(all, s)
		}
	}
	add(s)
	for i := 0; i < len(all); i++ {
		if items && all[i].Items != nil {
			add(all[i].Items)
		}
		if all[i].Union != nil {
			for _, v := range all[i].Union.Variants {
				add(v.Schema)
			}
		}
	}
	return all
}

// RequiredIndex returns [Schema.Requires] for a caller that asks about many names.
// Like the other indexes, it answers in constant time, and for s as it is now.
func (s *Schema) RequiredIndex() func(name string) bool {
	find := indexOf(s.Required, func(name string) string { return name })
	return func(name string) bool { return find(name) >= 0 }
}

// PropertyIndex returns [Schema.Property] for a caller that asks about many names.
func (s *Schema) PropertyIndex() func(name string) *Schema {
	properties := s.Properties
	find := indexOf(properties, func(p Property) string { return p.Name })
	return func(name string) *Schema {
		if i := find(name); i >= 0 {
			return properties[i].Schema
		}
		return nil
	}
}

// indexOf returns a function that finds the first item with a name, or -1. A short list is faster to scan than to hash.
func indexOf[T any](items []T, nameOf func(T) string) func(name string) int {
	const worthHashing = 32
	if len(items) < worthHashing {
		return func(name string) int {
			return slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name })
		}
	}
	positions := make(map[string]int, len(items))
	for i, item := range slices.Backward(items) {
		positions[nameOf(item)] = i
	}
	return func(name string) int {
		if i, ok := positions[name]; ok {
			return i
		}
		return -1
	}
}
