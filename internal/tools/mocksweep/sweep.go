package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing/fstest"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/server"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/internal/tools/prism"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A tally counts operations.
type tally struct {
	operations, passed int
	preferred          int // of those that passed: the item was unknown, so the request was repeated with Prefer: code=
	unanswered         int // the server did not start, ended or ran out of time
	failures           []string
}

func (t *tally) add(other tally) {
	t.operations, t.passed = t.operations+other.operations, t.passed+other.passed
	t.preferred, t.unanswered = t.preferred+other.preferred, t.unanswered+other.unanswered
}

func (t tally) share() float64 { return float64(t.passed) / float64(max(1, t.operations)) }

func (t tally) String() string {
	return fmt.Sprintf("%d of %d operations pass (%.2f%%), %d of them with Prefer after a 404 or 409; %d had no answer", t.passed, t.operations, 100*t.share(), t.preferred, t.unanswered)
}

// A sweep holds one request for each operation of a document.
type sweep struct {
	document string
	g        *ir.Graph
	client   *tangram.Client
	inputs   map[*ir.Binding]json.RawMessage
	follows  bool // pages, streams and long-running work to their end
}

func newSweep(ctx context.Context, document string, full bool) (*sweep, error) {
	g, findings := loader.Load(ctx, document, loader.Options{KeepSamples: true})
	if g == nil {
		return nil, findings.Err()
	}
	options := []tangram.Option{
		tangram.WithPolicy(tangram.Policy{Decide: func(tangram.Binding) tangram.Decision { return tangram.Allowed }}),
		tangram.WithResponseCheck(), tangram.WithRetries(0), tangram.WithFiles(fstest.MapFS{"upload.txt": {Data: []byte("an upload")}}),
	}
	for _, scheme := range g.Schemes { // Prism asks for credentials
		options = append(options, tangram.WithCredential(scheme.Name, "made-up:made-up"))
		if scheme.Signing != nil && scheme.Signing.Part == "sigv4" {
			options = append(options, tangram.WithSetting("region", "us-east-1"))
		}
	}
	client := tangram.NewClient(tangram.NewTable(string(g.Table(ir.Policy{}).JSON())), options...)
	s := &sweep{document: document, g: g, client: client, inputs: map[*ir.Binding]json.RawMessage{}}
	faker := fake.New(g, 1)
	for t := range g.Targets() {
		s.inputs[t.Binding] = s.validInput(ctx, faker, t, full)
	}
	return s, s.client.Err()
}

// validInput returns an input that the client would send, or else one that it refuses. Unless full, it is the least one.
func (s *sweep) validInput(ctx context.Context, faker *fake.Faker, t ir.Target, full bool) (text json.RawMessage) {
	const tries = 8
	for n := range tries {
		options := fake.Options{Key: t.Key() + strconv.Itoa(n), Request: true, Minimal: (n%2 == 0) != full, Fresh: n > 1}
		input := map[string]any{}
		for _, in := range t.Binding.Inputs {
			own := options
			own.Key, own.Name = own.Key+in.Name, in.Name
			if example, ok := fake.Decode(in.Example); ok && in.Required && n == 0 {
				input[in.Name] = example
			} else if in.In != ir.InField && (in.Required || in.In == ir.InBody || full && n < tries/2) {
				input[in.Name] = faker.Value(in.Schema, own)
			}
		}
		if body := t.Binding.Body; body != nil && body.Flat {
			members, _ := faker.Value(body.Schema, options).(map[string]any)
			for _, in := range t.Binding.Inputs {
				if value, has := members[in.Wire]; has && in.In == ir.InField {
					input[in.Name] = value
				}
			}
		}
		text = ir.Marshal(input)
		if _, err := s.client.DryRun(ctx, t.Binding.ID, text, tangram.WithBaseURL("http://localhost")); err == nil {
			break
		}
	}
	return text
}

