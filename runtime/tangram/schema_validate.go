package tangram

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A validator checks values against the schemas of a table. It first seeks only
// the verdict, which is cheap, and walks a bad value again to explain it.
type validator struct {
	table    *Table
	stack    *stack
	response bool  // excuse writeOnly properties from required, not readOnly ones
	err      error // the table is damaged
	failures []Failure

	skipSchemas bool // report nothing that only a schema demands
	strayNulls  bool // see [validator.tolerateNulls]

	explaining bool
	terse      bool // do not explain each alternative of a union
	path       []any
	locate     func(path []any) []any // from the checked value to the caller's input

	// A schema can reach a value by many routes. Remembering what each named
	// schema made of each value keeps nested unions from taking exponential time.
	branches  int
	verdicts  map[visit]bool
	explained map[visit]bool
	pruned    map[visit]pruning
}

type visit struct {
	schema *schema
	value  any
}

// identity returns what tells v from other values in a map.
func identity(v any) any {
	switch v := v.(type) {
	case []any:
		if len(v) == 0 {
			return typeArray
		}
		return &v[0]
	case File:
		return typeString
	}
	return v
}

func remember[V any](m *map[visit]V, key visit, value V) V {
	if *m == nil {
		*m = make(map[visit]V)
	}
	(*m)[key] = value
	return value
}

// validate adds the failures of value, which is at path.
func (v *validator) validate(s *schema, value any, path ...any) {
	if !v.skipSchemas && !v.check(s, value) {
		v.explaining, v.path = true, slices.Clone(path)
		v.check(s, value)
		v.explaining = false
	}
}

// passes returns the verdict alone.
func (v *validator) passes(s *schema, value any) bool {
	explaining := v.explaining
	v.explaining = false
	v.branches++
	ok := v.check(s, value)
	v.branches--
	v.explaining = explaining
	return ok
}

// fail records a failure at the current path, and returns false.
func (v *validator) fail(code string, message func() string) bool {
	if v.explaining {
		v.failures = append(v.failures, Failure{v.where(), code, message()})
	}
	return false
}

func (v *validator) failAt(step any, code string, message func() string) bool {
	if v.explaining {
		v.path = append(v.path, step)
		v.fail(code, message)
		v.path = v.path[:len(v.path)-1]
	}
	return false
}

func (v *validator) where() string {
	if v.locate != nil {
		return formatPath(v.locate(v.path)...)
	}
	return formatPath(v.path...)
}

// report returns the failures without repeats, which allOf can produce.
func (v *validator) report() []Failure {
	seen := make(map[Failure]bool, len(v.failures))
	return slices.DeleteFunc(v.failures, func(f Failure) bool {
		repeat := seen[f]
		seen[f] = true
		return repeat
	})
}

func formatPath(steps ...any) string {
	path := []byte{'$'}
	for _, step := range steps {
		if key, ok := step.(string); !ok {
			path = fmt.Appendf(path, "[%v]", step)
		} else if isPlainKey(key) {
			path = append(append(path, '.'), key...)
		} else {
			path = append(appendCanonicalString(append(path, '['), key), ']')
		}
	}
	return string(path)
}

func isPlainKey(key string) bool {
	for i := range len(key) {
		if c := key[i]; c != '_' && (!isAlphanumeric(c) || i == 0 && c <= '9') {
			return false
		}
	}
	return key != ""
}

func (v *validator) check(s *schema, value any) bool {
	if s == nil {
		return true
	}
	if s.never {
		return v.fail("false", func() string { return "is not allowed" })
	}
	if s.quoted {
		value = unquoted(value)
	}
	if s.types != 0 && !hasType(value, s.types) {
		return v.fail("type", func() string { return fmt.Sprintf("must be %v, not %v", s.types, typeOf(value)) })
	}
	ok := v.checkChoices("enum", s.enum, value)
	ok = v.checkChoices("const", s.constant, value) && ok
	switch value := value.(type) {
	case json.Number:
		ok = v.checkNumber(s, value) && ok
	case string:
		ok = v.checkString(s, value) && ok
	case []any:
		ok = v.checkArray(s, value) && ok
	case *object:
		ok = v.checkObject(s, value) && ok
	}
	if s.ref != "" && (ok || v.explaining) {
		ok = v.checkNamed(v.follow(s), value) && ok
	}
	if s.rare && (ok || v.explaining) {
		ok = v.stack.checkRare != nil && v.stack.checkRare(v, s, value) && ok
	}
	return ok
}

