package keys

import (
	"encoding/json"
	"reflect"

	"github.com/tangram-gen/tangram-gen/ir"
)

type object = map[string]any

// Schema returns the JSON Schema of the format that a struct describes, for editors.
func Schema(title string, format any) []byte {
	defs := object{}
	root := mappingSchema(reflect.TypeOf(format).Elem(), "", defs)
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", title, defs
	data, _ := json.MarshalIndent(root, "", "  ") // maps of strings always encode
	return append(data, '\n')
}

func schemaOf(t reflect.Type, f field, defs object) object {
	if group, ok := reflect.New(t).Interface().(Group); ok {
		return mappingSchema(reflect.TypeOf(group.Add(f.key)).Elem(), f.key, defs)
	}
	switch t {
	case reflect.TypeFor[ir.Value](), reflect.TypeFor[Node]():
		return object{}
	case reflect.TypeFor[Text](), reflect.TypeFor[Path]():
		return textSchema(f.enum)
	case reflect.TypeFor[bool]():
		return object{"type": "boolean"}
	case reflect.TypeFor[int]():
		return object{"type": "integer"}
	}
	switch {
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), f, defs)
	case t.Kind() == reflect.Struct:
		defs[t.Name()] = mappingSchema(t, f.key, defs)
		// In this draft nothing may stand beside a reference, not even a description.
		return object{"allOf": []object{{"$ref": "#/definitions/" + t.Name()}}}
	case isMap(t):
		return object{"type": []string{"object", "null"}, "additionalProperties": schemaOf(t.Elem().Field(1).Type, f, defs)}
	case t.Elem().Kind() == reflect.Struct && t.Elem() != reflect.TypeFor[Text]() && t.Elem() != reflect.TypeFor[Path]():
		item := schemaOf(t.Elem(), f, defs)
		return object{"anyOf": []object{{"type": []string{"array", "null"}, "items": item}, item}}
	}
	return object{"type": []string{"array", "string", "null"}, "items": schemaOf(t.Elem(), f, defs)}
}

func textSchema(enum []string) object {
	if len(enum) == 0 {
		return object{"type": "string", "minLength": 1}
	}
	var choices []any
	for _, choice := range enum {
		choices = append(choices, choice)
		if json.Valid([]byte(choice)) {
			choices = append(choices, json.RawMessage(choice))
		}
	}
	return object{"enum": choices}
}

func mappingSchema(t reflect.Type, key string, defs object) object {
	properties := object{}
	schema := object{
		"type": []string{"object", "null"}, "properties": properties,
		"patternProperties": object{`^(x-|\$schema$)`: object{}}, "additionalProperties": false,
	}
	var required []string
	var short object
	for _, f := range fieldsOf(t, key) {
		property := schemaOf(f.Type, f, defs)
		property["description"], properties[f.key] = f.doc, property
		if f.required {
			required = append(required, f.key)
			schema["type"], schema["required"] = "object", required
		}
		if f.short {
			short = property
		}
	}
	if short != nil {
		return object{"anyOf": []object{short, schema}}
	}
	return schema
}
