package scaffold

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const (
	schemaPackage  = "pkg.pkl-lang.org/github.com/tangram-data/tangram-app-manifest/tangram-app-manifest"
	schemaChecksum = "d859c48701b8694f3262332aab8edb35620651b18e7c983789c8e0703d7dbbc6" // of version 1.0.0
)

const projectText = `amends "pkl:Project"

dependencies {
  ["tangram-app-manifest"] {
    uri = "package://` + schemaPackage + `@1.0.0"
  }
}
`

const lockText = `{
  "schemaVersion": 1,
  "resolvedDependencies": {
    "package://` + schemaPackage + `@1": {
      "type": "remote",
      "uri": "projectpackage://` + schemaPackage + `@1.0.0",
      "checksums": {
        "sha256": "` + schemaChecksum + `"
      }
    }
  }
}
`

const appText = `import "@tangram-app-manifest/manifest.pkl"

manifestSpecVersion = manifest.MANIFEST_SPEC_VERSION
appType = manifest.APP_TYPE

group = %s
name = %s
version = %s

description = %s
category = "Other"
`

const specText = `import "@tangram-app-manifest/api.pkl"

apiSpecFile = "open_api.json"

backend = new api.ServiceBackend {
  serviceName = %s
  port = %d
}
`

const typeText = `
  new resources.ResourceTypeDefinition {
    name = %s
    doc = %s
    activeVersion = "v1"
    versions = List(
      new resources.ResourceTypeVersion {
        version = "v1"
        served = true
        actions = List(%s
        )
      }
    )
  }`

const actionText = `
          new resources.Action {
            name = %s
            doc = %s
            privilege = %s
            effect = %s
            idempotent = %t
            requiresConfirmation = %t
            openApiMapping { operationId = %s }
          }`

// Package returns the files, by path under manifests/, of an App that has the
// actions of g. It changes document, the tree that g was lowered from.
func Package(g *ir.Graph, document *tree.File, group string) (map[string][]byte, error) {
	if len(g.Actions) == 0 {
		return nil, errors.New("the document has no operations to make actions of; add some")
	}
	ids, err := prepare(g, document.Root)
	if err != nil {
		return nil, err
	}
	description := cmp.Or(firstLine(g.Package.Description), firstLine(g.Package.Title), g.Name)
	return map[string][]byte{
		"PklProject":           []byte(projectText),
		"PklProject.deps.json": []byte(lockText),
		"app.pkl":              fmt.Appendf(nil, appText, quote(group), quote(g.Name), quote(cmp.Or(firstLine(g.Package.Version), "0")), quote(description)),
		"api/spec.pkl":         fmt.Appendf(nil, specText, quote(serviceName(g.Name)), port(g)),
		"api/resources.pkl":    resources(g, ids),
		"api/open_api.json":    indented(document.Root),
	}, nil
}

func resources(g *ir.Graph, ids map[*ir.Action]string) []byte {
	actions := map[string][]string{}
	for _, a := range g.Actions {
		doc := cmp.Or(firstLine(a.Summary), firstLine(a.Description), a.Bindings[0].Route())
		actions[a.Resource] = append(actions[a.Resource], fmt.Sprintf(actionText,
			quote(a.Name), quote(doc), quote(privilege(a)), quote(string(a.Effect)), a.Idempotent, a.RequiresConfirmation, quote(ids[a])))
	}
	var types []string
	for _, r := range g.Resources {
		types = append(types, fmt.Sprintf(typeText, quote(r.Name), quote(cmp.Or(firstLine(r.Description), r.Name)), strings.Join(actions[r.Name], ",")))
	}
	return fmt.Appendf(nil, "import \"@tangram-app-manifest/resources.pkl\"\n\n"+
		"// Effects and privileges were derived from the document. Review them before you publish.\n"+
		"types: List<resources.ResourceTypeDefinition> = List(%s\n)\n", strings.Join(types, ","))
}

func privilege(a *ir.Action) string {
	switch {
	case a.Effect == ir.Stateless:
		return "Read"
	case a.Bindings[0].Method == http.MethodDelete:
		return "Delete"
	case strings.HasPrefix(a.Name, "Create"):
		return "Create"
	}
	return "Write"
}

// serviceName makes a DNS label of a graph's name.
func serviceName(name string) string {
	if !unicode.IsLetter(rune(name[0])) {
		name = "api-" + name
	}
	return strings.TrimRight(name[:min(len(name), 63)], "-")
}

