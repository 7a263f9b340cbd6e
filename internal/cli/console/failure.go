package console

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// The error codes that only the commands use. The runtime has the others.
const (
	CodeInternal        = "internal_error"
	CodeSourceInvalid   = "source_invalid"
	CodeManifestInvalid = "manifest_invalid"
	CodeGraphInvalid    = "graph_invalid"
	CodeOutputFailed    = "output_failed"
)

// A Failure is how a command ends when it does not succeed.
type Failure struct {
	Code     string            `json:"code"`
	Message  string            `json:"message"`
	Status   int               `json:"status,omitempty"`   // the upstream's
	Failures []tangram.Failure `json:"failures,omitempty"` // what is wrong with an input
	Shown    bool              `json:"-"`                  // standard error has said it all
}

func (f *Failure) Error() string { return f.Message }

func (f *Failure) exitStatus() int {
	switch f.Code {
	case CodeInternal:
		return 1
	case tangram.CodeInvalidArguments, CodeSourceInvalid, CodeManifestInvalid, CodeGraphInvalid, CodeOutputFailed:
		return 2
	}
	return 3
}

// InvalidArguments is the failure of a command that was given something wrong.
func InvalidArguments(format string, args ...any) *Failure {
	return &Failure{Code: tangram.CodeInvalidArguments, Message: fmt.Sprintf(format, args...)}
}

// An ExitStatus ends a command that has printed its result.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Fail reports err and returns the exit status.
func (con *Console) Fail(err error) int {
	if status, ok := errors.AsType[ExitStatus](err); ok {
		return int(status)
	}
	f, ok := errors.AsType[*Failure](err)
	if usage, isUsage := errors.AsType[cli.ExitCoder](err); isUsage {
		f = InvalidArguments("%v", usage)
	} else if !ok {
		f = &Failure{Code: CodeInternal, Message: "unexpected failure: " + err.Error()}
	}
	if con.Envelopes && con.Envelope(map[string]any{"ok": false, "error": f}) == nil {
		return f.exitStatus()
	}
	if !f.Shown {
		Printf(con.Stderr, "%s: %s [%s]\n", con.Program, Printable(f.Message), f.Code)
	}
	return f.exitStatus()
}
