package plan

import (
	"context"
	"encoding/json"
	"io/fs"
	"slices"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Host is where plans are shown and applied.
type Host struct {
	// Backend makes the reads and sends the steps. A step comes with [agent.Call.Once], and with
	// a Confirm that answers for the approval. A read comes with neither, and needs no approval.
	Backend agent.Backend
	Subject string                    // who applies the plan, where a host has several callers
	Account string                    // the sign-in that is used; an approval is bound to it, but a finished plan stays so under another
	BaseURL func(agent.Target) string // where a call goes, without any secret
	Files   fs.FS                     // of uploads, or nil
}

// A Run is a plan in which every step is valid and none is denied, for one caller of one host.
type Run struct {
	// Digest is what an approval is bound to: the plan's id, its steps and files, the graphs, the base URLs and the subject.
	Digest string
	// Key names the plan's [Journal]. It leaves out the graph, so that a new document does not get a step
	// sent again. With an id it also leaves out the steps, so that a plan that stopped can be repaired.
	Key string

	id      string
	host    Host
	catalog agent.Catalog
	steps   []*step
	left    []Left
}

type step struct {
	agent.Target
	number  int
	input   json.RawMessage // with the pins of its path
	from    map[string]Source
	verdict verdict
	hash    string   // of what it and all before it send
	wanted  []string // the places in its result that later steps use
}

// Check validates and decides every step, and sends nothing. An error names the first step at fault.
func (h Host) Check(ctx context.Context, p *Plan) (*Run, error) {
	if len(p.Steps) > MaxSteps {
		return nil, tooLarge()
	}
	catalog, err := h.Backend.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	r, targets := &Run{id: p.ID, left: p.Left, host: h, catalog: catalog}, map[string]agent.Target{}
	for i, given := range p.Steps {
		if err := r.add(given, targets); err != nil {
			e := atStep(i+1, err)
			e.Message += "; the whole plan is refused"
			return nil, e
		}
	}
	r.Key = hash(h.Subject, r.lastHash())
	if p.ID != "" {
		r.Key = hash(h.Subject, p.ID, r.firstServer())
	}
	r.Digest = r.digest()
	return r, nil
}

func (r *Run) add(given Step, targets map[string]agent.Target) (err error) {
	s := &step{Target: targets[given.Action], number: len(r.steps) + 1, from: given.From}
	if s.API == nil {
		if s.Target, err = r.catalog.Lookup(given.Action); err != nil {
			return err
		}
		targets[given.Action] = s.Target
	}
	if s.Action.Effect == ir.Stateless {
		return agent.NotSent(s.Target.Target, tangram.CodeInvalidInput, "it is a read, and a plan holds only changes; make the read first, and put what it gives in the plan")
	}
	if err := checkForm(s.number, given.Input, given.From); err != nil {
		return err
	}
	s.input = withPins(s.Target, given.Input)
	input, open, _ := s.fill(nil) // no result is known yet
	if s.verdict, err = r.host.judge(s.Target, input, open); err != nil {
		return err
	}
	for _, source := range s.from {
		for _, part := range source {
			if part.Step > 0 {
				r.steps[part.Step-1].wanted = append(r.steps[part.Step-1].wanted, part.Result)
			}
		}
	}
	if len(s.from) == 0 {
		s.from = nil // {} is the same as none
	}
	s.hash = hash(r.lastHash(), r.host.BaseURL(s.Target), s.Binding.Route(), s.input, s.from)
	r.steps = append(r.steps, s)
	return nil
}

func (r *Run) lastHash() string {
	if len(r.steps) == 0 {
		return ""
	}
	return r.steps[len(r.steps)-1].hash
}

func (r *Run) firstServer() string {
	if len(r.steps) == 0 {
		return ""
	}
	return r.host.BaseURL(r.steps[0].Target)
}

func (r *Run) digest() string {
	parts, seen := []any{r.host.Subject, r.host.Account, r.id, r.lastHash()}, map[*ir.Binding]bool{}
	for _, s := range r.steps {
		parts = append(parts, s.Key(), s.verdict.uploads)
		if !seen[s.Binding] { // an overlay or a flag changes these, and not the source's digest
			seen[s.Binding], parts = true, append(parts, s.Graph.Package.Digest, s.Action.Effect, s.Binding)
			for _, scope := range s.Grant.Scopes {
				parts = append(parts, scope.Pin)
			}
		}
	}
	return hash(parts...)
}

// Len returns the number of steps.
func (r *Run) Len() int { return len(r.steps) }

// NeedsApproval reports whether the policy leaves any step that is not done to a person. The journal may be nil.
func (r *Run) NeedsApproval(ctx context.Context, j Journal) bool {
	entries, _ := r.entries(ctx, j) // Apply reports what is wrong with them
	return slices.ContainsFunc(r.drafts(len(entries), resultsOf(entries)), func(d draft) bool { return d.latest.confirm })
}
