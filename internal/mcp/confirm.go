package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// questions are those that await an answer. The client holds only a random
// ticket, so there is nothing in it to forge or alter.
type questions struct {
	lifetime time.Duration
	mu       sync.Mutex
	open     map[string]question
}

type question struct {
	subject [sha256.Size]byte // who asked about which call
	expires time.Time
}

func newQuestions(lifetime time.Duration) *questions {
	return &questions{lifetime: lifetime, open: map[string]question{}}
}

// ask returns the ticket of a new question, unless too many are open.
func (q *questions) ask(subject [sha256.Size]byte) (ticket string, ok bool) {
	const maxOpen = 10000
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	if len(q.open) >= maxOpen {
		maps.DeleteFunc(q.open, func(_ string, old question) bool { return now.After(old.expires) })
	}
	if len(q.open) >= maxOpen {
		return "", false
	}
	ticket = rand.Text()
	q.open[ticket] = question{subject, now.Add(q.lifetime)}
	return ticket, true
}

// redeem spends a ticket, and says what is wrong with it, if anything.
func (q *questions) redeem(ticket string, subject [sha256.Size]byte) (fault string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	asked, ok := q.open[ticket]
	delete(q.open, ticket)
	switch {
	case !ok:
		return "was never asked for, or is already used"
	case asked.subject != subject:
		return "was given for another call"
	case time.Now().After(asked.expires):
		return "came too late"
	}
	return ""
}

// A confirmation is one request's part in asking the user. The first request
// ends in a question, and the client repeats it with the answer.
type confirmation struct {
	questions *questions
	req       *sdk.CallToolRequest
	call      agent.Call

	broken   []string // the rules for which the user is asked, in words
	question *sdk.CallToolResult
	refusal  *agent.Error
}

const questionKey, answerKey = "confirm", "allow"

// formSchema has a required answer and no default, since some hosts accept an empty form without asking anyone.
func formSchema(title string) json.RawMessage {
	return json.RawMessage(`{"type":"object","properties":{"` + answerKey + `":{"type":"boolean","title":"` + title + `"}},"required":["` + answerKey + `"]}`)
}

var errUnanswered = errors.New("the user has not answered")

// confirm is called only for a valid call that the policy allows.
func (c *confirmation) confirm(ctx context.Context, call tangram.Call) (bool, error) {
	input, params := call.Input(), c.req.Params
	subject := subjectOf(ctx, c.req, c.call.Graph.Name, c.call.Binding.ID, input, c.call.MaxItems)
	c.broken = call.BrokenRules()
	if params.RequestState == "" && len(params.InputResponses) == 0 {
		return false, c.ask(subject, input)
	}
	if fault := c.questions.redeem(params.RequestState, subject); fault != "" {
		return false, c.refuse(tangram.CodeConfirmationRequired, "the confirmation "+fault+"; call again to ask the user again")
	}
	code, reason := refusalIn(params, c.otherWay())
	if code == "" {
		return true, nil
	}
	if refusal := c.refuse(code, reason); code != tangram.CodePolicyDenied {
		return false, refusal
	}
	return false, nil
}

// refusalIn returns the code and the reason of the refusal that a form's answer is, or nothing for a yes.
func refusalIn(params *sdk.CallToolParamsRaw, otherWay string) (code, reason string) {
	answer, _ := params.InputResponses[questionKey].(*sdk.ElicitResult)
	switch {
	case answer != nil && answer.Action == "accept" && answer.Content[answerKey] == true:
		return "", ""
	case answer != nil && answer.Action == "accept" && answer.Content[answerKey] != false:
		return tangram.CodeConfirmationRequired, "the form came back without an answer, so the user may not have seen it; " +
			"they can use a client that shows forms, or " + otherWay
	case answer != nil && (answer.Action == "decline" || answer.Action == "accept"):
		return tangram.CodePolicyDenied, "the user declined; do not try again unless they ask"
	}
	return tangram.CodeConfirmationRequired, "the user closed the question without answering; find out what they want"
}

// subjectOf returns the digest of who asks, and about what.
func subjectOf(ctx context.Context, req *sdk.CallToolRequest, about ...any) [sha256.Size]byte {
	user := ""
	if caller := Caller(ctx); caller != nil {
		user = caller.UserID
	}
	return sha256.Sum256(ir.Marshal([]any{user, req.Session.ID(), about}))
}

const cannotAsk = "it needs the user's confirmation, and this client cannot ask for one (it has no elicitation); the user can switch to a client that can, or "

func (c *confirmation) ask(subject [sha256.Size]byte, input json.RawMessage) error {
	if !canAsk(c.req.ClientCapabilities()) {
		return c.refuse(tangram.CodeConfirmationRequired, cannotAsk+c.otherWay())
	}
	ticket, ok := c.questions.ask(subject)
	if !ok {
		return c.refuse(tangram.CodeConfirmationRequired, "too many questions await an answer; try again in a few minutes")
	}
	message := prompt(c.call.Target, input)
	if len(c.broken) > 0 {
		message += "\nYou are asked because " + describe.Shorten(strings.Join(c.broken, ", and "), 1000) + "."
	}
	if c.call.MaxItems > 0 && (c.call.Binding.Paging != nil || c.call.Binding.UnknownPaging != nil) {
		message += fmt.Sprintf("\nIt is sent again for each page, until %d items have come.", c.call.MaxItems)
	}
	form := &sdk.ElicitParams{Mode: "form", Message: message, RequestedSchema: formSchema("Allow this call")}
	c.question = &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{questionKey: form}, RequestState: ticket}
	return errUnanswered
}

// otherWay says how the call could do without a question. Confirming in advance does not cover a broken rule.
func (c *confirmation) otherWay() string {
	if len(c.broken) > 0 {
		return "the call can keep to the rule: " + strings.Join(c.broken, ", and ")
	}
	return "the server's operator can confirm it in advance with --confirmed"
}

func (c *confirmation) refuse(code, reason string) error {
	c.refusal = agent.NotSent(c.call.Target.Target, code, "%s", reason)
	return c.refusal
}

func canAsk(client *sdk.ClientCapabilities) bool {
	return client != nil && client.Elicitation != nil && (client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

// prompt shows the whole call, however long: what is left out is not confirmed.
func prompt(t agent.Target, input json.RawMessage) string {
	var shown bytes.Buffer
	_ = json.Indent(&shown, input, "", "  ") // the runtime wrote it
	what := fmt.Sprintf("%s on %s (%s)", t.Action.Ref(), t.Graph.Name, t.Action.Effect)
	return fmt.Sprintf("Allow %s?\n%s\n%s", describe.Shorten(what, 1000), describe.Shorten(t.Binding.Route(), 1000), describe.EscapeInvisible(shown.String()))
}
