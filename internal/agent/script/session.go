package script

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/wire"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A session is one run of a script. Only the goroutine of run changes it.
type session struct {
	Script
	methods *methods
	child   *process
	outcome *Outcome

	replies  chan []byte // to the child
	answers  chan answer // from the calls under way
	open     int         // how many calls await a reply
	writes   []request   // the mutations among them that have not left
	writing  int         // the id of the last one that has, until the script has handled its reply
	errors   map[int]*agent.Error
	logBytes int
	planned  bool            // a mutation has been recorded
	stopping context.Context // for reads, which are of no use once the script has ended
}

func newSession(s Script, catalog agent.Catalog, child *process, outcome *Outcome) *session {
	return &session{
		Script: s, methods: newMethods(catalog), child: child, outcome: outcome, errors: map[int]*agent.Error{},
		replies: make(chan []byte, wire.MaxCallsAtOnce+1), answers: make(chan answer, wire.MaxCallsAtOnce),
	}
}

var errTime = errors.New("out of time")

func (s *session) run(ctx context.Context) *agent.Error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.Limits.Time, errTime)
	defer cancel()
	var stop context.CancelFunc
	s.stopping, stop = context.WithCancel(ctx)

	var pipes sync.WaitGroup
	lines := make(chan []byte)
	pipes.Go(func() { s.readLines(lines) })
	pipes.Go(s.writeLines)
	err := s.serve(ctx, lines)

	stop()
	s.child.kill()
	close(s.replies)
	pipes.Wait()
	s.awaitCalls()
	return err
}

func (s *session) readLines(lines chan<- []byte) {
	defer close(lines)
	for s.child.out.Scan() {
		select {
		case lines <- append([]byte(nil), s.child.out.Bytes()...):
		case <-s.stopping.Done():
			return
		}
	}
}

func (s *session) writeLines() {
	for line := range s.replies {
		_, _ = s.child.in.Write(append(line, '\n')) // the end of its output tells of a child that is gone
	}
}

// awaitCalls drops the mutations that have not left, and lets the one that has come to a known end.
func (s *session) awaitCalls() {
	for range s.open - len(s.writes) {
		s.note(<-s.answers)
	}
}

// serve returns when the script has ended, or must be.
func (s *session) serve(ctx context.Context, lines <-chan []byte) *agent.Error {
	// The engine keeps the bound on computing, since only it can count exactly. This is for one that does not.
	longestSilence := s.Limits.Compute + 5*time.Second
	silence := time.NewTimer(longestSilence)
	defer silence.Stop()
	for greeted := false; s.outcome.Result == nil; silence.Reset(longestSilence) {
		var err *agent.Error
		select {
		case line, more := <-lines:
			switch {
			case ctx.Err() != nil:
				return s.interrupted(ctx)
			case !greeted:
				greeted, err = true, s.greet(string(line))
			case !more:
				return s.lost()
			default:
				err = s.handle(ctx, line)
			}
		case a := <-s.answers:
			s.open--
			s.note(a)
			err = s.reply(ctx, a)
		case <-silence.C:
			if s.open == len(s.writes) {
				return s.passed(0, wire.BoundCompute)
			}
		case <-ctx.Done():
			return s.interrupted(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) greet(hello string) *agent.Error {
	if hello != wire.Hello {
		return agent.Errorf(tangram.CodeUnsupportedRequirement,
			"%s does not run this version's scripts; install both programs from the same release", s.child.cmd.Path)
	}
	s.replies <- ir.Marshal(wire.Start{Code: s.Code, Plan: s.Record != nil, Compute: s.Limits.Compute, MemoryBytes: s.Limits.MemoryBytes})
	return nil
}

func (s *session) handle(ctx context.Context, line []byte) *agent.Error {
	var m wire.Message
	switch err := json.Unmarshal(line, &m); {
	case err != nil:
		return failed(0, "the script made a value that cannot be read: %v", err)
	case m.Call != nil:
		return s.begin(ctx, m.Call)
	case m.Handled != 0:
		if m.Handled == s.writing {
			s.writing = 0
			s.write(ctx)
		}
		return nil
	case m.Log != nil:
		return s.log(*m.Log)
	case m.Return != nil:
		return s.succeed(m.Return)
	case m.Failure != nil:
		return s.explain(m.Failure)
	}
	return failed(0, "the engine sent an empty message")
}

func (s *session) log(text string) *agent.Error {
	room := s.Limits.LogBytes - s.logBytes
	s.logBytes += len(ir.Marshal(text)) + len(",")
	if s.logBytes <= s.Limits.LogBytes {
		s.outcome.Logs = append(s.outcome.Logs, text)
		return nil
	}
	if start := describe.Shorten(text, 200); len(ir.Marshal(start)) < room {
		s.outcome.Logs = append(s.outcome.Logs, start)
	}
	return failed(0, "the script's output passed the limit of %d bytes of logs; log less, and return what you need", s.Limits.LogBytes)
}

func (s *session) succeed(r *wire.Return) *agent.Error {
	if len(r.Value) > s.Limits.ResultBytes {
		return failed(0, "the script's output passed the limit of %d bytes: it ran to its end and returned %d; return only the fields or counts that you need",
			s.Limits.ResultBytes, len(r.Value))
	}
	s.outcome.Result = ir.Marshal(r.Value)
	return nil
}

// explain keeps what the error of an uncaught call holds for its caller, such as an approval's id.
func (s *session) explain(f *wire.Failure) *agent.Error {
	if f.Bound != "" {
		return s.passed(f.Line, f.Bound)
	}
	cause := s.errors[f.Call]
	if cause == nil {
		return failed(f.Line, "%s", describe.Shorten(f.Message, 2000))
	}
	e := *cause
	e.Code, e.Message = CodeFailed, fmt.Sprintf("uncaught %s: %s", cause.Code, cause.Message)
	return atLine(f.Line, &e)
}

func (s *session) passed(line int, bound string) *agent.Error {
	switch bound {
	case wire.BoundMemory:
		return failed(line, "the script passed the limit of %d MB of memory; keep only the fields that you need", s.Limits.MemoryBytes>>20)
	case wire.BoundMessage:
		return failed(line, "the script's output passed the limit of %d MB for one input, log or result", wire.MaxMessageBytes>>20)
	case wire.BoundStack:
		return failed(line, "stack overflow: the script's recursion is too deep")
	}
	return failed(line, "the script passed the time limit of %v of computing; look for a loop that does not end", s.Limits.Compute)
}

func (s *session) interrupted(ctx context.Context) *agent.Error {
	if errors.Is(context.Cause(ctx), errTime) {
		return failed(0, "the script passed the time limit of %v; do less in one script", s.Limits.Time)
	}
	return failed(0, "the script was cancelled")
}

// lost explains the end of the child's output.
func (s *session) lost() *agent.Error {
	if errors.Is(s.child.out.Err(), bufio.ErrTooLong) {
		return s.passed(0, wire.BoundMessage)
	}
	s.child.kill()
	switch stderr := string(s.child.stderr); {
	case strings.Contains(stderr, "stack overflow"):
		return s.passed(0, wire.BoundStack)
	case strings.Contains(stderr, "out of memory"), strings.Contains(stderr, "cannot allocate memory"):
		return s.passed(0, wire.BoundMemory)
	default:
		e := failed(0, "the script's engine stopped (%v)", s.child.cmd.ProcessState)
		e.Cause = errors.New(stderr)
		return e
	}
}
