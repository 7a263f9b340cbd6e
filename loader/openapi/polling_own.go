package openapi

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// lowerPollingSchema gives a binding the result that its x-tangram-polling spells out, so that its types are kept.
func (b *binder) lowerPollingSchema() {
	written := b.follow(b.op.Node.Get(pollingKey))
	if schema := written.Get("result").Get("schema"); schema != nil {
		defer b.within(b.op)()
		lowered := b.schema(rawSchema{node: schema, at: b.owner.child("final result")})
		b.binding.Polling = &ir.Polling{Result: &ir.Result{Encoding: ir.JSON, Accept: "application/json", Schema: lowered}}
	}
}

// A pollingReader reads one x-tangram-polling, and keeps the first fault in it.
type pollingReader struct {
	*binder
	g       *ir.Graph
	status  *ir.Schema // nil if the document does not say what a status holds
	invalid *extensionError
}

func (r *pollingReader) refuse(at *tree.Node, format string, args ...any) {
	r.invalid = cmp.Or(r.invalid, extensionErrorf(at, format, args...))
}

func (b *binder) ownPolling(g *ir.Graph, written *tree.Node) (*ir.Polling, *extensionError) {
	r := &pollingReader{binder: b, g: g}
	r.invalid = checkKeys(written, "status", "state", "success", "failure", "running", "error", "result", "intervalMs", "timeoutMs")
	p := &ir.Polling{
		Always:     !slices.ContainsFunc(b.binding.Responses, func(r *ir.Response) bool { return r.Status == "202" }),
		IntervalMs: r.duration(written.Get("intervalMs")), TimeoutMs: r.duration(written.Get("timeoutMs")),
	}
	links, statusResult := r.statusLinks(written.Get("status"))
	if statusResult != nil {
		r.status = statusResult.Schema
	}
	m := ir.Monitor{ByCode: written.Get("state") == nil}
	r.readStates(written, p, &m)
	r.readResult(written, statusResult, p, &m)
	for _, link := range links {
		m.Link = link
		p.Monitors = append(p.Monitors, m)
	}
	if r.invalid != nil {
		return nil, r.invalid
	}
	return p, nil
}

func (r *pollingReader) duration(written *tree.Node) int64 {
	n, err := strconv.ParseUint(written.Str(), 10, 31)
	if written != nil && (err != nil || n == 0) {
		r.refuse(written, "%s is not a time; write a positive whole number of milliseconds", written.JSON())
	}
	return int64(n)
}

// statusLinks returns where to poll, and what is found there if the document says.
func (r *pollingReader) statusLinks(written *tree.Node) ([]ir.Link, *ir.Result) {
	byHeader := []ir.Link{headerLink(operationLocation), headerLink(location)}
	if written == nil {
		return byHeader, nil
	}
	r.checkPart(written, "operation", "inputs", "url")
	link, result := r.link(written, ir.OfResponse)
	if link == nil {
		return byHeader, result
	}
	return []ir.Link{*link}, result
}

func (r *pollingReader) checkPart(written *tree.Node, keys ...string) {
	if !written.Is(tree.Object) {
		r.refuse(written, "%s must be an object with some of the keys %s", written.Key, strings.Join(keys, ", "))
	}
	r.invalid = cmp.Or(r.invalid, checkKeys(written, keys...))
}

func (r *pollingReader) readStates(written *tree.Node, p *ir.Polling, m *ir.Monitor) {
	if m.ByCode {
		for _, key := range []string{"success", "failure", "running", "error"} {
			if node := written.Get(key); node != nil {
				r.refuse(node, "%s means nothing without state; add where a status has its state, such as `state: status`", key)
			}
		}
		usual := r.usualPolling(r.g)
		p.Success, p.Failure, p.Running, p.Error, p.ErrorFails = usual.Success, usual.Failure, usual.Running, usual.Error, true
		m.States = distinctPaths(append(statePaths(r.g, r.status), usual.Monitors[0].States...))
		return
	}
	p.Started, p.Error = r.statusPath(written.Get("state")), r.statusPath(written.Get("error"))
	m.States = []ir.Path{p.Started}
	seen := map[string]string{}
	states := func(key string) []string { return r.states(written.Get(key), p.Started, seen) }
	p.Success, p.Failure, p.Running = states("success"), states("failure"), states("running")
	p.ErrorFails = len(p.Failure) == 0
	switch {
	case len(p.Success) == 0:
		r.refuse(written, "%s does not say which states are a success; add them, such as `success: [done]`", pollingKey)
	case len(p.Failure) == 0 && len(p.Error) == 0:
		r.refuse(written, "%s does not say how a failure shows; add its states, such as `failure: [failed]`, or its place, such as `error: error`", pollingKey)
	}
}

