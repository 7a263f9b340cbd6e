package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

type callVector struct {
	Name, Ref, InputText string
	CallOptions          *options
	Input, Options       json.RawMessage
	API                  map[string]json.RawMessage
	Responses            []response
	Request              *tangram.Request
	Raw, Wait            bool

	Requests []request
	Result   json.RawMessage
	Error    failure
	Audit    []string

	Items, Preview        json.RawMessage
	Curl                  string
	Take                  int
	More                  bool
	Audits, Confirmations *int
	trickle               bool // play each body one byte at a time
}

type options struct {
	Settings                                map[string]string
	Files                                   map[string]string
	AgentView                               bool
	BaseURL                                 *string
	ServerURLs, Credentials, Env, Headers   map[string]string
	Token, IdempotencyKey                   string
	Retries, WaitTimeoutMs, PollIntervalMs  int
	OAuth                                   *tangram.OAuth
	asked                                   *int
	Basic, Principal                        *[2]string
	Limits                                  tangram.Limits
	WithoutPrivateRedirects, CheckResponses bool
	ErrorBodies                             *bool
	Validate                                *bool
	ExtraQuery                              map[string][]string
	ExtraBody                               map[string]json.RawMessage
	ContentType                             string
	Policy                                  *struct {
		Allow, Confirmed, Deny []tangram.Action
		Confirm                *bool
		Pin                    map[string]any
		Unpinned               []tangram.Action
		Rules                  []tangram.Rule
		Hide                   []string
	}
}

type response struct {
	Status, Repeat      int
	Headers             map[string]string
	Body, Suffix, Fault string
	Base64              []byte
}

type request struct {
	Method, URL string
	Headers     map[string]*string
	Body        *string
	Base64      []byte
}

type failure struct {
	Code, Kind      string
	MayHaveHappened bool
	Status          int
	Failures        [][2]string
	Mentions, Omits []string
}

