package gen

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

func TestPoliciesOfEveryFormatGiveOneGrant(t *testing.T) {
	g := &ir.Graph{Name: "shop"}
	for name, effect := range map[string]ir.Effect{"Get": ir.Stateless, "List": ir.Stateless, "Put": ir.Reversible, "Delete": ir.Irreversible, "Moved": ir.Reversible} {
		b := &ir.Binding{ID: name + "@op", OperationID: name, Method: "POST", Path: "/" + name}
		g.Actions = append(g.Actions, &ir.Action{ID: name, Resource: "Orders", Name: name, Effect: effect, Bindings: []*ir.Binding{b}})
	}
	want := AgentPolicy{Grant: *g.Grant(ir.Policy{Allow: []string{"Orders.Put", "Orders.Delete"}, Deny: []string{"Orders.List"}, Reveal: []string{"Orders.Get"}})}
	const mcp = `{"format":"1","actions":[{"action":"Orders.Get","method":"POST","path":"/Get","reveal":true},
		{"action":"Orders.List","method":"POST","path":"/List","deny":true},{"action":"Orders.Put","method":"POST","path":"/Put","allow":true},
		{"action":"Orders.Delete","method":"POST","path":"/Delete","allow":true},{"action":"Orders.Moved","method":"POST","path":"/old","allow":true}]}`
	skill := regexp.MustCompile(`\{"action":("[\w.]+"),`).ReplaceAllString(mcp, "$1:{")
	skill = strings.NewReplacer(`"format":"1"`, `"backend":"https://a.test","backends":["https://a.test"],"files":"../f"`, ":[", ":{", "]}", "}}").Replace(skill)
	withBackend := AgentPolicy{Backend: "https://a.test", Backends: []string{"https://a.test"}, Files: "../f", Grant: want.Grant}
	for text, want := range map[string]AgentPolicy{mcp: want, skill: withBackend, string(want.JSON()): want, string(withBackend.JSON()): withBackend} {
		if got, err := decodePolicy(g, []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngives %s, %v", text, got.JSON(), err)
		}
	}
	if _, err := decodePolicy(g, []byte(`{"format":"99","actions":[]}`)); err == nil {
		t.Error("a later format was read")
	}
}
