package console

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// The error codes that only the commands use. The runtime has the others.
const (
	CodeSourceInvalid   = "source_invalid"
	CodeManifestInvalid = "manifest_invalid"
)

// ErrShown is the Cause of a failure that standard error has described already.
var ErrShown = errors.New("the findings have been printed")

// InvalidArguments is the failure of a command that was given something wrong.
func InvalidArguments(format string, args ...any) *agent.Error {
	return agent.Errorf(tangram.CodeInvalidArguments, format, args...)
}

// An ExitStatus ends a command that has printed its result.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Fail reports err and returns the exit status.
func (con *Console) Fail(err error) int {
	if status, ok := errtype.As[ExitStatus](err); ok {
		return int(status)
	}
	e := agent.ErrorOf(err)
	if usage, ok := errtype.As[cli.ExitCoder](err); ok {
		e = InvalidArguments("%v", usage)
	} else if e.Code == tangram.CodeInternalError {
		e.Message = "unexpected failure: " + e.Message
	}
	printed := con.Envelopes && con.Envelope(nil, e) == nil
	if !printed && !errors.Is(e.Cause, ErrShown) {
		Printf(con.Stderr, "%s: %s [%s]\n", con.Program, Printable(e.Message), e.Code)
	}
	switch e.Code {
	case tangram.CodeInternalError:
		return 1
	case tangram.CodeInvalidArguments, CodeSourceInvalid, CodeManifestInvalid, tangram.CodeGraphInvalid, agent.CodeOutputFailed:
		return 2
	}
	return 3
}
