package store

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// An Outcome is the kind of a line of the audit log.
type Outcome string

// The outcomes. All but the last are those of calls.
const (
	Succeeded Outcome = "ok"
	Refused   Outcome = "refused" // by the gateway, which includes a call that waits for approval
	Failed    Outcome = "failed"
	Unknown   Outcome = "unknown" // a mutation is under way, or the gateway died while it was
	Decided   Outcome = "decision"
)

// outcomes are stored by their indexes, so add to the end.
var outcomes = []Outcome{"", Unknown, Succeeded, Refused, Failed, Decided}

const unknownCode = 1

// Valid reports whether o is an outcome, or empty.
func (o Outcome) Valid() bool { return slices.Contains(outcomes, o) }

// code returns one that no line has for what is not an outcome.
func (o Outcome) code() uint8 { return uint8(slices.Index(outcomes, o)) } //nolint:gosec // -1 becomes 255

// An Entry is a line of the audit log, with its main facts.
type Entry struct {
	Number     int64           `json:"number"`
	Time       time.Time       `json:"time"`
	Subject    string          `json:"subject"`
	Connection string          `json:"connection"`
	Action     string          `json:"action,omitempty"`
	Outcome    Outcome         `json:"outcome"`
	Target     string          `json:"target,omitempty"`
	Code       string          `json:"code,omitempty"` // of the error
	Grant      string          `json:"grantId,omitempty"`
	Approval   string          `json:"approvalId,omitempty"`
	Allowance  string          `json:"allowanceId,omitempty"`
	Replayed   bool            `json:"replayed,omitempty"`
	Event      string          `json:"event,omitempty"` // of a decision, such as approval.denied
	By         string          `json:"by,omitempty"`    // who made it
	Reason     string          `json:"reason,omitempty"`
	Line       json.RawMessage `json:"-"`
}

const selectEntries = "SELECT number, written_at, subject, connection, line FROM audit "

func scanEntry(row scanner, e *Entry) error {
	err := row.Scan(&e.Number, (*timestamp)(&e.Time), &e.Subject, &e.Connection, (*[]byte)(&e.Line))
	var l struct {
		Principal string `json:"principal_id"`
		Action    string `json:"action_id"`
		Outcome   string `json:"outcome"`
		ErrorType string `json:"error_type"`
		Code      string `json:"error_code"`
		Target    string `json:"target"`
		Grant     string `json:"grant_id"`
		Approval  string `json:"approval_id"`
		Allowance string `json:"allowance_id"`
		Replayed  bool   `json:"replayed"`
		Event     string `json:"event"`
		Reason    string `json:"reason"`
	}
	_ = json.Unmarshal(e.Line, &l) // the gateway wrote it
	e.Action, e.Outcome = actionOf(l.Action), outcomeOf(l.Outcome, l.ErrorType, l.Code)
	e.Target, e.Code, e.Grant, e.Approval, e.Allowance, e.Replayed = l.Target, l.Code, l.Grant, l.Approval, l.Allowance, l.Replayed
	if e.Outcome == Decided {
		e.Event, e.By, e.Reason = l.Event, l.Principal, l.Reason
	}
	return err
}

// actionOf returns the REF in an action's ID or a binding's key. It leaves a plan's list of them as it is.
func actionOf(name string) string {
	if !strings.Contains(name, ", ") {
		name, _, _ = strings.Cut(name[strings.IndexByte(name, '#')+1:], "@")
	}
	return name
}

func outcomeOf(outcome, errorType, code string) Outcome {
	switch outcome {
	case "success":
		return Succeeded
	case "denied", "invalid_input":
		return Refused
	case string(Unknown), string(Decided):
		return Outcome(outcome)
	}
	ours := []string{tangram.CodeRateLimited, tangram.CodeIdempotencyConflict, tangram.CodeInvalidArguments, tangram.CodeGraphStale, agent.CodeConnectionRequired}
	if slices.Contains(ours, code) && !strings.HasSuffix(errorType, "HttpResponseError") {
		return Refused
	}
	return Failed
}
