package server

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
)

// ownPath is where the mock's own redirects and monitors lead, so that no client is sent to another host.
const ownPath = "/__mock/result"

// A finalState is where the answers of an API say how work is going.
type finalState struct {
	path    ir.Path
	polling *ir.Polling
	route   string // the only one that it holds for
}

// finalStates lists the places, in the operations that start work and in those that monitor it.
func (s *Server) finalStates() (states []finalState) {
	for t := range s.g.Targets() {
		p := t.Binding.Polling
		if p == nil {
			continue
		}
		own := shapeOf(t.Binding.EscapedPath())
		states = append(states, finalState{p.Started, p, own})
		for _, m := range p.Monitors {
			for _, path := range m.States {
				states = append(states, finalState{path, p, own}, finalState{path, p, shapeOf(m.Template)})
			}
		}
	}
	return slices.DeleteFunc(states, func(state finalState) bool { return len(state.path) == 0 })
}

// shapeOf returns a template without its query and its variables' names.
func shapeOf(template string) (shape string) {
	path, _, _ := strings.Cut(template, "?")
	for literal := range ir.SplitTemplate(path) {
		shape += literal + "*"
	}
	return shape
}

// finished returns an answer of b in which work has succeeded.
func (s *Server) finished(b *ir.Binding, schema *ir.Schema, value any) any {
	for _, state := range s.ends() {
		if _, has := fake.At(value, state.path); has && state.route == shapeOf(b.EscapedPath()) {
			value = s.succeeded(schema, value, state)
		}
	}
	return value
}

func (s *Server) succeeded(schema *ir.Schema, value any, state finalState) any {
	var choices []any
	if at := s.g.SchemaAt(schema, state.path); at != nil {
		for _, spelling := range s.g.Resolve(at).Enum {
			if text, _ := spelling.Text(); slices.Contains(state.polling.Success, ir.FoldState(text)) {
				choices = append(choices, text)
			}
		}
	}
	for _, name := range state.polling.Success {
		choices = append(choices, name)
	}
	if _, has := fake.At(value, state.polling.Error); has && len(state.polling.Error) > 0 {
		value = s.edit(schema, value, state.polling.Error, fake.Absent, nil)
	}
	return s.edit(schema, value, state.path, append(choices, true)...)
}

// addLinks gives a redirect its Location, and work that has been accepted its monitor.
func (s *Server) addLinks(header http.Header, call *wire.Call, r *reply) {
	if r.Status != http.StatusAccepted && (r.Status/100 != 3 || r.Status == http.StatusNotModified) {
		return
	}
	names := []string{"Location"}
	for _, m := range cmp.Or(call.Binding.Polling, &ir.Polling{}).Monitors {
		if len(m.URL) == 2 && m.URL[0] == ir.OfHeader {
			names = append(names, m.URL[1])
		}
	}
	for _, name := range names {
		header.Set(name, "http://"+call.Request.Host+ownPath+"?of="+url.QueryEscape(call.Binding.ID))
	}
}

var anything = &ir.Schema{}

// serveOwn answers at [ownPath] with a download, or with work that is done. It reports whether r was for that.
func (s *Server) serveOwn(w http.ResponseWriter, r *http.Request) bool {
	if r.URL.Path != ownPath {
		return false
	}
	t, err := s.g.Lookup(r.URL.Query().Get("of"))
	if err != nil {
		return false
	}
	call, p := &wire.Call{Target: t}, cmp.Or(t.Binding.Polling, &ir.Polling{})
	done := &reply{Answer: wire.Answer{Status: http.StatusOK, Value: map[string]any{}}}
	result := cmp.Or(p.Result, t.Binding.Result, &ir.Result{Schema: anything})
	if result.Schema == nil {
		file := s.file(call, "", nil)
		done.contentType, done.chunks = file.ContentType, [][]byte{file.Data}
		done.write(w, r)
		return true
	}
	done.Value = s.faker.Value(result.Schema, fake.Options{Key: t.Binding.ID})
	for _, m := range p.Monitors {
		if len(m.ResultPath) > 0 {
			done.Value = fake.With(nil, m.ResultPath, done.Value)
			break
		}
	}
	for _, m := range p.Monitors {
		for _, path := range m.States {
			done.Value = s.succeeded(anything, done.Value, finalState{path: path, polling: p})
		}
	}
	s.encode(call, nil, done)
	done.write(w, r)
	return true
}
