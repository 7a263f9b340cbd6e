package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRunLowersSchemasAndLeavesOutOtherKeywords(t *testing.T) {
	dir := t.TempDir()
	suite := `[
		{"description": "kept", "tests": [{"description": "t", "data": 1.0, "valid": true}],
		 "schema": {"title": "x", "$defs": {"a": {"minimum": 1.0}}, "properties": {"title": {"$ref": "#/$defs/a"}}}},
		{"description": "left out", "schema": {"allOf": [{"unevaluatedItems": false}]}, "tests": []}]`
	if err := os.WriteFile(filepath.Join(dir, "s.json"), []byte(suite), 0o600); err != nil {
		t.Fatal(err)
	}
	const want = `"schemas":[{"name":"s.json: kept","schema":{"properties":{"title":{"$ref":"a"}}},` +
		`"schemas":{"a":{"minimum":1.0}},"tests":[{"name":"t","text":"1.0","valid":true}]}]}`
	var out strings.Builder
	if err := run(dir, &out); err != nil || !strings.Contains(out.String(), want) {
		t.Errorf("got %s, %v", &out, err)
	}
}
