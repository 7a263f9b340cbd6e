package openapi

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/openapi/structure"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A resolver follows references, reading other files as they are named.
type resolver struct {
	*report
	opts      Options
	root      *tree.File
	files     map[string]*tree.File // by location; nil if it could not be read
	locations map[*tree.File]string // a path in Options.FS, or a URL
	others    []*tree.File          // in the order they were read
	targets   map[reference]site
	indexes   map[*tree.Node]map[string]*tree.Node // indexes of large objects
	anchors   map[*tree.File]map[string]*tree.Node
	scopes    map[*tree.File]*scopes
	checker   *structure.Checker // nil if nothing is checked
}

type reference struct {
	from    *tree.File
	text    string
	scope   *scope
	dynamic bool
}

func newResolver(root *tree.File, opts Options, r *report) *resolver {
	return &resolver{
		report: r, opts: opts, root: root,
		files:     map[string]*tree.File{opts.Path: root},
		locations: map[*tree.File]string{root: opts.Path},
		targets:   map[reference]site{},
		indexes:   map[*tree.Node]map[string]*tree.Node{},
		anchors:   map[*tree.File]map[string]*tree.Node{},
		scopes:    map[*tree.File]*scopes{},
	}
}

// refOf returns the "$ref" or "$dynamicRef" of a reference, and nil for any other node.
func refOf(node *tree.Node) *tree.Node {
	if ref := node.Get("$ref"); ref.Is(tree.String) {
		return ref
	}
	if ref := node.Get(dynamicRef); ref.Is(tree.String) {
		return ref
	}
	return nil
}

// follow returns what node stands for, or nil if a reference leads nowhere.
func (r *resolver) follow(node *tree.Node) *tree.Node { return r.followSite(site{node: node}).node }

func (r *resolver) followSite(s site) site {
	const longestChain = 64
	for range longestChain {
		ref := refOf(s.node)
		if ref == nil {
			return s
		}
		s = r.target(ref)
	}
	r.warn(s.node, "openapi.reference_cycle", "this reference leads only to other references; point it at a definition")
	return site{}
}

// target returns what the text of ref points at, one hop away.
func (r *resolver) target(ref *tree.Node) site {
	key := reference{ref.File, ref.Text, r.scopesOf(ref.File).around[ref], ref.Key == dynamicRef}
	found, ok := r.targets[key]
	if !ok {
		r.targets[key] = site{} // ends a pointer that passes through itself
		found = r.find(ref)
		r.targets[key] = found
		if r.checker != nil && found.node != nil && r.isOtherFile(found.node.File) {
			r.checker.Target(ref, found.node)
		}
	}
	return found
}

// isOtherFile reports whether a file was read for a reference, and is neither the root nor an overlay.
func (r *resolver) isOtherFile(file *tree.File) bool {
	_, read := r.locations[file]
	return read && file != r.root
}

func (r *resolver) find(ref *tree.Node) site {
	location, fragment, _ := strings.Cut(strings.TrimSpace(ref.Text), "#")
	if found, decided := r.findDynamic(ref, fragment); decided {
		return found
	}
	if found := r.findInScope(ref, location, fragment); found.node != nil {
		return found
	}
	file := ref.File
	if location != "" {
		if found := r.byName(ref, location, fragment); found.node != nil {
			return found
		}
		if file = r.open(ref, location); file == nil {
			return site{}
		}
	}
	if found := r.point(file, fragment); found.node != nil {
		return found
	}
	name := fragment[strings.LastIndexByte(fragment, '/')+1:]
	if node := r.anchor(file, strings.TrimPrefix(fragment, "/")); node != nil {
		return site{node: node, at: placeOf(file.Name, []string{name})}
	}
	if found := r.definition(name); found.node != nil && isSchemaPointer(fragment) {
		r.warn(ref, "openapi.reference_mended", "nothing is at %q, so the schema named %s is used; correct the reference", ref.Text, name)
		return found
	}
	if stray := file.Root.Get("components").Get(name); stray.Is(tree.Object) && strings.HasPrefix(fragment, "/components/") {
		r.fail(stray, "openapi.reference_dangling", "%q is not where %q looks for it; indent it under its section, or correct the reference", name, ref.Text)
		return site{}
	}
	r.warn(ref, "openapi.reference_dangling", "nothing is at %q, so what it describes is untyped; define it or correct the reference", ref.Text)
	return site{}
}

