package upstream

import (
	"net/http"
	"slices"
	"strings"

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

// Reaches reports whether a raw request may be a call of b. It errs towards yes, as servers do.
func Reaches(method, path string, b *ir.Binding) bool {
	if method != b.Method && (method != http.MethodHead || b.Method != http.MethodGet) {
		return false
	}
	template := b.Path[:strings.IndexAny(b.Path+"#", "?#")]
	given, declared := strings.Split(strings.Trim(path, "/"), "/"), strings.Split(strings.Trim(template, "/"), "/")
	spans := slices.ContainsFunc(b.Inputs, func(in *ir.Input) bool { return in.Slash == ir.KeepSlash })
	for i, segment := range declared {
		variable := strings.Contains(segment, "{")
		if i == len(given) || !variable && !strings.EqualFold(segment, given[i]) {
			return false
		} else if variable && spans {
			return true
		}
	}
	return len(given) == len(declared)
}
