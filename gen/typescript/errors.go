package typescript

import (
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// settleErrors comes after the document's types, so that it renames none.
func (ids *identifiers) settleErrors(types *model.Scope) {
	names := types.Settle([]model.Name{
		{Parts: []string{"error", "bodies"}, Kind: "map"},
		{Parts: []string{"error", "of"}, Kind: "action"},
	})
	ids.errorBodies, ids.errorOf = names[0], names[1]
}

// emitErrorTypes declares the bodies of each action's failures, and the type that narrows them by status.
func (g *generator) emitErrorTypes(s *source) {
	s.line("\n/** By action and then by status, the bodies that the API declares for failures. */")
	s.line("export interface ", g.names.errorBodies, " {")
	for _, r := range g.api.Resources {
		for _, a := range r.Actions {
			var choices []string // an error names its action, and not which binding was called
			for _, m := range a.Methods {
				choices = append(choices, g.errorBodies(m))
			}
			if bodies := strings.Join(distinct(choices), " | "); bodies != noErrorBodies {
				s.line("  ", quote(a.Ref()), ": ", bodies, ";")
			}
		}
	}
	s.line("}\n")
	s.line("/** An `APIError` of one action. Comparing its `status` narrows its `body`. */")
	s.line("export type ", g.names.errorOf, "<Action extends string> = tangram.DeclaredError<", g.names.errorBodies, ", Action>;")
}

const noErrorBodies = "{}"

func (g *generator) errorBodies(m *model.Method) string {
	if len(m.Errors) == 0 {
		return noErrorBodies
	}
	members := make([]string, len(m.Errors))
	for i, e := range m.Errors {
		key := property(e.Status)
		if status, err := strconv.Atoi(e.Status); err == nil {
			key = strconv.Itoa(status)
		}
		members[i] = key + ": " + g.typeOf(e.Type, use{})
	}
	return "{ " + strings.Join(members, "; ") + " }"
}

// emitErrorGuard writes isAPIError into the module "core", where a bundle that does not call it drops it.
func (g *generator) emitErrorGuard(s *source) {
	s.line("\n/** Reports whether error is an `APIError` of the action. Comparing its `status` then narrows its `body`. */")
	s.line("export function isAPIError<Action extends (typeof actions)[keyof typeof actions]>(")
	s.line("  error: unknown,\n  action: Action,\n): error is types.", g.names.errorOf, "<Action> {")
	s.line("  return tangram.isErrorOf(error, action);\n}")
}
