package openapi

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const (
	pollingKey  = "x-tangram-polling"
	codePolling = "polling.invalid"
)

// The headers that point to a monitor, in lower case.
const (
	asyncOperation    = "azure-asyncoperation"
	operationLocation = "operation-location"
	location          = "location"
)

// The states that APIs commonly report, as [ir.FoldState] writes them. The false is that of a flag such as done.
const (
	usualSuccesses = "succeeded success successful completed complete done finished ready true"
	usualFailures  = "failed failure error errored canceled cancelled aborted rejected terminated timedout expired"
	usualRunning   = "notstarted created new accepted submitted received queued enqueued scheduled pending waiting " +
		"starting started running inprogress processing working executing retrying canceling cancelling false"
)

// The objects in a status that commonly hold its state, and the other properties that tell of work.
// A percentage is a state that is unknown until it is 100, since the scale may be another.
const (
	usualHolders = "job task operation data"
	usualSigns   = "Status State phase jobStatus job_status taskStatus task_status finished progress percentComplete percent_complete"
	fullProgress = "100"
)

// poll decides which bindings are long-running, and how to wait for each.
func (d *Document) poll(g *ir.Graph) {
	infers := !isFalse(d.root.Root.Get(pollingKey))
	for _, b := range d.binders {
		done := d.within(b.op)
		switch written := b.follow(b.op.Node.Get(pollingKey)); {
		case isFalse(written):
		case written.True():
			b.binding.Polling = b.usualPolling(g)
		case written != nil:
			var invalid *extensionError
			b.binding.Polling, invalid = b.ownPolling(g, written)
			if invalid != nil {
				b.fail(invalid.at, codePolling, "%s", invalid.reason)
			}
		case !infers || b.binding.Stream != nil && b.binding.Stream.Only:
		case b.op.Node.Get("x-ms-long-running-operation").True():
			b.binding.Polling = b.autorestPolling(g)
		case b.op.Method != http.MethodGet && b.op.Method != http.MethodHead && b.pointsToMonitor():
			b.binding.Polling = b.usualPolling(g)
		}
		done()
	}
}

func (b *binder) accepted() *tree.Node {
	return b.follow(b.follow(b.op.Node.Get("responses")).Get("202"))
}

// pointsToMonitor reports whether the operation declares a 202 with a header that says where to follow it.
func (b *binder) pointsToMonitor() bool {
	for header := range b.accepted().Get("headers").Members() {
		if slices.Contains([]string{asyncOperation, operationLocation, location}, strings.ToLower(header.Key)) {
			return true
		}
	}
	return false
}

func headerLink(name string) ir.Link { return ir.Link{URL: ir.Path{ir.OfHeader, name}} }

var resourceLocation = ir.Link{URL: ir.Path{ir.OfStatus, "resourceLocation"}}

// usualPolling follows HTTP's convention: a header leads to an answer that is a 202, or has a usual state, until the end.
func (b *binder) usualPolling(g *ir.Graph) *ir.Polling {
	p := &ir.Polling{
		Success: append(strings.Fields(usualSuccesses), fullProgress), Failure: strings.Fields(usualFailures), Running: strings.Fields(usualRunning),
		Error: ir.Path{"error"}, ErrorFails: true, Result: b.finishedResult(),
	}
	m := ir.Monitor{ByCode: true}
	status := b.linkedResult()
	m.States = slices.Concat(statePaths(g, status.Schema), statePaths(g, b.responseSchema("202")), []ir.Path{{"status"}, {"state"}, {"done"}})
	switch {
	case p.Result == nil:
		p.Result = status
	case p.Result.Schema == nil || !slices.ContainsFunc(m.States, func(at ir.Path) bool { return declares(g, p.Result.Schema, at) }):
		m.Apart, m.Results = true, []ir.Link{resourceLocation, {URL: ir.Path{ir.OfStatusHeader, location}}}
	default: // its own states are no sign that it is unfinished, unless they are those of work
		m.States = slices.DeleteFunc(m.States, func(at ir.Path) bool { return isOtherEnum(g, g.SchemaAt(p.Result.Schema, at)) })
	}
	m.States = distinctPaths(slices.Concat(m.States, b.signsOfWork(g)))
	for _, header := range []string{asyncOperation, operationLocation, location} {
		if header != asyncOperation || b.declaresHeader(header) {
			m.Link, m.Eager = headerLink(header), header != location
			p.Monitors = append(p.Monitors, m)
		}
	}
	return p
}

