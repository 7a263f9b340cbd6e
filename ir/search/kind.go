package search

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// The kinds of action are terms that no query has, but its verb leads to.
const (
	lists   = "@list"
	gets    = "@get"
	creates = "@create"
	updates = "@update"
	deletes = "@delete"
	acts    = "@act" // any other mutation
)

// kindOf says what t does, by its verb where that is a plain one and otherwise
// by its method, since many APIs do everything with POST.
func kindOf(t ir.Target, name, summary []string) string {
	if t.Action.Effect != ir.Stateless {
		for _, verb := range slices.Concat(name[:min(1, len(name))], summary[:min(1, len(summary))]) {
			if kind := kindOfVerb(verb); kind != "" {
				return kind
			}
		}
	}
	switch method := t.Binding.Method; {
	case t.Action.Effect == ir.Stateless && returnsMany(t, name):
		return lists
	case t.Action.Effect == ir.Stateless:
		return gets
	case method == "DELETE":
		return deletes
	case method == "PUT" || method == "PATCH":
		return updates
	}
	return acts
}

func kindOfVerb(verb string) string {
	switch strings.TrimSuffix(verb, "s") {
	case "list", "search", "query", "find":
		return lists
	case "get", "describe", "retrieve", "fetch", "read":
		return gets
	case "create", "add", "insert", "new", "register", "upload":
		return creates
	case "update", "modify", "edit", "patch", "set", "change", "replace":
		return updates
	case "delete", "remove", "destroy":
		return deletes
	}
	return ""
}

func returnsMany(t ir.Target, name []string) bool {
	if r := t.Binding.Result; r != nil && r.Schema != nil && r.Schema.Kind == ir.Array {
		return true
	}
	return slices.Contains(name, "list") || slices.Contains(name, "search") ||
		strings.HasSuffix(t.Binding.Path, "s") && !strings.HasSuffix(t.Binding.Path, "status")
}