func (v callVector) run(t *testing.T, table, shared []byte) {
	o := options{asked: new(int)}
	decode(t, shared, &o)
	decode(t, v.Options, &o)
	var log bytes.Buffer
	server := &script{t: t, vector: v}
	opts := append(o.list(t), tangram.WithHTTPClient(&http.Client{Transport: server}), tangram.WithAudit(tangram.NewAuditLog(&log).Record))
	client := tangram.NewClient(tangram.NewTable(v.patch(t, table)), opts...)

	if v.CallOptions != nil {
		client = client.With(v.CallOptions.credentials()...)
	}
	result, err := v.call(t, client)
	v.checkCounts(t, strings.Count(log.String(), "\n"), *o.asked)
	v.Error.check(t, err)
	if server.sent != len(v.Requests) {
		t.Errorf("sent %d requests, want %d", server.sent, len(v.Requests))
	}
	if expected := slices.Concat(v.Result, v.Items, v.Preview); expected != nil {
		var got, want any
		decode(t, encode(t, result), &got)
		decode(t, expected, &want)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("result %#v, want %#v", got, want)
		}
	}
	lines := regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}\+00:00`).ReplaceAllString(log.String(), "TIME")
	if v.Audit != nil && lines != strings.Join(append(v.Audit, ""), "\n") {
		t.Errorf("audit\n%s\nwant\n%s", lines, v.Audit)
	}
}

func encode(t *testing.T, v any) []byte {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func (v callVector) patch(t *testing.T, table []byte) string {
	var sections, api map[string]json.RawMessage
	decode(t, table, &sections)
	decode(t, sections["api"], &api)
	maps.Copy(api, v.API)
	sections["api"] = encode(t, api)
	return string(encode(t, sections))
}

func (o options) list(t *testing.T) []tangram.Option {
	opts := []tangram.Option{tangram.WithRetries(o.Retries), tangram.WithBackoff(1, 1), tangram.WithToken(o.Token), tangram.WithLimits(o.Limits)}
	for _, each := range []struct {
		values map[string]string
		option func(key, value string) tangram.Option
	}{
		{o.Settings, tangram.WithSetting},
		{o.ServerURLs, tangram.WithServerURL}, {o.Credentials, tangram.WithCredential}, {o.Headers, tangram.WithHeader},
		{o.Env, func(name, value string) tangram.Option { t.Setenv(name, value); return tangram.WithEnvCredentials() }},
	} {
		for key, value := range each.values {
			opts = append(opts, each.option(key, value))
		}
	}
	opts = append(opts, o.extras()...)
	if o.Files != nil {
		folder := fstest.MapFS{}
		for name, text := range o.Files {
			folder[name] = &fstest.MapFile{Data: []byte(text)}
		}
		opts = append(opts, tangram.WithFiles(folder))
	}
	if o.OAuth != nil {
		opts = append(opts, tangram.WithOAuth(*o.OAuth))
	}
	if o.WaitTimeoutMs > 0 {
		opts = append(opts, tangram.WithWaitTimeout(time.Duration(o.WaitTimeoutMs)*time.Millisecond))
	}
	if o.PollIntervalMs > 0 {
		opts = append(opts, tangram.WithPollInterval(time.Duration(o.PollIntervalMs)*time.Millisecond))
	}
	if o.IdempotencyKey != "" {
		opts = append(opts, tangram.WithIdempotencyKey(o.IdempotencyKey))
	}
	if o.BaseURL != nil {
		opts = append(opts, tangram.WithBaseURL(*o.BaseURL))
	}
	if o.Basic != nil {
		opts = append(opts, tangram.WithBasicAuth(o.Basic[0], o.Basic[1]))
	}
	if o.Principal != nil {
		opts = append(opts, tangram.WithPrincipal(o.Principal[0], o.Principal[1]))
	}
	if o.WithoutPrivateRedirects {
		opts = append(opts, tangram.WithoutPrivateRedirects())
	}
	if o.AgentView {
		opts = append(opts, tangram.WithAgentView())
	}
	if o.CheckResponses {
		opts = append(opts, tangram.WithResponseCheck())
	}
	if o.ErrorBodies != nil {
		opts = append(opts, tangram.WithErrorBodies(*o.ErrorBodies))
	}
	if p := o.Policy; p != nil {
		policy := tangram.Policy{Allow: p.Allow, Confirmed: p.Confirmed, Deny: p.Deny, Pin: p.Pin, Unpinned: p.Unpinned, Rules: p.Rules, Hide: p.Hide}
		if p.Confirm != nil {
			policy.Confirm = func(context.Context, tangram.Call) (bool, error) { *o.asked++; return *p.Confirm, nil }
		}
		opts = append(opts, tangram.WithPolicy(policy))
	}
	return opts
}

// credentials returns only the options that say who calls.
func (o options) credentials() (opts []tangram.Option) {
	if o.Token != "" {
		opts = append(opts, tangram.WithToken(o.Token))
	}
	for scheme, value := range o.Credentials {
		opts = append(opts, tangram.WithCredential(scheme, value))
	}
	for name, value := range o.Headers {
		opts = append(opts, tangram.WithHeader(name, value))
	}
	return opts
}

// A script stands in for the network: it checks each request and plays the next response.
type script struct {
	t      *testing.T
	vector callVector
	sent   int
	keys   []string
}

func (s *script) RoundTrip(req *http.Request) (*http.Response, error) {
	if s.sent < len(s.vector.Requests) {
		s.vector.Requests[s.sent].check(s.t, s.nameKeys(req))
	}
	r := response{Status: http.StatusNoContent}
	if s.sent < len(s.vector.Responses) {
		r = s.vector.Responses[s.sent]
	}
	s.sent++
	header := http.Header{}
	for name, value := range r.Headers {
		header.Set(name, value)
	}
	body := strings.Repeat(r.Body, max(r.Repeat, 1)) + r.Suffix + string(r.Base64)
	reader, err := r.play(body, s.vector.trickle)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: r.Status, Header: header, Body: io.NopCloser(reader), ContentLength: -1}, nil
}

func (want request) check(t *testing.T, req *http.Request) {
	if req.URL.String() != want.URL || want.Method != "" && req.Method != want.Method {
		t.Errorf("sent %s %s, want %s %s", req.Method, req.URL, want.Method, want.URL)
	}
	fixed := strings.NewReplacer()
	if _, boundary, ok := strings.Cut(req.Header.Get("Content-Type"), "boundary="); ok {
		fixed = strings.NewReplacer(boundary, "BOUNDARY")
	}
	for name, value := range want.Headers {
		got := req.Header.Values(name)
		if value == nil && got != nil || value != nil && fixed.Replace(strings.Join(got, "\n")) != *value {
			t.Errorf("header %s is %q, want %s", name, got, encode(t, value))
		}
	}
	var body []byte
	if req.Body != nil {
		body, _ = io.ReadAll(req.Body)
	}
	if got := fixed.Replace(string(body)); want.Body != nil && got != *want.Body {
		t.Errorf("body %q, want %q", got, *want.Body)
	}
	if want.Base64 != nil && string(body) != string(want.Base64) {
		t.Errorf("body % x, want % x", body, want.Base64)
	}
	if req.ContentLength != int64(len(body)) {
		t.Errorf("announced %d bytes and sent %d", req.ContentLength, len(body))
	}
}

func (want failure) check(t *testing.T, err error) {
	if tangram.CodeOf(err) != want.Code {
		t.Fatalf("got %q (%v), want %q", tangram.CodeOf(err), err, want.Code)
	}
	if got := failuresOf(err); want.Failures != nil && !slices.Equal(got, want.Failures) {
		t.Errorf("failures %v, want %v", got, want.Failures)
	}
	want.checkKind(t, err)
	status := 0
	if e := (*tangram.APIError)(nil); errors.As(err, &e) {
		status = e.Status
	}
	if e := (*tangram.DecodeError)(nil); errors.As(err, &e) {
		status = e.Status
	}
	if want.Status != 0 && status != want.Status {
		t.Errorf("status %d, want %d", status, want.Status)
	}
	for _, text := range slices.Concat(want.Mentions, want.Omits) {
		if mention := slices.Contains(want.Mentions, text); strings.Contains(err.Error(), text) != mention {
			t.Errorf("%q: want %q in it = %v", err, text, mention)
		}
	}
}
