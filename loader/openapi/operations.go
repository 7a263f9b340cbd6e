package openapi

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi/structure"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// An Operation is one method of one path.
type Operation struct {
	ID, Method, Path string // the id may be empty, and the method is in upper case
	Node             *tree.Node
	Parameters       []*tree.Node // resolved, with the path's

	item    *tree.Node
	schemas []rawSchema             // of Parameters; only one that is shared has a type name
	index   positions[parameterKey] // in both
}

func (op *Operation) route() string { return op.Method + " " + op.Path }

// annotation returns the operation's summary or description, or else its path's.
func (op *Operation) annotation(key string) string {
	return strings.TrimSpace(cmp.Or(op.Node.Get(key).Str(), op.item.Get(key).Str()))
}

func (d *Document) listOperations() {
	for _, section := range d.pathSections() {
		written := d.root.Root.Get(section)
		paths := d.follow(written)
		if paths == nil && written != nil {
			d.fail(written, "openapi.paths", "the operations cannot be read; correct the reference")
		}
		for path := range paths.Members() {
			if !strings.HasPrefix(path.Key, "x-") {
				d.listPath(path.Key, d.pathItem(path))
			}
		}
	}
}

func (d *Document) pathSections() []string {
	if d.upgraded {
		return []string{"paths"} // which has taken in the others
	}
	return []string{"paths", "x-ms-paths"}
}

// pathItem returns a path's members together with those it refers to.
func (d *Document) pathItem(path *tree.Node) *tree.Node {
	if path.Is(tree.Null) {
		d.warn(path, "openapi.structure", "%s has no methods such as `get`; add them, or check their indentation", path.Key)
	}
	if refOf(path) == nil {
		return path
	}
	target := d.follow(path)
	if target == nil {
		d.fail(path, "openapi.paths", "the operations of %s cannot be read; correct the reference", path.Key)
	}
	merged := path.Without()
	for m := range target.Members() {
		if path.Get(m.Key) == nil {
			merged.Items = append(merged.Items, *m)
		}
	}
	return &merged
}

func (d *Document) listPath(path string, item *tree.Node) {
	seen := map[string]bool{}
	add := func(node *tree.Node) {
		method := strings.ToUpper(node.Key)
		switch {
		case !ir.IsToken(method):
			d.fail(node, "openapi.structure", "%q cannot be an HTTP method; correct it", node.Key)
		case seen[method]:
			d.fail(node, "openapi.structure", "%s has two %s operations; remove one", path, method)
		default:
			seen[method] = true
			d.addOperation(method, path, item, node)
		}
	}
	for m := range item.Members() {
		if structure.IsMethod(m.Key) {
			add(m)
		} else if strings.EqualFold(m.Key, "additionalOperations") {
			for additional := range m.Members() {
				add(additional)
			}
		}
	}
}

func (d *Document) addOperation(method, path string, item, written *tree.Node) {
	op := &Operation{Method: method, Path: path, item: item, Node: d.follow(written)}
	defer d.within(op)()
	if op.Node == nil {
		d.fail(written, "openapi.paths", "%s cannot be read; correct the reference", op.route())
		return
	}
	if !op.Node.Is(tree.Object) {
		d.warn(written, "openapi.structure", "%s says nothing of its inputs and responses; describe it, or check its indentation", op.route())
	}
	op.ID = strings.TrimSpace(op.Node.Get("operationId").Str())
	shared, own := item.Get("parameters"), op.Node.Get("parameters")
	size := shared.Len() + own.Len()
	op.Parameters, op.schemas, op.index.keys = make([]*tree.Node, 0, size), make([]rawSchema, 0, size), make([]parameterKey, 0, size)
	for _, list := range []*tree.Node{shared, own} {
		list = d.follow(list)
		d.expect(list, tree.Array, "openapi.structure")
		for written := range list.Elements() {
			if s := d.followRaw(rawSchema{node: written}); s.node != nil {
				op.addParameter(s)
			} else if ref := refOf(written); strings.HasPrefix(ref.Str(), "#") {
				d.fail(ref, "openapi.reference_dangling", "the parameter at %q cannot be read, so it could never be sent; define it or correct the reference", ref.Text)
			}
		}
	}
	d.operations = append(d.operations, op)
}

// addParameter lets a parameter replace, in place, an earlier one of the same name and location.
func (op *Operation) addParameter(s rawSchema) {
	key := keyOfParameter(locationOf(s.node), s.node.Get("name").Str())
	if i, isNew := op.index.add(key); !isNew {
		op.Parameters[i], op.schemas[i] = s.node, s
		return
	}
	op.Parameters, op.schemas = append(op.Parameters, s.node), append(op.schemas, s)
}

