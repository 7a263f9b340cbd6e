package python

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
)

// reexported are the runtime's names that a client's package has too.
const reexported = `APIError AsyncDownload Binding Call DecodeError Download Failure File InputError Limits
	NoBaseURLError Omit Options Policy PolicyError Request Response Result TangramError Transport TransportError`

// reexportedLazily are those that few programs need, and whose modules no call imports.
const reexportedLazily = `Access AuditEvent AuditLog DryRunError Gateway GatewayEvent OAuth Preview Rule Stage Token Trace Verifier WebhookError raw_response`

func (g *generator) packageFiles() []gen.File {
	resources := g.newFile("resources/__init__.py")
	resources.doc = doc{"The client's resources, each imported on first use."}
	testing := g.newFile("testing.py")
	testing.doc = doc{"Transports for testing code that uses the client."}
	doubles := each([]string{"Fake", "Recorder", "Replay"}, func(name string) string { return quote(testing.use(testing.runtime("testing"), name)) })
	testing.line("\n__all__ = [", strings.Join(doubles, ", "), "]")
	files := []gen.File{g.initFile(), g.clientFile(), resources.finish(), testing.finish(), {Path: g.folder + "py.typed", Data: []byte{}}}
	if g.ImportRuntime {
		files = append(files, g.versionFile())
	}
	return append(files, g.errorFiles()...)
}

func (g *generator) initFile() gen.File {
	f := g.newFile("__init__.py")
	f.doc = doc{"A client for " + strings.TrimRight(g.title(), ".") + ". Start with `Client` or `AsyncClient`."}.
		quote(model.Text(g.graph.Package.Description))
	f.line("\nfrom typing import TYPE_CHECKING\n")
	if g.ImportRuntime {
		f.line("from . import _version as _version  # first, since the other imports may fail on a runtime that does not fit")
	}
	f.line("from . import models, params\nfrom ._client import Action, AsyncClient, Client")
	names, constants := strings.Fields(reexported), []string{"OMIT"} // which linters want first
	f.body.WriteString(fromImport("", f.runtime(""), slices.Concat(constants, names)))
	lazy := strings.Fields(reexportedLazily)
	checked, index := fromImport("    ", f.runtime(""), lazy), f.runtime("")+" "+reexportedLazily+`\n`
	if g.hasErrorBodies() {
		checked, index, lazy = "    from . import errors\n"+checked, index+`.errors errors\n`, append(lazy, "errors")
	}
	f.line("\nif TYPE_CHECKING:\n", checked, "else:\n    from ", f.runtime("sdk"), " import lazy_exports as _lazy\n")
	f.line("    __getattr__, _ = _lazy(__name__, \"", index, "\")")
	names = slices.Concat(names, lazy, []string{"Action", "AsyncClient", "Client", "models", "params"})
	slices.Sort(names)
	f.line("\n__all__ = ", bracketed("", "[", each(slices.Concat(constants, names), quote), "]"))
	return f.finish()
}

func (g *generator) versionFile() gen.File {
	f := g.newFile("_version.py")
	f.line("\n", f.use(f.runtime("sdk"), "require_interface"), "(", quote(g.pkg), ", ", runtimeInterface, ")")
	return f.finish()
}

func (g *generator) clientFile() gen.File {
	f := g.newFile("_client.py")
	f.declares = func(name string) bool { return name == "Client" || name == "AsyncClient" }
	f.imports[imported{module: "httpx2", checkOnly: true}] = true
	members := append(each(g.api.Resources, func(r *model.Resource) string { return g.names.resources[r].attribute }), "__init__")
	for _, kind := range flavours() {
		about := doc{"A client for " + strings.TrimRight(g.title(), ".") + ", with an attribute for each resource."}.
			say("An action that changes anything is refused unless the client's policy allows it.",
				"`Options` describes the keywords. Close the client, or use it as a context manager.")
		base := f.use(f.runtime("sdk.client"), kind.prefix+"Client")
		end := f.class(kind.prefix+"Client", base, about, members)
		options := f.useForChecking("typing_extensions", "Unpack") + "[" + f.use(f.runtime(""), "Options") + "]"
		f.line("    def __init__(\n        self, *, http_client: httpx2.", kind.prefix, "Client | None = None, **options: ", options, "\n    ) -> None:")
		f.line("        super().__init__(", f.use(f.own("_table"), "TABLE"), ", http_client=http_client, **options)")
		for _, r := range g.api.Resources {
			ids := g.names.resources[r]
			module, class := f.own("resources."+ids.module), kind.prefix+ids.class
			remark := ""
			if ids.attribute == "request" { // the resource has the name, and the runtime's method moves aside
				f.line("\n    request_ = ", base, ".request")
				remark = "  # type: ignore[override]"
			}
			f.line("\n    @", f.use("functools", "cached_property"), "\n    def ", ids.attribute, "(self) -> ", f.useForChecking(module, class), ":", remark)
			f.line(doc{}.quote(r.Doc).render("        "), "        from ", module, " import ", class, "\n\n        return ", class, "(self)")
		}
		end()
	}
	g.writeActions(f)
	return f.finish()
}

func (g *generator) writeActions(f *file) {
	f.line("\n\nclass Action:\n    \"\"\"The actions, as a policy or a fake names them.\"\"\"")
	for _, r := range g.api.Resources {
		f.line()
		for _, a := range r.Actions {
			f.line("    ", g.names.actions[a], ": ", f.use("typing", "Final"), " = ", quote(a.Ref()))
		}
	}
}

func (g *generator) pyproject() gen.File {
	note := ""
	if g.ImportRuntime {
		note = "# The package also needs tangram_runtime, installed from tangram-gen's runtime/python.\n"
	}
	text := fmt.Appendf(nil, `[build-system]
requires = ["flit_core>=3.9,<5"]
build-backend = "flit_core.buildapi"

[project]
name = %q
version = "0.1.0"
description = %s
requires-python = ">=3.10"
%sdependencies = ["httpx2>=2.12,<3", "pydantic>=2.11,<3", "typing-extensions>=4.13"]

[tool.flit.module]
name = %[1]q

[tool.ruff]
target-version = "py310"
`, g.pkg, quote("A client for "+g.title()), note)
	return gen.File{Path: "pyproject.toml", Data: text, Seed: true}
}

// webhookFiles returns a module with a constant for each webhook, which only those who receive them import.
func (g *generator) webhookFiles() []gen.File {
	if len(g.api.Webhooks) == 0 {
		return nil
	}
	f := g.newFile("webhooks.py")
	f.doc = doc{"The API's webhooks. Check a delivery with a `Verifier` before you parse it."}
	class, types := f.use(f.runtime("sdk.webhook"), "Webhook"), resultWriter(f)
	var names []string
	scope := model.NewScope(constant)
	for _, group := range g.api.WebhookGroups {
		names = append(names, model.SettleEach(scope, group.Webhooks, func(w *model.Webhook) model.Name { return w.Name })...)
	}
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
