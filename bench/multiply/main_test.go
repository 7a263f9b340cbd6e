package main

import (
	"os"
	"testing"

	"github.com/tangram-gen/tangram-gen/loader/openapi"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func TestCopiesShareNothing(t *testing.T) {
	data, err := os.ReadFile("../../examples/library/openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	count := func(copies int) [3]int {
		file, _ := tree.Parse("openapi.yaml", data)
		multiply(file.Root, copies)
		g, findings := openapi.Lower(file, openapi.Options{})
		if g == nil {
			t.Fatal(findings)
		}
		return [3]int{len(g.Actions), len(g.Resources), len(g.Types)}
	}
	if one, ten := count(1), count(10); one[2] == 0 || ten != [3]int{10 * one[0], 10 * one[1], 10 * one[2]} {
		t.Errorf("actions, resources and types: %v in one copy, %v in ten", one, ten)
	}
}
