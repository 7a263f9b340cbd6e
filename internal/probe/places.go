package probe

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/openapi"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A spot is where a node was written, which its copies share.
type spot struct {
	file         *tree.File
	line, column int32
	key          string
	kind         tree.Kind
}

func spotOf(n *tree.Node) spot { return spot{n.File, n.Line, n.Column, n.Key, n.Kind} }

// A place is a node of the document, or of a file that it refers to. YAML's aliases and overlays give one spot several.
type place struct {
	node     *tree.Node
	file     *tree.File // whose tree it is in
	parent   *place
	children []*place
	token    string // its key or index

	target    *place   // if it is a reference's text
	referrers []*place // the texts that point here
	requested bool     // it describes a request
	answered  bool     // it describes a response, or holds an operation
}

func (p *place) path() []string {
	if p.parent == nil {
		return nil
	}
	return append(p.parent.path(), p.token)
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func pointerOf(path []string) (pointer string) {
	for _, token := range path {
		pointer += "/" + pointerEscapes.Replace(token)
	}
	return pointer
}

func (p *place) pointer() string { return pointerOf(p.path()) }

func (p *place) child(token string) *place {
	if p != nil {
		if i := slices.IndexFunc(p.children, func(c *place) bool { return strings.EqualFold(c.token, token) }); i >= 0 {
			return p.children[i]
		}
	}
	return nil
}

// resolved follows references.
func (p *place) resolved() *place {
	const longestChain = 64
	for range longestChain {
		ref := p.child("$ref")
		if ref == nil || ref.target == nil {
			break
		}
		p = ref.target
	}
	return p
}

// places indexes a traced document. Without one it finds nothing.
type places struct {
	root   *place
	bySpot map[spot][]*place
}

func newPlaces(origins *openapi.Origins) *places {
	ps := &places{bySpot: map[spot][]*place{}}
	if origins.Document == nil {
		return ps
	}
	ps.root = ps.index(&place{node: origins.Document.Root, file: origins.Document})
	for _, file := range origins.Others {
		ps.index(&place{node: file.Root, file: file})
	}
	for ref, target := range origins.Targets {
		for _, from := range ps.of(ref) {
			if from.target == nil && len(ps.of(target)) > 0 {
				from.target = ps.pointedAt(from, ps.of(target))
				from.target.referrers = append(from.target.referrers, from)
			}
		}
	}
	for _, section := range []string{"paths", "x-ms-paths"} {
		if paths := ps.root.child(section); paths != nil {
			ps.markOperations(paths)
		}
	}
	ps.markSubtypes()
	return ps
}

func (ps *places) index(p *place) *place {
	ps.bySpot[spotOf(p.node)] = append(ps.bySpot[spotOf(p.node)], p)
	for i := range p.node.Items {
		child := &place{node: &p.node.Items[i], file: p.file, parent: p, token: p.node.Items[i].Key}
		if p.node.Kind == tree.Array {
			child.token = strconv.Itoa(i)
		}
		p.children = append(p.children, ps.index(child))
	}
	return p
}

func (ps *places) of(n *tree.Node) []*place { return ps.bySpot[spotOf(n)] }

// pointedAt picks, among places with the same spot, the one that a reference names.
func (ps *places) pointedAt(ref *place, targets []*place) *place {
	return targets[max(0, slices.IndexFunc(targets, func(t *place) bool { return strings.HasSuffix(ref.node.Text, "#"+t.pointer()) }))]
}

func (ps *places) response(operation *place, status string) *place {
	return operation.child("responses").resolved().child(status)
}

// markOperations goes down from the paths, to where requests and responses part.
func (ps *places) markOperations(p *place) {
	switch {
	case p.answered:
	case p.token == "parameters" || p.token == "requestBody":
		mark(p, requested)
	case p.token == "responses":
		mark(p, answered)
	case p.token != "callbacks":
		p.answered = true
		for _, next := range p.next() {
			ps.markOperations(next)
		}
	}
}

func requested(p *place) *bool { return &p.requested }

func answered(p *place) *bool { return &p.answered }

func (p *place) next() []*place {
	if p.target != nil {
		return []*place{p.target}
	}
	return p.children
}

// mark sets a flag on all that start holds or refers to.
func mark(start *place, flag func(*place) *bool) {
	for pending := []*place{start}; len(pending) > 0; {
		p := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !*flag(p) {
			*flag(p), pending = true, append(pending, p.next()...)
		}
	}
}

func (ps *places) definitions() *place {
	if schemas := ps.root.child("components").resolved().child("schemas"); schemas != nil {
		return schemas.resolved()
	}
	return ps.root.child("definitions").resolved()
}

// markSubtypes lets the schemas that extend a discriminated one stand wherever it does, although nothing refers to them.
func (ps *places) markSubtypes() {
	for changed := ps.definitions() != nil; changed; {
		changed = false
		for _, schema := range ps.definitions().children {
			parent := discriminatedBase(schema, 0)
			for _, flag := range []func(*place) *bool{requested, answered} {
				if parent != nil && *flag(parent) && !*flag(schema) {
					mark(schema, flag)
					changed = true
				}
			}
		}
	}
}

// discriminatedBase returns the schema with a discriminator that p is or extends, or nil.
func discriminatedBase(p *place, depth int) *place {
	const deepest = 8
	if p.child("discriminator") != nil && p.child("oneOf") == nil && p.child("anyOf") == nil {
		return p
	}
	if all := p.child("allOf"); all != nil && depth < deepest {
		for _, member := range all.children {
			if base := discriminatedBase(member.resolved(), depth+1); base != nil {
				return base
			}
		}
	}
	return nil
}
