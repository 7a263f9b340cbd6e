package tangram

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// The codes that this package gives its errors. The set is open: a transport may add others.
const (
	CodeInvalidArguments       = "invalid_arguments"
	CodeGraphInvalid           = "graph_invalid"
	CodeUnknownBinding         = "unknown_binding"
	CodeAmbiguousAction        = "ambiguous_action"
	CodeInvalidInput           = "invalid_input"
	CodePolicyDenied           = "policy_denied"
	CodeConfirmationRequired   = "confirmation_required"
	CodeUnsupportedRequirement = "unsupported_requirement"
	CodeUpstreamFailed         = "upstream_failed"
	CodeInvalidSignature       = "invalid_signature"
	CodeDuplicateDelivery      = "duplicate_delivery"
	CodeCredentialFailed       = "credential_failed"
	CodeCheckFailed            = "check_failed"
	CodeDryRun                 = "dry_run"
	CodeInternalError          = "internal_error"
)

// ErrNoBaseURL is the cause of a call's failure when the API names no usable server.
var ErrNoBaseURL = errors.New("no base URL")

// CodeOf returns the code of err, which may come from any copy of this package.
// It returns "" for nil, and CodeInternalError for an error that has no code.
func CodeOf(err error) string {
	if err == nil {
		return ""
	}
	var c coder
	if errors.As(err, &c) {
		return c.ErrorCode()
	}
	return CodeInternalError
}

type coder interface{ ErrorCode() string }

// An Error is the base of every error that a call returns, and errors.As finds
// it in each. Its text holds no credential and is fit to show to an agent.
type Error struct {
	Code    string
	Action  Action // empty if the call did not get as far as a binding
	Message string
	Remedy  string // what a Go program can do; another surface has its own words for it
	Err     error  // the cause, if any
	// MayHaveHappened is set when a mutation has failed without the server saying that it did not act.
	MayHaveHappened bool
}

// base lets other errors embed Error without hiding its method of that name.
type base = Error

func (e *Error) Error() string {
	if e.Remedy == "" {
		return e.Message
	}
	return e.Message + "; " + e.Remedy
}

// ErrorCode returns e.Code, for [CodeOf].
func (e *Error) ErrorCode() string { return e.Code }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// As lets errors.As find the base of an error that embeds it.
func (e *Error) As(target any) bool {
	p, ok := target.(**Error)
	if ok {
		*p = e
	}
	return ok
}

// A PolicyError is a refusal by the policy. Nothing was sent.
type PolicyError struct {
	base
	Reason   string
	Approval string // the id under which a gateway holds the call for its operator
}

// An InputError lists all that is wrong with an input. Nothing was sent.
type InputError struct {
	base
	Failures []Failure
}

// A Failure is one fault in a value. Its message never quotes the value.
type Failure struct {
	Path    string `json:"path"` // such as $.items[0] or $["odd key"]
	Code    string `json:"code"` // the schema keyword, or "encoding" or "limit"
	Message string `json:"message"`
}

func (f Failure) String() string { return f.Path + " " + f.Message }

// An APIError is a response whose status is not 2xx. Credentials that it echoes are removed.
type APIError struct {
	base
	Status    int
	Header    http.Header
	Body      []byte
	RequestID string
	asJSON    []byte // Body, if it is XML with a layout
	key       string // of the binding
}

// A TransportError is a call without a whole response: it failed on the way,
// timed out, was cancelled or went over a limit. The server may have acted on it.
type TransportError struct {
	base
}

// A DecodeError is a successful response whose body could not be read as
// declared, or failed a check of [WithResponseCheck] or [WithCheck]. The call has happened.
type DecodeError struct {
	base
	Status   int
	Header   http.Header
	Body     []byte
	Failures []Failure
}

func badArgument(format string, args ...any) error {
	return &Error{Code: CodeInvalidArguments, Message: fmt.Sprintf(format, args...)}
}

// errorBase returns the base of an error of a call of e.
func (e *entry) errorBase(code, message string) base {
	return base{Code: code, Action: e.Action, Message: string(e.Action) + ": " + message}
}