// stateNodes returns the states of a list, or the one that stands alone.
func stateNodes(written *tree.Node) []*tree.Node {
	if written == nil || written.Is(tree.Array) {
		return slices.Collect(written.Elements())
	}
	return []*tree.Node{written}
}

// states reads a list, and refuses a state that could never be met, or that has two meanings. Seen holds the list of each so far.
func (r *pollingReader) states(written *tree.Node, at ir.Path, seen map[string]string) (states []string) {
	var known []string
	if s := r.g.SchemaAt(cmp.Or(r.status, &ir.Schema{}), at); s != nil {
		for _, v := range r.g.Resolve(s).Enum {
			text, _ := v.Text()
			known = append(known, cmp.Or(text, string(v)))
		}
	}
	for _, node := range stateNodes(written) {
		state := ir.FoldState(node.Str())
		switch {
		case state == "" || node.Is(tree.Null):
			r.refuse(node, "%s is not a state; write text, a number, true or false", node.JSON())
		case seen[state] != "" && seen[state] != written.Key:
			r.refuse(node, "%s is under both %s and %s; keep one", node.JSON(), seen[state], written.Key)
		case len(known) > 0 && !slices.ContainsFunc(known, func(k string) bool { return ir.FoldState(k) == state }):
			r.refuse(node, "%s is not a state that %s can have; write one of %s", node.JSON(), at, strings.Join(known, ", "))
		}
		seen[state], states = written.Key, append(states, state)
	}
	return states
}

// statusPath reads a path into a status, or returns nil if none is written.
func (r *pollingReader) statusPath(written *tree.Node) ir.Path {
	at := pathOf(written)
	if written != nil && (len(at) == 0 || slices.Contains(at, "")) {
		r.refuse(written, "%s is not a path; write one such as status or job.state", written.JSON())
	}
	r.checkPath(written, "a status", r.status, at)
	return at
}

// checkPath refuses a path that a schema, which may be nil, leaves no room for.
func (r *pollingReader) checkPath(written *tree.Node, holder string, s *ir.Schema, at ir.Path) {
	for i := 0; s != nil && i < len(at); i++ {
		next := r.g.SchemaAt(s, at[i:i+1])
		if next == nil {
			var names []string
			for _, p := range r.g.Resolve(s).Properties {
				names = append(names, p.Name)
			}
			r.refuse(written, "%s has no %q; write one of its properties (%s), or add it to the schema", holder, at[:i+1], strings.Join(names, ", "))
		}
		s = next
	}
}

// readResult settles where the result is, and its type. Status is what a poll answers with, or nil.
func (r *pollingReader) readResult(polling *tree.Node, status *ir.Result, p *ir.Polling, m *ir.Monitor) {
	written := polling.Get("result")
	p.Result = cmp.Or(status, anyResult())
	if written == nil {
		if finished := r.finishedResult(); finished != nil && !p.Always && status == nil && m.ByCode {
			p.Result = finished
		}
		return
	}
	if isFalse(written) {
		p.Result = nil
		return
	}
	r.checkPart(written, "path", "operation", "inputs", "url", "schema")
	link, fetched := r.link(written, ir.OfStatus)
	m.ResultPath = r.statusPath(written.Get("path"))
	switch {
	case m.ResultPath != nil && (link != nil || fetched != nil):
		r.refuse(written.Get("path"), "the result is either at a path in the status, or fetched; remove path, or operation and url")
	case link != nil:
		m.Results, m.Apart, p.Result = []ir.Link{*link}, true, cmp.Or(fetched, anyResult())
	case m.ResultPath != nil:
		inner := r.g.SchemaAt(cmp.Or(r.status, &ir.Schema{}), m.ResultPath)
		s := *cmp.Or(inner, &ir.Schema{})
		s.OrNull = false // a success without it is an error
		p.Result = &ir.Result{Encoding: ir.JSON, Accept: "application/json", Schema: &s}
	}
	if spelled := r.binding.Polling; spelled != nil {
		p.Result = spelled.Result
	}
}

// link reads a url, an operation with its inputs, or a url with the operation that describes it.
// It returns nil for what is not written. An input that is not given is looked for by its name under latest.
func (r *pollingReader) link(written *tree.Node, latest string) (link *ir.Link, result *ir.Result) {
	if at := written.Get("url"); at != nil {
		link = &ir.Link{URL: r.value(at, latest)}
	}
	name, inputs := written.Get("operation"), written.Get("inputs")
	if inputs != nil && (name == nil || link != nil || !inputs.Is(tree.Object)) {
		r.refuse(inputs, "inputs must be a map that fills in an operation, without a url; write it as `{id: response.id}` beside operation")
	}
	if name == nil {
		return link, nil
	}
	target := r.bindingOf(name.Str())
	switch {
	case target == nil:
		r.refuse(name, "no operation has the id or route %s%s", name.JSON(), r.nearestOperation(name.Str()))
		return nil, nil
	case target.Method != http.MethodGet:
		r.refuse(name, "only a GET can be polled or fetched, and %s is %s; name another operation", name.JSON(), target.Route())
	case !slices.Equal(target.Servers, r.binding.Servers) && link == nil:
		r.refuse(name, "%s is on another server, where credentials do not go; name an operation on this one", name.JSON())
	}
	if link == nil {
		link = r.template(name, inputs, target, latest)
	}
	return link, resultOf(target)
}

