package openapi

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi/structure"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A resolver follows references, reading other files as they are named.
type resolver struct {
	*report
	opts      Options
	root      *tree.File
	files     map[string]*tree.File                // by location; nil if it could not be read
	locations map[*tree.File]string                // a path in Options.FS, or a URL
	others    []*tree.File                         // in the order they were read
	indexes   map[*tree.Node]map[string]*tree.Node // indexes of large objects
	anchors   map[*tree.File]map[string]*tree.Node
	scopes    map[*tree.File]*scopes
	checker   *structure.Checker // nil if nothing is checked
}

// targets holds what the references of one file or scope point at, by their text.
type targets struct{ plain, dynamic map[string]rawSchema }

func newTargets() targets { return targets{map[string]rawSchema{}, map[string]rawSchema{}} }

// targetsBeside returns the known targets of the references that are resolved as ref is.
func (r *resolver) targetsBeside(ref *tree.Node) map[string]rawSchema {
	file := r.scopesOf(ref.File)
	known := &file.targets
	if scope := file.around[ref]; scope != nil {
		known = &scope.targets
	}
	if ref.Key == dynamicRef {
		return known.dynamic
	}
	return known.plain
}

func newResolver(root *tree.File, opts Options, r *report) *resolver {
	return &resolver{
		report: r, opts: opts, root: root,
		files:     map[string]*tree.File{opts.Path: root},
		locations: map[*tree.File]string{root: opts.Path},
		indexes:   map[*tree.Node]map[string]*tree.Node{},
		anchors:   map[*tree.File]map[string]*tree.Node{},
		scopes:    map[*tree.File]*scopes{},
	}
}

// refOf returns the "$ref" or "$dynamicRef" of a reference, and nil for any other node.
func refOf(node *tree.Node) (ref *tree.Node) {
	for m := range node.Members() {
		switch {
		case m.Kind != tree.String:
		case m.Key == "$ref":
			return m
		case m.Key == dynamicRef:
			ref = m
		}
	}
	return ref
}

// follow returns what node stands for, or nil if a reference leads nowhere.
func (r *resolver) follow(node *tree.Node) *tree.Node { return r.followRaw(rawSchema{node: node}).node }

func (r *resolver) followRaw(s rawSchema) rawSchema {
	const longestChain = 64
	for range longestChain {
		ref := refOf(s.node)
		if ref == nil {
			return s
		}
		s = r.target(ref)
	}
	r.warn(s.node, "openapi.reference_cycle", "this reference leads only to other references; point it at a definition")
	return rawSchema{}
}

// target returns what the text of ref points at, one hop away.
func (r *resolver) target(ref *tree.Node) rawSchema {
	known := r.targetsBeside(ref)
	found, ok := known[ref.Text]
	if !ok {
		known[ref.Text] = rawSchema{} // ends a pointer that passes through itself
		found = r.find(ref)
		known[ref.Text] = found
		if r.checker != nil && found.node != nil && r.isOtherFile(found.node.File) {
			r.checker.Target(ref, found.node)
		}
	}
	r.opts.Origins.noteTarget(ref, found.node)
	return found
}

// isOtherFile reports whether a file was read for a reference, and is neither the root nor an overlay.
func (r *resolver) isOtherFile(file *tree.File) bool {
	_, read := r.locations[file]
	return read && file != r.root
}

func (r *resolver) find(ref *tree.Node) rawSchema {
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
		file = r.open(ref, location)
		if file == nil {
			return rawSchema{}
		}
	}
	if found := r.point(file, fragment); found.node != nil {
		return found
	}
	name := fragment[strings.LastIndexByte(fragment, '/')+1:]
	if node := r.anchor(file, strings.TrimPrefix(fragment, "/")); node != nil {
		return rawSchema{node: node, at: typeNameOf(file.Name, []string{name})}
	}
	if found := r.definition(name); found.node != nil && isSchemaPointer(fragment) {
		r.warn(ref, "openapi.reference_mended", "nothing is at %q, so the schema named %s is used; correct the reference", ref.Text, name)
		return found
	}
	if stray := file.Root.Get("components").Get(name); stray.Is(tree.Object) && strings.HasPrefix(fragment, "/components/") {
		r.fail(stray, "openapi.reference_dangling", "%q is not where %q looks for it; indent it under its section, or correct the reference", name, ref.Text)
		return rawSchema{}
	}
	r.warn(ref, "openapi.reference_dangling", "nothing is at %q, so what it describes is untyped; define it or correct the reference", ref.Text)
	return rawSchema{}
}

func isSchemaPointer(fragment string) bool {
	tokens := strings.Split(strings.TrimPrefix(fragment, "/"), "/")
	return len(tokens) == 1 || len(tokens) <= 3 && lastDefinition(tokens) == len(tokens)-1
}

