package python

import (
	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
)

// webhookFiles returns a module with a constant for each webhook, which only those who receive them import.
func (g *generator) webhookFiles() []gen.File {
	if len(g.api.Webhooks) == 0 {
		return nil
	}
	f := g.newFile("webhooks.py")
	f.doc = doc{"The API's webhooks. Check a delivery with a `Verifier` before you parse it."}
	class, types := f.use(f.runtime("sdk.webhook"), "Webhook"), resultWriter(f)
	names := model.SettleEach(model.NewScope(constant), g.api.Webhooks, func(w *model.Webhook) model.Name { return w.Name })
	for i, w := range g.api.Webhooks {
		payload := types.annotation(w.Payload)
		f.line("\n", names[i], ": ", class, "[", payload, "] = ", class, "(\n    ", quote(w.Wire), ", lambda: ", payload, "\n)")
		f.body.WriteString(doc{}.quote(w.Doc).deprecated(w.Deprecated).render(""))
	}
	f.line("\n\ndef parse(name: str, body: bytes) -> ", f.use("typing", "Any"), ":")
	f.line(`    """Return the payload of the named webhook. For any other name, that is plain JSON."""`)
	f.line("    return ", f.use(f.runtime("sdk.webhook"), "parse_named"), "(globals().values(), name, body)")
	return []gen.File{f.finish()}
}
