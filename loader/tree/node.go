// Package tree reads JSON and YAML into one kind of tree that keeps the order
// of keys, every digit of a number and the position of each value.
package tree

import (
	"cmp"
	"iter"
	"slices"
	"strconv"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Kind is the JSON type of a node.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// A File is a parsed source file.
type File struct {
	Name string // as findings print it
	Root *Node

	spellings map[position]string // of the YAML numbers and booleans that JSON spells otherwise
	replaced  map[position]*Node  // by the member that repeats their key
}

// A Node is a JSON value. A nil Node stands for a missing one, and every
// method that only reads accepts it, so that lookups can be chained.
type Node struct {
	Key string // of an object's member
	// Text is a string's value, "true" or "false", or a number as JSON text
	// with its authored digits ("3.0" stays "3.0").
	Text  string
	Items []Node // an array's items or an object's members, whose keys are distinct
	File  *File
	// Line and Column start at 1. A member's are those of its key.
	Line, Column int32
	Kind         Kind
}

// Is reports whether n is present and of the given kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Get returns an object's member, or nil.
func (n *Node) Get(key string) *Node {
	if n.Is(Object) {
		for i := range n.Items {
			if n.Items[i].Key == key {
				return &n.Items[i]
			}
		}
	}
	return nil
}

// Members yields an object's members in order, and nothing for another kind.
func (n *Node) Members() iter.Seq[*Node] { return n.children(Object) }

// Elements yields an array's items in order, and nothing for another kind.
func (n *Node) Elements() iter.Seq[*Node] { return n.children(Array) }

func (n *Node) children(kind Kind) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if !n.Is(kind) {
			return
		}
		for i := range n.Items {
			if !yield(&n.Items[i]) {
				return
			}
		}
	}
}

// Len returns the number of items or members.
func (n *Node) Len() int {
	if n == nil {
		return 0
	}
	return len(n.Items)
}

// Size returns the number of values in n, which is one of them.
func (n *Node) Size() int {
	size := 1
	for i := range n.Len() {
		size += n.Items[i].Size()
	}
	return size
}

// Last returns the innermost value that n ends in, which is n if it has no items.
func (n *Node) Last() *Node {
	for n.Len() > 0 {
		n = &n.Items[len(n.Items)-1]
	}
	return n
}

// Str returns the text of a string, number or boolean, and "" for anything
// else, since an author who writes `version: 1.0` means the text.
func (n *Node) Str() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// Written is [Node.Str] with the author's spelling where JSON has another. An
// unquoted 007, +1 or True in YAML means that text where a string is expected.
func (n *Node) Written() string {
	if (n.Is(Number) || n.Is(Bool)) && n.File != nil {
		return cmp.Or(n.File.spellings[positionOf(n)], n.Text)
	}
	return n.Str()
}

// Replaced returns the earlier member with n's key and another value, which is not in the tree, or nil.
func (n *Node) Replaced() *Node {
	if n == nil || n.File == nil {
		return nil
	}
	return n.File.replaced[positionOf(n)]
}

// True reports whether n is true, quoted or not.
func (n *Node) True() bool { return n.Str() == "true" }

// Position returns where n was written.
func (n *Node) Position() ir.Position {
	if n == nil || n.File == nil {
		return ir.Position{}
	}
	return ir.Position{File: n.File.Name, Line: int(n.Line), Column: int(n.Column)}
}

// JSON returns n as compact JSON text, which is empty if n is missing.
func (n *Node) JSON() ir.Value {
	if n == nil {
		return ""
	}
	switch n.Kind {
	case Bool, Number:
		return ir.Value(n.Text)
	case String:
		return ir.ValueOf(n.Text)
	}
	return ir.Value(n.appendJSON(make([]byte, 0, 64)))
}

func (n *Node) appendJSON(buf []byte) []byte {
	switch n.Kind {
	case Null:
		return append(buf, "null"...)
	case String:
		return ir.AppendString(buf, n.Text)
	case Array:
		return append(n.appendItems(append(buf, '[')), ']')
	case Object:
		return append(n.appendItems(append(buf, '{')), '}')
	default:
		return append(buf, n.Text...)
	}
}

func (n *Node) appendItems(buf []byte) []byte {
	for i := range n.Items {
		if i > 0 {
			buf = append(buf, ',')
		}
		if n.Kind == Object {
			buf = append(ir.AppendString(buf, n.Items[i].Key), ':')
		}
		buf = n.Items[i].appendJSON(buf)
	}
	return buf
}

// Set gives the object n the member key, replacing one that has that key
// and otherwise last. Pointers to n's members may be stale afterwards.
func (n *Node) Set(key string, value Node) {
	value.Key = key
	if member := n.Get(key); member != nil {
		*member = value
		return
	}
	n.Items = append(n.Items, value)
}

// Without returns n less the given members. It has its own list of items, so
// that [Node.Set] leaves n alone, but shares what lies below them.
func (n *Node) Without(keys ...string) Node {
	rest := *n
	rest.Items = slices.DeleteFunc(slices.Clone(n.Items), func(member Node) bool { return slices.Contains(keys, member.Key) })
	return rest
}

// Clone returns a copy of n that shares nothing with it.
func (n *Node) Clone() Node {
	clone := *n
	clone.Items = slices.Clone(n.Items)
	for i := range clone.Items {
		clone.Items[i] = clone.Items[i].Clone()
	}
	return clone
}

// Keyed returns n as a member with another key.
func Keyed(key string, n Node) Node {
	n.Key = key
	return n
}

// NewObject returns an object that findings place at n.
func (n *Node) NewObject(key string, members ...Node) Node { return n.derive(key, Object, "", members) }

// NewArray returns an array that findings place at n.
func (n *Node) NewArray(key string, items ...Node) Node { return n.derive(key, Array, "", items) }

// NewString returns a string that findings place at n.
func (n *Node) NewString(key, text string) Node { return n.derive(key, String, text, nil) }

// NewBool returns a boolean that findings place at n.
func (n *Node) NewBool(key string, value bool) Node {
	return n.derive(key, Bool, strconv.FormatBool(value), nil)
}

func (n *Node) derive(key string, kind Kind, text string, items []Node) Node {
	return Node{Key: key, Kind: kind, Text: text, Items: items, File: n.File, Line: n.Line, Column: n.Column}
}
