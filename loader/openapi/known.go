package openapi

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const extensionPrefix = "x-tangram-"

// checkExtensions warns of those in our name space that nothing reads, since each was meant to change a call.
func (d *Document) checkExtensions(node *tree.Node) {
	ofPackages := []string{"upstream", "request-adapter", "response-adapter", "agent-view"}
	known := append([]string{
		"action", "resource", "effect", "idempotency-header", "pagination", "retry", "secret", "success", "webhooks", "swagger-paths",
		"search", // the platform's search across apps, which changes no call
	}, ofPackages...)
	for m := range node.Members() {
		switch name, ours := strings.CutPrefix(m.Key, extensionPrefix); {
		case !ours:
		case slices.Contains(ofPackages, name) && d.opts.Origin != ir.FromManifest:
			d.warn(m, "openapi.extension", "%s is ignored outside a Tangram package; give the package as the source", m.Key)
		case slices.Contains(known, name):
		case ir.Nearest(name, known) != "":
			d.warn(m, "openapi.extension", "%s is unknown, and is ignored; did you mean %s?", m.Key, extensionPrefix+ir.Nearest(name, known))
		default:
			d.warn(m, "openapi.extension", "%s is unknown, and is ignored; remove it, or update tangram-gen", m.Key)
		}
	}
}
