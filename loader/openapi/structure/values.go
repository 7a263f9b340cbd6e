package structure

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// isEmpty reports whether n is missing or holds nothing that could be lost.
func isEmpty(n *tree.Node) bool { return n.Len() == 0 && n.Str() == "" }

// isIndexed reports whether n is a map whose keys are all positions, as tools that merge lists leave behind.
func isIndexed(n *tree.Node) bool {
	return n.Is(tree.Object) && !slices.ContainsFunc(n.Items, func(m tree.Node) bool { return strings.Trim(m.Key, "0123456789") != "" })
}

func isNumber(n *tree.Node) bool {
	var value json.Number
	return n.Is(tree.Number) || n.Is(tree.String) && json.Unmarshal([]byte(n.Text), &value) == nil && string(value) == n.Text
}

// readFlag reports whether n is true or false, and makes it a boolean if it is spelt in another way.
func readFlag(n *tree.Node) bool {
	if n.Text == "true" || n.Text == "false" {
		return true
	}
	switch strings.ToLower(n.Text) {
	case "true", "yes", "y", "on":
		n.Kind, n.Text = tree.Bool, "true"
	case "false", "no", "n", "off":
		n.Kind, n.Text = tree.Bool, "false"
	default:
		return false
	}
	return true
}

func nameOf(n *tree.Node) string {
	if n.Key == "" {
		return "this item"
	}
	return "`" + n.Key + "`"
}

// brief describes a value in a few words.
func brief(n *tree.Node) string {
	switch n.Kind {
	case tree.Array:
		return "a list"
	case tree.Object:
		return "a map"
	}
	const longest = 40
	return strconv.Quote(fmt.Sprintf("%.*s", longest, n.Written()))
}
