package tangram

import (
	"encoding/json"
	"math"
	"strconv"
	"sync/atomic"
)

// A schema is a compiled JSON Schema. A nil schema admits everything.
type schema struct {
	never    bool
	ref      string
	target   atomic.Pointer[schema] // of ref, once followed
	admitted atomic.Uint32          // see validator.admits

	types    typeSet // empty: any
	quoted   bool    // a string of digits counts as the integer
	enum     []any
	constant []any // one value, if there is a const

	bounds     []bound
	multipleOf *decimal

	length  span
	pattern *pattern

	itemCount   span
	prefixItems []*schema
	items       *schema
	uniqueItems bool
	contains    *schema
	matchCount  span

	memberCount       span
	properties        map[string]*schema
	propertyOrder     []string
	patternProperties []patternProperty
	additional        *schema
	propertyNames     *schema
	required          []string
	dependencies      []dependency
	readOnly          []string
	writeOnly         []string
	strayNulls        bool
	neverNull         []string

	rare                bool // has multipleOf, uniqueItems or a keyword of this group
	allOf, anyOf, oneOf []*schema
	not                 *schema
	when, then, orElse  *schema
	tag                 string
	tags                *object  // a value of tag to the index of its alternative
	defaultTags         []string // those that a request may leave out
}

type bound struct {
	keyword string
	limit   decimal
}

// A span bounds a count. It keeps its keywords' suffix, such as "Length", for failures.
type span struct {
	min, max int
	suffix   string
}

type pattern struct {
	expression, source string
	compiled           atomic.Value
}

type patternProperty struct {
	pattern *pattern
	schema  *schema
}

type dependency struct {
	name     string
	required []string
	schema   *schema
}

const maxSchemaDepth = 4096

func (s *schema) UnmarshalJSON(data []byte) error {
	v, err := parseJSON(data, maxSchemaDepth)
	if err == nil {
		s.compile(v)
	}
	return err
}

func compileSchema(v any) *schema {
	s := new(schema)
	s.compile(v)
	return s
}

func (s *schema) compile(v any) {
	s.never = v == false
	s.length = span{0, math.MaxInt, "Length"}
	s.itemCount = span{0, math.MaxInt, "Items"}
	s.matchCount = span{1, math.MaxInt, "Contains"}
	s.memberCount = span{0, math.MaxInt, "Properties"}
	for _, m := range membersOf(v) {
		s.compileValueKeyword(m.key, m.value)
		s.compileArrayKeyword(m.key, m.value)
		s.compileObjectKeyword(m.key, m.value)
		s.compileCombiner(m.key, m.value)
	}
	if source := stringOf(memberOf(v, "patternSource")); source != "" && s.pattern != nil {
		s.pattern.source = source
	}
	if s.ref != "" && len(membersOf(v)) > 1 { // a second route to the value, as the validator must know
		s.allOf, s.ref = append(s.allOf, compileSchema(&object{members: []member{{"$ref", s.ref}}})), ""
	}
	s.rare = s.multipleOf != nil || s.uniqueItems || s.allOf != nil || s.anyOf != nil || s.oneOf != nil || s.not != nil || s.when != nil
}

func (s *schema) compileValueKeyword(keyword string, v any) {
	switch keyword {
	case "$ref":
		s.ref = stringOf(v)
	case "type":
		for _, name := range itemsOf(v) {
			for i := range typeNames {
				if name == typeNames[i] {
					s.types |= 1 << i
				}
			}
		}
	case "quoted":
		s.quoted = v == true
	case "enum":
		s.enum = append([]any{}, itemsOf(v)...)
	case "const":
		s.constant = []any{v}
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		if n, ok := v.(json.Number); ok {
			s.bounds = append(s.bounds, bound{keyword, parseDecimal(n)})
		}
	case "multipleOf":
		if n, ok := v.(json.Number); ok {
			divisor := parseDecimal(n)
			s.multipleOf = &divisor
		}
	case "minLength":
		s.length.min = countOf(v)
	case "maxLength":
		s.length.max = countOf(v)
	case "pattern":
		s.pattern = newPattern(stringOf(v))
	}
}

func (s *schema) compileArrayKeyword(keyword string, v any) {
	switch keyword {
	case "minItems":
		s.itemCount.min = countOf(v)
	case "maxItems":
		s.itemCount.max = countOf(v)
	case "prefixItems":
		s.prefixItems = mapItems(v, compileSchema)
	case "items":
		s.items = compileSchema(v)
	case "uniqueItems":
		s.uniqueItems = v == true
	case "contains":
		s.contains = compileSchema(v)
	case "minContains":
		s.matchCount.min = countOf(v)
	case "maxContains":
		s.matchCount.max = countOf(v)
	}
}

func (s *schema) compileObjectKeyword(keyword string, v any) {
	switch keyword {
	case "minProperties":
		s.memberCount.min = countOf(v)
	case "maxProperties":
		s.memberCount.max = countOf(v)
	case "properties":
		s.properties = make(map[string]*schema, len(membersOf(v)))
		for _, m := range membersOf(v) {
			s.properties[m.key] = compileSchema(m.value)
			s.propertyOrder = append(s.propertyOrder, m.key)
		}
	case "patternProperties":
		for _, m := range membersOf(v) {
			s.patternProperties = append(s.patternProperties, patternProperty{newPattern(m.key), compileSchema(m.value)})
		}
	case "additionalProperties":
		s.additional = compileSchema(v)
	case "propertyNames":
		s.propertyNames = compileSchema(v)
	case "required":
		s.required = mapItems(v, stringOf)
	case "dependentRequired":
		for _, m := range membersOf(v) {
			s.dependencies = append(s.dependencies, dependency{name: m.key, required: mapItems(m.value, stringOf)})
		}
	case "dependentSchemas":
		for _, m := range membersOf(v) {
			s.dependencies = append(s.dependencies, dependency{name: m.key, schema: compileSchema(m.value)})
		}
	case "readOnlyProperties":
		s.readOnly = mapItems(v, stringOf)
	case "writeOnlyProperties":
		s.writeOnly = mapItems(v, stringOf)
	case "strayNulls":
		s.strayNulls = v == true
	case "neverNull":
		s.neverNull = mapItems(v, stringOf)
	}
}

func (s *schema) compileCombiner(keyword string, v any) {
	switch keyword {
	case "allOf":
		s.allOf = mapItems(v, compileSchema)
	case "anyOf":
		s.anyOf = mapItems(v, compileSchema)
	case "oneOf":
		s.oneOf = mapItems(v, compileSchema)
	case "not":
		s.not = compileSchema(v)
	case "if":
		s.when = compileSchema(v)
	case "then":
		s.then = compileSchema(v)
	case "else":
		s.orElse = compileSchema(v)
	case "discriminator":
		s.tag = stringOf(memberOf(v, "property"))
		s.tags, _ = memberOf(v, "mapping").(*object)
		if defaults := memberOf(v, "defaults"); defaults != nil {
			s.defaultTags = mapItems(defaults, stringOf)
		}
	}
}

func (s *schema) item(i int) *schema {
	if i < len(s.prefixItems) {
		return s.prefixItems[i]
	}
	return s.items
}

func newPattern(text string) *pattern { return &pattern{expression: text, source: text} }

// countOf reads a count, which may be written as 2.0 or be beyond any int.
func countOf(v any) int {
	n, _ := v.(json.Number)
	f, _ := strconv.ParseFloat(string(n), 64)
	return int(max(0, min(f, math.MaxInt32)))
}
