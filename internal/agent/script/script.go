// Package script runs an agent's JavaScript, whose calls go through an [agent.Backend] like any other.
//
// This is the host. It starts the engine as a child process that holds nothing, answers its
// calls and enforces the [Limits]. It takes the engine's word for nothing that protects anything.
//
//	find.go       find the program that holds the engine
//	process.go    start and kill the child, a few at a time
//	session.go    read its messages until the script ends or passes a bound
//	call.go       send or record one call
//	methods.go    the names of the TypeScript client
//	outcome.go    what a script leaves behind
//	engine/       the child, which alone links QuickJS
package script

import (
	"cmp"
	"context"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/wire"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// CodeFailed is the code of a script that threw an error or passed a bound.
const CodeFailed = "script_failed"

// Limits bound one script. A zero field has its default.
type Limits struct {
	Time        time.Duration // from start to end, with the calls
	Compute     time.Duration // spent running JavaScript, and not waiting for calls
	MemoryBytes int
	Calls       int // api.all counts once
	Items       int // of one api.all
	ResultBytes int // of the returned value's JSON
	LogBytes    int
	CodeBytes   int
}

// WithDefaults returns l with no zero field.
func (l Limits) WithDefaults() Limits {
	return Limits{
		Time:        cmp.Or(l.Time, 2*time.Minute),
		Compute:     cmp.Or(l.Compute, 5*time.Second),
		MemoryBytes: cmp.Or(l.MemoryBytes, 256<<20),
		Calls:       cmp.Or(l.Calls, 1000),
		Items:       cmp.Or(l.Items, 10_000),
		ResultBytes: cmp.Or(l.ResultBytes, 1<<20),
		LogBytes:    cmp.Or(l.LogBytes, 16_000),
		CodeBytes:   cmp.Or(l.CodeBytes, 256<<10),
	}
}

// A Script is code to run for the caller that Backend finds in the context.
type Script struct {
	Code    string // the body of an async function
	Backend agent.Backend
	Limits  Limits
	// Confirm becomes each call's [agent.Call.Confirm]. It may be nil.
	Confirm func(context.Context, tangram.Call) (bool, error)
	// Remedy is as in [agent.Surface], and may be nil.
	Remedy func(error) string
	// Record, if set, takes every mutation in the place of Backend, one at a time and in the script's
	// order. It returns the step's number, by which later holes name it. Its error ends the script
	// whatever that catches, and is the error of [Engine.Run], with the line.
	Record func(ctx context.Context, call agent.Call, holes []Hole) (step int, err error)
}

type (
	// A Hole is what a recorded call takes from earlier ones.
	Hole = wire.Hole
	// A Source is a place in a step's result.
	Source = wire.Source
	// A Piece is a part of a string.
	Piece = wire.Piece
)

// Run runs a script to its end. The outcome is never nil: beside an error, it has
// the logs and the mutations so far. No call is under way once Run has returned.
func (e *Engine) Run(ctx context.Context, s Script) (*Outcome, *agent.Error) {
	s.Limits = s.Limits.WithDefaults()
	outcome := &Outcome{Mutations: []Mutation{}}
	if len(s.Code) > s.Limits.CodeBytes {
		return outcome, failed(0, "the script has more than %d bytes; fetch its data with calls, or split the work", s.Limits.CodeBytes)
	}
	child, err := e.start(ctx)
	if err != nil {
		return outcome, err
	}
	defer child.close()
	catalog, unreadable := s.Backend.Catalog(ctx) // while the child starts
	if unreadable != nil {
		return outcome, agent.ErrorOf(unreadable)
	}
	return outcome, newSession(s, catalog, child, outcome).run(ctx)
}

// failed returns a [CodeFailed] error. The line is 0 if it is not known.
func failed(line int, format string, args ...any) *agent.Error {
	return atLine(line, agent.Errorf(CodeFailed, format, args...))
}
