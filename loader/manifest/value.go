package manifest

import (
	"iter"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A value is a part of a manifest, with the place that a finding about it
// names. Its node is nil if it is absent or null, which Tangram treats alike.
type value struct {
	*tree.Node
	path  string // Tangram's, such as "manifests/app.pkl#category"
	at    ir.Position
	whole bool // path is a file's, with no "#" yet
}

// holding returns n under v's path. A missing n keeps v's position too.
func (v value) holding(n *tree.Node) value {
	if n != nil {
		v.at = n.Position()
	}
	if v.Node = n; n.Is(tree.Null) {
		v.Node = nil
	}
	return v
}

// about returns a member under v's own path, where Tangram reports on it.
func (v value) about(key string) value { return v.holding(v.Get(key)) }

// under returns v with another path.
func (v value) under(path string) value {
	v.path = path
	return v
}

// get returns a member.
func (v value) get(key string) value {
	member := v.about(key)
	if member.whole = false; v.whole {
		return member.under(v.path + "#" + key)
	}
	return member.under(v.path + "." + key)
}

// items yields the items of a list, and nothing for another kind.
func (v value) items() iter.Seq[value] {
	return func(yield func(value) bool) {
		for i := 0; v.Is(tree.Array) && i < len(v.Items); i++ {
			if !yield(v.holding(&v.Items[i]).under(v.path + "[" + strconv.Itoa(i) + "]")) {
				return
			}
		}
	}
}

// text returns a member that is a string, or "".
func (v value) text(key string) string {
	if member := v.Get(key); member.Is(tree.String) {
		return member.Text
	}
	return ""
}

// texts returns the items of a member that is a list of strings.
func (v value) texts(key string) []string {
	var texts []string
	for item := range v.Get(key).Elements() {
		texts = append(texts, item.Text)
	}
	return texts
}

func (v value) has(key string) bool { return v.about(key).Node != nil }

// blank reports whether a member is anything but a string with something in it.
func (v value) blank(key string) bool { return strings.TrimSpace(v.text(key)) == "" }

// empty reports whether v is what Tangram takes for an empty list: nothing,
// zero, false, or an empty string or collection.
func (v value) empty() bool {
	return v.Len() == 0 && (v.Str() == "" || !v.Is(tree.String) && (v.Text == "0" || v.Text == "false"))
}

// A set holds the names seen so far.
type set map[string]bool

// repeats adds a name, and reports whether it was there already.
func (s set) repeats(name string) bool {
	seen := s[name]
	s[name] = true
	return seen
}
