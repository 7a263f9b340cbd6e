// Package server plays an API from its graph.
//
//	guard ► read ► fault ► refuse, prefer, store or make up ► observe ► write
package server

import (
	"net/http"
	"net/url"
	"strconv"
	"sync"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/state"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Options vary a server. The zero value is valid.
type Options struct {
	// Seed decides the values that are made up, and which calls meet a fault.
	Seed   uint64
	Faults Faults
	State  state.Options
	// Observe hears of each call that reaches a binding, valid or not, before its answer is sent.
	// The answer has its status and its body, and a stream's Value is the list of its items.
	// It is called concurrently, and must change neither.
	Observe func(*wire.Call, *wire.Answer)
}

// A Server is the handler of one API. A request's host must be a loopback one, such as "localhost".
type Server struct {
	g       *ir.Graph
	options Options
	faker   *fake.Faker
	reader  *wire.Reader
	store   *state.Store

	made   sync.Map // madeKey to *reply
	counts sync.Map // *ir.Binding to the *atomic.Uint64 of its calls
	ends   func() []finalState
}

// New returns the server of g. It prepares nothing until a request needs it.
// The answers are better if g was loaded with KeepSamples.
func New(g *ir.Graph, options Options) (*Server, error) {
	s := &Server{g: g.Whole(), options: options}
	s.faker = fake.New(s.g, options.Seed)
	s.reader = wire.NewReader(s.g, s.faker)
	s.ends = sync.OnceValue(s.finalStates)
	var err error
	s.store, err = state.New(state.API{Graph: s.g, Faker: s.faker, Reader: s.reader, Usual: s.usual}, options.State)
	return s, err
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !admit(w, r) || s.serveOwn(w, r) {
		return
	}
	call, refusal := s.reader.Read(r)
	if call == nil {
		problem(refusal, nil).write(w, r)
		return
	}
	fault := s.faultFor(call)
	if fault.hinder(r.Context()) {
		drop(w)
		return
	}
	answer := s.answer(call, fault)
	if s.options.Observe != nil {
		s.options.Observe(call, &answer.Answer)
	}
	s.addLinks(w.Header(), call, answer)
	answer.write(w, r)
}

func (s *Server) answer(call *wire.Call, fault fault) *reply {
	if fault.status != 0 {
		return s.complete(call, fault.answer())
	} else if len(call.Failures) > 0 {
		return s.refuse(call)
	}
	preferred := preferenceOf(call.Request)
	if preferred == (preference{}) && !wantsStream(call) {
		if answer := s.store.Answer(call); answer != nil {
			if declared, _ := wire.Success(call.Binding); answer.Value != nil && declared.Schema != nil {
				answer.Value = s.finished(call.Binding, declared.Schema, answer.Value)
			}
			return s.complete(call, answer)
		}
	}
	return s.makeUp(call, preferred)
}

// usual returns the body that is made up for a request that asks for nothing in particular.
func (s *Server) usual(t ir.Target, status int) any {
	call := &wire.Call{Target: t, Request: &http.Request{URL: &url.URL{}}}
	return s.makeUp(call, preference{code: strconv.Itoa(status)}).Value
}
