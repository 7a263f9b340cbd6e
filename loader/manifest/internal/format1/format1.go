// Package format1 writes Tangram's capability graph by Tangram's own rules, so
// that the bytes are those of its SDK. Those rules are narrower than ours, and
// read YAML differently, so nothing here starts from our graph.
package format1

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A Source is what a graph is written from.
type Source struct {
	Package      ir.Package
	Provenance   ir.Provenance
	Requirements ir.Requirements
	UI           *tree.Node // nil if there is none
	Actions      []Action

	DocumentName string
	Document     []byte // nil if there is none
}

// An Action has the ids of its operations in place of bindings.
type Action struct {
	ir.Action
	OperationIDs []string
}

// An object is a JSON object under construction. Its values are objects,
// []any, []string, strings, booleans and nodes.
type object = map[string]any

// Write returns the graph, or an error that names the first thing that does not fit.
func Write(s Source) ([]byte, error) {
	c := &compiler{connector: s.Requirements.Backend == "connector"}
	if s.Document != nil {
		c.open(s.DocumentName, s.Document)
	}
	if s.Provenance.ManifestSpecVersion == "" {
		c.reject(nil, "an empty manifestSpecVersion")
	}
	actions := []any{}
	for _, a := range s.Actions {
		actions = append(actions, c.action(a))
	}
	graph := object{
		"formatVersion":       "1",
		"manifestSpecVersion": s.Provenance.ManifestSpecVersion,
		"authority":           s.Provenance.Authority,
		"package":             object{"id": s.Package.ID, "version": s.Package.Version, "digest": s.Package.Digest},
		"actions":             actions,
		"runtimeRequirements": object{
			"backend":              s.Requirements.Backend,
			"settings":             requirements(s.Requirements.Settings),
			"secrets":              requirements(s.Requirements.Secrets),
			"infrastructureClaims": requirements(s.Requirements.InfrastructureClaims),
		},
	}
	if s.Provenance.DevelopmentOnly {
		graph["developmentOnly"] = true
	}
	if s.UI != nil {
		graph["ui"] = s.UI
	}
	c.operation = ""
	data := append(c.appendValue(nil, graph, 0), '\n')
	if c.err != nil {
		return nil, c.err
	}
	return data, nil
}

func requirements(list []ir.Requirement) []any {
	var out []any
	for _, r := range list {
		out = append(out, object{"name": r.Name, "required": r.Required})
	}
	return out
}

// A compiler lowers one document. After a rejection it carries on to no effect,
// so its methods return no errors.
type compiler struct {
	connector  bool // whether the extensions that adapt a request apply
	root       *tree.Node
	is30       bool
	operations map[string]operation
	operation  string // the one being lowered
	schemas    int
	err        error
}

// reject records that format 1 cannot hold something, if nothing was rejected before.
func (c *compiler) reject(at *tree.Node, format string, args ...any) {
	if c.err != nil {
		return
	}
	message := "format 1 cannot hold " + fmt.Sprintf(format, args...)
	if c.operation != "" {
		message += ", in " + c.operation
	}
	if position := at.Position(); position.File != "" {
		message = position.String() + ": " + message
	}
	c.err = fmt.Errorf("%s; use format 2", message)
}

func (c *compiler) action(a Action) object {
	var bindings []any
	for i, id := range a.OperationIDs {
		c.operation = id
		op, found := c.operations[id]
		if !found || slices.Contains(a.OperationIDs[:i], id) {
			c.reject(op.node, "a mapping of %s that is repeated, or whose operationId is no string in YAML 1.1", a.Ref())
			continue
		}
		bindings = append(bindings, c.binding(a.ID, id, op))
	}
	return object{
		"id":                   a.ID,
		"resourceType":         a.Resource,
		"name":                 a.Name,
		"description":          a.Description,
		"effect":               string(a.Effect),
		"idempotent":           a.Idempotent,
		"requiresConfirmation": a.RequiresConfirmation,
		"requiredPrivileges":   a.Privileges,
		"bindings":             bindings,
	}
}

func (c *compiler) binding(actionID, operationID string, op operation) object {
	b := object{"id": ir.BindingID(actionID, operationID), "operationId": operationID, "method": op.method, "path": c.path(op)}
	inputs := c.parameters(op)
	body, required := c.body(op.node.Get("requestBody"))
	schema, bindings := nameInputs(append(inputs, body...))
	b["inputSchema"] = schema
	if len(bindings) > 0 {
		b["inputBindings"] = bindings
	}
	if required {
		b["bodyRequired"] = true
	}
	if output := jsonMedia(c.resolve(success(op.node.Get("responses")))).Get("schema"); output.Is(tree.Object) {
		b["outputSchema"] = c.schema(output, nil)
	}
	return b
}

// path returns the path that is called. For a connector that is the vendor's,
// which Tangram's SDK ignores. A request that takes more to adapt does not fit.
func (c *compiler) path(op operation) string {
	path := op.path
	if c.connector {
		if adapter := op.node.Get("x-tangram-request-adapter"); adapter.Is(tree.Object) {
			c.reject(adapter, "a request adapter")
		}
		if upstream := op.node.Get("x-tangram-upstream"); upstream.Is(tree.Object) {
			path = strings.TrimSpace(upstream.Get("path").Str())
			if strings.ContainsAny(path, "?#") || strings.Contains(path, "{{") || !slices.Equal(pathNames(path), pathNames(op.path)) {
				c.reject(upstream, "an upstream path with a query, a template or other parameters")
			}
		}
	}
	if !IsSafePath(path) || path != op.path && strings.HasPrefix(path, "//") {
		c.reject(op.node, "the path %q", path)
	}
	return path
}

