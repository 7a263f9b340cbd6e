package ir_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

// forge has a read and a write that take an owner, and a read that does not.
func forge() *ir.Graph {
	text, number := &ir.Schema{Kind: ir.String}, &ir.Schema{Kind: ir.Integer}
	owner := &ir.Input{Name: "owner", Wire: "owner", In: ir.InPath, Required: true, Schema: text}
	amount := &ir.Input{Name: "amount", Wire: "amount", In: ir.InQuery, Schema: number}
	action := func(resource, name string, effect ir.Effect, method, path string, inputs ...*ir.Input) *ir.Action {
		id := ir.ActionID("openapi/forge", resource, name)
		b := &ir.Binding{ID: ir.BindingID(id, name), OperationID: name, Method: method, Path: path, Inputs: inputs}
		return &ir.Action{ID: id, Resource: resource, Name: name, Effect: effect, Bindings: []*ir.Binding{b}}
	}
	return &ir.Graph{Name: "forge", Actions: []*ir.Action{
		action("Issues", "List", ir.Stateless, "GET", "/{owner}/issues", owner),
		action("Tips", "Create", ir.Reversible, "POST", "/{owner}/tips", owner, amount),
		action("Users", "Get", ir.Stateless, "GET", "/user"),
	}}
}

func scoped(t *testing.T, scopes string) ir.Policy {
	t.Helper()
	var p ir.Policy
	if err := json.Unmarshal([]byte(scopes), &p.Scopes); err != nil {
		t.Fatal(err)
	}
	return p
}

func decisions(g *ir.Graph, grant *ir.Grant) string {
	var all []ir.Decision
	for t := range g.Targets() {
		all = append(all, grant.Decide(t))
	}
	return fmt.Sprint(all)
}

func TestPresetsSelectOneEffect(t *testing.T) {
	for pattern, want := range map[string]int{"effect:Stateless": 2, "forge:effect:Reversible": 1, "effect:Irreversible": 0} {
		if matched, err := forge().Match(pattern); err != nil || len(matched) != want {
			t.Errorf("%s matches %d, want %d: %v", pattern, len(matched), want, err)
		}
	}
	if _, err := forge().Match("effect:reversible"); err == nil || !strings.Contains(err.Error(), `"effect:Reversible"`) {
		t.Error(err)
	}
}

func TestEachScopeDecidesWhoIsInside(t *testing.T) {
	g := forge()
	for scopes, want := range map[string]string{
		`[{"pin":{"owner":"a"}}]`:                                              "[allow allow deny]",
		`[{"pin":{"owner":"a"},"unpinned":["forge:Users.*"]}]`:                 "[allow allow allow]",
		`[{"pin":{"owner":"a","amount":1},"unpinned":["Users.*"]}]`:            "[deny allow allow]",
		`[{"pin":{"owner":"a"}},{"pin":{"owner":"a"},"unpinned":["Users.*"]}]`: "[allow allow deny]",
	} {
		p := scoped(t, scopes)
		p.Allow = []string{"*"}
		for _, graph := range []*ir.Graph{g, g.Narrowed(p.Scopes)} {
			if got := decisions(graph, g.Grant(p)); got != want {
				t.Errorf("%s: got %s, want %s", scopes, got, want)
			}
		}
	}
}

func TestALaterGraphCannotWidenAGrantsScopes(t *testing.T) {
	grant := forge().Grant(scoped(t, `[{"pin":{"owner":"a"},"unpinned":["Users.*"],"rules":[{"actions":["Tips.*"],"inputs":{"amount":{"maximum":5}}}]}]`))
	later := forge()
	later.Actions[1].Resource, later.Actions[2].Bindings[0].Path = "Gifts", "/everyone"
	targets := slices.Collect(later.Targets())
	if len(later.RulesFor(grant.Scopes, targets[1])) != 1 {
		t.Error("a new name lost the rule")
	}
	if grant.Inside(targets[2]) {
		t.Error("another operation is unpinned")
	}
}

