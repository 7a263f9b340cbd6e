// Package swagger rewrites a Swagger 2.0 document into the shape of OpenAPI 3.0.
//
// Schemas are left alone, and so are "definitions" and the root's "parameters"
// and "responses", so references to them keep working from any file. What is
// in 3.0 form already, or is malformed, passes through for the loader to judge.
package swagger

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// originalPaths is the root member that keeps the 2.0 paths while references
// point into them.
const originalPaths = "x-tangram-swagger-paths"

// Upgrade rewrites file's root in place. New nodes have the position of what
// they came from, and no other file is changed.
//
// Resolve follows a node's chain of references. It returns the node itself if
// that is no reference, and nil, having reported it, if the chain dangles.
func Upgrade(file *tree.File, resolve func(*tree.Node) *tree.Node) ir.Findings {
	root := file.Root
	if !root.Is(tree.Object) {
		return nil
	}
	u := upgrader{root: root, resolver: resolve, parameters: map[*tree.Node]tree.Node{}}
	out := object(root, text(cmp.Or(root.Get("swagger"), root), "openapi", "3.0.3"))
	out.Items = append(out.Items, root.Without("swagger", "openapi", "host", "basePath", "schemes",
		"consumes", "produces", "securityDefinitions", "x-ms-paths").Items...)
	u.addServers(&out, root.Get("schemes"))
	u.addSecuritySchemes(&out)
	u.addPaths(&out)
	if paths := root.Get("paths"); paths != nil && repoint(&out, file) {
		out.Set(originalPaths, *paths)
		repoint(out.Get(originalPaths), file)
	}
	*root = out
	return u.findings
}

type upgrader struct {
	root       *tree.Node
	resolver   func(*tree.Node) *tree.Node
	parameters map[*tree.Node]tree.Node // upgraded once, however often referred to
	findings   ir.Findings
}

func (u *upgrader) resolve(n *tree.Node) *tree.Node {
	if n.Get("$ref") == nil {
		return n
	}
	return u.resolver(n)
}

// repoint turns file's references into its paths, which bundlers write, to the
// original paths, and reports whether there are any.
func repoint(n *tree.Node, file *tree.File) (found bool) {
	if n.Key == "$ref" && n.File == file {
		if rest, ok := strings.CutPrefix(n.Text, "#/paths/"); ok {
			n.Text = "#/" + originalPaths + "/" + rest
		}
		found = strings.HasPrefix(n.Text, "#/"+originalPaths+"/")
	}
	for i := range n.Items {
		found = repoint(&n.Items[i], file) || found
	}
	return found
}

// addPaths upgrades the paths, and Azure's that differ only in their query.
func (u *upgrader) addPaths(out *tree.Node) {
	plain, azure := u.resolve(u.root.Get("paths")), u.resolve(u.root.Get("x-ms-paths"))
	if !plain.Is(tree.Object) && !azure.Is(tree.Object) {
		return
	}
	paths := object(cmp.Or(plain, azure))
	for item := range plain.Members() {
		paths.Items = append(paths.Items, u.pathItem(item))
	}
	for item := range azure.Members() {
		upgraded := u.pathItem(item)
		if plain.Get(item.Key) != nil {
			upgraded.Key += "#x-ms-paths" // keys are distinct, and a fragment is not sent
		}
		paths.Items = append(paths.Items, upgraded)
	}
	out.Set("paths", paths)
}

func (u *upgrader) pathItem(n *tree.Node) tree.Node {
	if !n.Is(tree.Object) || isExtension(n.Key) {
		return *n
	}
	item := n.Without("$ref")
	if target := u.resolve(n); target != n {
		for member := range target.Members() {
			if item.Get(member.Key) == nil {
				item.Items = append(item.Items, *member)
			}
		}
	}
	out := item.Without("consumes", "produces")
	shared := u.takeParameters(&out)
	for member := range out.Members() {
		if method := strings.ToLower(member.Key); isMethod(method) {
			if out.Get(method) != nil {
				method = member.Key
			}
			*member = keyed(method, u.operation(member, &item, shared))
		}
	}
	return out
}

func isMethod(key string) bool {
	return slices.Contains([]string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}, key)
}

// operation upgrades an operation of a path item whose own body and form
// parameters are shared.
func (u *upgrader) operation(n, item *tree.Node, shared []*tree.Node) tree.Node {
	op := u.resolve(n)
	if !op.Is(tree.Object) {
		return *n
	}
	inherited := func(key string) *tree.Node { return cmp.Or(op.Get(key), item.Get(key), u.root.Get(key)) }
	out := op.Without("consumes", "produces", "schemes")
	if schemes := op.Get("schemes"); len(texts(schemes)) > 0 && u.root.Get("servers") == nil {
		u.addServers(&out, schemes)
	}
	payload := override(shared, u.takeParameters(&out))
	if len(payload) > 0 && op.Get("requestBody") == nil {
		consumes := cmp.Or(u.pinnedContentType(op), u.pinnedContentType(item), inherited("consumes"))
		out.Set("requestBody", u.requestBody(payload, texts(consumes)))
	}
	if responses := u.resolve(op.Get("responses")); responses.Is(tree.Object) {
		out.Set("responses", u.responses(responses, texts(inherited("produces")), op.Get("produces") != nil))
	}
	return out
}
