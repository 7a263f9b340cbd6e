package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A failure is an error as a caller reads it.
type failure struct {
	Code            string            `json:"code"`
	Message         string            `json:"message"`
	Status          int               `json:"status,omitempty"` // the upstream's
	Failures        []tangram.Failure `json:"failures,omitempty"`
	Approval        string            `json:"approval,omitempty"`
	RetryAfter      int               `json:"retryAfter,omitempty"` // seconds
	MayHaveHappened bool              `json:"mayHaveHappened,omitempty"`

	httpStatus int   // if not the code's
	cause      error // for the log alone
}

func (f *failure) Error() string { return f.Message }

// ErrorCode lets [tangram.CodeOf] find the code.
func (f *failure) ErrorCode() string { return f.Code }

func refuse(code, format string, args ...any) *failure {
	return &failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (f *failure) because(cause error) *failure {
	f.cause = cause
	return f
}

func notFound(message string) *failure {
	return &failure{Code: tangram.CodeInvalidArguments, Message: message, httpStatus: http.StatusNotFound}
}

func unavailable(cause error) *failure {
	return refuse(tangram.CodeGatewayUnavailable, "the gateway cannot read or write its records, so it refuses calls; try again later").because(cause)
}

func tooMany(wait time.Duration, reason string) *failure {
	seconds := max(1, int((wait+time.Second-1)/time.Second))
	f := refuse(tangram.CodeRateLimited, "not sent: %s; try again in %d s", reason, seconds)
	f.RetryAfter = seconds
	return f
}

// failureOf withholds the text of an error that was not written for a caller.
func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	base, ok := errors.AsType[*tangram.Error](err)
	if !ok {
		return refuse(tangram.CodeInternalError, "the gateway failed unexpectedly; its log says more").because(err)
	}
	f := &failure{Code: base.Code, Message: base.Message, MayHaveHappened: base.MayHaveHappened} // its remedy is for a Go program
	if input, ok := errors.AsType[*tangram.InputError](err); ok {
		f.Failures = input.Failures
	}
	if answer, ok := errors.AsType[*tangram.APIError](err); ok {
		f.Status = answer.Status
	}
	if errors.Is(err, tangram.ErrNoBaseURL) {
		f.Message += "; the gateway's operator must give the connection a --backend"
	}
	return f
}

var httpStatuses = map[string]int{
	tangram.CodeInvalidArguments:       http.StatusBadRequest,
	tangram.CodeInvalidInput:           http.StatusBadRequest,
	tangram.CodeAmbiguousAction:        http.StatusBadRequest,
	tangram.CodeUnauthenticated:        http.StatusUnauthorized,
	tangram.CodeInvalidSignature:       http.StatusUnauthorized,
	tangram.CodePolicyDenied:           http.StatusForbidden,
	tangram.CodeConfirmationRequired:   http.StatusForbidden,
	tangram.CodeUnknownBinding:         http.StatusNotFound,
	tangram.CodeIdempotencyConflict:    http.StatusConflict,
	tangram.CodeGraphStale:             http.StatusConflict,
	tangram.CodeUnsupportedRequirement: http.StatusUnprocessableEntity,
	tangram.CodeRateLimited:            http.StatusTooManyRequests,
	tangram.CodeUpstreamFailed:         http.StatusBadGateway,
	tangram.CodeCredentialFailed:       http.StatusBadGateway,
	tangram.CodeOutcomeUnknown:         http.StatusBadGateway,
	tangram.CodeGatewayUnavailable:     http.StatusServiceUnavailable,
}

func (f *failure) status() int {
	return cmp.Or(f.httpStatus, httpStatuses[f.Code], http.StatusInternalServerError)
}
