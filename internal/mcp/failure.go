package mcp

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A failure is an error as an agent reads it.
type failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Status  int    `json:"status,omitempty"` // the upstream's

	MayHaveHappened bool `json:"mayHaveHappened,omitempty"`
}

func (f *failure) Error() string { return f.Message }

func (f *failure) ErrorCode() string { return f.Code }

func refuse(code, format string, args ...any) *failure {
	return &failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	f := &failure{Code: tangram.CodeOf(err), Message: err.Error()}
	if base, ok := errors.AsType[*tangram.Error](err); ok {
		f.Message, f.MayHaveHappened = base.Message, base.MayHaveHappened // its remedy is for a Go program
	}
	if upstream, ok := errors.AsType[*tangram.APIError](err); ok {
		f.Status = upstream.Status
	}
	return f
}

func failed(err error) *sdk.CallToolResult {
	const longest = 8000 // a message may quote an argument of any size
	f := *failureOf(err)
	if len(f.Message) > longest {
		f.Message = strings.ToValidUTF8(f.Message[:longest], "") + "…"
	}
	text := marshal(map[string]failure{"error": f})
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}}
}

// advice says what an agent can do about a failed call, or returns "".
func advice(err error) string {
	upstream, answered := errors.AsType[*tangram.APIError](err)
	switch {
	case errors.Is(err, tangram.ErrNoBaseURL):
		return "the server's operator must start it with --backend URL"
	case errors.Is(err, tangram.ErrOtherAction):
		return "if you mean that action, call it by its name"
	case tangram.CodeOf(err) == tangram.CodePolicyDenied:
		return "do not try again: only the server's operator can change the policy"
	case tangram.CodeOf(err) == tangram.CodeUnsupportedRequirement:
		return "do not try again: only the server's operator can supply this"
	case answered && upstream.Status == http.StatusUnauthorized:
		return "credentials are never inputs: the server's operator must set one that the API accepts"
	case answered && upstream.Header.Get("Retry-After") != "":
		return fmt.Sprintf("wait before trying again (Retry-After: %.40s)", upstream.Header.Get("Retry-After"))
	}
	return ""
}
