package tangram

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"time"
)

// An AuditEvent records one call. It holds no argument, result or credential.
type AuditEvent struct {
	Time          time.Time
	PrincipalID   string
	PrincipalKind string
	PackageDigest string
	ActionID      string
	BindingID     string
	Effect        Effect
	ArgumentsHash string
	Decision      Decision
	Outcome       string // success, denied, invalid_input or error
	ErrorType     string // Tangram's name for the kind of error; empty on success or denial
}

// audit reports the outcome of a call to the functions of [WithAudit] and [WithTrace].
func audit(ctx context.Context, c *call, start time.Time, err error) {
	if len(c.auditors) > 0 {
		event := auditEvent(c, err)
		for _, record := range c.auditors {
			record(event)
		}
	}
	for _, receive := range c.tracers {
		receive(ctx, Trace{c.entry.describe(), start, time.Since(start), slices.Clone(c.stages), err})
	}
}

func auditEvent(c *call, err error) AuditEvent {
	event := AuditEvent{
		Time:          time.Now(),
		PrincipalID:   c.principal[0],
		PrincipalKind: c.principal[1],
		PackageDigest: c.table.api.Digest,
		ActionID:      c.entry.ActionID,
		BindingID:     c.entry.ID,
		Effect:        c.entry.Effect,
		ArgumentsHash: hashArguments(c.withExtras(c.input)),
		Decision:      c.decision,
		Outcome:       "success",
	}
	if code := CodeOf(err); code == CodePolicyDenied || code == CodeConfirmationRequired {
		event.Outcome = "denied"
	} else if err != nil {
		outcome, class := auditOutcome(err, c.decision)
		event.Outcome, event.ErrorType = outcome, "tangram_app.errors."+class
	}
	return event
}

// auditOutcome returns the outcome of a failed call, and the class that Tangram raises for it.
func auditOutcome(err error, decision Decision) (outcome, class string) {
	switch CodeOf(err) {
	case CodeUnsupportedRequirement:
		return "error", "UnsupportedRequirementError"
	case CodeInvalidInput:
		if decision == Allowed {
			return "invalid_input", "RequestRenderError"
		}
		return "invalid_input", "InputValidationError"
	}
	switch err := err.(type) { //nolint:errorlint // the call's own error, not a cause
	case *APIError:
		return "error", "HttpResponseError"
	case *DecodeError:
		if len(err.Failures) > 0 {
			return "error", "OutputValidationError"
		}
	}
	return "error", "DriverError"
}

func hashArguments(input *object) string {
	sum := sha256.Sum256(appendCanonical(nil, input, hashedNumber))
	return "sha256:" + hex.EncodeToString(sum[:])
}

// hashedNumber writes a number as RFC 8785 does, but keeps every digit of one
// that is written as an integer, or that no double can hold.
func hashedNumber(n json.Number) string {
	if isPlainInteger(n) {
		return string(n)
	}
	f, err := strconv.ParseFloat(string(n), 64)
	if err != nil {
		return exactNumber(n)
	}
	text, _ := floatNumber(f, 64) // f is finite
	return string(text)
}

// A Trace says how a call went. It holds no argument, result or credential, beyond what its errors quote.
type Trace struct {
	Binding
	Start    time.Time
	Duration time.Duration
	Stages   []Stage
	Err      error
}

// A Stage is one step of a call.
type Stage struct {
	Name     string // validate, policy, send, read or wait; or credentials, which is part of the send after it
	Attempt  int    // from 1; 0 before the first
	Status   int    // of the attempt's response, once there is one
	Start    time.Time
	Duration time.Duration
	Err      error
}

// now reads the clock only for a call that is traced.
func (c *call) now() (t time.Time) {
	if len(c.tracers) > 0 {
		t = time.Now()
	}
	return t
}

// stage records a stage that has just ended with err, and returns err.
func (c *call) stage(name string, start time.Time, err error) error {
	if len(c.tracers) > 0 {
		c.stages = append(c.stages, Stage{name, c.last.number, c.last.status, start, time.Since(start), err})
	}
	return err
}