func (e *entry) fail(code, message, remedy string) *Error {
	err := e.errorBase(code, message)
	err.Remedy = remedy
	return &err
}

func (e *entry) refuse(code, reason, remedy string, cause error) error {
	err := &PolicyError{base: e.errorBase(code, "not sent: "+reason), Reason: reason}
	err.Remedy, err.Err = remedy, cause
	return err
}

// unencodable is the error for a value of the input that cannot be put in a request.
func (e *entry) unencodable(path, message string) error {
	return e.invalid(Failure{path, "encoding", message})
}

func (e *entry) invalid(failures ...Failure) error {
	return &InputError{e.errorBase(CodeInvalidInput, "invalid input: "+summarize(failures)), failures}
}

func (e *entry) overLimit(what string, size, limit int) error {
	message := fmt.Sprintf("makes %s of %d bytes, over the limit of %d", what, size, limit)
	return e.invalid(Failure{"$", "limit", message})
}

// maxListed bounds the lists in a message.
const maxListed = 20

func summarize(failures []Failure) string {
	texts := make([]string, len(failures))
	for i, f := range failures {
		texts[i] = f.String()
	}
	return joinSome(texts, "; ")
}

func list(items []string) string { return joinSome(items, ", ") }

func joinSome(items []string, separator string) string {
	if len(items) <= maxListed {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:maxListed], separator), separator, len(items)-maxListed)
}

func transportError(c *call, cause error) error {
	var coded coder
	if errors.As(cause, &coded) {
		return cause
	}
	if c.deadline.expired() && !errors.Is(cause, context.DeadlineExceeded) { // a transport saw only a cancelled context
		cause = context.DeadlineExceeded
	}
	message, cause := redactError(c, cause)
	if errors.Is(cause, context.DeadlineExceeded) {
		message = "timed out: " + message
	}
	e := &TransportError{c.entry.errorBase(CodeUpstreamFailed, message)}
	e.Err = cause
	return e
}

// redactError returns the text of err, and err or, if it held a secret, only what errors.Is is asked about.
func redactError(c *call, err error) (string, error) {
	if text := c.redact(err.Error()); text != err.Error() {
		return text, contextError(err)
	}
	return err.Error(), err
}

func contextError(err error) error {
	for _, known := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, known) {
			return known
		}
	}
	return nil
}

// didYouMean returns a hint at the candidate nearest to name, or "" if none is near.
func didYouMean(name string, candidates []string) string {
	folded := foldName(name)
	best, bound := "", len(folded)/3+2
	for _, candidate := range candidates {
		other := foldName(candidate)
		if len(folded) > 256 || len(other)-len(folded) >= bound || len(folded)-len(other) >= bound {
			continue
		}
		if d := editDistance(folded, other); d < bound && d < max(len(folded), 1) {
			best, bound = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// foldName makes perPage, per_page and Per-Page the same.
func foldName(name string) []rune {
	return []rune(strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", "")))
}

func editDistance(a, b []rune) int {
	costs := make([]int, len(b)+1)
	for j := range costs {
		costs[j] = j
	}
	for i := range a {
		diagonal := costs[0]
		costs[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, costs[j+1] = costs[j+1], min(diagonal, costs[j]+1, costs[j+1]+1)
		}
	}
	return costs[len(b)]
}

// redact returns text without the call's credentials.
func (c *call) redact(text string) string {
	if c.redactor == nil {
		return text
	}
	return c.redactor(c)(text)
}

// redactResponse returns the copy of a response that an error may hold.
func redactResponse(c *call, header http.Header, body []byte) (http.Header, []byte) {
	if c.scoped() {
		body = c.hideInError(c, header, body)
	}
	return redactHeader(header, c.redact), []byte(c.redact(string(body)))
}

func redactHeader(header http.Header, replace func(string) string) http.Header {
	header = header.Clone()
	for _, values := range header {
		for i, value := range values {
			values[i] = replace(value)
		}
	}
	return header
}
