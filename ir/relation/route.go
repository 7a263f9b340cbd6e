package relation

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// A node is one segment in the tree of paths. Paths that differ only in their variables' names share nodes.
type node struct {
	parent    *node
	children  []*node // in the graph's order
	byShape   map[string]*node
	text      string   // as the first path through it spells it
	variables []string // likewise
	words     []string // of text, if it has no variable
	depth     int
	before    int        // the number of variables above it
	through   *operation // the first whose path has it
	ops       []*operation

	keyed *Collection // the one whose keys include this node's variables
}

// An operation is a target with what is known of its place.
type operation struct {
	ir.Target
	node      *node
	variables []*ir.Input // of its path, in order; nil for one that no input fills
	result    result

	collection *Collection
	role       Role
	member     Member

	links, linked []link // from it, and to it

	name  []string // the action's, in words
	needs []Need   // nil until they are asked for
}

func (s *Set) indexRoutes() *node {
	root := &node{}
	s.ops = map[*ir.Binding]*operation{}
	for t := range s.graph.Targets() {
		op := &operation{Target: t, node: root, name: words.Split(t.Action.Name)}
		for _, text := range segments(cmp.Or(t.Binding.Template, t.Binding.Path)) {
			shape, names := parseSegment(text)
			op.node = op.node.child(shape, text, names, op)
			for _, name := range names {
				op.variables = append(op.variables, parameter(t.Binding, ir.InPath, name))
			}
		}
		op.node.ops = append(op.node.ops, op)
		op.result = s.resultOf(op)
		s.ops[t.Binding], s.order = op, append(s.order, op)
	}
	return root
}

// segments splits a path. A literal query, and a verb as in "{id}:cancel", are segments
// of their own, and an extension that only picks the format is dropped.
func segments(path string) []string {
	const mostParts = 100
	if strings.Count(path, "/")+strings.Count(path, "{") > mostParts {
		return []string{strings.ReplaceAll(path, "{", "")} // one literal, which bounds the work on each path
	}
	path, query, hasQuery := strings.Cut(path, "?")
	for _, extension := range []string{".json", ".xml"} {
		path = strings.TrimSuffix(path, extension)
	}
	all := strings.FieldsFunc(strings.ReplaceAll(path, "}:", "}/:"), func(r rune) bool { return r == '/' })
	if hasQuery {
		all = append(all, "?"+query)
	}
	return all
}

func parseSegment(text string) (shape string, names []string) {
	if !strings.Contains(text, "{") {
		return text, nil
	}
	for literal, name := range ir.SplitTemplate(text) {
		shape += literal
		if name != "" {
			shape, names = shape+"{}", append(names, name)
		}
	}
	return shape, names
}

func (n *node) child(shape, text string, names []string, op *operation) *node {
	if known := n.byShape[shape]; known != nil {
		return known
	}
	child := &node{parent: n, text: text, variables: names, depth: n.depth + 1, before: n.end(), through: op}
	if !child.isVariable() {
		child.words = words.Split(text)
	}
	if n.byShape == nil {
		n.byShape = map[string]*node{}
	}
	n.byShape[shape], n.children = child, append(n.children, child)
	return child
}

func (n *node) isVariable() bool { return len(n.variables) > 0 }

// end returns the number of variables in n's path.
func (n *node) end() int { return n.before + len(n.variables) }

func (n *node) path() string {
	var texts []string
	for ; n.parent != nil; n = n.parent {
		texts = append(texts, n.text)
	}
	slices.Reverse(texts)
	return "/" + strings.Join(texts, "/")
}

// literal returns the words of the last segment at or above n that has no variable.
func (n *node) literal() []string {
	for n.isVariable() {
		n = n.parent
	}
	return n.words
}

// shared returns the depth of the longest path that two paths start with.
func shared(a, b *node) int {
	for a != b {
		if a.depth < b.depth {
			a, b = b, a
		}
		a = a.parent
	}
	return a.depth
}

// isUnder reports whether n's path starts with other's.
func (n *node) isUnder(other *node) bool { return shared(n, other) == other.depth }

// get returns the read at n's own path, or nil.
func (n *node) get() *operation {
	for _, op := range n.ops {
		if op.Binding.Method == http.MethodGet && op.isRead() {
			return op
		}
	}
	return nil
}

func (op *operation) isRead() bool { return op.Action.Effect == ir.Stateless }

// verb returns the first word of the action's name that is a verb of ours, or else its first.
func (op *operation) verb() string {
	verb, _ := op.verbAndNoun()
	return verb
}

func (op *operation) verbAndNoun() (verb string, noun []string) {
	name := op.name
	if len(name) == 0 {
		return "", nil
	}
	i := max(0, slices.IndexFunc(name[:min(2, len(name))], func(word string) bool {
		return among(word, readingVerbs) || among(word, creatingVerbs) || among(word, updatingVerbs) || among(word, deletingVerbs)
	}))
	return name[i], name[i+1:]
}

func parameter(b *ir.Binding, in ir.Location, wire string) *ir.Input {
	for _, input := range b.Inputs {
		if input.In == in && wireName(input) == wire {
			return input
		}
	}
	return nil
}

func wireName(in *ir.Input) string { return cmp.Or(in.Wire, in.Name) }

// nounOf returns a phrase with its last word in the singular.
func nounOf(phrase []string) string {
	if len(phrase) == 0 {
		return ""
	}
	last := len(phrase) - 1
	noun := words.Singular(phrase[last])
	noun = cmp.Or(spelledOut(noun), noun)
	if last == 0 {
		return noun
	}
	return strings.Join(phrase[:last], " ") + " " + noun
}

// spelledOut returns the word that a common abbreviation stands for, or "".
func spelledOut(word string) string {
	switch word {
	case "repo":
		return "repository"
	case "org", "organisation":
		return "organization"
	case "app":
		return "application"
	case "env":
		return "environment"
	case "db":
		return "database"
	}
	return ""
}

func isPlural(phrase []string) bool {
	return len(phrase) > 0 && words.Singular(phrase[len(phrase)-1]) != phrase[len(phrase)-1]
}

// squash returns what the spellings of one name share: "userId" and "user_id" give "userid".
func squash(name string) string {
	lower := strings.ToLower(name)
	squashed := make([]byte, 0, 64)
	for i := range len(lower) {
		if c := lower[i]; c != '_' && c != '-' && c != ' ' && c != '.' {
			squashed = append(squashed, c)
		}
	}
	if len(squashed) == len(lower) {
		return lower
	}
	return string(squashed)
}

// among reports whether a word is one of a list's, which are separated by single spaces.
func among(word, list string) bool {
	for from := 0; word != "" && !strings.Contains(word, " "); {
		i := strings.Index(list[from:], word)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
		from = end
	}
	return false
}
