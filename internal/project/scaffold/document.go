package scaffold

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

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
