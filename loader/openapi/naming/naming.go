// Package naming derives what a manifest would have said about the operations
// of a bare OpenAPI document: their resource and action names, and their effects.
package naming

import (
	"strings"

	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// An Operation is one method of one path.
type Operation struct {
	Method string     // upper case
	Path   string     // as the document writes it
	Node   *tree.Node // the operation object
}

// A Name is an action's name and its resource's.
type Name struct {
	Resource, Action string
}

// Assign returns a name for each operation, in order. The names differ even
// when resource and action are joined and letter case is ignored. Each depends
// only on its own operation and those it clashes with, never on their order.
func Assign(root *tree.Node, ops []Operation) []Name {
	renames := rootRenames(root)
	drafts := make([]*draft, len(ops))
	for i, op := range ops {
		drafts[i] = newDraft(op, renames)
	}
	settle(drafts)

	// "Webhooks" and "WebHooks" are one resource, so they get one spelling.
	names, spellings := make([]Name, len(ops)), map[string]string{}
	for i, d := range drafts {
		names[i] = Name{words.Pascal(d.resource), words.Pascal(d.action)}
		key := fold(d.resource)
		if old, ok := spellings[key]; !ok || names[i].Resource < old {
			spellings[key] = names[i].Resource
		}
	}
	for i, d := range drafts {
		names[i].Resource = spellings[fold(d.resource)]
	}
	return names
}

// fold joins words into a key that ignores letter case and word boundaries.
func fold(name []string) string {
	return strings.ToLower(strings.ToUpper(strings.Join(name, "")))
}