// signsOfWork returns the other places where a status may tell of the work, so that it is not taken
// for the result. A place that the operation's own result declares is no such sign.
func (b *binder) signsOfWork(g *ir.Graph) (paths []ir.Path) {
	for _, holder := range strings.Fields(usualHolders) {
		paths = append(paths, ir.Path{holder, "status"}, ir.Path{holder, "state"})
	}
	for _, name := range strings.Fields(usualSigns) {
		paths = append(paths, ir.Path{name})
	}
	result := b.finishedResult()
	return slices.DeleteFunc(paths, func(at ir.Path) bool {
		return result != nil && result.Schema != nil && declares(g, result.Schema, at[:1])
	})
}

func (b *binder) declaresHeader(name string) bool {
	for header := range b.successHeaders() {
		if strings.EqualFold(header, name) {
			return true
		}
	}
	return false
}

func distinctPaths(paths []ir.Path) (kept []ir.Path) {
	for _, p := range paths {
		if !slices.ContainsFunc(kept, func(other ir.Path) bool { return slices.Equal(other, p) }) {
			kept = append(kept, p)
		}
	}
	return kept
}

func anyResult() *ir.Result {
	return &ir.Result{Encoding: ir.JSON, Accept: "application/json", Schema: &ir.Schema{}, Optional: true}
}

// linkedResult returns the result of the one GET that the 202 links to, or else one of any type.
func (b *binder) linkedResult() *ir.Result {
	var found []*ir.Result
	for link := range b.accepted().Get("links").Members() {
		if other := b.bindingOf(b.follow(link).Get("operationId").Str()); other != nil && other.Method == http.MethodGet && other.Result != nil {
			found = append(found, resultOf(other))
		}
	}
	if len(found) != 1 || found[0] == nil {
		return anyResult()
	}
	return found[0]
}

// bindingOf returns the binding with an operation id or a route, or nil.
func (d *Document) bindingOf(name string) *ir.Binding {
	for _, other := range d.binders {
		if name != "" && (other.op.ID == name || other.op.route() == name) {
			return other.binding
		}
	}
	return nil
}

func (b *binder) responseSchema(status string) *ir.Schema {
	for _, r := range b.binding.Responses {
		if r.Status == status {
			return r.Schema
		}
	}
	return nil
}

func (b *binder) finishedResult() *ir.Result { return resultOf(b.binding) }

// resultOf returns what a binding's first success with a body holds, leaving out a 202. It is nil if there is none.
func resultOf(b *ir.Binding) *ir.Result {
	finished := slices.DeleteFunc(b.Successes(), func(r *ir.Response) bool { return r.Status == "202" })
	i := slices.IndexFunc(finished, func(r *ir.Response) bool { return r.Encoding != "" })
	if i < 0 {
		return nil
	}
	optional := slices.ContainsFunc(finished, func(r *ir.Response) bool { return r.Status == "204" })
	return &ir.Result{Encoding: finished[i].Encoding, Accept: finished[i].ContentType, Schema: finished[i].Schema, Optional: optional}
}

// declares reports whether s names a property at a path.
func declares(g *ir.Graph, s *ir.Schema, at ir.Path) bool {
	holder := g.SchemaAt(s, at[:len(at)-1])
	return holder != nil && g.Resolve(holder).Property(at[len(at)-1]) != nil
}

// statePaths finds the properties of s, or of an object in it, whose values are the states of work. S may be nil.
func statePaths(g *ir.Graph, s *ir.Schema) (paths []ir.Path) {
	if s == nil {
		return nil
	}
	var nested []ir.Path
	for _, p := range g.Resolve(s).Properties {
		if isStateEnum(g, p.Schema) {
			paths = append(paths, ir.Path{p.Name})
		}
		for _, inner := range g.Resolve(p.Schema).Properties {
			if isStateEnum(g, inner.Schema) {
				nested = append(nested, ir.Path{p.Name, inner.Name})
			}
		}
	}
	return append(paths, nested...)
}