func hasType(value any, types typeSet) bool {
	if types&typeOf(value) != 0 {
		return true
	}
	n, ok := value.(json.Number)
	return ok && types&typeInteger != 0 && (isPlainInteger(n) || parseDecimal(n).isInteger())
}

// follow returns the schema that s refers to.
func (v *validator) follow(s *schema) *schema {
	target := s.target.Load()
	if target == nil && s.ref != "" {
		var err error
		target, err = v.table.schema(s.ref)
		if err != nil {
			v.err = err
		}
		s.target.Store(target)
	}
	return target
}

func (v *validator) checkNamed(s *schema, value any) bool {
	memo, key := &v.verdicts, visit{s, nil}
	switch {
	case v.explaining:
		if v.passes(s, value) {
			return true
		}
		memo, key.value = &v.explained, v.where()
	case v.branches == 0:
		return v.check(s, value)
	default:
		key.value = identity(value)
	}
	if ok, known := (*memo)[key]; known {
		return ok
	}
	return remember(memo, key, v.check(s, value))
}

// checkChild checks an item or a member that the given keyword governs.
func checkChild[Step int | string](v *validator, keyword string, s *schema, step Step, value any) bool {
	if !v.explaining {
		return v.check(s, value)
	}
	if s != nil && s.never {
		return v.failAt(step, keyword, func() string { return "is not allowed" })
	}
	v.path = append(v.path, step)
	ok := v.check(s, value)
	v.path = v.path[:len(v.path)-1]
	return ok
}

func (v *validator) checkChoices(keyword string, choices []any, value any) bool {
	if choices == nil || slices.ContainsFunc(choices, func(choice any) bool { return sameValue(choice, value) }) {
		return true
	}
	return v.fail(keyword, func() string {
		texts := mapItems(choices, func(choice any) string { return string(appendJSON(nil, choice)) })
		if len(texts) == 1 {
			return "must be " + texts[0]
		}
		return "must be one of " + list(texts)
	})
}

func (v *validator) checkNumber(s *schema, n json.Number) bool {
	if s.bounds == nil {
		return true
	}
	ok, d := true, parseDecimal(n)
	for _, b := range s.bounds {
		if relation := b.broken(d); relation != "" {
			ok = v.fail(b.keyword, func() string { return "must be " + relation + " " + b.limit.String() })
		}
	}
	return ok
}

// broken returns the relation to the limit that d lacks, if any.
func (b bound) broken(d decimal) string {
	switch order := d.compare(b.limit); {
	case b.keyword == "minimum" && order < 0:
		return "at least"
	case b.keyword == "maximum" && order > 0:
		return "at most"
	case b.keyword == "exclusiveMinimum" && order <= 0:
		return "more than"
	case b.keyword == "exclusiveMaximum" && order >= 0:
		return "less than"
	}
	return ""
}

func (v *validator) checkCount(s span, count int, unit string) bool {
	if count >= s.min && count <= s.max {
		return true
	}
	end, relation, limit := "min", "least", s.min
	if count > s.max {
		end, relation, limit = "max", "most", s.max
	}
	return v.fail(end+s.suffix, func() string {
		return fmt.Sprintf("must have at %s %d %s, not %d", relation, limit, unit, count)
	})
}

func (v *validator) checkString(s *schema, text string) bool {
	ok := s.length.min == 0 && len(text) <= s.length.max ||
		v.checkCount(s.length, utf8.RuneCountInString(text), "characters")
	if s.pattern != nil && !v.matches(s.pattern, text) {
		ok = v.fail("pattern", func() string { return "must match the pattern " + s.pattern.source })
	}
	return ok
}

func (v *validator) matches(p *pattern, text string) bool {
	if match, ok := v.table.patterns.Load().(func(*validator, *pattern, string) bool); ok {
		return match(v, p, text)
	}
	v.err = &Error{Code: CodeUnsupportedRequirement, Message: "InvokeLean cannot check this input's pattern", Remedy: "use Invoke, or generate the client again"}
	return false
}

