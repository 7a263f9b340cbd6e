// Package rehearsal watches a run against the mock, and keeps the least policy that would have let it pass.
//
//	recorder.go  the actions that were used, and the values in their paths
//	origins.go   whether a value is the caller's own, or came from an answer
//	policy.go    the policy that follows; text.go spells it
//	file.go      the file, which is never another's
//	stage.go     an agent's connection to a mock in this process
package rehearsal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Recorder keeps the policy of one run in a file. It is safe for concurrent use.
type Recorder struct {
	warn func(error)

	mu      sync.Mutex
	file    *file
	fault   error // of the last write
	sources []*source
	uses    map[*ir.Binding]*use
	places  map[placeKey]*place
	origins origins

	complete bool
}

// Open returns a recorder for the file at path, which must be new, empty or as a rehearsal left it.
// Warn hears when a call cannot be written down; each later one tries again.
func Open(path string, warn func(error)) (*Recorder, error) {
	f, err := openFile(path)
	if err != nil {
		return nil, err
	}
	return &Recorder{warn: warn, file: f, uses: map[*ir.Binding]*use{}, places: map[placeKey]*place{}}, nil
}

// Save makes the file hold the run so far, or fails. Before the first call, a new file grants
// nothing, and an earlier rehearsal's is kept: an agent's host may start a server that nobody uses.
func (r *Recorder) Save() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.uses) == 0 && len(r.file.held) > 0 && !r.complete {
		return nil
	}
	return r.file.write(r.policy())
}

// Complete says that the task has run to its end, so that Save writes its policy even if it made no call.
func (r *Recorder) Complete() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.complete = true
}

// A source is one of the run's APIs.
type source struct {
	*ir.Graph
	targets   map[string]ir.Target
	declared  map[string]bool        // the names of its types' fields
	variables map[string]bool        // the folded names in its paths
	client    func() *tangram.Client // which sends nothing
}

// Observer returns the mock's Observe hook for one source. Take them all before the first call.
// A call is in the file before the hook returns, and so before it is answered.
func (r *Recorder) Observer(g *ir.Graph) func(*wire.Call, *wire.Answer) {
	s := &source{Graph: g, targets: map[string]ir.Target{}, declared: declaredNames(g), variables: map[string]bool{}}
	s.client = sync.OnceValue(func() *tangram.Client {
		return tangram.NewClient(tangram.NewTable(string(g.Table(ir.Policy{}).JSON())))
	})
	for t := range g.Targets() {
		s.targets[t.Key()] = t
		for _, in := range pathInputs(t) {
			s.variables[fold(in.Wire)] = true
		}
	}
	r.sources = append(r.sources, s)
	return func(call *wire.Call, answer *wire.Answer) { r.observe(s, call, answer) }
}

func (r *Recorder) observe(s *source, call *wire.Call, answer *wire.Answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	valid := len(call.Failures) == 0
	// The mock knows a call by its path, which may spell another action than the one that was called.
	if meant := meantBy(call); meant != nil && (meant.Binding != call.Binding || !valid) {
		r.record(s, meant)
	}
	if valid {
		r.record(s, call)
	}
	r.origins.hear(call, answer, s.declared)
	err := r.file.write(r.policy())
	if err != nil && r.fault == nil {
		r.warn(err)
	}
	r.fault = err
}

// A use is what the calls of one binding had in common.
type use struct {
	*source
	ir.Target
	pattern string
	given   map[string]*constant // by folded name, wherever in the request that stood
	omitted map[string]bool      // the folded names that a pin would have filled in
}

// A placeKey is a variable with the path that leads to it. It tells the id of a label from that of a milestone.
type placeKey struct {
	*source
	path string
}

// A place is what one variable has held.
type place struct {
	constant
	name  string
	loose string // why it cannot be pinned though it never varied, or ""
}

// A constant is a value for as long as no other has been seen.
type constant struct {
	value  any
	varied bool
}

func (c *constant) see(value any) {
	text, isScalar := textOf(value)
	if c.value == nil && isScalar && len(text) <= longestValue {
		c.value = value
	}
	c.varied = c.varied || !isScalar || c.text() != text
}

func (c *constant) text() string {
	text, _ := textOf(c.value)
	return text
}

func (s *source) placeOf(t ir.Target, in *ir.Input) placeKey {
	before, _, _ := strings.Cut(t.Binding.Path, "{"+in.Wire+"}")
	return placeKey{s, before + "{" + in.Wire + "}"}
}

