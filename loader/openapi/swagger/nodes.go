package swagger

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// node returns an empty node that has the position of from.
func node(from *tree.Node, kind tree.Kind) tree.Node {
	return tree.Node{Kind: kind, File: from.File, Line: from.Line, Column: from.Column}
}

func object(from *tree.Node, members ...tree.Node) tree.Node {
	n := node(from, tree.Object)
	n.Items = members
	return n
}

func text(from *tree.Node, key, value string) tree.Node {
	n := node(from, tree.String)
	n.Key, n.Text = key, value
	return n
}

func boolean(from *tree.Node, key string, value bool) tree.Node {
	n := text(from, key, strconv.FormatBool(value))
	n.Kind = tree.Bool
	return n
}

func keyed(key string, n tree.Node) tree.Node {
	n.Key = key
	return n
}

// pick returns an object of the members of n whose keys are wanted.
func pick(n *tree.Node, wanted func(key string) bool) tree.Node {
	out := object(n)
	for member := range n.Members() {
		if wanted(member.Key) {
			out.Items = append(out.Items, *member)
		}
	}
	return out
}

// addMissing gives an object those of members that it lacks.
func addMissing(n *tree.Node, members ...tree.Node) {
	for _, member := range members {
		if n.Get(member.Key) == nil {
			n.Items = append(n.Items, member)
		}
	}
}

// texts returns the distinct strings of a list, or a lone one written in its place.
func texts(n *tree.Node) []string {
	var all []string
	add := func(n *tree.Node) {
		if s := strings.TrimSpace(n.Str()); s != "" && !slices.Contains(all, s) {
			all = append(all, s)
		}
	}
	add(n)
	for item := range n.Elements() {
		add(item)
	}
	return all
}

// word returns a member's text in lower case, for values that are keywords.
func word(n *tree.Node, key string) string {
	return strings.ToLower(strings.TrimSpace(n.Get(key).Str()))
}

func isExtension(key string) bool { return strings.HasPrefix(key, "x-") }
