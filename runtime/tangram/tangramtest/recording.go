package tangramtest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A recording is the file, which every language's runtime reads and writes.
type recording struct {
	Format string     `json:"format"`
	Calls  []recorded `json:"calls"`
}

type recorded struct {
	Binding string            `json:"binding"`
	Input   json.RawMessage   `json:"input"`
	Link    string            `json:"link,omitempty"`
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
	Base64  []byte            `json:"base64,omitempty"`
}

// describe returns what identifies a call, without credentials.
func describe(call tangram.Call) recorded {
	input := []byte(call.Redact(string(call.Input())))
	if !json.Valid(input) { // a credential was the digits of a number
		input, _ = json.Marshal(string(input))
	}
	return recorded{Binding: call.Key, Input: input, Link: call.Link()}
}

// key ignores the order of members.
func (r recorded) key() string {
	var input any
	d := json.NewDecoder(bytes.NewReader(r.Input))
	d.UseNumber()
	_ = d.Decode(&input) // it has been read as JSON before
	sorted, _ := json.Marshal(input)
	return strings.TrimSpace(r.Binding + " " + string(sorted) + " " + r.Link)
}

// A Recorder is a transport that sends calls over HTTP and keeps their responses, for [Replay].
// It holds each response whole, so a stream must end. It is safe for concurrent use.
type Recorder struct {
	mu    sync.Mutex
	calls []recorded
}

// mostRecorded is the default limit on a buffered response.
const mostRecorded = 64 << 20

// NewRecorder returns a recorder for tangram.WithTransport.
func NewRecorder() *Recorder { return new(Recorder) }

// Send implements tangram.Transport.
func (r *Recorder) Send(ctx context.Context, call tangram.Call) (*tangram.Response, error) {
	resp, err := tangram.HTTPTransport().Send(ctx, call)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, mostRecorded+1))
	if _ = resp.Body.Close(); err != nil {
		return nil, err
	} else if len(body) > mostRecorded {
		return nil, fmt.Errorf("a response of over %d bytes is too large to record", mostRecorded)
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))

	entry := describe(call)
	entry.Status, entry.Headers = resp.Status, keptHeaders(call, resp.Header)
	if text := call.Redact(string(body)); utf8.ValidString(text) {
		entry.Body = text
	} else {
		entry.Base64 = []byte(text)
	}
	r.add(entry, call.Attempt > 1)
	return resp, nil
}

// add keeps only the last attempt of a call.
func (r *Recorder) add(entry recorded, isRetry bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, earlier := range slices.Backward(r.calls) {
		if isRetry && earlier.Status >= 400 && earlier.key() == entry.key() {
			r.calls[i] = entry
			return
		}
	}
	r.calls = append(r.calls, entry)
}

var droppedHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`auth|cookie|key|token|secret|password|session|signature|^(date|content-length|connection)$`)
})

func keptHeaders(call tangram.Call, header http.Header) map[string]string {
	kept := map[string]string{}
	for name, values := range header {
		name = strings.ToLower(name)
		if !droppedHeader().MatchString(name) {
			kept[name] = call.Redact(strings.Join(values, ", "))
		}
	}
	return kept
}

// Save writes what has been recorded to a file.
func (r *Recorder) Save(path string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var text bytes.Buffer
	e := json.NewEncoder(&text)
	e.SetEscapeHTML(false)
	e.SetIndent("", "  ")
	if err := e.Encode(recording{"1", append([]recorded{}, r.calls...)}); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}

// Replay returns a fake that answers from a file that a [Recorder] saved. A call gets the first
// unused response to the same binding, input and link, and fails if there is none.
func Replay(path string) (*Fake, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file recording
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file); err != nil {
		return nil, fmt.Errorf("%s is not a recording: %w", path, err)
	} else if file.Format != "1" {
		return nil, fmt.Errorf(`%s has the format %q and this runtime reads "1"; record it again`, path, file.Format)
	}
	unused := map[string][]recorded{}
	for _, entry := range file.Calls {
		unused[entry.key()] = append(unused[entry.key()], entry)
	}
	f := NewFake()
	f.Handle("*", func(_ context.Context, call tangram.Call) (*tangram.Response, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		wanted := describe(call)
		key := wanted.key()
		wanted.Binding = cmp.Or(call.FormerKey(), call.Key)
		if unused[key] == nil && unused[wanted.key()] != nil {
			key = wanted.key()
		}
		entries := unused[key]
		if len(entries) == 0 {
			return nil, misuse(call, fmt.Sprintf("%s has no response left for %s; record it again", path, key))
		}
		unused[key] = entries[1:]
		return entries[0].response(), nil
	})
	return f, nil
}

func (r recorded) response() *tangram.Response {
	header := http.Header{}
	for name, value := range r.Headers {
		header.Set(name, value)
	}
	return &tangram.Response{Status: r.Status, Header: header, Body: io.NopCloser(strings.NewReader(r.Body + string(r.Base64))), Final: true}
}
