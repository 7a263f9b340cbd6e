package typescript

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

func (g *generator) title() model.Text {
	return model.Text(cmp.Or(model.Text(g.graph.Package.Title).Line(), g.pkg))
}

func (g *generator) emitClient(s *source) {
	s.line("import * as tangram from ", g.runtimeModule("generated"), ";")
	arguments := "table, resources, options"
	if len(g.refined) > 0 {
		s.line(`import { refiners } from "./`, refinersModule, `.js";`)
		arguments += ", refiners"
	}
	s.line(`import { table } from "./table.js";`, "\n")
	s.comment("", comment{}.quote("A client for "+g.title().Sentence()))
	base := "OpenClient"
	if slices.Contains(slices.Collect(maps.Values(g.names.fields)), "request") {
		base = "BaseClient" // the resource keeps its name
	}
	s.line("export interface Client extends tangram.", base, " {")
	var resources []string
	for _, r := range g.api.Resources {
		s.comment("  ", comment{}.quote(r.Doc))
		s.line("  readonly ", g.names.fields[r], `: import("./`, g.names.modules[r], `.js").Methods;`)
		var methods []string
		for _, m := range r.Methods() {
			methods = append(methods, g.members(m)...)
		}
		resources = append(resources, quote(g.names.fields[r])+":{"+strings.Join(methods, ",")+"}")
	}
	s.line("}\n")
	s.line("/** Returns a client. An action that changes anything is refused unless `options.policy` allows it. */")
	s.line("export function createClient(options?: tangram.Options): Client {")
	s.line("  return tangram.newClient(", arguments, ");\n}\n")
	s.line("const resources = ", template("{\n"+strings.Join(resources, ",\n")+"\n}"), ";")
}

// members returns the JSON from which the runtime makes a binding's methods.
func (g *generator) members(m *model.Method) (members []string) {
	if !m.OnlyStreams() {
		members = append(members, quote(g.names.methods[m])+":"+quote(m.Key))
	}
	for _, it := range m.Iterators() {
		members = append(members, quote(g.names.iterators[it])+":["+quote(m.Key)+","+quote(walkOf(m, it))+"]")
	}
	if m.Wait != nil {
		members = append(members, quote(g.names.waiters[m])+":["+quote(m.Key)+`,"wait"]`)
	}
	return members
}

func (g *generator) emitCore(s *source) {
	s.line("import * as tangram from ", g.runtimeModule("generated"), ";")
	s.line(`import type * as actions from "./actions.js";`)
	s.line(`import type * as types from "./types.js";`, "\n")
	s.line("export * from ", g.runtimeModule("index"), ";\n")
	s.line("/** Returns what the functions of a resource's module take. A bundle then holds only those that it calls. */")
	s.line("export function createCore<Denied extends string = never>(")
	s.line("  options?: tangram.CheckedCoreOptions<Denied, (typeof actions)[keyof typeof actions]>,\n): tangram.Core {")
	s.line("  return ", g.pieces.newCore(), ";\n}")
	if suitsLeanCore(g.pieces.API) {
		s.line("\n/** Like `createCore`, for a smaller bundle. It takes few options, and retries only with `retry: retrying()`. */")
		s.line("export function createLeanCore<Denied extends string = never>(")
		s.line("  options?: tangram.CheckedLeanOptions<Denied, (typeof actions)[keyof typeof actions]>,\n): tangram.LeanCore {")
		if g.ImportRuntime {
			s.line("  tangram.checkFormat(", quote(g.pieces.Format()), ");")
		}
		s.line("  return tangram.newLeanCore(", template(g.pieces.leanAPI()), ", options);\n}")
	}
	g.emitErrorGuard(s)
}

// suitsLeanCore reports whether a token is all that an API's calls need of the options. A lean core has no
// code for scopes, connectors or signers, and none that keeps the parts of a basic credential out of errors.
func suitsLeanCore(api ir.TableAPI) bool {
	has := func(test func(ir.TableScheme) bool) bool { return slices.ContainsFunc(api.Schemes, test) }
	return len(api.Scopes) == 0 && api.Origin != ir.FromManifest && api.Blocked == "" &&
		(len(api.Schemes) == 0 || has(func(s ir.TableScheme) bool { return s.Token })) &&
		!has(func(s ir.TableScheme) bool {
			return s.Signer != "" || s.Signing != nil || s.Token && s.Kind == ir.Basic
		})
}

func (g *generator) emitActions(s *source) {
	s.line("// The actions, as a policy names them.\n")
	for _, r := range g.api.Resources {
		for _, a := range r.Actions {
			s.line("export const ", g.names.actions[a], " = ", quote(a.Ref()), ";")
		}
	}
	if len(g.api.Resources) == 0 {
		s.line("export {};")
	}
}

// reexport returns what emits a module that is the runtime's of the same name.
func (g *generator) reexport(name string) func(*source) {
	return func(s *source) { s.line("export * from ", g.runtimeModule(name), ";") }
}
