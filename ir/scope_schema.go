package ir

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir/regex"
)

// The keywords of a rule's schema, by what they hold. [Constraints.Bounds] has the numeric ones.
var (
	oneSchemaKeywords  = []string{"items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else"}
	schemaListKeywords = []string{"prefixItems", "allOf", "anyOf", "oneOf"}
	schemaMapKeywords  = []string{"properties", "patternProperties", "dependentSchemas"}
	plainKeywords      = []string{"type", "enum", "const", "pattern", "uniqueItems", "required", "title", "description"}
)

// RuleSchema reads the schema that a rule gives for an input. Unlike a source's, it may have no
// keyword that would go unchecked, and its enums and objects are not named types.
func RuleSchema(text Value) (*Schema, error) { return readRuleSchema([]byte(text)) }

func readRuleSchema(text json.RawMessage) (*Schema, error) {
	switch {
	case string(text) == "true":
		return &Schema{}, nil
	case string(text) == "false":
		return &Schema{Kind: Never}, nil
	case FirstByte(text) != '{':
		return nil, fmt.Errorf("%s is not a JSON Schema; write one such as {maximum: 50} or {enum: [a, b]}", cmp.Or(string(text), "nothing"))
	}
	s := &Schema{Constraints: &Constraints{}}
	for _, m := range Split(text) {
		if err := s.readKeyword(m.Key, m.Value); err != nil {
			return nil, err
		}
	}
	if s.If == nil && (s.Then != nil || s.Else != nil) {
		return nil, errors.New(`"then" and "else" check nothing without "if"`)
	}
	return s, nil
}

func (s *Schema) readKeyword(keyword string, value json.RawMessage) (err error) {
	bounds := s.Bounds()
	if i := slices.IndexFunc(bounds[:], func(b Bound) bool { return b.Keyword == keyword }); i >= 0 {
		return bounds[i].read(value)
	}
	if i := slices.Index(oneSchemaKeywords, keyword); i >= 0 {
		into := [...]**Schema{&s.Items, &s.Contains, &s.AdditionalProperties, &s.PropertyNames, &s.Not, &s.If, &s.Then, &s.Else}
		*into[i], err = readRuleSchema(value)
		return err
	}
	if i := slices.Index(schemaListKeywords, keyword); i >= 0 {
		into := [...]*[]*Schema{&s.PrefixItems, &s.AllOf, &s.AnyOf, &s.OneOf}
		members, err := readRuleSchemas(keyword, '[', value)
		for _, m := range members {
			*into[i] = append(*into[i], m.Schema)
		}
		return err
	}
	if i := slices.Index(schemaMapKeywords, keyword); i >= 0 {
		into := [...]*[]Property{&s.Properties, &s.PatternProperties, &s.DependentSchemas}
		*into[i], err = readRuleSchemas(keyword, '{', value)
		return err
	}
	return s.readPlainKeyword(keyword, value)
}

func (b Bound) read(value json.RawMessage) error {
	n, isNumber := new(big.Float).SetString(string(value))
	isCount := b.kind() != Number
	switch {
	case !isNumber:
		return fmt.Errorf("%s is a number, not %s", b.Keyword, value)
	case isCount && (!n.IsInt() || n.Sign() < 0):
		return fmt.Errorf("%s is a whole number from 0, not %s", b.Keyword, value)
	case b.Keyword == "multipleOf" && n.Sign() <= 0:
		return fmt.Errorf("multipleOf is above 0, not %s", value)
	}
	*b.Value = json.Number(value)
	return nil
}

func readRuleSchemas(keyword string, open byte, value json.RawMessage) (schemas []Property, err error) {
	members := Split(value)
	if FirstByte(value) != open || len(members) == 0 {
		return nil, fmt.Errorf("%s is a %s of schemas, not %s", keyword, map[byte]string{'[': "list", '{': "mapping"}[open], value)
	}
	for _, m := range members {
		s, err := readRuleSchema(m.Value)
		if keyword == "patternProperties" {
			err = cmp.Or(err, checkRegex(m.Key))
		}
		if err != nil {
			return nil, err
		}
		schemas = append(schemas, Property{m.Key, s})
	}
	return schemas, nil
}

func checkRegex(source string) error {
	if _, err := regex.Translate(source); err != nil {
		return fmt.Errorf("the pattern %q cannot be checked: %w", source, err)
	}
	return nil
}

