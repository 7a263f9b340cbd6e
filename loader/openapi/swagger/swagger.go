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
	"github.com/tangram-gen/tangram-gen/loader/openapi/structure"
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
	out := root.NewObject("", cmp.Or(root.Get("swagger"), root).NewString("openapi", "3.0.3"))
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
	paths := cmp.Or(plain, azure).NewObject("")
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
			addMissing(&item, *member)
		}
	}
	out := item.Without("consumes", "produces")
	shared := u.takeParameters(&out)
	for member := range out.Members() {
		if method := strings.ToLower(member.Key); structure.IsMethod(method) {
			if out.Get(method) != nil {
				method = member.Key
			}
			*member = tree.Keyed(method, u.operation(member, &item, shared))
		}
	}
	return out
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

// addServers gives the root or an operation a server for each of its schemes.
func (u *upgrader) addServers(owner, schemes *tree.Node) {
	azure := u.root.Get("x-ms-parameterized-host")
	host, basePath := cmp.Or(azure.Get("hostTemplate"), u.root.Get("host")), u.root.Get("basePath")
	from := cmp.Or(host, basePath)
	if from == nil || owner.Get("servers").Len() > 0 {
		return
	}
	urls := serverURLs(host.Str(), basePath.Str(), texts(schemes), azure.Get("useSchemePrefix").Str() != "false")
	servers := from.NewArray("")
	for _, url := range urls {
		server := from.NewObject("", from.NewString("url", url))
		if parameters := azure.Get("parameters"); parameters.Len() > 0 {
			server.Set("variables", u.variables(parameters))
		}
		servers.Items = append(servers.Items, server)
	}
	if servers.Len() > 0 {
		owner.Set("servers", servers)
	}
}

func serverURLs(host, basePath string, schemes []string, needsScheme bool) []string {
	host, basePath = strings.Trim(host, " /"), strings.Trim(basePath, " /")
	address := strings.TrimSuffix(host+"/"+basePath, "/")
	switch {
	case strings.Contains(basePath, "://"):
		return []string{basePath}
	case address == "":
		return nil
	case host == "" || strings.Contains(host, "://") || !needsScheme:
		return []string{address}
	}
	var urls []string
	for _, scheme := range schemes {
		scheme = strings.ToLower(scheme)
		if scheme == "http" || scheme == "https" {
			urls = append(urls, scheme+"://"+address)
		}
	}
	return orElse(urls, defaultScheme(host)+"://"+address)
}

// defaultScheme stands in for the scheme that the document was served by.
func defaultScheme(host string) string {
	name, port, _ := strings.Cut(host, ":")
	if port == "80" || (name == "localhost" || name == "127.0.0.1") && !strings.HasSuffix(port, "443") {
		return "http"
	}
	return "https"
}

// variables makes server variables of the parameters of Azure's host template.
func (u *upgrader) variables(parameters *tree.Node) tree.Node {
	out := parameters.NewObject("")
	for item := range parameters.Elements() {
		if p := u.resolve(item); p.Is(tree.Object) {
			variable := pick(p, func(key string) bool { return key == "description" || key == "default" || key == "enum" })
			if value := p.Get("x-ms-client-default"); value != nil {
				variable.Set("default", *value)
			}
			out.Set(p.Get("name").Str(), variable)
		}
	}
	return out
}

// addSecuritySchemes moves securityDefinitions to the new root's components.
func (u *upgrader) addSecuritySchemes(root *tree.Node) {
	definitions := u.resolve(u.root.Get("securityDefinitions"))
	if definitions.Len() == 0 {
		return
	}
	components := copyOrNew(u.resolve(root.Get("components")), definitions)
	schemes := copyOrNew(u.resolve(components.Get("securitySchemes")), definitions)
	for member := range definitions.Members() {
		if definition := u.resolve(member); definition != nil {
			addMissing(&schemes, tree.Keyed(member.Key, securityScheme(definition)))
		}
	}
	components.Set("securitySchemes", schemes)
	root.Set("components", components)
}

// copyOrNew returns a copy of n to add members to, or a new object at from.
func copyOrNew(n, from *tree.Node) tree.Node {
	if n.Is(tree.Object) {
		return n.Without()
	}
	return from.NewObject("")
}

func securityScheme(definition *tree.Node) tree.Node {
	switch kind := keywordOf(definition, "type"); {
	case kind == "basic" || kind == "bearer":
		out, from := definition.Without(), definition.Get("type")
		out.Set("type", from.NewString("", "http"))
		out.Set("scheme", from.NewString("", kind))
		return out
	case kind == "oauth2" && definition.Get("flows") == nil:
		inFlow := func(key string) bool {
			return key == "authorizationUrl" || key == "tokenUrl" || key == "refreshUrl" || key == "scopes"
		}
		out := pick(definition, func(key string) bool { return !inFlow(key) && key != "flow" })
		from := cmp.Or(definition.Get("flow"), definition)
		out.Set("flows", from.NewObject("", tree.Keyed(flowName(definition), pick(definition, inFlow))))
		return out
	}
	return *definition
}

// flowName returns 3.0's name for a flow, going by its URLs where none is named.
func flowName(definition *tree.Node) string {
	switch flow := keywordOf(definition, "flow"); {
	case flow == "implicit" || flow == "password":
		return flow
	case flow == "application" || flow == "clientcredentials":
		return "clientCredentials"
	case flow == "accesscode" || flow == "authorizationcode":
		return "authorizationCode"
	case definition.Get("tokenUrl") == nil:
		return "implicit"
	case definition.Get("authorizationUrl") == nil:
		return "clientCredentials"
	}
	return "authorizationCode"
}

// pick returns an object of the members of n whose keys are wanted.
func pick(n *tree.Node, wanted func(key string) bool) tree.Node {
	out := n.NewObject("")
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

// keywordOf returns a member's text in lower case, for values that are keywords.
func keywordOf(n *tree.Node, key string) string {
	return strings.ToLower(strings.TrimSpace(n.Get(key).Str()))
}

func isExtension(key string) bool { return strings.HasPrefix(key, "x-") }
