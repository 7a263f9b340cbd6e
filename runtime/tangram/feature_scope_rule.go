package tangram

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

type rule struct {
	actions []Action
	limits  []*limit
	asks    bool // a call that breaks it needs confirmation, and is not denied
	shown   any  // in a dry run
}

// A limit is what a rule says of one input, or of a dotted path into one.
type limit struct {
	name   string
	schema *schema
	parts  []any // the schema's JSON, and that of each schema that it combines
	types  typeSet
}

func compileRules(value any) (rules []*rule, err error) {
	for _, item := range itemsOf(value) {
		r, err := compileRule(item)
		if err != nil {
			return nil, err
		}
		rules = append(rules, r)
	}
	return rules, nil
}

func compileRule(value any) (*rule, error) {
	for _, m := range membersOf(value) {
		if known := []string{"actions", "inputs", "otherwise"}; !slices.Contains(known, m.key) {
			return nil, fmt.Errorf("a rule has no key %q%s", m.key, didYouMean(m.key, known))
		}
	}
	actions, _ := namesIn[Action](member{value: memberOf(value, "actions")})
	inputs, otherwise := memberOf(value, "inputs"), Otherwise(cmp.Or(plainText(memberOf(value, "otherwise")), string(OtherwiseDeny)))
	switch {
	case len(actions) == 0 || len(membersOf(inputs)) == 0:
		return nil, errors.New("a rule needs actions and inputs")
	case otherwise != OtherwiseDeny && otherwise != OtherwiseConfirm:
		return nil, fmt.Errorf(`a rule's otherwise must be "deny" or "confirm", not %q`, otherwise)
	}
	r := &rule{actions: actions, asks: otherwise == OtherwiseConfirm}
	r.shown = &object{members: []member{{"inputs", inputs}, {"otherwise", string(otherwise)}}}
	for _, m := range membersOf(inputs) {
		if err := checkKeywords(m.value); err != nil {
			return nil, fmt.Errorf("the rule for %s %w", m.key, err)
		}
		parts := appendParts(nil, m.value)
		r.limits = append(r.limits, &limit{m.key, compileSchema(m.value), parts, impliedTypes(parts)})
	}
	return r, nil
}

// A keyword is one that a rule may use.
type keyword struct {
	takes  typeSet // what its value may be, or one of the kinds below
	speaks typeSet // the type of the values that it is about; none if it is about any
}

// The kinds of value that hold schemas.
const (
	aSchema    = typeObject | typeBoolean
	schemaList = (anyType + 1) | typeArray
	schemaMap  = (anyType + 1) | typeObject
)

var ruleKeywords = map[string]keyword{
	"title": {typeString, 0}, "description": {typeString, 0}, "$comment": {typeString, 0}, "patternSource": {typeString, 0},
	"type": {typeString | typeArray, 0}, "enum": {typeArray, 0}, "const": {anyType, 0},

	"allOf": {schemaList, 0}, "anyOf": {schemaList, 0}, "oneOf": {schemaList, 0},
	"not": {aSchema, 0}, "if": {aSchema, 0}, "then": {aSchema, 0}, "else": {aSchema, 0},

	"minimum": {typeNumber, typeNumber}, "maximum": {typeNumber, typeNumber}, "multipleOf": {typeNumber, typeNumber},
	"exclusiveMinimum": {typeNumber, typeNumber}, "exclusiveMaximum": {typeNumber, typeNumber},

	"minLength": {typeInteger, typeString}, "maxLength": {typeInteger, typeString}, "pattern": {typeString, typeString},

	"items": {aSchema, typeArray}, "prefixItems": {schemaList, typeArray}, "contains": {aSchema, typeArray},
	"minItems": {typeInteger, typeArray}, "maxItems": {typeInteger, typeArray}, "uniqueItems": {typeBoolean, typeArray},
	"minContains": {typeInteger, typeArray}, "maxContains": {typeInteger, typeArray},

	"properties": {schemaMap, typeObject}, "patternProperties": {schemaMap, typeObject}, "dependentSchemas": {schemaMap, typeObject},
	"additionalProperties": {aSchema, typeObject}, "propertyNames": {aSchema, typeObject},
	"required": {typeArray, typeObject}, "dependentRequired": {typeObject, typeObject},
	"minProperties": {typeInteger, typeObject}, "maxProperties": {typeInteger, typeObject},
}

