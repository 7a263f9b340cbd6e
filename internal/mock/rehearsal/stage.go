package rehearsal

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// baseURL is on loopback, so it takes the place of an operation's own server too. No real server has its port.
const baseURL = "http://localhost:0"

// standIn is given for a value without which a request cannot be made.
const standIn = "rehearsal"

// Grant allows and confirms every action of g. It reveals only what would otherwise be denied.
func Grant(g *ir.Graph) *ir.Grant {
	return ir.NewGrant(g, func(t ir.Target) ir.PolicyMatch {
		return ir.PolicyMatch{Allow: true, Confirmed: true, Reveal: t.Action.Mints()}
	})
}

// Options make a client of g hand every request to mock, whatever its address. The client opens no
// connection, and has no credential.
func Options(g *ir.Graph, mock http.Handler) []tangram.Option {
	opts := []tangram.Option{
		tangram.WithBaseURL(baseURL), tangram.WithHTTPClient(&http.Client{Transport: transport{mock}}), tangram.WithPrincipal("rehearsal", "rehearsal"),
	}
	for t := range g.Targets() {
		for _, together := range t.Binding.Security {
			for _, c := range together {
				if c.In == ir.InPath {
					opts = append(opts, tangram.WithCredential(c.Scheme, standIn))
				}
			}
		}
	}
	if g.Connector != nil {
		for _, v := range g.Connector.Values {
			if v.Secret {
				opts = append(opts, tangram.WithCredential(v.Name, standIn))
			} else if v.Default == "" {
				opts = append(opts, tangram.WithSetting(v.Name, standIn))
			}
		}
	}
	return opts
}

type transport struct{ mock http.Handler }

func (t transport) RoundTrip(sent *http.Request) (resp *http.Response, err error) {
	r := sent.Clone(sent.Context())
	r.Host, r.RequestURI, r.Body = "localhost:0", sent.URL.RequestURI(), cmp.Or[io.ReadCloser](sent.Body, http.NoBody)
	defer func() {
		_ = r.Body.Close()
		if fault := recover(); fault != nil { // as a server would survive it
			resp, err = nil, fmt.Errorf("the mock failed: %v", fault)
		}
	}()
	w := &response{header: http.Header{}}
	t.mock.ServeHTTP(w, r)
	status := cmp.Or(w.status, http.StatusOK)
	return &http.Response{
		StatusCode: status, Status: fmt.Sprint(status, " ", http.StatusText(status)), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: w.header, Body: io.NopCloser(&w.Buffer), ContentLength: int64(w.Len()), Request: sent,
	}, nil
}

// A response is kept whole, since even the mock's streams end.
type response struct {
	bytes.Buffer
	header http.Header
	status int
}

func (w *response) Header() http.Header    { return w.header }
func (w *response) WriteHeader(status int) { w.status = cmp.Or(w.status, status) }
func (w *response) Flush()                 {}

type meantKey struct{}

type meant struct {
	ir.Target
	input json.RawMessage
}

// WithCall tells the recorder which action the requests of a context are for.
func WithCall(ctx context.Context, t ir.Target, input json.RawMessage) context.Context {
	return context.WithValue(ctx, meantKey{}, meant{t, input})
}

// meantBy returns the call that led to a request, or nil if that is not known.
func meantBy(call *wire.Call) *wire.Call {
	m, known := call.Request.Context().Value(meantKey{}).(meant)
	if !known {
		return nil
	}
	made := &wire.Call{Target: m.Target, Request: call.Request, Body: call.Body}
	decoder := json.NewDecoder(bytes.NewReader(m.input))
	decoder.UseNumber()
	_ = decoder.Decode(&made.Input) // the runtime has validated it
	return made
}
