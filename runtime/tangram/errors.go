package tangram

import (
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
}

// Decode reads the JSON body into v, which points to one of the API's error types.
func (e *APIError) Decode(v any) error {
	text, _ := decodeText(e.Body, e.Header.Get("Content-Type"), KindJSON)
	return Unmarshal(text, v)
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

// describe returns the base of an error of this call.
func (x *exchange) describe(code, message string) base {
	return base{Code: code, Action: x.entry.Action, Message: string(x.entry.Action) + ": " + message}
}

func (x *exchange) fail(code, message, remedy string) *Error {
	e := x.describe(code, message)
	e.Remedy = remedy
	return &e
}

func (x *exchange) invalid(failures ...Failure) error {
	return &InputError{x.describe(CodeInvalidInput, "invalid input: "+summarize(failures)), failures}
}

func (x *exchange) overLimit(what string, size, limit int) error {
	message := fmt.Sprintf("makes %s of %d bytes, over the limit of %d", what, size, limit)
	return x.invalid(Failure{"$", "limit", message})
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