// pathNames returns the sorted names of a path's parameters.
func pathNames(path string) (names []string) {
	for _, name := range ir.SplitTemplate(path) {
		if name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// success returns the one response whose schema a binding keeps.
func success(responses *tree.Node) *tree.Node {
	byStatus := map[string]*tree.Node{}
	var others []string
	for r := range responses.Members() {
		byStatus[keyText(r)] = r
		if strings.HasPrefix(keyText(r), "2") {
			others = append(others, keyText(r))
		}
	}
	slices.Sort(others)
	for _, status := range slices.Concat([]string{"200", "201", "202", "203", "206"}, others, []string{"default"}) {
		if byStatus[status].Is(tree.Object) {
			return byStatus[status]
		}
	}
	return nil
}

// jsonMedia returns the JSON media type of a body or a response, or nil.
func jsonMedia(body *tree.Node) *tree.Node {
	content := body.Get("content")
	preferred := []*tree.Node{content.Get("application/json"), content.Get("application/*+json")}
	for _, media := range slices.AppendSeq(preferred, content.Members()) {
		if media.Is(tree.Object) && strings.Contains(strings.ToLower(media.Key), "json") {
			return media
		}
	}
	return nil
}

// IsMethod reports whether Tangram knows an HTTP method, in any letter case.
func IsMethod(name string) bool {
	return slices.Contains([]string{"get", "put", "post", "delete", "options", "head", "patch", "trace"}, strings.ToLower(name))
}

// IsSafePath reports whether a path starts with a slash and has no dot segment,
// even behind backslashes or layers of percent-encoding.
func IsSafePath(path string) bool {
	if !strings.HasPrefix(path, "/") {
		return false
	}
	for range 8 {
		segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
		if slices.Contains(segments, ".") || slices.Contains(segments, "..") {
			return false
		}
		decoded := unescape(path)
		if decoded == path {
			return true
		}
		path = decoded
	}
	return false
}

// unescape decodes each well-formed percent escape, and leaves the others.
func unescape(text string) string {
	parts := strings.Split(text, "%")
	for i := 1; i < len(parts); i++ {
		parts[i] = "%" + parts[i]
		if decoded, err := url.PathUnescape(parts[i]); err == nil {
			parts[i] = decoded
		}
	}
	return strings.Join(parts, "")
}

type operation struct {
	method, path string
	item, node   *tree.Node
}

var dialects = []string{"https://spec.openapis.org/oas/3.1/dialect/base", "https://json-schema.org/draft/2020-12/schema"}

func (c *compiler) open(name string, data []byte) {
	if !json.Valid(data) {
		c.root = c.parseYAML(name, data)
	} else if file, findings := tree.ParseJSON(name, data); file != nil {
		c.root = file.Root
	} else {
		c.err = findings.Err()
	}
	version, dialect := c.root.Get("openapi"), c.root.Get("jsonSchemaDialect")
	switch {
	case strings.HasPrefix(text(version), "3.0."):
		c.is30 = true
	case !strings.HasPrefix(text(version), "3.1."):
		c.reject(version, "OpenAPI %s, only 3.0.x and 3.1.x", version.Str())
	case dialect != nil && !dialect.Is(tree.Null) && !slices.Contains(dialects, dialect.Text):
		c.reject(dialect, "the schema dialect %q", dialect.Text)
	}
	c.operations = map[string]operation{}
	for item := range c.root.Get("paths").Members() {
		c.index(item.Key, c.resolve(item))
	}
}

func (c *compiler) index(path string, item *tree.Node) {
	for member := range item.Members() {
		if !IsMethod(member.Key) {
			continue
		}
		node := c.resolve(member)
		id := text(node.Get("operationId"))
		if _, taken := c.operations[id]; taken {
			c.reject(member, "two operations with the id %q", id)
		} else if id != "" {
			c.operations[id] = operation{strings.ToUpper(member.Key), path, item, node}
		}
	}
}

// resolve follows one reference, whose siblings override its target.
func (c *compiler) resolve(n *tree.Node) *tree.Node {
	ref := n.Get("$ref")
	if !ref.Is(tree.String) {
		return n
	}
	merged := *n
	merged.Items = nil
	for member := range c.target(ref).Members() {
		merged.Set(member.Key, *member)
	}
	for member := range n.Members() {
		if member != ref {
			merged.Set(member.Key, *member)
		}
	}
	return &merged
}

func (c *compiler) target(ref *tree.Node) *tree.Node {
	target := Lookup(c.root, ref.Text)
	if !target.Is(tree.Object) {
		c.reject(ref, "the reference %q, only plain ones to objects in the same file", ref.Text)
	}
	return target
}

// Lookup returns what a reference leads to through objects of the same document, or nil.
func Lookup(root *tree.Node, ref string) *tree.Node {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil
	}
	for key := range strings.SplitSeq(pointer, "/") {
		root = root.Get(strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~"))
	}
	return root
}

// text returns a string's value, and "" for any other kind.
func text(n *tree.Node) string {
	if n.Is(tree.String) {
		return n.Text
	}
	return ""
}

func isTrue(n *tree.Node) bool  { return n.Is(tree.Bool) && n.Text == "true" }
func isFalse(n *tree.Node) bool { return n.Is(tree.Bool) && n.Text == "false" }

// stringList returns the items of a list of strings, and whether n is one.
func stringList(n *tree.Node) ([]string, bool) {
	var all []string
	for item := range n.Elements() {
		if !item.Is(tree.String) {
			return nil, false
		}
		all = append(all, item.Text)
	}
	return all, n.Is(tree.Array)
}
