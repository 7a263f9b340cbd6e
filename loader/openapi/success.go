package openapi

import (
	"cmp"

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