// byName resolves a location that is no file: a schema's "$id", or its bare name.
func (r *resolver) byName(ref *tree.Node, location, fragment string) rawSchema {
	if found := r.definition(location); found.node != nil && fragment == "" && !strings.Contains(location, ".") {
		return found
	}
	node := r.anchor(ref.File, "$id "+location)
	if node == nil {
		return rawSchema{}
	}
	tokens := splitPointer(fragment)
	return rawSchema{node: r.walk(node, tokens), at: typeNameOf("", append([]string{"schemas", node.Key}, tokens...))}
}

// definitions returns the object that holds the document's named schemas.
func (r *resolver) definitions() *tree.Node {
	if schemas := r.followLarge(r.follow(r.root.Root.Get("components")).Get("schemas")); schemas != nil {
		return schemas
	}
	return r.followLarge(r.root.Root.Get("definitions"))
}

// followLarge is [resolver.follow] for an object that is too large to scan each time.
func (r *resolver) followLarge(node *tree.Node) *tree.Node {
	if r.member(node, "$ref") == nil && r.member(node, dynamicRef) == nil {
		return node
	}
	return r.follow(node)
}

func (r *resolver) definition(name string) rawSchema {
	return rawSchema{node: r.member(r.definitions(), name), at: typeNameOf("", []string{"schemas", name})}
}

// point evaluates a JSON pointer, percent-encoded as the standard says or else as it stands.
func (r *resolver) point(file *tree.File, fragment string) rawSchema {
	node, tokens := r.evaluate(file, fragment)
	if node == nil {
		return rawSchema{}
	}
	return rawSchema{node: node, at: typeNameOf(r.locations[file], tokens)}
}

// evaluate is [resolver.point] without a type's name.
func (r *resolver) evaluate(file *tree.File, fragment string) (node *tree.Node, tokens []string) {
	spellings := []string{fragment}
	if decoded, err := url.PathUnescape(fragment); err == nil && decoded != fragment {
		spellings = []string{decoded, fragment}
	}
	for _, pointer := range spellings {
		tokens := splitPointer(pointer)
		if node := r.walk(file.Root, tokens); node != nil {
			return node, tokens
		}
	}
	return nil, nil
}

