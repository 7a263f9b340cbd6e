// Package keys fills the types of a file's format from YAML or JSON, and says where a fault is.
// Their tags drive both the decoder and the JSON Schema for editors.
package keys

import (
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A Text is a string and where it was written. It is zero if it was not.
type Text struct {
	Value string
	At    ir.Position
}

// A Path is a Text that has been resolved against the configuration's folder.
type Path Text

// A Map is a mapping with keys of the user's choice, in the order written.
type Map[T any] []Entry[T]

// An Entry is one member of a Map.
type Entry[T any] struct {
	Key   Text
	Value T
}

func (Map[T]) isMap() {}

// Values returns the strings alone.
func Values(texts []Text) (values []string) {
	for _, text := range texts {
		values = append(values, text.Value)
	}
	return values
}

// A Group is a field that stands for several keys, which are not known from tags.
type Group interface {
	Keys() (names, docs []string)
	// Add returns a pointer to the struct that is to hold a key's mapping.
	Add(key string) any
}

// A Keeper is a struct that wants the mapping that it was filled from, in its long form, unless that has a fault.
type Keeper interface{ Keep(*tree.Node) }

// A Node is a value of any shape. The format's own code judges it.
type Node struct{ *tree.Node }
