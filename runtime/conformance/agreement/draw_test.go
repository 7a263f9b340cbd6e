package agreement

import (
	"encoding/json"
	"math/rand/v2"
)

type object = map[string]any

// A drawer draws OpenAPI documents, and inputs that nearly fit them.
type drawer struct{ *rand.Rand }

func pick[T any](d drawer, options ...T) T { return options[d.IntN(len(options))] }

func (d drawer) number() json.Number {
	return pick[json.Number](d, "0", "1", "2", "3", "-1", "1.0", "2.5", "0.1", "0.3", "1e2", "1E-7", "1e21", "-0", "9007199254740993", "123456789012345678901234567890")
}

func (d drawer) text() string {
	return pick(d, "", "a", "ab", "abc", "a b", "a,b", "a/b", "..", "1", "é", "📦", "a&b=c+d%20", `"q" \`, "a\n", "\u2028", "[x]|;.~*'()!", " a ", "٣")
}

var names = []string{"a", "b", "odd key", "__proto__", "1", "é"}

func (d drawer) schema(depth int) object {
	kinds := []string{"string", "string", "integer", "number", "boolean"}
	if depth > 0 {
		kinds = append(kinds, "array", "array", "object", "object", "union")
	}
	s := object{"type": pick(d, kinds...)}
	maybe := func(keyword string, value any) {
		if d.IntN(5) == 0 {
			s[keyword] = value
		}
	}
	switch s["type"] {
	case "string":
		maybe(pick(d, "minLength", "maxLength"), d.IntN(4))
		maybe("pattern", pick(d, `^\w*$`, `b$`, `^\p{L}`, `^.$`, `\d`, `^\S+$`))
		maybe("enum", []any{d.text(), d.text(), d.text()})
	case "integer", "number":
		maybe(pick(d, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), d.number())
		maybe("multipleOf", pick[json.Number](d, "0.1", "0.5", "3"))
	case "array":
		s["items"] = d.schema(depth - 1)
		maybe("prefixItems", []any{d.schema(0)})
		maybe(pick(d, "minItems", "maxItems"), d.IntN(3))
		maybe("uniqueItems", true)
		maybe("contains", d.schema(0))
	case "object":
		s = d.object(depth)
		maybe("additionalProperties", pick[any](d, false, d.schema(0)))
		maybe("minProperties", 2)
		maybe("dependentRequired", object{"a": []any{"b"}})
	case "union":
		s = object{pick(d, "oneOf", "anyOf"): []any{d.schema(depth - 1), d.schema(depth - 1)}}
	}
	maybe("nullable", true)
	if d.IntN(12) == 0 {
		s["not"] = d.schema(0)
	}
	return s
}

func (d drawer) object(depth int) object {
	properties, required := object{}, []any{}
	for range 1 + d.IntN(3) {
		name, s := pick(d, names...), d.schema(depth-1)
		s["readOnly"] = d.IntN(8) == 0
		properties[name] = s
		if d.IntN(3) == 0 {
			required = append(required, name)
		}
	}
	return object{"type": "object", "properties": properties, "required": required}
}

func (d drawer) value(schema any) any {
	s, _ := schema.(object)
	if d.IntN(25) == 0 {
		return pick[any](d, nil, true, d.number(), d.text(), []any{}, object{})
	}
	for _, keyword := range []string{"oneOf", "anyOf", "enum"} {
		if options, ok := s[keyword].([]any); ok && keyword == "enum" {
			return pick(d, options...)
		} else if ok {
			return d.value(pick(d, options...))
		}
	}
	switch s["type"] {
	case "integer", "number":
		return d.number()
	case "boolean":
		return d.IntN(2) == 0
	case "array":
		items := []any{}
		for range d.IntN(4) {
			items = append(items, d.value(s["items"]))
		}
		return items
	case "object":
		value := object{}
		for _, name := range names {
			if property, declared := s["properties"].(object)[name]; declared && d.IntN(6) > 0 {
				value[name] = d.value(property)
			}
		}
		return value
	}
	return d.text()
}

var styles = map[string][]string{
	"path": {"simple", "label", "matrix"}, "header": {"simple"}, "cookie": {"form"},
	"query": {"form", "spaceDelimited", "pipeDelimited", "deepObject"},
}

// operation returns a document with one operation, and a function that draws inputs for it.
func (d drawer) operation() (document object, input func() object) {
	path, schemas := "/x", object{}
	op := object{"operationId": "op"}
	switch in := pick(d, "path", "query", "query", "header", "cookie", "body", "body", "body"); in {
	case "body":
		schemas["body"] = d.object(3)
		mediaType := pick(d, "application/json", "application/json", "application/x-www-form-urlencoded", "multipart/form-data")
		op["requestBody"] = object{"required": d.IntN(2) == 0, "content": object{mediaType: object{"schema": schemas["body"]}}}
	default:
		schemas["p"] = d.schema(2)
		if in == "path" {
			path = "/x/{p}"
		}
		op["parameters"] = []any{object{
			"name": "p", "in": in, "required": d.IntN(2) == 0, "schema": schemas["p"],
			"style": pick(d, styles[in]...), "explode": d.IntN(2) == 0, "allowReserved": d.IntN(6) == 0,
		}}
	}
	return object{"openapi": "3.1.0", "paths": object{path: object{"post": op}}}, func() object {
		if schemas["p"] != nil {
			return object{"p": d.value(schemas["p"])}
		}
		body := d.value(schemas["body"])
		if fields, ok := body.(object); ok && d.IntN(5) > 0 {
			return fields
		}
		return object{"body": body}
	}
}
