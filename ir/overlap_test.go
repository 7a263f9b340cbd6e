package ir_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

// routes returns a graph of GETs, whose keys are "R." and the path. A variable named rest keeps slashes.
func routes(paths ...string) *ir.Graph {
	g := &ir.Graph{Name: "routes"}
	for _, path := range paths {
		b := &ir.Binding{Method: "GET", Path: path}
		for _, name := range ir.SplitTemplate(path) {
			if name == "rest" {
				b.Inputs = append(b.Inputs, &ir.Input{Name: name, Wire: name, In: ir.InPath, Schema: &ir.Schema{Kind: ir.String}, Slash: ir.KeepSlash})
			} else if name != "" {
				b.Inputs = append(b.Inputs, &ir.Input{Name: name, Wire: name, In: ir.InPath, Schema: &ir.Schema{Kind: ir.String}})
			}
		}
		g.Actions = append(g.Actions, &ir.Action{Resource: "R", Name: path, Effect: ir.Stateless, Bindings: []*ir.Binding{b}})
	}
	return g
}

func TestOverlaps(t *testing.T) {
	for _, test := range []struct {
		own, other string
		want       bool
	}{
		{"/a/{x}", "/a/b", true},
		{"/a/{x}", "/A/b/", true},
		{"/a/{x}", "/a/{y}:run", true},
		{"/a/{x}.json", "/a/b", true},
		{"/a/{x}/c", "/a/b/{y}", true},
		{"/a/v{x}", "/a/v2", true},
		{"/a/{rest}", "/a/b/{y}/c", true},
		{"/a/{rest}", "/a/{y}", true},
		{"/{x}/b", "/a/{rest}", true},
		{"/a/b", "/a/{x}", false},
		{"/a/{x}", "/a/{y}", false},
		{"/a/{x}:run", "/a/{y}", false},
		{"/a/{x}:run", "/a/{y}:stop", false},
		{"/a/v{x}", "/a/b", false},
		{"/a/{x}", "/b/c", false},
		{"/a/{rest}/c", "/a/b/d", false},
		{"/a/{x}", "/a/{rest}", false},
	} {
		overlaps := routes(test.own, test.other).Table(ir.Policy{}).Bindings[0].Overlaps
		if got := slices.Equal(overlaps, []string{"R." + test.other}); got != test.want {
			t.Errorf("%s beside %s has the overlaps %q", test.own, test.other, overlaps)
		}
	}
}

func TestOverlapsDoNotGrowWithTheSquare(t *testing.T) {
	var paths []string
	for i := range 500 {
		paths = append(paths, fmt.Sprintf("/{x}/b%d", i), fmt.Sprintf("/a%d/{y}", i))
	}
	for _, entry := range routes(paths...).Table(ir.Policy{}).Bindings {
		if len(entry.Overlaps) > 0 || !strings.Contains(string(entry.JSON()), `"overlapsAny":true`) {
			t.Fatalf("%s lists %d overlaps, or does not say that it has too many", entry.Key, len(entry.Overlaps))
		}
	}
}

func TestATableForOneActionKnowsTheOthersPaths(t *testing.T) {
	g := routes("/a/{x}", "/a/b", "/{rest}/b")
	whole, lean := g.Table(ir.Policy{}), g.TableFor(ir.Policy{}, g.Actions[0])
	if !slices.Equal(lean.Bindings[0].Overlaps, []string{"R./{rest}/b", "R./a/b"}) || lean.Bindings[0].JSON() != whole.Bindings[0].JSON() {
		t.Errorf("got %s, want %s", lean.Bindings[0].JSON(), whole.Bindings[0].JSON())
	}
}

func TestOverlapsThatAPathDoesNotTell(t *testing.T) {
	object := &ir.Input{Wire: "filter", In: ir.InQuery, Schema: &ir.Schema{Kind: ir.Object}, Serialization: ir.Serialization{Style: "form", Explode: true}}
	text := func(name string) *ir.Input {
		return &ir.Input{Wire: name, In: ir.InQuery, Schema: &ir.Schema{Kind: ir.String}}
	}
	for _, test := range []struct {
		own, other  string
		query       *ir.Input
		otherServer string
		want        bool
	}{
		{"/q", "/q?acl", object, "", true},
		{"/q", "/q?acl", text("ACL"), "", true},
		{"/q", "/q?acl", text("a"), "", false},
		{"/q", "/q?acl&b=1", text("acl"), "", false},
		{"/q?b=1", "/q?acl&b=1", text("acl"), "", true},
		{"/q?acl", "/q", object, "", false},
		{"/q", "/r?acl", object, "", false},
		{"/q?view={x}", "/q?view=logs", nil, "", true},
		{"/v/{x}", "/dump", nil, "https://a.test/api/v", true},
		{"/v/{x}", "/dump", nil, "https://a.test/api/w", false},
		{"/v/dump", "/{x}", nil, "https://a.test/api/v", false},
		{"/v/{x}", "/api/v/dump", nil, "https://a.test", true},
	} {
		g := routes(test.own, test.other)
		g.Servers = []ir.Server{{URL: "https://a.test/api/"}}
		own, other := g.Actions[0].Bindings[0], g.Actions[1].Bindings[0]
		if test.query != nil {
			own.Inputs = append(own.Inputs, test.query)
		}
		if test.otherServer != "" {
			other.Servers = []ir.Server{{URL: test.otherServer}}
		}
		if got := g.Table(ir.Policy{}).Bindings[0].OverlapsAny; got != test.want {
			t.Errorf("%s beside %s%s: overlapsAny is %v", test.own, test.otherServer, test.other, got)
		}
	}
}
