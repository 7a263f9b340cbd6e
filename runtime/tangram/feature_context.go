package tangram

import (
	"context"
	"net/http"
)

// A Purpose says why an HTTP request is made.
type Purpose string

// The purposes.
const (
	PurposeCall     Purpose = "call"     // the action's own request, a poll for its end, or its invocation at a gateway
	PurposeRedirect Purpose = "redirect" // it follows a redirect of that one
	PurposeToken    Purpose = "token"    // it asks for an OAuth token, which later calls may share
)

// A RequestInfo says which call an HTTP request serves. It holds no argument or credential.
// Its Path is the action's own, even for a redirect, a token, a next page's link or a poll.
type RequestInfo struct {
	Binding
	Attempt int // from 1, for each page of a list anew
	Purpose Purpose
}

type requestInfoKey struct{}

// RequestInfoOf reads the context of a request that a client has handed to a [Middleware], or
// to the HTTP client of [WithHTTPClient]. It reports false for any other context.
func RequestInfoOf(ctx context.Context) (RequestInfo, bool) {
	info, ok := ctx.Value(requestInfoKey{}).(RequestInfo)
	return info, ok
}

// ActionOf returns the action that [RequestInfoOf] finds, such as "Orders.Get", or "".
func ActionOf(ctx context.Context) Action {
	info, _ := RequestInfoOf(ctx)
	return info.Action
}

// labelled returns req with a [RequestInfo], if any of the program's code will see it.
func (c *call) labelled(req *http.Request, purpose Purpose) *http.Request {
	if c.middleware == nil && c.httpClient == nil {
		return req
	}
	return req.WithContext(c.withRequestInfo(req.Context(), purpose))
}

// withRequestInfo returns the context for one of the call's requests.
func (c *call) withRequestInfo(ctx context.Context, purpose Purpose) context.Context {
	return context.WithValue(ctx, requestInfoKey{}, RequestInfo{c.entry.describe(), c.last.number, purpose})
}
