package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func TestProductionVectors(t *testing.T) {
	paths, err := filepath.Glob("production/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { runFile(t, path) })
	}
}

// call makes the kind of call whose outcome the vector gives.
func (v callVector) call(t *testing.T, client *tangram.Client) (any, error) {
	input := append(v.Input, v.InputText...)
	switch {
	case v.Request != nil:
		return client.Do(t.Context(), *v.Request)
	case v.Wait:
		return client.CallAndWait(t.Context(), v.Ref, input)
	case v.Raw:
		return rawCall(t, client, v.Ref, input)
	case v.Preview != nil:
		preview, err := client.DryRun(t.Context(), v.Ref, input)
		if err == nil && v.Curl != "" && preview.Curl() != v.Curl {
			t.Errorf("got  %s\nwant %s", preview.Curl(), v.Curl)
		}
		return preview, err
	case v.Take > 0:
		result, err := client.Collect(t.Context(), v.Ref, input, v.Take)
		if err == nil && result.More != v.More {
			t.Errorf("more is %v", result.More)
		}
		return result, err
	case v.Items != nil:
		items := []json.RawMessage{}
		for item, err := range client.Items(t.Context(), v.Ref, input) {
			if err != nil {
				return items, err
			}
			items = append(items, item)
		}
		return items, nil
	}
	result, err := client.Call(t.Context(), v.Ref, input)
	if err == nil && result.More != v.More {
		t.Errorf("more is %v", result.More)
	}
	return result, err
}

func (v callVector) checkCounts(t *testing.T, audits, confirmations int) {
	if v.Audits != nil && *v.Audits != audits || v.Confirmations != nil && *v.Confirmations != confirmations {
		t.Errorf("%d audit events and %d confirmations", audits, confirmations)
	}
}

func (r response) play(body string, trickle bool) (io.Reader, error) {
	var reader io.Reader = strings.NewReader(body)
	switch r.Fault {
	case "refused":
		return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
	case "reset":
		return nil, &net.OpError{Op: "read", Err: errors.New("connection reset")}
	case "cut":
		reader = io.MultiReader(reader, iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	if trickle {
		reader = iotest.OneByteReader(reader)
	}
	return reader, nil
}

var uuid = regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)

// nameKeys returns the request as a server reads it, with KEY1, KEY2 and so on for random keys.
func (s *script) nameKeys(req *http.Request) *http.Request {
	named := *req
	named.Header = http.Header{}
	for name, values := range req.Header {
		for _, value := range values {
			if uuid.MatchString(value) {
				if !slices.Contains(s.keys, value) {
					s.keys = append(s.keys, value)
				}
				value = fmt.Sprint("KEY", slices.Index(s.keys, value)+1)
			}
			named.Header.Add(name, value)
		}
	}
	return &named
}

func (want failure) checkKind(t *testing.T, err error) {
	targets := map[string]any{
		"policy": new(*tangram.PolicyError), "input": new(*tangram.InputError), "api": new(*tangram.APIError),
		"transport": new(*tangram.TransportError), "decode": new(*tangram.DecodeError),
	}
	var base *tangram.Error
	if want.Kind != "" && (!errors.As(err, targets[want.Kind]) || !errors.As(err, &base) || base.MayHaveHappened != want.MayHaveHappened) {
		t.Errorf("got %T (%v), want %+v", err, err, want)
	}
}

type webhookVector struct {
	Name, Body, ID, Code string
	Scheme               tangram.WebhookScheme
	Secrets, Seen        []string
	Headers              map[string]string
	Now                  int64
}

func (v webhookVector) run(t *testing.T) {
	header := http.Header{}
	for name, value := range v.Headers {
		header.Set(name, value)
	}
	verifier := tangram.Verifier{
		Scheme: v.Scheme, Secrets: v.Secrets, Now: func() time.Time { return time.Unix(v.Now, 0) },
		Seen: func(_ context.Context, id string) (bool, error) { return slices.Contains(v.Seen, id), nil },
	}
	if id, err := verifier.Verify(t.Context(), header, []byte(v.Body)); id != v.ID || tangram.CodeOf(err) != v.Code {
		t.Errorf("got %q, %v; want %q, %q", id, err, v.ID, v.Code)
	}
}