func TestNarrowingOnlyAdds(t *testing.T) {
	g := forge()
	stored := func() *ir.Grant { return g.Grant(scoped(t, `[{"pin":{"owner":"7"}}]`)) }
	for want, later := range map[string]ir.Policy{
		"--unpinned":    scoped(t, `[{"pin":{"owner":"7"},"unpinned":["*"]}]`),
		"--reveal":      {Reveal: []string{"Tips.Create"}},
		"another value": scoped(t, `[{"pin":{"owner":"8"}}]`),
	} {
		if err := stored().Narrow(g, later); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	grant := stored()
	if err := grant.Narrow(g, scoped(t, `[{"pin":{"owner":7,"amount":1}}]`)); err != nil || decisions(g, grant) != "[deny deny deny]" {
		t.Error(err, decisions(g, grant))
	}
}

func TestTheViewLeavesTheGraphAndItsTableAlone(t *testing.T) {
	g := forge()
	p := scoped(t, `[{"pin":{"owner":"a"},"rules":[{"actions":["Tips.*"],"inputs":{"amount":{"maximum":5,"multipleOf":2}}}]}]`)
	before := string(g.Table(p).JSON())
	view := g.Narrowed(p.Scopes)
	const want = `{"type":"object","properties":{"amount":{"description":"By policy, amount must be at most 5 and be a multiple of 2.",` +
		`"type":"integer","maximum":5,"multipleOf":2}},"required":["amount"],"additionalProperties":false}`
	if got := view.InputSchema(view.Actions[1].Bindings[0]); got != want {
		t.Errorf("got %s", got)
	}
	if string(view.Table(p).JSON()) != before || string(g.Table(p).JSON()) != before {
		t.Error("the table changed")
	}
	if g.Table(p).Format() != "2" || g.Table(ir.Policy{}).Format() != "1" {
		t.Error("only a table with scopes has format 2")
	}
}

func TestARulesPatternIsTranslatedOnce(t *testing.T) {
	g := forge()
	once := g.Settle(scoped(t, `[{"rules":[{"actions":["Tips.*"],"inputs":{"owner":{"not":{"pattern":"^\\d$"}}}}]}]`).Scopes)
	const want = `{"not":{"pattern":"^[0-9]$","patternSource":"^\\d$"}}`
	for _, scopes := range [][]ir.Scope{once, g.Settle(once), g.Table(ir.Policy{Scopes: once}).API.Scopes} {
		if got := scopes[0].Rules[0].Inputs["owner"]; got != want {
			t.Errorf("got %s", got)
		}
	}
}

func TestRuleWithin(t *testing.T) {
	for _, c := range []struct {
		tight, loose ir.Value
		want         bool
	}{
		{`{"maximum":40}`, `{"maximum":50}`, true},
		{`{"maximum":50,"minimum":1,"type":"integer"}`, `{"maximum":50.0}`, true},
		{`{"enum":[10,20]}`, `{"maximum":50}`, true},
		{`{"enum":["a"]}`, `{"enum":["a","b"]}`, true},
		{`{"items":{"const":"a"},"maxItems":1}`, `{"items":{"enum":["a","b"]}}`, true},
		{`{"title":"t","not":{"const":1}}`, `{"not":{"const":1}}`, true},
		{`{"maximum":1}`, `{}`, true},
		{`{"maximum":51}`, `{"maximum":50}`, false},
		{`{"minimum":1}`, `{"maximum":50}`, false},
		{`{"maximum":40,"maxLength":9}`, `{"maximum":50}`, false}, // "9999" passes it
		{`{"enum":["9999"]}`, `{"maximum":50}`, false},
		{`{"pattern":"^ab"}`, `{"pattern":"^a"}`, false},
		{`{"maximum":40,"anyOf":[{"type":"string"},true]}`, `{"maximum":50}`, false},
		{`{}`, `{"maximum":50}`, false},
	} {
		if got := ir.RuleWithin(c.tight, c.loose); got != c.want {
			t.Errorf("%s within %s: got %t", c.tight, c.loose, got)
		}
	}
}

func TestATighterRuleAdmitsNoMore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	rule := func() ir.Value {
		var members []string
		for _, keyword := range []string{`"minimum":%d`, `"maximum":%d`, `"exclusiveMaximum":%d`, `"multipleOf":%d`, `"enum":[%d,4]`} {
			if random.IntN(3) == 0 {
				members = append(members, fmt.Sprintf(keyword, 1+random.IntN(6)))
			}
		}
		return ir.Value("{" + strings.Join(members, ",") + "}")
	}
	passes := func(rule ir.Value, n int) bool {
		s, err := ir.RuleSchema(rule)
		return err == nil && new(ir.Graph).CanSend(s, ir.Value(fmt.Sprint(n)))
	}
	tighter := 0
	for range 3000 {
		a, b := rule(), rule()
		if !ir.RuleWithin(a, b) {
			continue
		}
		tighter++
		for n := range 14 {
			if passes(a, n) && !passes(b, n) {
				t.Fatalf("%d passes %s, and not %s", n, a, b)
			}
		}
	}
	if tighter < 300 {
		t.Errorf("only %d pairs were compared", tighter)
	}
}
