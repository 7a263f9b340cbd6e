package tangram

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func clientOfTable(t *testing.T, name string, serve http.HandlerFunc, opts ...Option) *Client {
	text, err := os.ReadFile("../conformance/tables/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	return NewClient(NewTable(string(text)), append(opts, WithBaseURL(server.URL), WithPolicy(AllowAll()))...)
}

func TestAStreamIsSignedAsAFileIs(t *testing.T) {
	var seen []string
	c := clientOfTable(t, "signed", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen = append(seen, fmt.Sprint(r.Header.Get("Authorization"), r.ContentLength, string(body)))
		w.WriteHeader(http.StatusNoContent)
	}, WithCredential("aws", "id:key"), WithHeader("X-Amz-Date", "20150830T123600Z"), WithLimits(Limits{RequestBytes: 8}))
	put := func(body io.Reader) error {
		type params struct {
			Key  string `json:"key"`
			Body File   `json:"body"`
		}
		return c.Invoke(t.Context(), "Things.Update", params{"a", File{Body: body}}, nil, nil)
	}
	if a, b := put(strings.NewReader("the file")), put(io.MultiReader(strings.NewReader("the file"))); a != nil || b != nil || seen[0] != seen[1] {
		t.Errorf("got %v, %v and %q", a, b, seen)
	}
	if err := put(strings.NewReader("a longer file")); err != nil {
		t.Errorf("a file that can seek has no limit, but got %v", err)
	}
	if err := put(io.MultiReader(strings.NewReader("a longer file"))); CodeOf(err) != CodeCredentialFailed || len(seen) != 3 {
		t.Errorf("a stream over the limit gave %v, after %d requests", err, len(seen))
	}
}

func TestCallsShareALoginUntilItIsRefused(t *testing.T) {
	var logins atomic.Int32
	var refuse atomic.Bool
	c := clientOfTable(t, "portal", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost:
			logins.Add(1)
			w.Header().Set("Set-Cookie", "sid="+r.FormValue("username")+"; Path=/")
		case refuse.Swap(false):
			w.WriteHeader(http.StatusForbidden)
		default:
			w.Header().Set("X-Session", r.Header.Get("Cookie"))
			w.WriteHeader(http.StatusNoContent)
		}
	})
	list := func(user string) error {
		result, err := c.Call(t.Context(), "listNotes", nil, WithToken(user+":password"))
		if err == nil && result.Header.Get("X-Session") != "sid="+user {
			return fmt.Errorf("%s was sent %s", user, result.Header.Get("X-Session"))
		}
		return err
	}
	var calls sync.WaitGroup
	for i := range 8 {
		calls.Add(1)
		go func() {
			defer calls.Done()
			if err := list([]string{"ada", "bob"}[i%2]); err != nil {
				t.Error(err)
			}
		}()
	}
	calls.Wait()
	refuse.Store(true)
	if refused, next := list("ada"), list("ada"); refused != nil || next != nil || logins.Load() != 3 {
		t.Errorf("got %v and then %v, with %d logins", refused, next, logins.Load())
	}
}