type parameterKey struct {
	in   ir.Location
	name string
}

func keyOfParameter(in ir.Location, name string) parameterKey {
	if in == ir.InHeader {
		name = strings.ToLower(name)
	}
	return parameterKey{in, name}
}

func locationOf(parameter *tree.Node) ir.Location {
	return ir.Location(strings.ToLower(parameter.Get("in").Str()))
}

func sameName(in ir.Location, a, b string) bool {
	return a == b || in == ir.InHeader && strings.EqualFold(a, b)
}

// parameter returns the parameter with the given name and location, or nil.
func (op *Operation) parameter(in ir.Location, name string) *tree.Node {
	if i := op.index.find(keyOfParameter(in, name)); i >= 0 {
		return op.Parameters[i]
	}
	return nil
}

// serversOf returns the servers of a document, path or operation, the best first.
func (d *Document) serversOf(holder *tree.Node) []ir.Server {
	var servers []ir.Server
	for written := range holder.Get("servers").Elements() {
		if address := d.serverURL(written); address != "" {
			servers = append(servers, ir.Server{URL: address, Description: written.Get("description").Str(), Placeholder: isPlaceholder(address)})
		}
	}
	slices.SortStableFunc(servers, func(a, b ir.Server) int { return serverRank(a) - serverRank(b) })
	return servers
}

func serverRank(s ir.Server) int {
	switch {
	case s.Placeholder:
		return 3
	case strings.HasPrefix(s.URL, "https://"):
		return 0
	case strings.HasPrefix(s.URL, "http://"):
		return 1
	}
	return 2
}

func (d *Document) serverURL(server *tree.Node) string {
	var text strings.Builder
	for literal, name := range ir.SplitTemplate(strings.TrimSpace(cmp.Or(server.Get("url").Str(), server.Str()))) {
		text.WriteString(literal)
		if value := server.Get("variables").Get(name).Get("default"); value != nil && name != "" {
			text.WriteString(value.Text)
		} else if name != "" {
			text.WriteString("{" + name + "}")
		}
	}
	address := text.String()
	first, _, _ := strings.Cut(address, "/")
	switch {
	case strings.HasPrefix(address, "//"):
		address = "https:" + address
	case !strings.Contains(address, "://") && strings.Contains(strings.Trim(first, "."), "."):
		d.warn(server, "openapi.server", "%s has no scheme and is taken to be https; write it in full", address)
		address = "https://" + address
	}
	if u, err := url.Parse(address); err == nil && u.Host != "" && !strings.Contains(address, "{") {
		if u.User != nil || u.RawQuery != "" {
			d.warn(server, "openapi.server", "a server's user, password and query are never sent; declare a security scheme or a parameter instead")
		}
		address = u.Scheme + "://" + u.Host + u.EscapedPath()
	}
	if trimmed := strings.TrimRight(address, "/"); trimmed != "" {
		return trimmed
	}
	return address
}

// isPlaceholder reports whether an address only shows where the user's own goes.
// Calling it could hand credentials to whoever owns that name.
func isPlaceholder(address string) bool {
	u, err := url.Parse(address)
	if err != nil || strings.ContainsAny(address, "{}<>* ") {
		return true
	}
	if u.Scheme == "" {
		return false
	}
	labels := strings.Split(strings.ToLower(u.Hostname()), ".")
	last := labels[len(labels)-1]
	return u.Scheme != "http" && u.Scheme != "https" || slices.Contains(labels, "") || last == "invalid" ||
		slices.Contains(labels[max(0, len(labels)-2):], "example") || slices.ContainsFunc(labels, isPlaceholderLabel)
}

func isPlaceholderLabel(label string) bool {
	if strings.HasPrefix(label, "your-") || strings.HasPrefix(label, "your_") {
		return true
	}
	word := strings.NewReplacer("-", "", "_", "").Replace(label)
	noun, possessed := strings.CutPrefix(word, "your")
	if !possessed {
		noun, possessed = strings.CutPrefix(word, "my")
	}
	return slices.Contains([]string{"hostname", "subdomain", "changeme", "placeholder"}, word) || possessed && slices.Contains([]string{
		"domain", "subdomain", "host", "hostname", "server", "company", "instance", "site", "tenant", "org", "organization", "api", "url",
	}, noun)
}
