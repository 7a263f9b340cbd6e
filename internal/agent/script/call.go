package script

import (
	"context"
	"fmt"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/wire"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A request is a script's call, with the action that it names.
type request struct {
	*wire.Call
	call agent.Call
}

func (r request) mutates() bool { return r.call.Action.Effect != ir.Stateless }

// An answer is what the backend made of a request.
type answer struct {
	request
	result *tangram.Result
	err    error
}

// begin starts a call. Reads run together. Mutations run one at a time, so
// that they keep the script's order and none leaves after the script has failed.
func (s *session) begin(ctx context.Context, c *wire.Call) *agent.Error {
	if s.outcome.Calls == s.Limits.Calls {
		return failed(c.Line, "the script passed the limit of %d calls; do less in one script, and use api.all for a list", s.Limits.Calls)
	}
	if s.open+len(s.replies) > wire.MaxCallsAtOnce {
		return failed(c.Line, "the engine made too many calls at once")
	}
	s.outcome.Calls++
	r, err := s.resolve(c)
	switch {
	case err != nil:
		s.throw(c, err)
	case r.mutates() && s.Record != nil:
		return s.record(ctx, r)
	case len(c.Holes) > 0:
		return failed(c.Line, "%s reads now, so it cannot take a value from a step that is only planned; apply this plan, and read in another script", r.call.Action.Ref())
	case r.mutates():
		s.open, s.writes = s.open+1, append(s.writes, r)
		s.write(ctx)
	default:
		if s.planned {
			s.outcome.Note = "The script read after it had planned a change. Such a read sees the API as it is now, without the change."
		}
		s.open++
		go s.send(s.stopping, r)
	}
	return nil
}

// write sends the next mutation, if its turn has come.
func (s *session) write(ctx context.Context) {
	if s.writing == 0 && len(s.writes) > 0 {
		go s.send(ctx, s.writes[0])
		s.writing, s.writes = s.writes[0].ID, s.writes[1:]
	}
}

func (s *session) resolve(c *wire.Call) (request, error) {
	m, err := s.methods.find(c.Names, c.Ref)
	if err != nil {
		return request{}, err
	}
	call := agent.Call{Target: m.Target, Input: c.Input, Confirm: s.Confirm}
	switch {
	case c.MaxItems != 0 && !m.collects:
		return request{}, agent.NotSent(m.Target.Target, tangram.CodeInvalidArguments, "maxItems is for api.all and the methods that end in All")
	case c.MaxItems > 0 && c.MaxItems <= s.Limits.Items:
		call.MaxItems = c.MaxItems
	case m.collects:
		call.MaxItems = s.Limits.Items + 1 // so that a list of just that length is known to end
	}
	if (agent.Surface{}).Check(call) != nil {
		return request{}, agent.NotSent(m.Target.Target, tangram.CodeInvalidArguments, "it has neither pages nor a stream; use api.call")
	}
	return request{c, call}, nil
}

func (s *session) record(ctx context.Context, r request) *agent.Error {
	if r.call.MaxItems > 0 {
		return failed(r.Line, "%s is not a read, so a plan cannot collect its items; plan one call of it", r.call.Action.Ref())
	}
	step, err := s.Record(ctx, r.call, r.Holes)
	if err != nil {
		return atLine(r.Line, s.shown(err))
	}
	s.planned = true
	s.replies <- ir.Marshal(wire.Reply{ID: r.ID, Step: &step})
	return nil
}

func (s *session) send(ctx context.Context, r request) {
	a := answer{request: r}
	defer func() {
		if cause := recover(); cause != nil { // no server's handler is above this goroutine
			a.err = fmt.Errorf("%v", cause)
		}
		s.answers <- a
	}()
	a.result, a.err = s.Backend.Send(ctx, r.call)
}

func (s *session) reply(ctx context.Context, a answer) *agent.Error {
	switch {
	case ctx.Err() != nil:
		return s.interrupted(ctx)
	case a.err != nil:
		s.throw(a.Call, a.err) // with any items before it left out, since they are not all
		return nil
	}
	value := agent.NewResult(a.result).Value
	if a.call.MaxItems > 0 {
		n := len(ir.Split(value))
		if n > s.Limits.Items || a.result.More && n != a.MaxItems {
			return failed(a.Line, "%s has more than the %d items that one call can collect; narrow it with a filter, or pass {maxItems} after the input",
				a.call.Action.Ref(), min(n, s.Limits.Items))
		}
	}
	s.replies <- ir.Marshal(wire.Reply{ID: a.ID, Value: value, Items: a.call.MaxItems > 0})
	return nil
}

func (s *session) throw(c *wire.Call, err error) {
	s.errors[c.ID] = s.shown(err)
	s.replies <- ir.Marshal(wire.Reply{ID: c.ID, Error: s.errors[c.ID]})
}

func (s *session) shown(err error) *agent.Error {
	if s.Remedy == nil {
		return agent.ErrorOf(err)
	}
	return agent.Surface{Remedy: s.Remedy}.Explain(err)
}

// note lists a mutation, unless it is known not to have left.
func (s *session) note(a answer) {
	if !a.mutates() {
		return
	}
	m := Mutation{Action: s.methods.catalog.Ref(a.call.Target), Input: brief(a.call), Outcome: Done}
	if a.result != nil {
		m.Status = a.result.Status
	} else if unreadable, ok := errtype.As[*tangram.DecodeError](a.err); ok {
		m.Status = unreadable.Status
	} else {
		e := agent.ErrorOf(a.err)
		switch m.Status = e.Status; {
		case e.Uncertain(), e.Code == tangram.CodeOutcomeUnknown:
			m.Outcome = Unknown
		case e.Status/100 == 2: // with a body that reports a failure, or is too large
			m.Outcome = Unknown
		case e.Status != 0:
			m.Outcome = Refused
		default:
			return
		}
	}
	s.outcome.Mutations = append(s.outcome.Mutations, m)
}