func splitPointer(pointer string) []string {
	pointer = strings.TrimPrefix(pointer, "/")
	if pointer == "" {
		return nil
	}
	tokens := strings.Split(pointer, "/")
	if !strings.Contains(pointer, "~") {
		return tokens
	}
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
	index := r.indexes[node]
	if index == nil {
		index = make(map[string]*tree.Node, node.Len())
		for m := range node.Members() {
			index[m.Key] = m
		}
		r.indexes[node] = index
	}
	return index[token]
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

const dynamicRef = "$dynamicRef"

// A scope is a schema with an "$id", against which the references inside it are resolved.
type scope struct {
	node    *tree.Node
	uri     *url.URL
	targets targets
}

// scopes are those of one file.
type scopes struct {
	byURI   map[string]*scope
	around  map[*tree.Node]*scope // the innermost one, for each reference that lies in any
	targets targets               // of the other references
}

func newScopes() *scopes {
	return &scopes{byURI: map[string]*scope{}, around: map[*tree.Node]*scope{}, targets: newTargets()}
}

// hasKey reports whether any member under node has the key.
func hasKey(node *tree.Node, key string) bool {
	for i := range node.Items {
		if m := &node.Items[i]; m.Key == key || len(m.Items) > 0 && hasKey(m, key) {
			return true
		}
	}
	return false
}

func (r *resolver) scopesOf(file *tree.File) *scopes {
	found := r.scopes[file]
	if found == nil {
		found = newScopes()
		r.scopes[file] = found
		if file != nil {
			found.index(file.Root, nil)
		}
	}
	return found
}

func (s *scopes) index(node *tree.Node, outer *scope) {
	if id := node.Get("$id"); id.Is(tree.String) && !strings.HasPrefix(id.Text, "#") {
		if uri := outer.resolve(id.Text); uri != nil {
			outer = &scope{node, uri, newTargets()}
			s.byURI[uri.String()] = outer
		}
	}
	for i := range node.Items {
		switch m := &node.Items[i]; {
		case len(m.Items) > 0:
			s.index(m, outer)
		case outer != nil && (m.Key == "$ref" || m.Key == dynamicRef):
			s.around[m] = outer
		}
	}
}

// resolve returns the URI that a location names from inside s, which may be nil, without a fragment.
func (s *scope) resolve(location string) *url.URL {
	base := &url.URL{Path: "/"}
	if s != nil {
		base = s.uri
	}
	uri, err := base.Parse(location)
	if err != nil {
		return nil
	}
	uri.Fragment = ""
	return uri
}

// findInScope resolves a reference against the "$id" around it. Authors often mean the
// document all the same, so what is not found here is looked for there.
func (r *resolver) findInScope(ref *tree.Node, location, fragment string) rawSchema {
	all := r.scopesOf(ref.File)
	target := all.around[ref]
	if location != "" {
		uri := target.resolve(location)
		if uri == nil {
			return rawSchema{}
		}
		target = all.byURI[uri.String()]
	}
	if target == nil || target.node == ref.File.Root {
		return rawSchema{}
	}
	if decoded, err := url.PathUnescape(fragment); err == nil {
		fragment = decoded
	}
	if fragment != "" && fragment[0] != '/' {
		anchors := map[string]*tree.Node{}
		indexAnchors(target.node, anchors)
		return rawSchema{node: anchors[fragment], at: typeNameOf(ref.File.Name, []string{fragment})}
	}
	tokens := splitPointer(fragment)
	return rawSchema{node: r.walk(target.node, tokens), at: typeNameOf("", append([]string{"schemas", target.node.Key}, tokens...))}
}

// findDynamic resolves a "$dynamicRef" to a "$dynamicAnchor". Any other is a plain reference, and is not decided here.
func (r *resolver) findDynamic(ref *tree.Node, name string) (found rawSchema, decided bool) {
	if ref.Key != dynamicRef {
		return rawSchema{}, false
	}
	key := "$dynamicAnchor " + name
	node := r.anchor(ref.File, key)
	if _, declared := r.anchors[ref.File][key]; !declared {
		return rawSchema{}, false
	}
	if node == nil {
		r.warn(ref, "schema.unsupported", "several schemas have the $dynamicAnchor %q, so this value is left to the server; use $ref to have it typed", name)
		return rawSchema{}, true
	}
	if named := r.definition(node.Key); named.node == node {
		return named, true
	}
	return rawSchema{node: node, at: typeNameOf(ref.File.Name, []string{name})}, true
}

// open returns the file that a reference names, or nil after saying why not.
func (r *resolver) open(ref *tree.Node, written string) *tree.File {
	// What an overlay added is a part of the root document.
	location, remote := locate(cmp.Or(r.locations[ref.File], r.opts.Path), written)
	file, seen := r.files[location]
	if seen {
		return file
	}
	r.files[location] = nil
	read, name := r.readFile, r.displayName(location)
	if remote {
		read, name = r.fetch, location
	}
	data, ok := read(ref, location)
	if !ok {
		return nil
	}
	file, findings := tree.Parse(name, data)
	r.findings = append(r.findings, findings...)
	if file != nil {
		r.files[location], r.locations[file] = file, location
		r.others = append(r.others, file)
	}
	return file
}

func locate(base, written string) (location string, remote bool) {
	if u, err := url.Parse(written); err == nil {
		if baseURL, err := url.Parse(base); err == nil && (u.Host != "" || baseURL.Host != "") {
			return baseURL.ResolveReference(u).String(), true
		}
		written = u.Path
		if u.Scheme != "" {
			return "/" + u.Opaque + u.Path, false // file: and C: are never inside the folder
		}
	}
	written = strings.ReplaceAll(written, `\`, "/")
	if path.IsAbs(written) {
		return written, false
	}
	return path.Join(path.Dir(base), written), false
}

// displayName names a file the way the user named the root document.
func (r *resolver) displayName(location string) string {
	relative, err := filepath.Rel(path.Dir(r.opts.Path), location)
	if err != nil {
		return location
	}
	return filepath.Join(filepath.Dir(r.root.Name), relative)
}

func (r *resolver) readFile(ref *tree.Node, location string) ([]byte, bool) {
	if !fs.ValidPath(location) || r.opts.FS == nil {
		r.fail(ref, "openapi.reference_outside", "%q is outside the source's folder; move the file, or name a folder that holds both with --ref-root", ref.Text)
		return nil, false
	}
	info, err := fs.Stat(r.opts.FS, location)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.warn(ref, "openapi.reference_dangling", "there is no file %s, so what it describes is untyped; add the file or correct the reference", r.displayName(location))
		return nil, false
	case err == nil && !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	}
	var file fs.File
	if err == nil {
		file, err = r.opts.FS.Open(location)
	}
	if err != nil {
		r.fail(ref, "openapi.reference_unreadable", "cannot read %q: %v; it must be a file under the source's folder, or under --ref-root", ref.Text, err)
		return nil, false
	}
	defer func() { _ = file.Close() }()
	data, findings := tree.Read(r.displayName(location), file)
	r.findings = append(r.findings, findings...)
	return data, !findings.Has(ir.Error)
}

func (r *resolver) fetch(ref *tree.Node, location string) ([]byte, bool) {
	if r.opts.Fetch == nil {
		r.warn(ref, "openapi.reference_remote", "%s is not fetched, so what it describes is untyped; save it beside the source, or pass --remote-refs", location)
		return nil, false
	}
	data, err := r.opts.Fetch(location)
	if err != nil {
		r.fail(ref, "openapi.reference_unreadable", "cannot fetch %s: %v; correct the reference, or save the file beside the source", location, err)
	}
	return data, err == nil
}
