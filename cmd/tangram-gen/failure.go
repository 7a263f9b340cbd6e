package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// The error codes that only the commands use. The runtime has the others.
const (
	codeInternal        = "internal_error"
	codeSourceInvalid   = "source_invalid"
	codeManifestInvalid = "manifest_invalid"
	codeGraphInvalid    = "graph_invalid"
	codeOutputFailed    = "output_failed"
)

// A failure is how a command ends when it does not succeed.
type failure struct {
	Code     string            `json:"code"`
	Message  string            `json:"message"`
	Status   int               `json:"status,omitempty"`   // the upstream's
	Failures []tangram.Failure `json:"failures,omitempty"` // what is wrong with an input
	shown    bool              // standard error has said it all
}

func (f *failure) Error() string { return f.Message }

func (f *failure) exitStatus() int {
	switch f.Code {
	case codeInternal:
		return 1
	case tangram.CodeInvalidArguments, codeSourceInvalid, codeManifestInvalid, codeGraphInvalid, codeOutputFailed:
		return 2
	}
	return 3
}

func invalidArguments(format string, args ...any) *failure {
	return &failure{Code: tangram.CodeInvalidArguments, Message: fmt.Sprintf(format, args...)}
}

// An exitStatus ends a command that has printed its result.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// fail reports err and returns the exit status.
func (con *console) fail(err error) int {
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	f, ok := errors.AsType[*failure](err)
	if usage, isUsage := errors.AsType[cli.ExitCoder](err); isUsage {
		f = invalidArguments("%v", usage)
	} else if !ok {
		f = &failure{Code: codeInternal, Message: "unexpected failure: " + err.Error()}
	}
	if con.envelopes && con.envelope(map[string]any{"ok": false, "error": f}) == nil {
		return f.exitStatus()
	}
	if !f.shown {
		printf(con.stderr, "tangram-gen: %s [%s]\n", printable(f.Message), f.Code)
	}
	return f.exitStatus()
}
