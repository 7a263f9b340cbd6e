package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A manner is how a call is to be made, whatever it calls.
type manner struct {
	Connection     string            `json:"connection"`
	Headers        map[string]string `json:"headers"`
	IdempotencyKey string            `json:"idempotencyKey"`
	Approval       string            `json:"approval"`
	Cursor         string            `json:"cursor"`
	DryRun         bool              `json:"dryRun"`
	Raw            bool              `json:"raw"`
}

type invocation struct {
	manner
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
		return nil, refuse(tangram.CodeInvalidArguments, "the request cannot be read: %v", err)
	}
	first, err := parts.NextPart()
	if err != nil || first.FormName() != "request" {
		return parts, refuse(tangram.CodeInvalidArguments, `the first part must be the JSON, under the name "request"`)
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
	if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return refuse(tangram.CodeInvalidArguments, "the request cannot have a JSON %s at $.%s", misfit.Value, strings.TrimPrefix(misfit.Field, "manner."))
	} else if err != nil && limited.N == 0 {
		return refuse(tangram.CodeInvalidInput, "the request is over the limit of %d bytes", g.opts.Limits.RequestBytes)
	} else if err != nil {
		return refuse(tangram.CodeInvalidArguments, "the request must be one JSON object: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// resolve finds what an invocation calls, and what the grant says of that.
func (g *Gateway) resolve(ctx context.Context, who *caller, in *invocation) (*call, error) {
	c, err := g.newCall(ctx, who, in.manner, choice{in.Connection, in.Client.API, in.Client.Digest})
	if err != nil {
		return nil, err
	}
	c.input, c.foreign = in.Input, in.Client.Digest != "" && in.Client.Digest != c.upstream.Digest
	c.target, err = c.upstream.Lookup(in.Action)
	missed, _ := errors.AsType[*ir.LookupError](err)
	switch {
	case in.Action == "":
		return nil, refuse(tangram.CodeInvalidArguments, `the request has no "action"`)
	case err != nil && c.foreign:
		return nil, staleClient(in.Action, "is not in the gateway's")
	case missed != nil && len(missed.Matches) > 1:
		return nil, refuse(tangram.CodeAmbiguousAction, "%.2000s", err)
	case err != nil:
		return nil, refuse(tangram.CodeUnknownBinding, "%.2000s", err)
	case c.foreign:
		err = c.checkForeign(ctx, in.Client)
	}
	c.decision, c.guard = c.grant.decide(c.target), c.upstream.api.Guard(c.target, c.grant.reveals(c.target))
	return c, err
}

type rawRequest struct {
	manner
	Method      string          `json:"method"`
	Path        string          `json:"path"`
	Query       json.RawMessage `json:"query"`
	Body        json.RawMessage `json:"body"`
	ContentType string          `json:"contentType"`
}

func (g *Gateway) serveRequest(w *reply, r *http.Request, who *caller) error {
	var in rawRequest
	if err := g.readJSON(r.Body, &in); err != nil {
		return err
	}
	c, err := g.newCall(r.Context(), who, in.manner, choice{connection: in.Connection})
	if err != nil {
		return err
	}
	var known bool
	if c.target, known = c.upstream.Raw(in.Method); !known {
		return refuse(tangram.CodeInvalidArguments, `"method" must be one of %s`, strings.Join(upstream.RawMethods, ", "))
	}
	if c.input, err = in.input(); err != nil {
		return err
	}
	reached, err := c.upstream.Reached(in.Method, in.Path)
	if err != nil {
		return err
	}
	c.decision, c.undeclared = c.grant.decideRaw(reached, in.Method, in.Path), true
	c.guardRaw(reached)
	return c.serve(r.Context(), w)
}

// input refuses a path that a server could read otherwise than the grant's pattern does.
func (in *rawRequest) input() (json.RawMessage, error) {
	path, rooted := strings.CutPrefix(in.Path, "/")
	if !rooted || strings.Contains(in.Path, "//") || strings.ContainsAny(path, `%\;?#`) || strings.ContainsFunc(path, unicode.IsControl) || ir.HasDotSegment(in.Path) {
		return nil, refuse(tangram.CodeInvalidArguments, `"path" must start with a slash, and hold no empty, . or .. segment and none of %% \ ; ? #`)
	}
	input := map[string]any{"path": path}
	if in.Query != nil {
		input["query"] = in.Query
	}
	if in.ContentType != "" {
		input["contentType"] = in.ContentType
	}
	if in.Body != nil {
		if input["body"] = string(in.Body); in.ContentType != "" && bytes.HasPrefix(in.Body, []byte(`"`)) {
			input["body"] = in.Body
		}
	}
	return json.Marshal(input)
}