// checkKeywords refuses what the validator would ignore, since the rule would then limit less than it says.
func checkKeywords(schema any) error {
	if typeOf(schema)&aSchema == 0 {
		return fmt.Errorf("has a %v in the place of a schema", typeOf(schema))
	}
	for _, m := range membersOf(schema) {
		k, known := ruleKeywords[m.key]
		if !known {
			return fmt.Errorf("has the keyword %q, which a rule cannot use%s", m.key, didYouMean(m.key, slices.Sorted(maps.Keys(ruleKeywords))))
		} else if !hasType(m.value, k.takes&anyType) {
			return fmt.Errorf("has a %s that is not of type %v", m.key, k.takes&anyType)
		} else if err := checkKeywordValue(m); err != nil {
			return err
		}
		for _, inner := range subschemas(m) {
			if err := checkKeywords(inner); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkKeywordValue(m member) error {
	var patterns []string
	switch m.key {
	case "type":
		for _, name := range itemsOf(m.value) {
			if !slices.Contains(typeNames[:], stringOf(name)) {
				return fmt.Errorf("has the unknown type %s", appendJSON(nil, name))
			}
		}
	case "pattern":
		patterns = []string{stringOf(m.value)}
	case "patternProperties":
		for _, property := range membersOf(m.value) {
			patterns = append(patterns, property.key)
		}
	}
	for _, text := range patterns {
		if _, err := regexp.Compile(text); err != nil {
			return fmt.Errorf("has a pattern that cannot be used: %w", err)
		}
	}
	return nil
}

func subschemas(m member) (schemas []any) {
	switch ruleKeywords[m.key].takes {
	case aSchema, schemaList:
		return itemsOf(m.value)
	case schemaMap:
		for _, each := range membersOf(m.value) {
			schemas = append(schemas, each.value)
		}
	}
	return schemas
}

// appendParts adds a schema, and those in it that are about the same value.
func appendParts(parts []any, schema any) []any {
	if typeOf(schema) != typeObject {
		return parts
	}
	parts = append(parts, schema)
	for _, m := range membersOf(schema) {
		if ruleKeywords[m.key].speaks == 0 || m.key == "dependentSchemas" {
			for _, inner := range subschemas(m) {
				parts = appendParts(parts, inner)
			}
		}
	}
	return parts
}

// impliedTypes returns the types that the parts of a schema speak of. JSON Schema ignores a keyword
// for another type, so without these {"maximum": 5} would let "9999" and [9999] through.
func impliedTypes(parts []any) (types typeSet) {
	for _, part := range parts {
		for _, m := range membersOf(part) {
			switch m.key {
			case "type":
				for _, name := range itemsOf(m.value) {
					types |= 1 << slices.Index(typeNames[:], stringOf(name))
				}
			case "enum":
				types |= unionOf(itemsOf(m.value), typeOf)
			case "const":
				types |= typeOf(m.value)
			default:
				types |= ruleKeywords[m.key].speaks
			}
		}
	}
	if types&typeInteger != 0 {
		return types&^typeInteger | typeNumber
	}
	return types
}

// broken says what is wrong with a value, as the end of a sentence about the input, or returns "".
func (l *limit) broken(op operation, value any) string {
	if value == nil {
		return mustBeGiven
	}
	value, fault := conform(l.parts, l.types, value)
	if fault != "" {
		return fault
	}
	v := inputChecks.Get().(*inputCheck)
	defer func() {
		*v = inputCheck{}
		inputChecks.Put(v)
	}()
	v.table, v.stack = op.table, op.stack
	if v.check(l.schema, value) {
		return ""
	}
	v.validate(l.schema, value)
	if len(v.failures) == 0 {
		return " must match its schema"
	}
	return strings.TrimPrefix(v.failures[0].String(), "$")
}

const mustBeGiven = " must be given"

// conform returns a value as a server may read it, with numbers for the strings that spell them, or else how it is
// not of the implied types.
func conform(parts []any, types typeSet, value any) (conformed any, fault string) {
	if text := stringOf(value); types&(typeNumber|typeString) == typeNumber && spellsNumber(text) {
		return json.Number(text), ""
	}
	if _, isFile := value.(File); types != 0 && (isFile || types&typeOf(value) == 0) {
		return nil, " must be of type " + types.String()
	}
	switch value := value.(type) {
	case []any:
		return conformItems(parts, value)
	case *object:
		return conformMembers(parts, value)
	}
	return value, ""
}

// spellsNumber leaves out an exponent, at which many servers stop reading.
func spellsNumber(text string) bool {
	return strings.Trim(text, "-.0123456789") == "" && isNumber(text)
}

func conformItems(parts, items []any) (any, string) {
	conformed := make([]any, len(items))
	for i, item := range items {
		var inner []any
		for _, part := range parts {
			schema := memberOf(part, "items")
			if prefix, _ := memberOf(part, "prefixItems").([]any); i < len(prefix) {
				schema = prefix[i]
			}
			inner = appendParts(appendParts(inner, schema), memberOf(part, "contains"))
		}
		var fault string
		conformed[i], fault = conform(inner, impliedTypes(inner), item)
		if fault != "" {
			return nil, fmt.Sprintf("[%d]%s", i, fault)
		}
	}
	return conformed, ""
}

func conformMembers(parts []any, o *object) (any, string) {
	conformed := new(object)
	for _, m := range o.members {
		var inner []any
		for _, part := range parts {
			names := memberNames(part)
			for _, name := range names {
				if areTwins(name, m.key) && !slices.Contains(names, m.key) {
					return nil, formatPath(name)[1:] + " must not be spelled in another way"
				}
			}
			for _, schema := range memberSchemas(part, m.key) {
				inner = appendParts(inner, schema)
			}
		}
		value, fault := conform(inner, impliedTypes(inner), m.value)
		if fault != "" {
			return nil, formatPath(m.key)[1:] + fault
		}
		conformed.add(m.key, value)
	}
	return conformed, ""
}

// memberNames returns those that a schema speaks of.
func memberNames(schema any) (names []string) {
	for _, key := range []string{"properties", "dependentRequired", "dependentSchemas"} {
		for _, m := range membersOf(memberOf(schema, key)) {
			names = append(names, m.key)
		}
	}
	required, _ := memberOf(schema, "required").([]any)
	return append(names, mapItems(required, stringOf)...)
}

// memberSchemas returns those that a schema has for the member with the given name.
func memberSchemas(schema any, name string) (found []any) {
	if declared := valueAt(schema, []string{"properties", name}); declared != nil {
		found = append(found, declared)
	}
	for _, m := range membersOf(memberOf(schema, "patternProperties")) {
		if matched, _ := regexp.MatchString(m.key, name); matched { // checkKeywords has compiled it
			found = append(found, m.value)
		}
	}
	if found == nil {
		return []any{memberOf(schema, "additionalProperties")}
	}
	return found
}

// brokenAt is like broken for every value at a path below value, through lists and twins.
func (l *limit) brokenAt(op operation, value any, path []string) string {
	if len(path) == 0 {
		return l.broken(op, value)
	}
	if items, isList := value.([]any); isList {
		for _, item := range items {
			if fault := l.brokenAt(op, item, path); fault != "" {
				return fault
			}
		}
		return ""
	}
	if memberOf(value, path[0]) == nil {
		return mustBeGiven
	}
	for _, m := range membersOf(value) {
		if areTwins(m.key, path[0]) {
			if fault := l.brokenAt(op, m.value, path[1:]); fault != "" {
				return fault
			}
		}
	}
	return ""
}
