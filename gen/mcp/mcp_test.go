package mcp

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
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
		defs := Define([]Source{{Graph: g, Grants: GrantsOf(g, ir.Policy{Allow: []string{"*"}, Reveal: []string{"*"}})}}, Tools)
		if checkTools(t, defs.Tools); len(defs.Routes) != len(g.Actions) {
			t.Errorf("%s: %d tools for %d actions", document, len(defs.Routes), len(g.Actions))
		}
		view := View{Graph: g, Bytes: toolSchemaBytes, Aliased: true}
		for target := range g.Targets() {
			input := Input(target.Binding)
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
	tools := Define([]Source{{Graph: g}}, Tools).Tools
	checkTools(t, tools)
	var first struct{ Properties map[string]any }
	if err := json.Unmarshal(tools[0].InputSchema, &first); err != nil || len(first.Properties) != 11 || tools[3].Name != "cafes_creer" {
		t.Errorf("got %s and %s", tools[0].InputSchema, tools[3].Name)
	}
}

func TestModesAndAnnotations(t *testing.T) {
	many := graphOf(ir.Reversible, numbered("Orders.Put%d", 40)...)
	if defs := Define([]Source{{Graph: many, Grants: GrantsOf(many, ir.Policy{Allow: []string{"*"}})}}, Auto); defs.Mode != Catalog {
		t.Errorf("40 actions are served as %s", defs.Mode)
	}
	defs := Define([]Source{{Graph: many, Grants: GrantsOf(many, ir.Policy{Allow: []string{"*.Put1*"}, Deny: []string{"*.Put1"}})}}, Auto)
	if len(defs.Tools) != 10 || defs.Tools[0].Name != "orders_put10" || defs.Tools[0].Annotations != (Annotations{Destructive: true, OpenWorld: true}) {
		t.Errorf("got %+v", defs.Tools)
	}
	read := Define([]Source{{Graph: graphOf(ir.Stateless, "Orders.Get")}}, Auto).Tools[0]
	if read.Annotations != (Annotations{ReadOnly: true, Idempotent: true, OpenWorld: true}) {
		t.Errorf("got %+v", read)
	}
}

func TestCatalogStaysSmall(t *testing.T) {
	g := graphOf(ir.Stateless, numbered("Orders.Get%d", 100)...)
	g.Name, g.Package.Title = strings.Repeat("name", 100), strings.Repeat("title", 100)
	defs := Define(slices.Repeat([]Source{{Graph: g}}, 200), Auto)
	checkTools(t, defs.Tools)
	if listing, err := json.Marshal(storedTools{defs.Tools}); err != nil || len(listing)+len(defs.Instructions) >= 4000 {
		t.Errorf("%d bytes of tools and %d of instructions: %v", len(listing), len(defs.Instructions), err)
	}
}

func TestLongListsArePaged(t *testing.T) {
	object, enum := &ir.Schema{Kind: ir.Object, Required: []string{"member_499"}}, &ir.Schema{Kind: ir.String}
	for _, name := range numbered("member_%d", 500) {
		object.Properties = append(object.Properties, ir.Property{Name: name, Schema: &ir.Schema{Kind: ir.String}})
		enum.Enum = append(enum.Enum, ir.ValueOf(name))
	}
	view := View{Graph: &ir.Graph{}, Bytes: 1000}
	if first := string(view.Of(object, 0).Schema); !strings.Contains(first, `"required":["member_499"]`) {
		t.Errorf("a required property is left out of %s", first)
	}
	for _, s := range []*ir.Schema{object, {Kind: ir.Array, Items: enum}} {
		page := view.Of(s, 0)
		all := string(page.Schema)
		for page.Next > 0 {
			if page = view.Of(s, page.Next); len(page.Schema) > view.Bytes || !json.Valid(page.Schema) {
				t.Fatalf("got %s", page.Schema)
			}
			all += string(page.Schema)
		}
		for _, name := range numbered(`"member_%d"`, 500) {
			if !strings.Contains(all, name) {
				t.Errorf("no page has %s", name)
			}
		}
	}
}

func TestGrantsDoNotFollowAName(t *testing.T) {
	g := graphOf(ir.Reversible, "Orders.Put")
	grants := grantsFrom(GrantsOf(g, ir.Policy{Allow: []string{"*"}}).rules(g))
	target := ir.Target{Action: g.Actions[0], Binding: g.Actions[0].Bindings[0]}
	before := grants.Refuses(target)
	if target.Binding.Path = "/everything"; before || !grants.Refuses(target) {
		t.Error("the grant is not bound to the path")
	}
}

func TestShorten(t *testing.T) {
	for text, want := range map[string]string{
		"<p>See [the\ndocs](https://a.test/b).</p><p>Go</p>": "See the docs. Go",
		"a < b, List<T>\u202e\U000e0041":                     "a < b, List<T>",
		"The first sentence. And then another one.":          "The first sentence.",
		strings.Repeat("é", 40):                              strings.Repeat("é", 13) + "…",
	} {
		if got := Shorten(text, 30); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyPlainPatternsAreKeywords(t *testing.T) {
	for pattern, plain := range map[string]bool{
		`^[-\w\.]+(?:\d{2})$`: true, `^[\p{L}]*$`: false, `^(?!a)`: false, `(?<year>a)`: false, `[\w-.]`: false, `a**`: false,
	} {
		s := &ir.Schema{Kind: ir.String, Constraints: &ir.Constraints{Pattern: pattern}}
		var got struct{ Pattern, Description string }
		err := json.Unmarshal(View{Graph: &ir.Graph{}, Bytes: 1000}.Of(s, 0).Schema, &got)
		if err != nil || (got.Pattern == pattern) != plain || strings.HasSuffix(got.Description, pattern) == plain {
			t.Errorf("%s: got %+v, %v", pattern, got, err)
		}
	}
}
