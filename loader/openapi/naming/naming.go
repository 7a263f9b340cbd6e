// Package naming derives what a manifest would have said about the operations
// of a bare OpenAPI document: their resource and action names, and their effects.
package naming

import "github.com/tangram-gen/tangram-gen/loader/tree"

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