func (v *validator) checkArray(s *schema, items []any) bool {
	ok := v.checkCount(s.itemCount, len(items), "items")
	if s.contains != nil {
		v.branches++ // the items are visited twice
		defer func() { v.branches-- }()
		ok = v.checkContains(s, items) && ok
	}
	for i := 0; i < len(items) && (ok || v.explaining); i++ {
		keyword := "items"
		if i < len(s.prefixItems) {
			keyword = "prefixItems"
		}
		ok = checkChild(v, keyword, s.item(i), i, items[i]) && ok
	}
	return ok
}

func (v *validator) checkContains(s *schema, items []any) bool {
	count := 0
	for _, item := range items {
		if v.passes(s.contains, item) {
			count++
		}
	}
	if count == 0 && s.matchCount.min == 1 {
		return v.fail("contains", func() string { return "must have an item of the required kind" })
	}
	return v.checkCount(s.matchCount, count, "items of the required kind")
}

func (v *validator) checkObject(s *schema, o *object) bool {
	if s.dependencies != nil || s.patternProperties != nil {
		v.branches++ // a member may be visited twice
		defer func() { v.branches-- }()
	}
	ok := v.checkCount(s.memberCount, len(o.members), "properties")
	ok = v.checkPresent(s, o, "required", s.required, "") && ok
	for i := 0; i < len(o.members) && (ok || v.explaining); i++ {
		ok = v.checkMember(s, o.members[i]) && ok
	}
	for _, d := range s.dependencies {
		if _, present := o.get(d.name); present {
			ok = v.checkPresent(s, o, "dependentRequired", d.required, d.name) && ok
			ok = v.check(d.schema, o) && ok
		}
	}
	return ok
}

func (v *validator) checkPresent(s *schema, o *object, keyword string, names []string, trigger string) bool {
	ok, excused := true, s.readOnly
	if v.response {
		excused = s.writeOnly
	}
	for _, name := range names {
		if _, present := o.get(name); !present && !slices.Contains(excused, name) {
			ok = v.failAt(name, keyword, func() string {
				if keyword == "required" {
					return "is required"
				}
				return "is required with " + trigger
			})
		}
	}
	return ok
}

func (v *validator) checkMember(s *schema, m member) bool {
	property, declared := s.properties[m.key]
	if v.strayNulls && declared && s.isStrayNull(m) {
		return true
	}
	ok := checkChild(v, "properties", property, m.key, m.value)
	for _, p := range s.patternProperties {
		if v.matches(p.pattern, m.key) {
			declared = true
			ok = checkChild(v, "patternProperties", p.schema, m.key, m.value) && ok
		}
	}
	if s.propertyNames != nil && !v.passes(s.propertyNames, m.key) {
		ok = v.failAt(m.key, "propertyNames", func() string { return "is not an allowed name" })
	}
	if declared || s.additional == nil {
		return ok
	}
	if s.additional.never {
		return v.failAt(m.key, "additionalProperties", func() string {
			return "is not a known property" + v.hint(m.key, s.propertyOrder)
		})
	}
	return checkChild(v, "additionalProperties", s.additional, m.key, m.value) && ok
}

// hint suggests a name, for as many failures as a message lists.
func (v *validator) hint(name string, candidates []string) string {
	if len(v.failures) >= maxListed {
		return ""
	}
	return didYouMean(name, candidates)
}

// tolerateNulls says whether stray nulls pass, and forgets what was decided under the other rule.
func (v *validator) tolerateNulls(on bool) {
	v.strayNulls, v.verdicts, v.pruned = on, nil, nil
}

// isStrayNull reports whether m is a null that the server may have sent although s does not admit it.
func (s *schema) isStrayNull(m member) bool {
	return m.value == nil && s.strayNulls && !slices.Contains(s.required, m.key) && !slices.Contains(s.neverNull, m.key)
}

// unquoted returns the integer that a string spells, and any other value as it is.
func unquoted(value any) any {
	text := stringOf(value)
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || strings.Trim(digits, "0123456789") != "" || digits[0] == '0' && len(digits) > 1 {
		return value
	}
	return json.Number(text)
}

// A pruning is a value without its readOnly properties, and with its default tags.
// The value is a copy only if it changed, since a union tries several schemas on the original.
type pruning struct {
	value   any
	changed bool
}
