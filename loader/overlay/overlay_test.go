package overlay

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/theory/jsonpath"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func parse(t *testing.T, name, text string) *tree.File {
	t.Helper()
	file, findings := tree.Parse(name, []byte(text))
	if file == nil {
		t.Fatal(findings)
	}
	return file
}

func overlayOf(t *testing.T, version string, actions ...string) *tree.File {
	return parse(t, "o.yaml", "overlay: "+version+"\nactions:\n- "+strings.Join(actions, "\n- ")+"\n")
}

const sample = `{"z":1.50,"a":{"y":[1,2,3],"x":"s"},"l":[{"k":1},{"k":2},{"k":1}],"m":[[1]]}`

func TestActions(t *testing.T) {
	for _, c := range []struct{ name, version, actions, old, new string }{
		{"merge keeps order and digits", "1.1.0", `{target: $.a, update: {b: 12345678901234567890.0, x: t, y: [4]}}`, `[1,2,3],"x":"s"`, `[1,2,3,4],"x":"t","b":12345678901234567890.0`},
		{"root", "1.0.0", `{target: $, update: {z: 2}}`, `1.50`, `2`},
		{"primitive", "1.1.0", `{target: $.a.x, update: null}`, `"s"`, `null`},
		{"append", "1.0.0", `{target: $.a.y, update: {k: 1}}`, `[1,2,3]`, `[1,2,3,{"k":1}]`},
		{"concatenate", "1.1.0", `{target: $.m, update: [2, 3]}`, `[[1]]`, `[[1],2,3]`},
		{"a list is one entry in 1.0", "1.0.0", `{target: $.m, update: [2, 3]}`, `[[1]]`, `[[1],[2,3]]`},
		{"unless the target holds none", "1.0.0", `{target: $.a.y, update: [4, 5]}`, `[1,2,3]`, `[1,2,3,4,5]`},
		{"1.0 replaces another kind", "1.0", `{target: $.a, update: {x: [1]}}`, `"s"`, `[1]`},
		{"remove by filter", "1.1.0", `{target: "$.l[?@.k == 1]", remove: true}`, `{"k":1},{"k":2},{"k":1}`, `{"k":2}`},
		{"remove twice and nested", "1.1.0", `{target: "$.a.y[0,0,-1]", remove: true}` + "\n- " + `{target: "$.a..*", remove: true}`, `"y":[1,2,3],"x":"s"`, ``},
		{"remove wins", "1.1.0", `{target: $.z, update: 3, remove: true}`, `"z":1.50,`, ``},
		{"move", "1.1.0", "{target: $, update: {n: {}}}\n- {target: $.n, copy: '$.l[1]'}\n- {target: $.m, remove: true}", `"m":[[1]]`, `"n":{"k":2}`},
		{"copy into itself", "1.1.0", `{target: $.a.y, copy: $.a.y}`, `[1,2,3]`, `[1,2,3,1,2,3]`},
		{"each sees the last", "1.1.0", "{target: '$.l[*]', update: {k: 7}}\n- {target: '$.l[?@.k > 6]', remove: true}", `{"k":1},{"k":2},{"k":1}`, ``},
	} {
		t.Run(c.name, func(t *testing.T) {
			document := parse(t, "d.json", sample)
			findings := Apply(document, overlayOf(t, c.version, c.actions))
			if got, want := string(document.Root.JSON()), strings.Replace(sample, c.old, c.new, 1); got != want || findings != nil {
				t.Errorf("got  %s\nwant %s\n%v", got, want, findings)
			}
		})
	}
}

func TestFindings(t *testing.T) {
	for action, want := range map[string]string{
		`{target: $.a.yy, remove: true}`:      `o.yaml:3:4: error: the target matches nothing, so what it was to remove may still be there; correct or remove the action (there is no "yy"; did you mean "y"?)`,
		`{target: $.a.yy.*, remove: true}`:    `o.yaml:3:4: warning: the target matches nothing`,
		`{target: $.a.yy, update: 1}`:         `o.yaml:3:4: warning: the target matches nothing, so the action changes nothing; correct or remove it (there is no "yy"; did you mean "y"?)`,
		`{target: $.a.x-y, remove: true}`:     `o.yaml:3:4: error: "$.a.x-y" is not an RFC 9535 JSONPath`,
		`{target: $.a, updat: 1}`:             `did you mean "update"?`,
		`{target: $.a, remove: yes}`:          `remove is true or false`,
		`{target: $, remove: true}`:           `whole document`,
		`{target: $.a}`:                       `does nothing`,
		`{update: 1}`:                         `no target`,
		`{target: $.a, update: {x: [1]}}`:     `o.yaml:3:26: error: a list cannot be merged into a plain value (at d.json:1:28)`,
		`{target: $.a, update: 1}`:            `a plain value cannot be merged into an object`,
		`{target: $.a.*, update: 1}`:          `matches both a list and a plain value`,
		`{target: $.a, copy: $.l.*}`:          `matches 3`,
		`{target: $.a, copy: $.a, update: 1}`: `both update and copy`,
	} {
		document := parse(t, "d.json", sample)
		findings := Apply(document, overlayOf(t, "1.1.0", action))
		if len(findings) == 0 || !strings.Contains(findings[0].String(), want) || document.Root.JSON() != sample {
			t.Errorf("%s: got %v, want %s", action, findings, want)
		}
	}
	for _, text := range []string{"openapi: 3.1.0", "overlay: 2.0.0\nactions: []", "overlay: 1.0.0"} {
		if !Apply(parse(t, "d.json", sample), parse(t, "o.yaml", text)).Has(ir.Error) {
			t.Errorf("%q passed for an overlay", text)
		}
	}
}

func TestValuesKeepTheirPositions(t *testing.T) {
	document := parse(t, "d.json", sample)
	Apply(document, overlayOf(t, "1.1.0", `{target: $.a, update: {b: 1}}`))
	a := document.Root.Get("a")
	if got := fmt.Sprint(a.Get("x").Position(), a.Get("b").Position()); got != "d.json:1:28 o.yaml:3:26" {
		t.Error(got)
	}
}

func TestMirrorFollowsEveryEdit(t *testing.T) {
	targets := []string{"$", "$.*", "$..*", "$..k", "$.l[*]", "$..[0]", "$..[-1]", "$.a.y[1:]", "$..[?@.k]", "$.a"}
	values := []string{`1`, `[{"k":3}]`, `{"k":{"k":[]}}`, `{"a":{"y":[5]}}`}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		s, o := &indexedTree{root: parse(t, "d.json", sample).Root}, &overlay{legacy: random.IntN(2) == 0}
		for range 6 {
			a := action{remove: random.IntN(4) == 0, update: parse(t, "o", values[random.IntN(len(values))]).Root}
			a.target.Path = jsonpath.MustParse(targets[random.IntN(len(targets))])
			o.apply(a, s)
			if !reflect.DeepEqual(s.mirror, mirrorOf(s.root)) {
				t.Fatalf("after %s: %v is not %s", a.target, s.mirror, s.root.JSON())
			}
		}
	}
}
