package tangram_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// requestLog is a RoundTripper that notes what each request's context says.
type requestLog []string

func (l *requestLog) RoundTrip(req *http.Request) (*http.Response, error) {
	info, _ := tangram.RequestInfoOf(req.Context())
	*l = append(*l, fmt.Sprintf("%s %s %s %d", req.URL.Path, tangram.ActionOf(req.Context()), info.Purpose, info.Attempt))
	return http.DefaultTransport.RoundTrip(req)
}

func TestEveryRequestKnowsItsAction(t *testing.T) {
	var seen requestLog
	c, stop := feed(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/refresh":
			_, _ = fmt.Fprint(w, `{"access_token":"fresh"}`)
		case len(seen) == 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == "/scoped":
			http.Redirect(w, r, "/moved", http.StatusFound)
		default:
			_, _ = fmt.Fprint(w, map[string]string{"": `{"data":["a"],"meta":{"next":"2"}}`, "2": `{"data":["b"]}`}[r.FormValue("after")])
		}
	}, tangram.WithHTTPClient(&http.Client{Transport: &seen}), tangram.WithBackoff(1, 1))
	defer stop()

	_, readErr := c.Call(t.Context(), "Auth.Read", nil, tangram.WithOAuth(tangram.OAuth{Token: tangram.Token{Refresh: "old"}}))
	_, listErr := c.Collect(t.Context(), "Pages.Cursor", nil, 10)
	want := requestLog{
		"/refresh Auth.Read token 1", "/scoped Auth.Read call 1", "/scoped Auth.Read call 2", "/moved Auth.Read redirect 2",
		"/cursor Pages.Cursor call 1", "/cursor Pages.Cursor call 1",
	}
	if err := errors.Join(readErr, listErr); err != nil || !slices.Equal(seen, want) {
		t.Errorf("got %q, %v", seen, err)
	}
	if _, ok := tangram.RequestInfoOf(t.Context()); ok {
		t.Error("the caller's own context has an action")
	}
}

func TestAGatewaysRequestKnowsItsAction(t *testing.T) {
	var action tangram.Action
	watcher := roundTripper(func(req *http.Request) (*http.Response, error) {
		action = tangram.ActionOf(req.Context())
		return nil, errors.New("not sent")
	})
	c, _ := feed(nil, tangram.WithGatewayAt("https://gateway.test", "token"), tangram.WithHTTPClient(&http.Client{Transport: watcher}))
	if _, err := c.Call(t.Context(), "Notes.Once", nil); action != "Notes.Once" {
		t.Errorf("got %q, %v", action, err)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestStatusOfIsThatOfTheCallItself(t *testing.T) {
	c, stop := feed(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/once" {
			w.WriteHeader(http.StatusNotFound)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"id":1}`)
	})
	defer stop()
	note := []byte(`{"id":"n1"}`)
	_, missing := c.Call(t.Context(), "Notes.Once", nil)
	_, mistyped := c.Call(t.Context(), "Notes.Get", note, tangram.WithResponseCheck())
	_, invalid := c.Call(t.Context(), "Notes.Get", nil)
	_, unconfirmed := c.Call(t.Context(), "Notes.Revoke", note, tangram.WithPolicy(tangram.Policy{
		Allow:   []tangram.Action{"*"},
		Confirm: func(context.Context, tangram.Call) (bool, error) { return false, missing },
	}))
	if !errors.Is(unconfirmed, missing) {
		t.Fatalf("%v is not caused by the other call", unconfirmed)
	}
	for err, want := range map[error]int{
		nil: 0, errors.New("other"): 0, missing: 404, fmt.Errorf("wrapped: %w", missing): 404, mistyped: 200, invalid: 0, unconfirmed: 0,
	} {
		if got := tangram.StatusOf(err); got != want {
			t.Errorf("%v: got %d, want %d", err, got, want)
		}
	}
}
