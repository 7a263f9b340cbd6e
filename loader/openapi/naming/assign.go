package naming

import (
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// Assign returns a distinct name for each operation, in order.
func Assign(_ *tree.Node, ops []Operation) []Name {
	names, seen := make([]Name, len(ops)), map[string]int{}
	for i, op := range ops {
		name := Name{"Root", words.Pascal(words.Split(op.Node.Get("operationId").Str()))}
		for tag := range op.Node.Get("tags").Elements() {
			if resource := words.Pascal(words.Split(tag.Str())); resource != "" {
				name.Resource = resource
				break
			}
		}
		if name.Action = strings.TrimPrefix(name.Action, name.Resource); name.Action == "" {
			name.Action = words.Pascal(words.Split(op.Method + " " + op.Path))
		}
		key := strings.ToLower(name.Resource + name.Action)
		if seen[key]++; seen[key] > 1 {
			name.Action += strconv.Itoa(seen[key])
		}
		names[i] = name
	}
	return names
}

// An Inference is what an operation's method and verb say about its effect.
type Inference struct {
	Effect ir.Effect
	// Verb is the mutating verb that made a safe method Irreversible.
	Verb string
	// LooksLikeRead marks a POST whose verb is a reading one.
	LooksLikeRead bool
}

// Infer returns the effect of an operation that declares none.
func Infer(op Operation) Inference {
	switch op.Method {
	case "GET", "HEAD", "OPTIONS", "QUERY":
		return Inference{Effect: ir.Stateless}
	case "PUT", "PATCH":
		return Inference{Effect: ir.Reversible}
	}
	return Inference{Effect: ir.Irreversible}
}

// DocumentName returns a short package name for a document's title.
func DocumentName(title string) string {
	if fields := strings.Fields(strings.ToLower(title)); len(fields) > 0 && strings.Trim(fields[0], "abcdefghijklmnopqrstuvwxyz") == "" {
		return fields[0]
	}
	return "api"
}
