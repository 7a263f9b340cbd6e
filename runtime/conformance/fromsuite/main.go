// Command fromsuite writes a folder of the public JSON Schema Test Suite as one
// file of validation vectors, with each schema in the form of the call table.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir/regex"
)

type group struct {
	Description string
	Schema      any
	Tests       []struct {
		Description string
		Data        json.RawMessage
		Valid       bool
	}
}

type vector struct {
	Name    string `json:"name"`
	Schema  any    `json:"schema"`
	Schemas any    `json:"schemas,omitempty"`
	Tests   []test `json:"tests"`
}

type test struct {
	Name  string `json:"name"`
	Text  string `json:"text"`
	Valid bool   `json:"valid"`
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: fromsuite SUITE_DIR > vectors.json")
	}
	if err := run(os.Args[1], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(dir string, out io.Writer) error {
	paths, err := filepath.Glob(filepath.Join(dir, "*.json"))
	if err != nil || len(paths) == 0 {
		return fmt.Errorf("%s has no JSON files: name the suite's draft2020-12 folder", dir)
	}
	var vectors []vector
	count := 0
	for _, path := range paths {
		groups, err := readGroups(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		for _, g := range groups {
			v, err := convert(filepath.Base(path), g)
			if err != nil {
				log.Printf("left out %s: %v", v.Name, err)
				continue
			}
			vectors, count = append(vectors, v), count+len(v.Tests)
		}
	}
	log.Printf("%d tests", count)
	return json.NewEncoder(out).Encode(map[string]any{"about": "The JSON Schema Test Suite.", "schemas": vectors})
}

func readGroups(path string) (groups []group, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	err = d.Decode(&groups)
	return groups, err
}

func convert(file string, g group) (v vector, err error) {
	v.Name = file + ": " + g.Description
	for _, t := range g.Tests {
		v.Tests = append(v.Tests, test{t.Description, string(t.Data), t.Valid})
	}
	if root, ok := g.Schema.(map[string]any); ok && root["$defs"] != nil {
		v.Schemas, err = lowerKeyword("properties", root["$defs"])
		if err != nil {
			return v, err
		}
		delete(root, "$defs")
	}
	v.Schema, err = lower(g.Schema)
	return v, err
}

func lower(schema any) (any, error) {
	keywords, ok := schema.(map[string]any)
	if !ok {
		return schema, nil
	}
	for keyword, value := range keywords {
		var err error
		switch keyword {
		case "$schema", "$comment", "title", "description", "default":
			delete(keywords, keyword)
		default:
			keywords[keyword], err = lowerKeyword(keyword, value)
			if err != nil {
				return nil, err
			}
		}
	}
	return keywords, nil
}

func lowerKeyword(keyword string, value any) (_ any, err error) {
	switch keyword {
	case "type", "enum", "const", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "minContains", "maxContains",
		"minProperties", "maxProperties", "required", "dependentRequired":
		return value, nil
	case "items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else":
		return lower(value)
	case "allOf", "anyOf", "oneOf", "prefixItems":
		schemas, _ := value.([]any)
		for i := 0; i < len(schemas) && err == nil; i++ {
			schemas[i], err = lower(schemas[i])
		}
		return schemas, err
	case "properties", "dependentSchemas":
		return lowerMembers(value, func(name string) (string, error) { return name, nil })
	case "patternProperties":
		return lowerMembers(value, regex.Translate)
	case "pattern":
		return regex.Translate(fmt.Sprint(value))
	case "$ref":
		if name, ok := strings.CutPrefix(fmt.Sprint(value), "#/$defs/"); ok && !strings.ContainsAny(name, "/~%") {
			return name, nil
		}
	}
	return nil, fmt.Errorf("this %s is outside the subset", keyword)
}

func lowerMembers(value any, rename func(string) (string, error)) (any, error) {
	members, _ := value.(map[string]any)
	lowered := make(map[string]any, len(members))
	for name, schema := range members {
		name, err := rename(name)
		if err == nil {
			lowered[name], err = lower(schema)
		}
		if err != nil {
			return nil, err
		}
	}
	return lowered, nil
}