func (r *pollingReader) nearestOperation(name string) string {
	var names []string
	for _, op := range r.operations {
		names = append(names, cmp.Or(op.ID, op.route()))
	}
	if nearest := ir.Nearest(name, names); nearest != "" {
		return "; did you mean " + strconv.Quote(nearest) + "?"
	}
	return `; write its operationId, or a route such as "GET /jobs/{id}"`
}

// template writes the URL of target with a number for each input that has a value.
func (r *pollingReader) template(name, inputs *tree.Node, target *ir.Binding, latest string) *ir.Link {
	for given := range inputs.Members() {
		if in := target.Input(given.Key); in == nil || in.In != ir.InPath && in.In != ir.InQuery {
			r.refuse(given, "%s has no input %q in its path or its query; correct or remove it", target.Route(), given.Key)
		}
	}
	link := new(ir.Link)
	slots := map[string]string{}
	var query []string
	for _, in := range target.Inputs {
		if in.In != ir.InPath && in.In != ir.InQuery || !in.Required && inputs.Get(in.Name) == nil {
			continue
		}
		slot := "{" + strconv.Itoa(len(link.Values)) + "}"
		link.Values = append(link.Values, r.inputValue(name, inputs.Get(in.Name), in, latest))
		if in.In == ir.InPath {
			slots[in.Wire] = slot
		} else {
			query = append(query, url.QueryEscape(in.Wire)+"="+slot)
		}
	}
	for literal, variable := range ir.SplitTemplate(target.EscapedPath()) {
		if variable != "" && slots[variable] == "" {
			r.refuse(name, "{%s} in %s is not an input; give the whole URL with url", variable, target.Route())
		}
		link.Template += literal + slots[variable]
	}
	for _, field := range query {
		separator := "?"
		if strings.Contains(link.Template, "?") {
			separator = "&"
		}
		link.Template += separator + field
	}
	return link
}

// inputValue returns what is written for an input, or else the value of its name that the call already has.
func (r *pollingReader) inputValue(name, written *tree.Node, in *ir.Input, latest string) ir.Path {
	switch answer := r.response(); {
	case written != nil:
		return r.value(written, latest)
	case latest == ir.OfStatus && r.status != nil && declares(r.g, r.status, ir.Path{in.Name}):
		return ir.Path{ir.OfStatus, in.Name}
	case answer != nil && declares(r.g, answer, ir.Path{in.Name}):
		return ir.Path{ir.OfResponse, in.Name}
	case r.binding.Input(in.Name) != nil && r.binding.Input(in.Name).Required:
		return ir.Path{ir.OfInput, in.Name}
	}
	r.refuse(name, "nothing gives %s its input %q; add it, such as `inputs: {%s: %s.id}`", name.JSON(), in.Name, in.Name, latest)
	return nil
}

// response returns the schema of the first answer, or nil.
func (r *pollingReader) response() *ir.Schema {
	if r.accepted() == nil && r.binding.Result != nil {
		return r.binding.Result.Schema
	}
	return r.responseSchema("202")
}

// value reads input.NAME, header.NAME, response.PATH or, where a status has come, status.PATH.
func (r *pollingReader) value(written *tree.Node, latest string) ir.Path {
	at := pathOf(written)
	switch {
	case len(at) == 2 && at[0] == ir.OfHeader && ir.IsToken(at[1]):
		at[1] = strings.ToLower(at[1])
	case len(at) > 1 && at[0] == ir.OfInput:
		if r.binding.Input(at[1]) == nil {
			r.refuse(written, "%s has no input %q; correct the name", r.binding.Route(), at[1])
		}
	case len(at) > 0 && at[0] == ir.OfResponse:
		r.checkPath(written, "the response", r.response(), at[1:])
	case len(at) > 0 && at[0] == ir.OfStatus && latest == ir.OfStatus:
		r.checkPath(written, "a status", r.status, at[1:])
	default:
		r.refuse(written, "%s does not say where a value is; write one such as %s.id, header.Location or input.name", written.JSON(), latest)
	}
	return at
}
