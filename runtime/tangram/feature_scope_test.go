package tangram

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
)

// The vectors hold what all runtimes share. These tests are about Go's own API.

const ownerPin, amountRule = `[{"pin":{"owner":"acme"}}]`, `[{"rules":[{"actions":["Refunds.*"],"inputs":{"amount":{"maximum":5}},"otherwise":"confirm"}]}]`

// teamsClient returns a client, and the requests that it has sent. The table has the scopes, if there are any.
func teamsClient(t *testing.T, scopes string, opts ...Option) (*Client, *[]string) {
	t.Helper()
	data, err := os.ReadFile("../conformance/tables/teams.json")
	if err != nil {
		t.Fatal(err)
	}
	text, sent := string(data), new([]string)
	if scopes != "" {
		text = strings.NewReplacer(`"format":"1"`, `"format":"2"`, `"api":{`, `"api":{"scopes":`+scopes+`,`).Replace(text)
	}
	record := answerWith("{}", func(req *http.Request) { *sent = append(*sent, req.URL.RequestURI()) })
	return NewClient(NewTable(text), append(opts, record)...), sent
}

func faultOf(err error) (fault ScopeError) {
	if cause := (*ScopeError)(nil); errors.As(err, &cause) {
		fault = *cause
	}
	return fault
}

func TestNoLaterPolicyDropsAScope(t *testing.T) {
	c, sent := teamsClient(t, ownerPin, WithPolicy(Policy{Pin: map[string]any{"repo": "site"}}))
	derived := c.With(WithPolicy(AllowAll()))
	for input, name := range map[string]string{`{"owner":"rival"}`: "owner", `{"repo":"other"}`: "repo"} {
		_, err := derived.Call(t.Context(), "Repos.Delete", []byte(input), WithPolicy(AllowAll()))
		if fault := faultOf(err); fault.Kind != ScopePin || fault.Input != name {
			t.Errorf("%s: got %v", input, err)
		}
	}
	_, err := derived.Call(t.Context(), "Repos.Get", nil, WithPolicy(Policy{Pin: map[string]any{"repo": "other"}}))
	if CodeOf(err) != CodeInvalidArguments || len(*sent) > 0 {
		t.Errorf("a second value for a pin gives %v, and sends %q", err, *sent)
	}
}

func TestAnUnsetTypedFieldIsFilled(t *testing.T) {
	type params struct {
		Owner string `json:"owner"`
		Repo  string `json:"repo"`
	}
	c, sent := teamsClient(t, "", WithScopes([]byte(ownerPin)))
	if err := c.Invoke(t.Context(), "Repos.Get", &params{Repo: "r"}, nil, nil); err != nil {
		t.Error(err)
	}
	if err := c.Invoke(t.Context(), "Repos.Get", &params{"rival", "r"}, nil, nil); faultOf(err).Kind != ScopePin {
		t.Errorf("another value gives %v", err)
	}
	if !slices.Equal(*sent, []string{"/v1/repos/acme/r"}) {
		t.Errorf("sent %q", *sent)
	}
}

func TestDecideKnowsWhatIsOutside(t *testing.T) {
	c, _ := teamsClient(t, ownerPin)
	for ref, want := range map[string]Decision{"Users.Me": Denied, "Orgs.Get": Allowed} {
		if got, err := c.Decide(ref); got != want {
			t.Errorf("%s: got %v, %v", ref, got, err)
		}
	}
}

func TestARuleAsksWhateverDecideSays(t *testing.T) {
	var asked []string
	c, sent := teamsClient(t, amountRule, WithPolicy(Policy{
		Decide:  func(Binding) Decision { return Allowed },
		Confirm: func(_ context.Context, call Call) (bool, error) { asked = call.BrokenRules(); return false, nil },
	}))
	_, err := c.Call(t.Context(), "Refunds.Create", []byte(`{"amount":9}`))
	if CodeOf(err) != CodePolicyDenied || len(*sent) > 0 || !slices.Equal(asked, []string{"a rule says that amount must be at most 5"}) {
		t.Errorf("got %v after asking about %q, and sent %q", err, asked, *sent)
	}
}

func TestAHostCannotSendWhatAScopeDenies(t *testing.T) {
	c, sent := teamsClient(t, "")
	h, err := NewHostCall(c, "Orgs.Get", json.RawMessage(`{"owner":"rival"}`), WithScopes([]byte(ownerPin)))
	if err != nil {
		t.Fatal(err)
	}
	if err := h.Validate(nil); err != nil || faultOf(h.CheckScopes()).Kind != ScopePin {
		t.Errorf("validation gives %v, and the scopes %v", err, h.CheckScopes())
	}
	if _, err := h.Send(t.Context(), "", nil); CodeOf(err) != CodePolicyDenied || len(*sent) > 0 {
		t.Errorf("got %v, and sent %q", err, *sent)
	}
}

func TestAClientOfAGatewayKeepsItsOwnScopes(t *testing.T) {
	c, sent := teamsClient(t, ownerPin, WithGatewayAt("https://gateway.test", "tg_key"))
	_, err := c.Call(t.Context(), "Orgs.Get", []byte(`{"owner":"rival"}`))
	if faultOf(err).Kind != ScopePin || len(*sent) > 0 {
		t.Errorf("got %v, and sent %q", err, *sent)
	}
}