func port(g *ir.Graph) uint64 {
	for _, server := range g.Servers {
		if u, err := url.Parse(server.URL); err == nil {
			if n, err := strconv.ParseUint(u.Port(), 10, 16); err == nil && n > 0 {
				return n
			}
		}
	}
	return 8080
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}

// quote returns a Pkl string literal. Escaping backslashes also disarms interpolation.
func quote(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case !unicode.IsPrint(r):
			fmt.Fprintf(&b, `\u{%x}`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

var methods = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace"}

// prepare makes a document what Tangram demands: OpenAPI 3, in which each action's
// operation stands under "paths" with an id of its own. It returns those ids.
func prepare(g *ir.Graph, root *tree.Node) (map[*ir.Action]string, error) {
	version := strings.TrimLeft(root.Get("openapi").Str(), "vV ")
	for strings.Count(version, ".") < 2 {
		version += ".0"
	}
	root.Set("openapi", text(version))
	moveDefinitions(root)

	actions := map[string]*ir.Action{}
	for t := range g.Targets() {
		actions[t.Binding.Route()] = t.Action
	}
	ids, taken := map[*ir.Action]string{}, map[string]bool{}
	var unnamed []*tree.Node
	owners := map[*tree.Node]*ir.Action{}
	for item := range root.Get("paths").Members() {
		inline(root, item)
		for op := range item.Members() {
			if !slices.Contains(methods, strings.ToLower(op.Key)) || !op.Is(tree.Object) {
				continue
			}
			inline(root, op)
			a := actions[strings.ToUpper(op.Key)+" "+item.Key]
			if id := op.Get("operationId"); id.Is(tree.String) && strings.TrimSpace(id.Text) != "" && !taken[id.Text] {
				ids[a], taken[id.Text] = id.Text, true
				continue
			}
			*op = op.Without("operationId")
			if a != nil {
				unnamed, owners[op] = append(unnamed, op), a
			}
		}
	}
	for _, op := range unnamed {
		a := owners[op]
		for ids[a] = a.Resource + "_" + a.Name; taken[ids[a]]; {
			ids[a] += "_"
		}
		taken[ids[a]] = true
		op.Set("operationId", text(ids[a]))
	}
	for _, a := range g.Actions {
		if ids[a] == "" {
			return nil, fmt.Errorf("Tangram cannot map %s; leave it out with --exclude %s", a.Bindings[0].Route(), a.Ref()) //nolint:staticcheck // a proper name
		}
	}
	return ids, nil
}

func text(value string) tree.Node { return tree.Node{Kind: tree.String, Text: value} }

// inline replaces a reference within the document by a copy of its target.
func inline(root, node *tree.Node) {
	pointer, local := strings.CutPrefix(node.Get("$ref").Str(), "#/")
	if !local {
		return
	}
	if decoded, err := url.PathUnescape(pointer); err == nil {
		pointer = decoded
	}
	target := root
	for key := range strings.SplitSeq(pointer, "/") {
		target = target.Get(strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
	}
	*node = node.Without("$ref")
	for member := range target.Members() {
		if node.Get(member.Key) == nil {
			node.Set(member.Key, member.Clone())
		}
	}
}

// moveDefinitions finishes the upgrade of a Swagger document, whose schemas the loader leaves in place.
func moveDefinitions(root *tree.Node) {
	definitions := root.Get("definitions")
	if definitions == nil || root.Get("components").Get("schemas") != nil {
		return
	}
	components := tree.Node{Kind: tree.Object}
	if existing := root.Get("components"); existing.Is(tree.Object) {
		components = existing.Without()
	}
	components.Set("schemas", *definitions)
	*root = root.Without("definitions")
	root.Set("components", components)
	repoint(root)
}

func repoint(node *tree.Node) {
	if name, ok := strings.CutPrefix(node.Text, "#/definitions/"); ok {
		node.Text = "#/components/schemas/" + name
	}
	for i := range node.Items {
		repoint(&node.Items[i])
	}
}

// indented writes JSON, which Tangram and we read alike. We differ on YAML.
func indented(root *tree.Node) []byte {
	var b bytes.Buffer
	_ = json.Indent(&b, []byte(root.JSON()), "", "  ") // a tree's JSON is valid
	return append(b.Bytes(), '\n')
}
