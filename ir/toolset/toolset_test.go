package toolset

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/loader"
)

func graphOf(effect ir.Effect, refs ...string) *ir.Graph {
	g := &ir.Graph{Name: "shop"}
	for i, ref := range refs {
		resource, name, _ := strings.Cut(ref, ".")
		b := &ir.Binding{ID: ref + "@op", Method: "GET", Path: fmt.Sprint("/", i)}
		g.Actions = append(g.Actions, &ir.Action{ID: ref, Resource: resource, Name: name, Effect: effect, Bindings: []*ir.Binding{b}})
	}
	return g
}

var reads = &ir.Grant{AllReads: true}

func numbered(format string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf(format, i))
	}
	return names
}

func checkTools(t *testing.T, tools []Tool) {
	t.Helper()
	name, property := regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`), regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)
	type schema struct {
		Ref                  string `json:"$ref"`
		Type                 json.RawMessage
		Properties           map[string]*schema
		Required             []string
		Items                *schema
		AnyOf                []*schema
		AdditionalProperties json.RawMessage
	}
	var fits func(s *schema) bool
	fits = func(s *schema) bool {
		ok := s.Ref == "" && (s.Items != nil && fits(s.Items) || !strings.Contains(string(s.Type), "array"))
		for key, inner := range s.Properties {
			ok = ok && property.MatchString(key) && fits(inner)
		}
		return ok && !slices.ContainsFunc(s.AnyOf, func(inner *schema) bool { return !fits(inner) }) &&
			!slices.ContainsFunc(s.Required, func(key string) bool { return s.Properties[key] == nil })
	}
	seen := map[string]bool{}
	for _, tool := range tools {
		var root schema
		err := json.Unmarshal(tool.InputSchema, &root)
		if err != nil || string(root.Type) != `"object"` || root.AnyOf != nil || !fits(&root) || len(tool.InputSchema) >= 5000 {
			t.Errorf("%s: %v: %s", tool.Name, err, tool.InputSchema)
		}
		if !name.MatchString(tool.Name) || seen[tool.Name] || len(tool.Description) > 2000 {
			t.Errorf("%s: a bad name, or a description of %d bytes", tool.Name, len(tool.Description))
		}
		seen[tool.Name] = true
	}
}

func TestRealToolsFitEveryHost(t *testing.T) {
	for _, document := range []string{"github", "stripe.com.json"} {
		g, findings := loader.Load(t.Context(), testenv.Document(t, document), loader.Options{})
		if g == nil {
			t.Fatal(findings.Err())
		}
		defs := Define([]Source{{Graph: g, Grant: g.Grant(ir.Policy{Allow: []string{"*"}, Reveal: []string{"*"}})}}, Tools)
		checkTools(t, defs.Tools)
		if len(defs.Routes) != len(g.Actions) {
			t.Errorf("%s: %d tools for %d actions", document, len(defs.Routes), len(g.Actions))
		}
		view := describe.View{Graph: g, Bytes: toolSchemaBytes, Aliases: Aliases}
		for target := range g.Targets() {
			input := describe.Input(target.Binding)
			for _, path := range view.Of(input, 0).Cut {
				if _, err := view.At(input, path); err != nil {
					t.Errorf("%s: %s was cut and cannot be opened: %v", target.Key(), path, err)
				}
			}
		}
	}
}

func TestAwkwardNames(t *testing.T) {
	long := strings.Repeat("Very", 20)
	g := graphOf(ir.Stateless, "Orders.GetAll", "OrdersGet.All", "Describe.Action", "Cafés.Créer", "2fa.Get", "注文.取得", "注文.削除", long+"A"+long+".Get", long+"B"+long+".Get")
	for _, name := range []string{"a-b", "a.b", "a_b", "", "1st", "名前", "住所", long, "result-fields", "result_fields"} {
		b := g.Actions[0].Bindings[0]
		b.Inputs, b.Result = append(b.Inputs, &ir.Input{Name: name, Required: true, Schema: &ir.Schema{Kind: ir.Array}}), &ir.Result{Encoding: ir.JSON}
	}
	tools := Define([]Source{{Graph: g, Grant: reads}}, Tools).Tools
	checkTools(t, tools)
	var first struct{ Properties map[string]any }
	if err := json.Unmarshal(tools[0].InputSchema, &first); err != nil || len(first.Properties) != 11 || tools[3].Name != "cafes_creer" {
		t.Errorf("got %s and %s", tools[0].InputSchema, tools[3].Name)
	}
}

func TestModesAndAnnotations(t *testing.T) {
	many := graphOf(ir.Reversible, numbered("Orders.Put%d", 40)...)
	if defs := Define([]Source{{Graph: many, Grant: many.Grant(ir.Policy{Allow: []string{"*"}})}}, Auto); defs.Mode != Catalog {
		t.Errorf("40 actions are served as %s", defs.Mode)
	}
	defs := Define([]Source{{Graph: many, Grant: many.Grant(ir.Policy{Allow: []string{"*.Put1*"}, Deny: []string{"*.Put1"}})}}, Auto)
	if len(defs.Tools) != 10 || defs.Tools[0].Name != "orders_put10" || defs.Tools[0].Annotations != (Annotations{Destructive: true, OpenWorld: true}) {
		t.Errorf("got %+v", defs.Tools)
	}
	read := Define([]Source{{Graph: graphOf(ir.Stateless, "Orders.Get"), Grant: reads}}, Auto).Tools[0]
	if read.Annotations != (Annotations{ReadOnly: true, Idempotent: true, OpenWorld: true}) {
		t.Errorf("got %+v", read)
	}
}

func TestCatalogStaysSmall(t *testing.T) {
	g := graphOf(ir.Stateless, numbered("Orders.Get%d", 100)...)
	g.Name, g.Package.Title = strings.Repeat("name", 100), strings.Repeat("title", 100)
	for _, mode := range []Mode{Auto, Code} {
		defs := Define(slices.Repeat([]Source{{Graph: g, Grant: reads}}, 200), mode)
		checkTools(t, defs.Tools)
		if listing, err := json.Marshal(map[string]any{"tools": defs.Tools}); err != nil || len(listing)+len(defs.Instructions) >= 4000 {
			t.Errorf("%s: %d bytes of tools and %d of instructions: %v", mode, len(listing), len(defs.Instructions), err)
		}
	}
}