func (s *Schema) readPlainKeyword(keyword string, value json.RawMessage) error {
	read := func(into any, what string) error {
		if json.Unmarshal(value, into) != nil || string(value) == "null" || string(value) == "[]" {
			return fmt.Errorf("%s is %s, not %s", keyword, what, value)
		}
		return nil
	}
	switch keyword {
	case "type":
		return s.readType(value)
	case "const":
		s.limitTo([]Value{Value(value)})
		return nil
	case "enum":
		var values []Value
		err := read(&values, "a list of values")
		s.limitTo(values)
		return err
	case "pattern", "patternSource": // the second is what a stored rule's author wrote
		var source string
		err := read(&source, "text")
		if keyword == "patternSource" && s.Pattern == "" {
			return unknownKeyword(keyword)
		}
		s.Pattern = source
		return cmp.Or(err, checkRegex(source))
	case "uniqueItems":
		return read(&s.UniqueItems, "true or false")
	case "required":
		return read(&s.Required, "a list of names")
	case "title":
		return read(&s.Title, "text")
	case "$comment":
		return read(new(string), "text")
	case "description":
		return read(&s.Description, "text")
	}
	return unknownKeyword(keyword)
}

func (s *Schema) limitTo(values []Value) {
	if s.Enum != nil {
		s.AllOf = append(s.AllOf, &Schema{Enum: values, Constraints: &Constraints{}})
		return
	}
	s.Enum = values
}

func (s *Schema) readType(value json.RawMessage) error {
	var kinds []Kind
	if json.Unmarshal(value, &kinds) != nil {
		text, _ := Value(value).Text()
		kinds = []Kind{Kind(text)}
	}
	known := []Kind{Null, Boolean, Integer, Number, String, Array, Object}
	if len(kinds) == 0 || slices.ContainsFunc(kinds, func(k Kind) bool { return !slices.Contains(known, k) }) {
		return fmt.Errorf("type is boolean, integer, number, string, array or object, not %s", value)
	}
	if len(kinds) == 1 {
		s.Kind = kinds[0]
		return nil
	}
	either := &Schema{Constraints: &Constraints{}}
	for _, kind := range kinds {
		either.AnyOf = append(either.AnyOf, &Schema{Kind: kind, Constraints: &Constraints{}})
	}
	s.AllOf = append(s.AllOf, either)
	return nil
}

func unknownKeyword(keyword string) error {
	known := slices.Concat(plainKeywords, oneSchemaKeywords, schemaListKeywords, schemaMapKeywords)
	for _, b := range new(Constraints).Bounds() {
		known = append(known, b.Keyword)
	}
	nearest := cmp.Or(map[string]string{"max": "maximum", "min": "minimum"}[keyword], Nearest(keyword, known))
	switch {
	case keyword == "$ref":
		return errors.New("a rule cannot use $ref; write the schema in its place")
	case keyword == "format":
		return errors.New("a format is never checked; use a pattern")
	case nearest != "":
		return fmt.Errorf("there is no keyword %q; did you mean %q?", keyword, nearest)
	}
	return fmt.Errorf("there is no keyword %q; use one such as enum, maximum, maxLength or pattern", keyword)
}

// portableSchema translates the regular expressions of a rule's schema. It leaves one that has been translated as it is.
func portableSchema(text json.RawMessage) json.RawMessage {
	if FirstByte(text) != '{' {
		return text
	}
	members := Split(text)
	translated := slices.ContainsFunc(members, func(m Member) bool { return m.Key == "patternSource" })
	for i, m := range members {
		switch {
		case m.Key == "pattern" && !translated:
			source, _ := Value(m.Value).Text()
			if portable := portableRegex(source); portable != source {
				members[i].Value = AppendString(nil, portable)
				members = append(members, Member{"patternSource", m.Value})
			}
		case slices.Contains(oneSchemaKeywords, m.Key):
			members[i].Value = portableSchema(m.Value)
		case slices.Contains(schemaListKeywords, m.Key), slices.Contains(schemaMapKeywords, m.Key):
			children := Split(m.Value)
			for j, child := range children {
				children[j].Value = portableSchema(child.Value)
				if m.Key == "patternProperties" {
					children[j].Key = portableRegex(child.Key)
				}
			}
			members[i].Value = Join(FirstByte(m.Value), children)
		}
	}
	return Join('{', members)
}

func portableRegex(source string) string {
	portable, err := regex.Translate(source)
	if err != nil {
		return source // CheckPolicy has refused it
	}
	return portable
}
