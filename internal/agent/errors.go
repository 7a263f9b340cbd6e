package agent

import (
	"fmt"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// An Error is a failure as every surface shows it.
type Error struct {
	Code            string            `json:"code"`
	Message         string            `json:"message"`
	Status          int               `json:"status,omitempty"`     // the upstream's
	Failures        []tangram.Failure `json:"failures,omitempty"`   // what is wrong with an input
	Approval        string            `json:"approval,omitempty"`   // the id under which a gateway holds the call
	Link            string            `json:"link,omitempty"`       // at which the caller connects an account
	RetryAfter      int               `json:"retryAfter,omitempty"` // in seconds
	MayHaveHappened bool              `json:"mayHaveHappened,omitempty"`
	Line            int               `json:"line,omitempty"` // of a script

	Cause   error    `json:"-"` // for the operator's log, and never for the caller
	Consent *Consent `json:"-"` // with a Link
}

// Errorf returns an error with a code.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// NotSent returns the error of a call of t that was refused.
func NotSent(t ir.Target, code, format string, args ...any) *Error {
	return Errorf(code, "%s: not sent: %s", t.Action.Ref(), fmt.Sprintf(format, args...))
}

func (e *Error) Error() string { return e.Message }

// ErrorCode returns e.Code, for [tangram.CodeOf].
func (e *Error) ErrorCode() string { return e.Code }

// Uncertain reports whether a mutation that failed with e may have been acted on.
// A redirect counts, since it may lead to the receipt of what was done.
func (e *Error) Uncertain() bool {
	return e.MayHaveHappened || e.Status/100 == 3 || e.Code == tangram.CodeInternalError
}

// ErrorOf returns a new Error for err, to which a surface may add its own remedy. It drops the
// runtime's remedy, which is for a Go program. An error without a code is an internal_error.
func ErrorOf(err error) *Error {
	if e, ok := errtype.As[*Error](err); ok {
		copied := *e
		return &copied
	}
	base, ok := errtype.As[*tangram.Error](err)
	if !ok {
		return &Error{Code: tangram.CodeInternalError, Message: err.Error(), Cause: err}
	}
	e := &Error{Code: base.Code, Message: base.Message, MayHaveHappened: base.MayHaveHappened}
	if input, ok := errtype.As[*tangram.InputError](err); ok {
		e.Failures = input.Failures
	}
	if answer, ok := errtype.As[*tangram.APIError](err); ok {
		e.Status = answer.Status
	}
	if refusal, ok := errtype.As[*tangram.PolicyError](err); ok {
		e.Approval = refusal.Approval
	}
	return e
}

// An Envelope is the answer of a command, of a skill's runner and of the gateway.
type Envelope struct {
	Data          any    `json:"data,omitempty"` // beside an error, what came before it
	Error         *Error `json:"error,omitempty"`
	OK            bool   `json:"ok"`
	SchemaVersion string `json:"schemaVersion"`
}

// NewEnvelope returns the envelope of a success, or of a failure if err is not nil.
func NewEnvelope(data any, err *Error) Envelope { return Envelope{data, err, err == nil, "1"} }
