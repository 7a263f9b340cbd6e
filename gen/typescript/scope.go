package typescript

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A client that is generated with scopes names the runtime's code for each kind that they have,
// so that no other client bundles it.

// scopeParts returns the expressions for the parts that enforce scopes.
func scopeParts(scopes []ir.Scope) []string {
	has := func(test func(ir.Scope) bool) bool { return slices.ContainsFunc(scopes, test) }
	return sortedSet(chosen([]mark{
		{"tangram.policyHide", has(func(s ir.Scope) bool { return len(s.Hide) > 0 })},
		{"tangram.policyPin", has(func(s ir.Scope) bool { return len(s.Pin) > 0 })},
		{"tangram.policyRules", has(func(s ir.Scope) bool { return len(s.Rules) > 0 })},
	}))
}

// limitsInputs reports whether the table has pins or rules.
func (p *pieces) limitsInputs() bool {
	return slices.ContainsFunc(p.API.Scopes, func(s ir.Scope) bool { return len(s.Pin)+len(s.Rules) > 0 })
}

// newCore returns the expression that makes a core from the variable "options".
func (p *pieces) newCore() string {
	start := "(" + quote(p.Format()) + ", " + template(p.coreAPI()) + ", "
	if len(p.API.Scopes) == 0 {
		return "tangram.newCore" + start + "options)"
	}
	return "tangram.newScopedCore" + start + array(scopeParts(p.API.Scopes), verbatim) + ", " + template(p.readPaths()) + ", options)"
}

var pathVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[^}]*\}`) })

// readPaths returns the path of each GET as a pattern. With them a core, which lacks the
// table, can tell a link that leads to no action from one that it cannot judge.
func (p *pieces) readPaths() ir.Value {
	paths := []string{}
	for _, b := range p.Bindings {
		if b.Method != http.MethodGet || !p.limitsInputs() {
			continue
		}
		path, _, _ := strings.Cut(cmp.Or(b.Template, b.Path), "?")
		path = pathVariable().ReplaceAllStringFunc(path, func(variable string) string {
			if slices.ContainsFunc(b.Inputs, func(in ir.TableInput) bool {
				return in.Slash == ir.KeepSlash && in.Wire != nil && "{"+*in.Wire+"}" == variable
			}) {
				return "**"
			}
			return "*"
		})
		if b.Server != nil {
			path = b.Server.Suffix + path
		}
		paths = append(paths, path)
	}
	slices.Sort(paths)
	return ir.Value(ir.Marshal(paths))
}

// outline returns what a core needs of a binding that another's arguments can spell.
// Pins and rules need to know its inputs, though not their schemas.
func (p *pieces) outline(key string) ir.Value {
	b := p.bindings[key]
	outline := b.Outline()
	if !p.limitsInputs() {
		return outline.JSON()
	}
	outline.Inputs = slices.Clone(b.Inputs)
	for i := range outline.Inputs {
		outline.Inputs[i].Schema = ir.TableSchema{Value: "{}"}
	}
	if b.Body != nil {
		outline.Body = &ir.TableBody{Encoding: b.Body.Encoding, Required: b.Body.Required, Schema: ir.TableSchema{Value: "{}"}}
	}
	return outline.JSON()
}
