package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// callOptions say how a call is to be made, whatever it calls.
type callOptions struct {
	Connection     string            `json:"connection"`
	Headers        map[string]string `json:"headers"`
	IdempotencyKey string            `json:"idempotencyKey"`
	Approval       string            `json:"approval"`
	Cursor         string            `json:"cursor"`
	Pins           json.RawMessage   `json:"pins"`
	DryRun         bool              `json:"dryRun"`
	Raw            bool              `json:"raw"`
}

type invocation struct {
	callOptions
	Action string          `json:"action"`
	Input  json.RawMessage `json:"input"`
	Client generatedFrom   `json:"client"`
}

// envelopeBytes is what a request may hold besides its input and files.
const envelopeBytes = 1 << 20

func (g *Gateway) serveInvoke(w *reply, r *http.Request, who *caller) error {
	var in invocation
	parts, err := g.readInvocation(w, r, &in)
	if parts != nil {
		// Many clients read no answer before they have sent all.
		defer func() { _, _ = io.Copy(io.Discard, r.Body) }()
	}
	if err != nil {
		return err
	}
	c, err := g.resolve(r.Context(), who, &in)
	if err != nil {
		return err
	}
	c.files.parts = parts
	return c.serve(r.Context(), w)
}

// readInvocation returns the rest of a request that has uploads.
func (g *Gateway) readInvocation(w *reply, r *http.Request, in *invocation) (*multipart.Reader, error) {
	if !strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "multipart/") {
		return nil, g.readJSON(r.Body, in)
	}
	_ = http.NewResponseController(w.ResponseWriter).SetReadDeadline(time.Now().Add(g.opts.StreamTime)) // or the shorter one stays
	r.Body = http.MaxBytesReader(w.ResponseWriter, r.Body, g.opts.UploadBytes+int64(g.opts.Limits.RequestBytes)+2*envelopeBytes)
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, invalidArguments("the request cannot be read: %v", err)
	}
	first, err := parts.NextPart()
	if err != nil || first.FormName() != "request" {
		return parts, invalidArguments(`the first part must be the JSON, under the name "request"`)
	}
	return parts, g.readJSON(first, in)
}

func (g *Gateway) readJSON(body io.Reader, into any) error {
	limited := &io.LimitedReader{R: body, N: int64(g.opts.Limits.RequestBytes) + envelopeBytes}
	decoder := json.NewDecoder(limited)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		if _, end := decoder.Token(); end != io.EOF {
			err = errors.New("more follows it")
		}
	}
	if mistyped, ok := errtype.As[*json.UnmarshalTypeError](err); ok {
		return invalidArguments("the request cannot have a JSON %s at $.%s", mistyped.Value, strings.TrimPrefix(mistyped.Field, "callOptions."))
	} else if err != nil && limited.N == 0 {
		return agent.Errorf(tangram.CodeInvalidInput, "the request is over the limit of %d bytes", g.opts.Limits.RequestBytes)
	} else if err != nil {
		return invalidArguments("the request must be one JSON object: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// resolve finds what an invocation calls, and what the grant says of that.
func (g *Gateway) resolve(ctx context.Context, who *caller, in *invocation) (*call, error) {
	c, err := g.newCall(ctx, who, in.callOptions, choice{in.Connection, in.Client.API, in.Client.Digest})
	if err != nil {
		return nil, err
	}
	c.input, c.otherGraph = in.Input, in.Client.Digest != "" && in.Client.Digest != c.upstream.Digest
	c.target.Target, err = c.upstream.Lookup(in.Action)
	missed, _ := errtype.As[*ir.LookupError](err)
	switch {
	case in.Action == "":
		return nil, invalidArguments(`the request has no "action"`)
	case err != nil && c.otherGraph:
		return nil, staleClient(in.Action, "is not in the gateway's")
	case missed != nil && len(missed.Matches) > 1:
		return nil, agent.Errorf(tangram.CodeAmbiguousAction, "%.2000s", err)
	case err != nil:
		return nil, agent.Errorf(tangram.CodeUnknownBinding, "%.2000s", err)
	case c.otherGraph:
		err = c.checkOtherGraph(ctx, in.Client)
	}
	c.decision, c.guard = c.target.Decide(), c.target.Guard()
	return c, err
}

// generatedFrom is what a generated client believes of the action that it calls.
type generatedFrom struct {
	API    string    `json:"api"`
	Digest string    `json:"digest"`
	Method string    `json:"method"`
	Path   string    `json:"path"`
	Effect ir.Effect `json:"effect"`
	Inputs []string  `json:"inputs"`
}

// checkOtherGraph refuses a client of another graph that means something else by the action.
func (c *call) checkOtherGraph(ctx context.Context, from generatedFrom) error {
	if difference := from.differs(c.target.Target); difference != "" {
		return staleClient(c.target.Key(), "has "+difference+" in the gateway's")
	}
	previous, err := c.g.previousGraph(ctx, c.upstream, from.Digest)
	if previous == nil {
		return err
	}
	if change := previous.ResultChange(c.target.Target); change != "" {
		return staleClient(c.target.Key(), fmt.Sprintf("has another result in the gateway's (%.300s)", change))
	}
	return nil
}

func (from generatedFrom) differs(t ir.Target) string {
	declared := func(name string) bool { return t.Binding.Input(name) != nil }
	switch {
	case from.Method != t.Binding.Method || from.Path != t.Binding.Path:
		return "another method or path"
	case t.Action.Effect.StrongerThan(from.Effect):
		return "a stronger effect"
	case len(from.Inputs) != len(t.Binding.Inputs) || slices.ContainsFunc(from.Inputs, func(name string) bool { return !declared(name) }):
		return "other inputs"
	}
	return ""
}

// previousGraphs are those that a connection had before it was replaced, by their sources' digests.
type previousGraphs map[string]*lazy[upstream.PreviousGraph]

// previousGraph returns nil if the store has no graph of the connection with that digest.
func (g *Gateway) previousGraph(ctx context.Context, c *openConnection, digest string) (*upstream.PreviousGraph, error) {
	known, err := c.previous.get(func() (*previousGraphs, error) {
		digests, err := g.store.PreviousDigests(ctx, c.Origin)
		known := previousGraphs{}
		for _, digest := range digests {
			known[digest] = new(lazy[upstream.PreviousGraph])
		}
		return &known, err
	})
	if err != nil || (*known)[digest] == nil {
		return nil, err
	}
	return (*known)[digest].get(func() (*upstream.PreviousGraph, error) { return c.OpenPrevious(ctx, g.store, digest) })
}

func staleClient(action, fault string) error {
	return agent.Errorf(tangram.CodeGraphStale, "%.200s: not sent: the client was generated from another graph, and the action %s; generate it again", action, fault)
}
