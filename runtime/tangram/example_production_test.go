package tangram_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
	"github.com/tangram-gen/tangram-gen/runtime/tangram/tangramtest"
)

func unavailable(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

func ExampleWithRetries() {
	ctx := context.Background()
	c, stop := feed(unavailable)
	defer stop()

	c = c.With(tangram.WithRetries(4), tangram.WithBackoff(time.Millisecond, time.Second))

	_, err := c.Call(ctx, "Notes.Send", []byte(`{"id": "n1"}`))
	var failure *tangram.Error
	if errors.As(err, &failure) && failure.MayHaveHappened {
		fmt.Println(err)
	}
	// Output:
	// Notes.Send: HTTP 503 Service Unavailable; it may have happened, so check before calling again
}

func ExampleClient_Items() {
	ctx := context.Background()
	c, stop := feed(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, map[string]string{"": `{"data":["a","b"],"meta":{"next":"2"}}`, "2": `{"data":["c"]}`}[r.FormValue("after")])
	})
	defer stop()

	for item, err := range c.Items(ctx, "Pages.Cursor", nil) {
		fmt.Println(string(item), err)
	}
	first, _ := c.Collect(ctx, "Pages.Cursor", nil, 2)
	fmt.Println(string(first.Body), first.More)
	// Output:
	// "a" <nil>
	// "b" <nil>
	// "c" <nil>
	// ["a","b"] true
}

func ExampleEvents() {
	ctx := context.Background()
	c, stop := feed(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprint(w, "data: {\"text\":\"Hel\"}\n\ndata: {\"text\":\"lo\"}\n\ndata: [DONE]\n\n")
	})
	defer stop()

	type chunk struct {
		Text string `json:"text"`
	}
	for chunk, err := range tangram.Events[chunk](ctx, c, "Streams.Chat", nil, nil) {
		fmt.Println(chunk.Text, err)
	}
	// Output:
	// Hel <nil>
	// lo <nil>
}

func ExampleWithOAuth() {
	ctx := context.Background()
	c, stop := feed(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			_, _ = fmt.Fprint(w, `{"access_token":"granted"}`)
		} else {
			_, _ = fmt.Fprintf(w, "%q", r.Header.Get("Authorization"))
		}
	})
	defer stop()

	c = c.With(tangram.WithOAuth(tangram.OAuth{ClientID: "app", ClientSecret: "s3cret", TokenURL: "/token"}))
	echo, _ := c.Call(ctx, "Auth.Read", nil)
	fmt.Println(string(echo.Body))

	c = c.With(tangram.WithCredentialFunc("oauth", func(context.Context) (string, error) {
		return "from-the-vault", nil
	}))
	echo, _ = c.Call(ctx, "Auth.Read", nil)
	fmt.Println(string(echo.Body))
	// Output:
	// "Bearer granted"
	// "Bearer from-the-vault"
}

func ExampleVerifier() {
	const secret, body = "hush", `payload=%7B%22action%22%3A%22opened%22%7D`
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	r.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))

	verifier := tangram.Verifier{Scheme: tangram.GitHubWebhooks, Secrets: []string{secret}}
	var event struct {
		Action string `json:"action"`
	}
	err := verifier.Read(r, &event)
	fmt.Println(event.Action, err)
	// Output:
	// opened <nil>
}

func ExampleWithTransport() {
	ctx := context.Background()
	c, _ := feed(nil)

	fake := tangramtest.NewFake()
	fake.Reply("Notes.Get", 200, `{"id": 7}`)
	_, err := c.Call(ctx, "Notes.Get", []byte(`{"id": "n1"}`), tangram.WithTransport(fake))
	fmt.Println(err)
	fmt.Println(string(fake.Calls()[0].Input()))
	// Output:
	// Notes.Get: the fake's reply does not match the schema: $.id must be string, not number
	// {"id":"n1"}
}

func ExampleClient_DryRun() {
	ctx := context.Background()
	c, _ := feed(nil, tangram.WithToken("t0ken"), tangram.WithPolicy(tangram.Policy{}))

	preview, _ := c.DryRun(ctx, "Notes.Delete", []byte(`{"id": "n1"}`))
	fmt.Println(preview.Decision)
	fmt.Println(preview.Curl())
	// Output:
	// deny
	// curl --globoff --request DELETE --url https://api.feed.test/v1/notes/n1 --header 'Accept: application/json' --header 'Authorization: Bearer [redacted]'
}

func ExampleWithTrace() {
	ctx := context.Background()
	c, stop := feed(unavailable, tangram.WithRetries(1), tangram.WithBackoff(1, 1))
	defer stop()

	_, _ = c.Call(ctx, "Notes.Get", []byte(`{"id": "n1"}`), tangram.WithTrace(func(_ context.Context, t tangram.Trace) {
		for _, stage := range t.Stages {
			fmt.Println(stage.Name, stage.Attempt, stage.Status)
		}
	}))
	// Output:
	// validate 0 0
	// policy 0 0
	// send 1 503
	// wait 1 503
	// send 2 503
}

func ExampleWithCheck() {
	ctx := context.Background()
	c, stop := feed(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, `{"id":"n1"}`) })
	defer stop()

	tagged := tangram.WithCheck("Notes.*", func(r *tangram.Result) error {
		if r.Header.Get("ETag") == "" {
			return errors.New("no ETag")
		}
		return nil
	})
	result, err := c.Call(ctx, "Notes.Get", []byte(`{"id": "n1"}`), tagged)
	fmt.Println(string(result.Body), tangram.CodeOf(err))
	// Output:
	// {"id":"n1"} check_failed
}

func ExampleClient_Actions() {
	c, _ := feed(nil)

	actions, _ := c.Actions()
	for _, a := range actions {
		if len(a.Privileges) > 0 {
			decision, _ := c.Decide(a.ID)
			input, result, _ := c.Schemas(a.ID)
			fmt.Printf("%s %s %s %s\n%s\n%s\n", a.Action, a.Effect, a.Privileges, decision, input, result)
		}
	}
	// Output:
	// Notes.Get Stateless [notes:read] allow
	// {"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}
	// {"$ref":"#/$defs/Note","$defs":{"Note":{"type":"object","properties":{"id":{"type":"string"},"parent":{"$ref":"#/$defs/Note"}},"required":["id"]}}}
}

func ExampleRequestInfoOf() {
	ctx := context.Background()
	c, stop := feed(unavailable, tangram.WithRetries(1), tangram.WithBackoff(1, 1))
	defer stop()

	logged := tangram.WithMiddleware(func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
		info, _ := tangram.RequestInfoOf(req.Context())
		fmt.Println(info.Action, info.Path, info.Purpose, info.Attempt)
		return next(req)
	})
	_, _ = c.Call(ctx, "Notes.Get", []byte(`{"id": "n1"}`), logged)
	// Output:
	// Notes.Get /notes/{id} call 1
	// Notes.Get /notes/{id} call 2
}