func isSchemaPointer(fragment string) bool {
	tokens := strings.Split(strings.TrimPrefix(fragment, "/"), "/")
	return len(tokens) == 1 || len(tokens) <= 3 && lastDefinition(tokens) == len(tokens)-1
}

// byName resolves a location that is no file: a schema's "$id", or its bare name.
func (r *resolver) byName(ref *tree.Node, location, fragment string) site {
	if found := r.definition(location); found.node != nil && fragment == "" && !strings.Contains(location, ".") {
		return found
	}
	node := r.anchor(ref.File, "$id "+location)
	if node == nil {
		return site{}
	}
	tokens := splitPointer(fragment)
	return site{node: r.walk(node, tokens), at: placeOf("", append([]string{"schemas", node.Key}, tokens...))}
}

// definitions returns the object that holds the document's named schemas.
func (r *resolver) definitions() *tree.Node {
	if schemas := r.follow(r.follow(r.root.Root.Get("components")).Get("schemas")); schemas != nil {
		return schemas
	}
	return r.follow(r.root.Root.Get("definitions"))
}

func (r *resolver) definition(name string) site {
	return site{node: r.member(r.definitions(), name), at: placeOf("", []string{"schemas", name})}
}

// point evaluates a JSON pointer, percent-encoded as the standard says or else as it stands.
func (r *resolver) point(file *tree.File, fragment string) site {
	spellings := []string{fragment}
	if decoded, err := url.PathUnescape(fragment); err == nil && decoded != fragment {
		spellings = []string{decoded, fragment}
	}
	for _, pointer := range spellings {
		tokens := splitPointer(pointer)
		if node := r.walk(file.Root, tokens); node != nil {
			return site{node: node, at: placeOf(r.locations[file], tokens)}
		}
	}
	return site{}
}

func splitPointer(pointer string) []string {
	if pointer = strings.TrimPrefix(pointer, "/"); pointer == "" {
		return nil
	}
	tokens := strings.Split(pointer, "/")
	for i, token := range tokens {
		tokens[i] = strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
	}
	return tokens
}

func (r *resolver) walk(node *tree.Node, tokens []string) *tree.Node {
	for _, token := range tokens {
		next := r.member(node, token)
		if next == nil {
			next = r.member(r.follow(node), token) // a whole section may live in another file
		}
		node = next
	}
	return node
}

func (r *resolver) member(node *tree.Node, token string) *tree.Node {
	if node.Is(tree.Array) {
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < node.Len() {
			return &node.Items[i]
		}
		return nil
	}
	const worthIndexing = 32
	if node.Len() < worthIndexing {
		return node.Get(token)
	}
	if r.indexes[node] == nil {
		r.indexes[node] = make(map[string]*tree.Node, node.Len())
		for m := range node.Members() {
			r.indexes[node][m.Key] = m
		}
	}
	return r.indexes[node][token]
}

// anchor finds a schema by what JSON Schema calls it: "name" for an "$anchor",
// "$id name" for an "$id", and "$defs/name" for a definition inside another schema.
func (r *resolver) anchor(file *tree.File, name string) *tree.Node {
	if r.anchors[file] == nil {
		r.anchors[file] = map[string]*tree.Node{}
		indexAnchors(file.Root, r.anchors[file])
	}
	return r.anchors[file][name]
}

func indexAnchors(node *tree.Node, index map[string]*tree.Node) {
	add := func(name string, target *tree.Node) {
		if other, taken := index[name]; taken && other.JSON() != target.JSON() {
			target = nil // ambiguous
		}
		index[name] = target
	}
	for i := range node.Items {
		switch m := &node.Items[i]; {
		case m.Key == "$dynamicAnchor" && m.Is(tree.String):
			add("$dynamicAnchor "+m.Text, node)
			fallthrough
		case m.Key == "$anchor" && m.Is(tree.String):
			add(m.Text, node)
		case m.Key == "$id" && m.Is(tree.String):
			add("$id "+m.Text, node)
		case m.Key == "$defs":
			for definition := range m.Members() {
				add("$defs/"+definition.Key, definition)
			}
			fallthrough
		default:
			indexAnchors(m, index)
		}
	}
}
