package servers

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
)

var httpClient = &http.Client{Timeout: 2 * time.Minute}

var basicAuth = "Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password))

// plain asks a server with net/http alone, and holds what a surface saw against the answers.
type plain struct {
	t      *testing.T
	server *server
	user   string // the surface, which puts its name on what it writes
}

func (s *server) plain(t *testing.T, user string) *plain { return &plain{t, s, user} }

// open sends a request to a path under the base URL, or to a whole URL. A string body is a form.
func (h *plain) open(method, target string, body any) *http.Response {
	h.t.Helper()
	if strings.HasPrefix(target, "/") {
		target = h.server.url + target
	}
	var content []byte
	mediaType := "application/json"
	if form, ok := body.(string); ok {
		content, mediaType = []byte(form), "application/x-www-form-urlencoded"
	} else if body != nil {
		content = encode(h.t, body)
	}
	req, err := http.NewRequestWithContext(h.t.Context(), method, target, bytes.NewReader(content))
	must(h.t, err)
	req.Header.Set("Accept", "application/json, */*")
	if body != nil {
		req.Header.Set("Content-Type", mediaType)
	}
	if h.server.auth != "" {
		req.Header.Set("Authorization", h.server.auth)
	}
	response, err := httpClient.Do(req)
	must(h.t, err)
	return response
}

// An answer is a whole response.
type answer struct {
	status    int
	mediaType string
	body      []byte
}

func (h *plain) try(method, target string, body any) answer {
	h.t.Helper()
	response := h.open(method, target, body)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(h.t, err)
	return answer{response.StatusCode, response.Header.Get("Content-Type"), data}
}

// value is the body's JSON if it is labelled so, and otherwise its text.
func (a answer) value(t *testing.T) any {
	t.Helper()
	switch {
	case len(a.body) == 0:
		return nil
	case strings.Contains(a.mediaType, "json"):
		return decode(t, a.body)
	}
	return string(a.body)
}

func (h *plain) succeed(method, target string, body any) answer {
	h.t.Helper()
	a := h.try(method, target, body)
	if a.status/100 != 2 {
		h.t.Fatalf("plain %s %s: %d %s", method, target, a.status, a.body)
	}
	return a
}

func (h *plain) send(method, target string, body any) any {
	h.t.Helper()
	return h.succeed(method, target, body).value(h.t)
}

func (h *plain) get(target string) any {
	h.t.Helper()
	return h.send(http.MethodGet, target, nil)
}

func (h *plain) post(target string, body any) any {
	h.t.Helper()
	return h.send(http.MethodPost, target, body)
}

func (h *plain) bytes(target string) []byte {
	h.t.Helper()
	return h.succeed(http.MethodGet, target, nil).body
}

// same fails unless the surface saw the truth.
func (h *plain) same(saw, truth any) {
	h.t.Helper()
	if message, failed := saw.(failure); failed {
		h.t.Fatalf("it failed: %s", message)
	}
	truth = normal(h.t, truth)
	for _, difference := range differences(h.user, normal(h.t, saw), truth, truth) {
		h.t.Error(difference)
	}
}

// stored fails unless an object on the server has the members that the user meant it to have.
func (h *plain) stored(actual any, meant object) {
	h.t.Helper()
	for name, want := range meant {
		if got := at(actual, name); !bytes.Equal(encode(h.t, got), encode(h.t, want)) {
			h.t.Errorf("the server has %s = %s, want %s", name, brief(got), brief(want))
		}
	}
}

// listed fails unless the surface saw one field of each item, of which the server must have n.
func (h *plain) listed(saw, items any, field string, n int) {
	h.t.Helper()
	truth := pluck(items, field)
	if len(truth) != n {
		h.t.Fatalf("the server has %d items, want %d", len(truth), n)
	}
	h.same(saw, truth)
}

// refused fails unless the surface's message has the status of a refusal, and the cause at a path in its body.
func (h *plain) refused(saw any, refusal answer, path ...any) {
	h.t.Helper()
	cause, _ := at(refusal.value(h.t), path...).(string)
	if refusal.status < 400 || cause == "" {
		h.t.Fatalf("plain HTTP got %d %s, want a refusal with a cause at %v", refusal.status, refusal.body, path)
	}
	message, _ := saw.(failure)
	if !strings.Contains(string(message), strconv.Itoa(refusal.status)) || !strings.Contains(string(message), cause) {
		h.t.Errorf("saw %s, want a failure that says %d and %q", brief(saw), refusal.status, cause)
	}
}

// events returns the first n values of a stream of JSON, which need not end.
func (h *plain) events(method, target string, body any, n int) []any {
	h.t.Helper()
	response := h.open(method, target, body)
	defer response.Body.Close()
	decoder := json.NewDecoder(response.Body)
	decoder.UseNumber()
	events := make([]any, n)
	for i := range events {
		must(h.t, decoder.Decode(&events[i]))
	}
	return events
}