// mock also fails an answer that came from another operation, which cannot be known of Prism.
func (s *sweep) mock(ctx context.Context) tally {
	var reached atomic.Pointer[ir.Binding]
	handler, err := server.New(s.g, server.Options{Observe: func(call *wire.Call, _ *wire.Answer) { reached.Store(call.Binding) }})
	if err != nil {
		return s.unstarted(err)
	}
	service := httptest.NewServer(handler)
	defer service.Close()
	return s.run(ctx, service.URL, func(b *ir.Binding, err error) error {
		if other := reached.Swap(nil); other != nil && other != b {
			return errors.Join(fmt.Errorf("it reached %s", other.Route()), err)
		}
		return err
	})
}

func (s *sweep) prism(ctx context.Context, program string, limit time.Duration) tally {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	dir, err := os.MkdirTemp("", "mocksweep")
	if err != nil {
		return s.unstarted(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	document, err := prism.Prepare(s.document, dir)
	if err != nil {
		return s.unstarted(err)
	}
	url, stop, err := prism.Start(ctx, program, document)
	if err != nil {
		return s.unstarted(err)
	}
	defer stop()
	return s.run(ctx, url, func(_ *ir.Binding, err error) error {
		if err != nil {
			return fmt.Errorf("in Prism: %w", err)
		}
		return nil
	})
}

func (s *sweep) unstarted(err error) tally {
	return tally{operations: len(s.inputs), unanswered: len(s.inputs), failures: []string{"not started: " + err.Error()}}
}

// run sends every request. Explain adds what is known of the server to an outcome.
func (s *sweep) run(ctx context.Context, url string, explain func(*ir.Binding, error) error) (sum tally) {
	only := &oneHost{host: strings.TrimPrefix(url, "http://")}
	defer only.CloseIdleConnections()
	client := s.client.With(tangram.WithBaseURL(url), tangram.WithHTTPClient(&http.Client{Transport: only}))
	for t := range s.g.Targets() {
		sum.operations++
		err := s.call(ctx, client, only, t.Binding)
		if only.status == http.StatusNotFound || only.status == http.StatusConflict { // a mock that keeps state knows no made-up id
			_, status := wire.Success(t.Binding)
			if err = s.call(ctx, client.With(tangram.WithHeader("Prefer", "code="+strconv.Itoa(status))), only, t.Binding); err == nil {
				sum.preferred++
			}
		}
		if err = explain(t.Binding, err); err == nil {
			sum.passed++
			continue
		} else if errors.As(err, new(*tangram.TransportError)) && only.status == 0 {
			sum.unanswered++
		}
		sum.failures = append(sum.failures, fmt.Sprintf("%s: %.400v", t.Binding.Route(), err))
	}
	return sum
}

func (s *sweep) call(ctx context.Context, client *tangram.Client, only *oneHost, b *ir.Binding) error {
	only.status = 0
	result, err := client.Call(ctx, b.ID, s.inputs[b])
	if _, usual := wire.Success(b); usual >= 300 && only.status == usual {
		return nil // a redirect is all that it declares
	} else if err != nil {
		return err
	}
	// The check passes what is not JSON, and no body at all.
	if declared := wire.Declared(b, result.Status); declared != nil && declared.Schema != nil && result.Kind != tangram.KindJSON {
		if shape := s.g.Resolve(declared.Schema); shape.Kind != ir.Any && shape.Kind != ir.String || shape.Union != nil {
			return fmt.Errorf("the body is %s, and JSON is declared", result.Kind)
		}
	}
	if s.follows {
		return s.follow(ctx, client, b)
	}
	return nil
}

func (s *sweep) follow(ctx context.Context, client *tangram.Client, b *ir.Binding) (err error) {
	const mostItems = 1000
	switch {
	case b.Polling != nil:
		_, err = client.CallAndWait(ctx, b.ID, s.inputs[b], tangram.WithPollInterval(time.Millisecond), tangram.WithWaitTimeout(time.Second))
	case b.Paging != nil || b.Stream != nil:
		_, err = client.Collect(ctx, b.ID, s.inputs[b], mostItems)
	}
	return err
}

// oneHost sends to one server only, wherever that redirects, and keeps the first status since it was cleared.
type oneHost struct {
	http.Transport
	host   string
	status int
}

func (o *oneHost) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host != o.host {
		return nil, errors.New("the request is for another host")
	}
	response, err := o.Transport.RoundTrip(r)
	if err == nil && o.status == 0 {
		o.status = response.StatusCode
	}
	return response, err
}