func pathInputs(t ir.Target) []*ir.Input {
	inputs := slices.DeleteFunc(slices.Clone(t.Binding.Inputs), func(in *ir.Input) bool { return in.In != ir.InPath })
	at := func(in *ir.Input) int { return strings.Index(t.Binding.Path, "{"+in.Wire+"}") }
	slices.SortStableFunc(inputs, func(a, b *ir.Input) int { return cmp.Compare(at(a), at(b)) })
	return inputs
}

func (r *Recorder) useOf(s *source, t ir.Target) *use {
	if r.uses[t.Binding] == nil {
		r.uses[t.Binding] = &use{s, t, s.patternFor(t), map[string]*constant{}, map[string]bool{}}
	}
	return r.uses[t.Binding]
}

func (r *Recorder) record(s *source, call *wire.Call) {
	r.useOf(s, call.Target).seeInputs(call)
	own, shifted := map[placeKey]any{}, false
	for _, in := range pathInputs(call.Target) {
		key, value := s.placeOf(call.Target, in), call.Input[in.Name]
		own[key] = value
		if r.places[key] == nil {
			r.places[key] = &place{name: in.Wire, loose: r.whyLoose(s, in, value)}
		}
		p := r.places[key]
		p.see(value)
		if shifted {
			p.loose = cmp.Or(p.loose, "it followed a value with a slash")
		}
		text, _ := textOf(value)
		shifted = shifted || strings.ContainsAny(text, `/\`)
	}
	for _, other := range s.spelt(call) {
		u := r.useOf(s, other)
		for _, in := range pathInputs(other) {
			u.see(in.Wire, own[s.placeOf(other, in)]) // where the paths have parted, this is not known
		}
	}
}

// whyLoose judges the first value of a place. Later answers can only repeat it.
func (r *Recorder) whyLoose(s *source, in *ir.Input, value any) string {
	text, _ := textOf(value)
	switch mark := s.MarkOf(in.Schema); {
	case mark != "" && mark != ir.Kept:
		return "it is a secret"
	case r.origins.supplied(text):
		return "an answer supplied it"
	case strings.TrimSpace(text) == "" || !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }):
		return "it is not plain text"
	}
	return ""
}

// spelt returns the other actions whose paths the call's arguments spell. A runtime asks the policy about them too.
func (s *source) spelt(call *wire.Call) (others []ir.Target) {
	stages, err := tangram.NewHostCall(s.client(), call.Key(), ir.Marshal(call.Input))
	if err != nil || stages.Validate(func(json.RawMessage) (tangram.File, error) { return tangram.File{Body: bytes.NewReader(nil)}, nil }) != nil {
		return nil
	}
	keys, _ := stages.Overlapping() // no policy lets a call pass for which this fails
	for _, key := range keys {
		others = append(others, s.targets[key])
	}
	return others
}

// seeInputs notes each name that a pin or a rule is held against.
func (u *use) seeInputs(call *wire.Call) {
	inPath := map[string]bool{}
	for _, in := range pathInputs(u.Target) {
		inPath[fold(in.Wire)] = true
	}
	for _, in := range u.Binding.Inputs {
		for _, name := range []string{in.Name, in.Wire} {
			if value, given := call.Input[in.Name]; given && in.Takes(name) {
				u.see(name, value)
			} else if in.Takes(name) && !inPath[fold(name)] {
				u.omitted[fold(name)] = true
			}
		}
	}
	// A name that the action does not declare counts as well. Only those in some path can matter.
	undeclared := func(name string, value any) {
		if u.variables[fold(name)] {
			u.see(name, value)
		}
	}
	body, _ := call.Body.(map[string]any)
	for name, value := range body {
		undeclared(name, value)
	}
	for name, values := range call.Request.URL.Query() {
		for _, value := range values {
			undeclared(name, value)
		}
	}
}

func (u *use) see(name string, value any) {
	name = fold(name)
	if u.given[name] == nil {
		u.given[name] = &constant{}
	}
	u.given[name].see(value)
}

// fold gives one name to those that a runtime takes for twins, such as Owner and owner[].
func fold(name string) string {
	name, _, _ = strings.Cut(strings.TrimLeft(name, "[ "), "[")
	return strings.ToLower(strings.TrimRight(name, "] "))
}

// patternFor returns the plainest pattern that matches t alone.
func (s *source) patternFor(t ir.Target) string {
	for _, pattern := range []string{t.Ref(), t.Binding.Route()} {
		if matched, _ := s.Match(pattern); len(matched) == 1 && matched[0] == t && !strings.Contains(pattern, "*") && s.CheckWidening(pattern) == nil {
			return pattern
		}
	}
	return t.Binding.ID
}
