package mcp

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
)

const consentKey = "connect"

// consentWait is how long a call waits for a user who has agreed to open a link. Hosts often give up on a call after a minute.
const consentWait = 50 * time.Second

// withConsent is for a tool that makes one call, which is safe to make again after it was refused.
func withConsent(handle handler) handler {
	return func(ctx context.Context, req *sdk.CallToolRequest) (any, error) {
		return callWithConsent(ctx, req, handle)
	}
}

// callWithConsent makes a call that may need the user to connect an account. It asks the client to open
// the link, and when the request comes again, waits for the account. It keeps nothing between the two,
// and trusts the answer with nothing. A client that cannot open links gets the error, which has the link too.
func callWithConsent(ctx context.Context, req *sdk.CallToolRequest, call handler) (any, error) {
	content, err := call(ctx, req)
	refusal, refused := errtype.As[*agent.Error](err)
	if !refused || refusal.Consent == nil || !canOpenLinks(req.ClientCapabilities()) {
		return content, err
	}
	switch answer, asked := req.Params.InputResponses[consentKey].(*sdk.ElicitResult); {
	case !asked:
		message := fmt.Sprintf("Connect your account of %s, so that calls can be made as you.", refusal.Consent.Connection)
		question := &sdk.ElicitParams{Mode: "url", Message: message, URL: refusal.Link, ElicitationID: rand.Text()}
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{consentKey: question}}, nil
	case answer == nil || answer.Action != "accept":
		return nil, agent.Errorf(refusal.Code, "not sent: the user did not agree to connect an account of %s; do not try again unless they ask", refusal.Consent.Connection)
	case refusal.Consent.Await(ctx, consentWait):
		return call(ctx, req)
	}
	return content, err
}

func canOpenLinks(client *sdk.ClientCapabilities) bool {
	return client != nil && client.Elicitation != nil && client.Elicitation.URL != nil
}
