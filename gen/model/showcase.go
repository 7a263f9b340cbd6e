package model

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// A Showcase is a method that a README shows, with what it belongs to.
type Showcase struct {
	Resource *Resource
	Action   *Action
	Method   *Method
}

// Showcase returns the method that is easiest to try among actions that are at
// least as strong as effect, or nil: a read before a change, then the one with
// the fewest required inputs and the shortest path.
func (api *API) Showcase(effect ir.Effect) *Showcase {
	var best *Showcase
	var least [5]int
	for _, r := range api.Resources {
		for _, a := range r.Actions {
			if slices.Index(ir.Effects, a.Effect) < slices.Index(ir.Effects, effect) {
				continue
			}
			for _, m := range a.Methods {
				if cost := (Showcase{r, a, m}).cost(); (best == nil || slices.Compare(cost[:], least[:]) < 0) && !m.Binding.Outside() {
					best, least = &Showcase{r, a, m}, cost
				}
			}
		}
	}
	return best
}

func (s Showcase) cost() [5]int {
	m := s.Method
	var deprecated, required, untyped int
	if m.Binding.Deprecated {
		deprecated = 1
	}
	if m.Result == nil {
		untyped = 1
	}
	for _, f := range m.Params {
		if f.Required {
			required++
		}
	}
	return [...]int{slices.Index(ir.Effects, s.Action.Effect), deprecated, required, untyped, strings.Count(m.Binding.Path, "/")}
}

// NeedsBaseURL reports whether the first of the servers, which is the default, is none that can be called.
func NeedsBaseURL(servers ...[]ir.Server) bool {
	for _, list := range servers {
		if len(list) > 0 {
			return list[0].Placeholder || !strings.HasPrefix(list[0].URL, "http")
		}
	}
	return true
}

// A VariableRow is a line in a README's table of credentials.
type VariableRow struct {
	Role   describe.Role
	Scheme string
	Names  string // as Markdown
}

// VariableRows lists the variables that hold g's credentials: the token's first, and then each scheme's.
func VariableRows(g *ir.Graph) (rows []VariableRow) {
	hasToken := len(g.Schemes) == 0
	for _, c := range describe.Credentials(g) {
		for _, v := range c.Variables {
			if v.Role == describe.Token {
				hasToken = true
			} else if v.Role != describe.Secret || c.Kind != ir.Basic { // the pair is easier to set
				rows = append(rows, VariableRow{v.Role, c.Scheme, "`" + strings.Join(v.Names, "`, `") + "`"})
			}
		}
	}
	if hasToken {
		rows = slices.Insert(rows, 0, VariableRow{Role: describe.Token, Names: "`" + g.TokenEnv() + "`"})
	}
	return rows
}
