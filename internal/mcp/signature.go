package mcp

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/script"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// inTypeScript puts types in the place of a description's schemas. The whole action gets its methods' signatures.
func (d *description) inTypeScript(catalog agent.Catalog, t agent.Target, part agent.Part) {
	hidden := hiddenUnder(t.Grant, part.Path)
	switch {
	case d.Action != nil:
		d.Signature = signature(catalog, t, describe.TypeScript(d.InputSchema, "", nil), hidden)
		d.Items = ""
		if strings.Contains(d.Signature, describe.More) {
			d.Note = strings.TrimSpace(d.Note + ` To see more of Result, give "part": "result".`)
		}
	case d.InputSchema != nil:
		d.Type = describe.TypeScript(d.InputSchema, "", nil)
	case d.ResultSchema != nil:
		d.Type = describe.TypeScript(d.ResultSchema, agent.Marker, hidden)
	}
	d.InputSchema, d.ResultSchema, d.ResultFields = nil, nil, ""
}

func signature(catalog agent.Catalog, t agent.Target, input string, hidden func(ir.Path) bool) string {
	call, all := script.Methods(catalog, t)
	t = t.Shown()
	parameter := "input?: Input"
	if len(describe.Input(t.Binding).Required) > 0 {
		parameter = "input: Input"
	}
	var lines []string
	if call != all {
		lines = append(lines, call+"("+parameter+"): Promise<Result>")
	}
	if all != "" {
		lines = append(lines, all+"("+parameter+", options?: {maxItems: number}): Promise<Item[]> // of all pages, or of the stream")
	}
	lines = append(lines, "type Input = "+input)
	if call != all {
		lines = append(lines, "type Result = "+resultType(t, hidden))
	}
	if all != "" {
		lines = append(lines, "type Item = "+itemType(t, hidden))
	}
	return strings.Join(lines, "\n")
}

func resultType(t agent.Target, hidden func(ir.Path) bool) string {
	switch result := t.Binding.Result; {
	case result == nil:
		return "unknown /* the API declares no body */"
	case result.Schema != nil:
		return outputType(t, result.Schema, hidden)
	case result.Encoding == ir.Binary:
		return "string /* base64 */"
	case result.Encoding == ir.Text:
		return "string"
	}
	return "unknown"
}

func itemType(t agent.Target, hidden func(ir.Path) bool) string {
	b := t.Binding
	if b.Paging == nil && b.Stream != nil && b.Stream.Item != nil {
		return outputType(t, b.Stream.Item, hidden)
	} else if b.Paging == nil {
		return "unknown"
	}
	list := "Result"
	for _, name := range b.Paging.Items {
		list = "NonNullable<" + list + "[" + string(ir.ValueOf(name)) + "]>"
	}
	return list + "[number]"
}

// outputType is kept short, since a script needs little more of a result than its fields' names.
func outputType(t agent.Target, s *ir.Schema, hidden func(ir.Path) bool) string {
	abridged := describe.View{Graph: t.Graph, Bytes: 4000, Result: true}.Of(s, 0)
	text := describe.TypeScript(abridged.Schema, agent.Marker, hidden)
	if abridged.Next > 0 {
		text += " /* " + describe.More + " */"
	}
	return text
}

// hiddenUnder tells the fields that a grant hides, by their names below a place in a result.
func hiddenUnder(grant *ir.Grant, place string) func(ir.Path) bool {
	fields := ir.HiddenFields(grant.Scopes)
	return func(path ir.Path) bool {
		whole := "." + place + "." + strings.Join(path, ".")
		return slices.ContainsFunc(fields, func(field string) bool { return strings.HasSuffix(whole, "."+field) })
	}
}
