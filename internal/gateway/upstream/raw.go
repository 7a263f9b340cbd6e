package upstream

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

// RawMethods are those that a raw request may have.
var RawMethods = []string{
	http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
}

// IsRead reports whether a raw request with this method counts as Stateless.
func IsRead(method string) bool { return slices.Contains(RawMethods[:3], method) }

// Raw returns the action that stands for every raw request of a method, so that those
// take the path of any other call. Its inputs are path, query, body and contentType.
func (u *Upstream) Raw(method string) (ir.Target, bool) {
	t, ok := u.raw[method]
	return t, ok
}

func rawTargets(g *ir.Graph) map[string]ir.Target {
	const resource = "(raw)"
	targets, security, text := map[string]ir.Target{}, g.RawSecurity(), &ir.Schema{Kind: ir.String}
	for _, method := range RawMethods {
		a := &ir.Action{ID: ir.ActionID(g.Package.ID, resource, method), Resource: resource, Name: method, Summary: "A raw request", Effect: ir.Stateless}
		b := &ir.Binding{ID: a.ID, OperationID: a.ID, Method: method, Path: "/{path}", Security: security, Inputs: []*ir.Input{
			{Name: "path", In: ir.InPath, Wire: "path", Required: true, Schema: text, Serialization: ir.Serialization{Style: "simple"}, Slash: ir.KeepSlash},
			{Name: "query", In: ir.InQueryString, Wire: "query", Schema: &ir.Schema{Kind: ir.Object}, Serialization: ir.Serialization{Style: "form", Explode: true}},
		}}
		if !IsRead(method) {
			a.Effect = ir.Irreversible
			b.Body = &ir.Body{ContentType: "application/json", Encoding: ir.Text, Schema: text}
			b.Inputs = append(b.Inputs, &ir.Input{Name: "body", In: ir.InBody, Schema: text}, &ir.Input{Name: "contentType", In: ir.InContentType, Schema: text})
		}
		a.Bindings = []*ir.Binding{b}
		targets[method] = ir.Target{Action: a, Binding: b}
	}
	return targets
}

// Reached returns the actions that a raw request may be a call of. It errs towards more, as servers do.
func (u *Upstream) Reached(method, path string) ([]ir.Target, error) {
	keys, err := u.bare().Reached(method, (&url.URL{Path: path}).EscapedPath())
	return u.Targets(keys...), err
}

// Targets returns the declared actions among keys of the call table.
func (u *Upstream) Targets(keys ...string) (targets []ir.Target) {
	for _, key := range keys {
		if t, declared := u.targets[key]; declared {
			targets = append(targets, t)
		}
	}
	return targets
}