func isStateEnum(g *ir.Graph, s *ir.Schema) bool {
	lists := func(usual string) bool {
		return slices.ContainsFunc(g.Resolve(s).Enum, func(v ir.Value) bool {
			text, _ := v.Text()
			return slices.Contains(strings.Fields(usual), ir.FoldState(text))
		})
	}
	return lists(usualRunning) && (lists(usualSuccesses) || lists(usualFailures))
}

// isOtherEnum reports whether s, which may be nil, lists values that are not the states of work.
func isOtherEnum(g *ir.Graph, s *ir.Schema) bool {
	return s != nil && len(g.Resolve(s).Enum) > 0 && !isStateEnum(g, s)
}

// autorestPolling follows the rules of x-ms-long-running-operation. Any state but three means that the work goes on.
func (b *binder) autorestPolling(g *ir.Graph) *ir.Polling {
	options := b.op.Node.Get("x-ms-long-running-operation-options")
	p := &ir.Polling{
		Success: []string{"succeeded"}, Failure: []string{"failed", "canceled", "cancelled"}, Error: ir.Path{"error"}, Result: b.finishedResult(),
	}
	if named := path.Base(options.Get("final-state-schema").Str()); g.Types[named] != nil {
		p.Result = &ir.Result{Encoding: ir.JSON, Accept: "application/json", Schema: &ir.Schema{Ref: named}}
	}
	status, provisioning := ir.Path{"status"}, ir.Path{"properties", "provisioningState"}
	writes := b.op.Method == http.MethodPut || b.op.Method == http.MethodPatch
	if accepted := b.responseSchema("202"); p.Result == nil && writes && accepted != nil {
		p.Result = &ir.Result{Encoding: ir.JSON, Accept: "application/json", Schema: accepted} // the resource, before it is ready
	}
	results := b.autorestResults(options.Get("final-state-via"), writes)
	if p.Result == nil {
		results = nil
	}
	byCode := ir.Monitor{Link: headerLink(location), ByCode: true, States: []ir.Path{provisioning}}
	if p.Result == nil || p.Result.Schema != nil && (!declares(g, p.Result.Schema, status) || isStateEnum(g, g.SchemaAt(p.Result.Schema, status))) {
		byCode.States = append(byCode.States, status)
	}
	if len(results) > 0 && results[0].Own {
		byCode.Results = results
	}
	p.Monitors = []ir.Monitor{
		{Link: headerLink(asyncOperation), Eager: true, States: []ir.Path{status}, Results: results},
		{Link: headerLink(operationLocation), Eager: true, States: []ir.Path{status}},
		byCode,
	}
	if len(results) > 0 {
		p.Monitors[1].Results = append([]ir.Link{resourceLocation}, results...)
	}
	if writes {
		p.Started, p.AtOnce = provisioning, true
		p.Monitors = append(p.Monitors, ir.Monitor{Link: ir.Link{Own: true}, ByCode: true, States: []ir.Path{provisioning}})
	}
	return p
}

// autorestResults returns where the result is once a monitor with a state has succeeded. With none, it is that status.
func (b *binder) autorestResults(written *tree.Node, writes bool) []ir.Link {
	via, own := cmp.Or(written.Str(), location), ir.Link{Own: true}
	if !slices.Contains([]string{location, "original-uri", "azure-async-operation", operationLocation}, via) {
		b.note(written, codePolling, "final-state-via %s is ignored; write azure-async-operation, location, original-uri or operation-location", written.JSON())
		via = location
	}
	switch {
	case writes && written.Str() == location:
		return []ir.Link{headerLink(location), own}
	case writes, via == "original-uri":
		return []ir.Link{own}
	case via == location:
		return []ir.Link{headerLink(location)}
	}
	return nil
}
