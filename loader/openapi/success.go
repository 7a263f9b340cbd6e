package openapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// SetSuccess gives g the success test that is written as x-tangram-success is. False clears it.
func SetSuccess(g *ir.Graph, written *tree.Node) ir.Findings {
	if isFalse(written) {
		g.Success = nil
		return nil
	}
	test := &ir.SuccessTest{Path: pathOf(written.Get("path")), Equals: cmp.Or(written.Get("equals").JSON(), "true")}
	fault := checkKeys(written, "path", "equals")
	if fault == nil && len(test.Path) == 0 {
		fault = misreadAt(written, "%s does not say where a response tells of its success; add a path, such as `path: ok`", written.Key)
	}
	if fault == nil {
		g.Success = test
	}
	return fault.asError("success.invalid")
}

// inferSuccess finds the flag by which an API's answers say that a call failed, if its schemas show one.
func inferSuccess(g *ir.Graph) *ir.SuccessTest {
	for _, name := range []string{"ok", "success"} {
		if useOfFlag(g, name).isConvention() {
			return &ir.SuccessTest{Path: ir.Path{name}, Equals: "true"}
		}
	}
	return nil
}

// A flagUse counts how an API's responses declare one boolean property.
type flagUse struct {
	objects   int  // successes that are objects with properties
	declared  int  // those that have the flag
	pinned    int  // those in which it can only be true
	explained bool // in some response it can only be false, or stands beside an error
}

// isConvention holds if no success admits false, or if the flag is in most and comes with errors.
// A flag of a few operations, such as a health check's, is their data.
func (u flagUse) isConvention() bool {
	return u.pinned > 0 && u.pinned == u.declared || 2*u.declared > u.objects && (u.pinned > 0 || u.explained)
}

func useOfFlag(g *ir.Graph, name string) (use flagUse) {
	for t := range g.Targets() {
		successes := t.Binding.Successes()
		for _, r := range t.Binding.Responses {
			if r.Schema != nil {
				use.count(g, g.Resolve(r.Schema), name, slices.Contains(successes, r))
			}
		}
	}
	return use
}

func (u *flagUse) count(g *ir.Graph, body *ir.Schema, name string, success bool) {
	if success && len(body.Properties) > 0 {
		u.objects++
	}
	flag := body.Property(name)
	if flag == nil || g.Resolve(flag).Kind != ir.Boolean {
		return
	}
	values := g.Resolve(flag).Enum
	u.explained = u.explained || slices.Equal(values, []ir.Value{"false"}) ||
		slices.ContainsFunc(body.Properties, func(p ir.Property) bool { return strings.HasPrefix(strings.ToLower(p.Name), errorName) })
	if success {
		u.declared++
		if slices.Equal(values, []ir.Value{"true"}) {
			u.pinned++
		}
	}
}
