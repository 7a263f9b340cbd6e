package tangram

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf16"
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

// MarshalJSON writes the event in Tangram's format: compact, with sorted keys.
func (e AuditEvent) MarshalJSON() ([]byte, error) {
	var errorType any
	if e.ErrorType != "" {
		errorType = e.ErrorType
	}
	return appendCanonical(nil, &object{members: []member{
		{"action_id", e.ActionID},
		{"arguments_hash", e.ArgumentsHash},
		{"binding_id", e.BindingID},
		{"decision", string(e.Decision)},
		{"effect", string(e.Effect)},
		{"error_type", errorType},
		{"outcome", e.Outcome},
		{"package_digest", e.PackageDigest},
		{"principal_id", e.PrincipalID},
		{"principal_kind", e.PrincipalKind},
		{"timestamp", e.Time.UTC().Format("2006-01-02T15:04:05.000000-07:00")},
	}}, exactNumber), nil
}

// An AuditLog writes events as JSON lines. Give its Record method to [WithAudit].
type AuditLog struct {
	mu  sync.Mutex
	w   io.Writer
	err error
}

// NewAuditLog returns a log that writes each line to w in one Write.
func NewAuditLog(w io.Writer) *AuditLog { return &AuditLog{w: w} }

// Record writes one event. It is safe for concurrent use.
func (l *AuditLog) Record(e AuditEvent) {
	line, _ := e.MarshalJSON() // never fails
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := l.w.Write(append(line, '\n')); l.err == nil {
		l.err = err
	}
}

// Err returns the first failure to write, which cannot undo the call that was being recorded.
func (l *AuditLog) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

func (x *exchange) audit(err error) {
	if len(x.auditors) == 0 {
		return
	}
	event := x.auditEvent(err)
	for _, record := range x.auditors {
		record(event)
	}
}

func (x *exchange) auditEvent(err error) AuditEvent {
	event := AuditEvent{
		Time:          time.Now(),
		PrincipalID:   x.principal[0],
		PrincipalKind: x.principal[1],
		PackageDigest: x.table.api.Digest,
		ActionID:      x.entry.ActionID,
		BindingID:     x.entry.ID,
		Effect:        x.entry.Effect,
		ArgumentsHash: hashArguments(x.withExtras(x.input)),
		Decision:      x.decision,
		Outcome:       "success",
	}
	if code := CodeOf(err); code == CodePolicyDenied || code == CodeConfirmationRequired {
		event.Outcome = "denied"
	} else if err != nil {
		outcome, class := classify(err, x.decision)
		event.Outcome, event.ErrorType = outcome, "tangram_app.errors."+class
	}
	return event
}

// classify returns the outcome of a failed call, and the class that Tangram raises for it.
func classify(err error, decision Decision) (outcome, class string) {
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
	switch size := math.Abs(f); {
	case err != nil:
		return exactNumber(n)
	case size == 0:
		return "0"
	case size < 1e-6 || size >= 1e21:
		return strings.Replace(strconv.FormatFloat(f, 'e', -1, 64), "e-0", "e-", 1)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// appendCanonical writes v in the form of RFC 8785, with the given way to write numbers.
func appendCanonical(buf []byte, v any, number func(json.Number) string) []byte {
	switch v := v.(type) {
	case json.Number:
		return append(buf, number(v)...)
	case string:
		return appendCanonicalString(buf, v)
	case File:
		return appendCanonical(buf, describeFile(v), number)
	case []any:
		buf = append(buf, '[')
		for i, item := range v {
			buf = appendCanonical(appendComma(buf, i), item, number)
		}
		return append(buf, ']')
	case *object:
		members := slices.Clone(v.members)
		slices.SortFunc(members, func(a, b member) int {
			return slices.Compare(utf16.Encode([]rune(a.key)), utf16.Encode([]rune(b.key)))
		})
		buf = append(buf, '{')
		for i, m := range members {
			buf = append(appendCanonicalString(appendComma(buf, i), m.key), ':')
			buf = appendCanonical(buf, m.value, number)
		}
		return append(buf, '}')
	}
	return appendJSON(buf, v)
}

func appendComma(buf []byte, i int) []byte {
	if i > 0 {
		return append(buf, ',')
	}
	return buf
}

func appendCanonicalString(buf []byte, s string) []byte {
	buf = append(buf, '"')
	for i := range len(s) {
		if c := s[i]; c >= ' ' && c != '"' && c != '\\' {
			buf = append(buf, c)
		} else if short := strings.IndexByte("\"\\\b\t\n\f\r", c); short >= 0 {
			buf = append(buf, '\\', `"\btnfr`[short])
		} else {
			buf = fmt.Appendf(buf, `\u%04x`, c)
		}
	}
	return append(buf, '"')
}
