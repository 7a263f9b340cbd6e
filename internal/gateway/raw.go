package gateway

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

type rawRequest struct {
	callOptions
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
	c, err := g.newCall(r.Context(), who, in.callOptions, choice{connection: in.Connection})
	if err != nil {
		return err
	}
	t, known := c.upstream.Raw(in.Method)
	if !known {
		return invalidArguments(`"method" must be one of %s`, strings.Join(upstream.RawMethods, ", "))
	}
	c.input, err = in.input()
	if err != nil {
		return err
	}
	c.reached, err = c.upstream.Reached(in.Method, in.Path)
	if err != nil {
		return err
	}
	c.target.Target, c.undeclared = t, true
	c.decision, c.guard = decideRaw(c.grant, c.reached, in.Method, in.Path), c.target.RawGuard(c.reached)
	return c.serve(r.Context(), w)
}

// input refuses a path that a server could read otherwise than the grant's pattern does.
func (in *rawRequest) input() (json.RawMessage, error) {
	path, rooted := strings.CutPrefix(in.Path, "/")
	if !rooted || strings.Contains(in.Path, "//") || strings.ContainsAny(path, `%\;?#`) || strings.ContainsFunc(path, unicode.IsControl) || ir.HasDotSegment(in.Path) {
		return nil, invalidArguments(`"path" must start with a slash, and hold no empty, . or .. segment and none of %% \ ; ? #`)
	}
	if upstream.IsRead(in.Method) && (in.Body != nil || in.ContentType != "") {
		return nil, agent.Errorf(tangram.CodeInvalidInput, `not sent: a %s has no "body" or "contentType"`, in.Method)
	}
	if kind := ir.FirstByte(in.Query); in.Query != nil && kind != '{' && kind != 'n' {
		return nil, agent.Errorf(tangram.CodeInvalidInput, `not sent: "query" must be an object`)
	}
	input := map[string]any{"path": path}
	if in.Query != nil {
		input["query"] = in.Query
	}
	if in.ContentType != "" {
		input["contentType"] = in.ContentType
	}
	if in.Body != nil {
		input["body"] = string(in.Body)
		if in.ContentType != "" && bytes.HasPrefix(in.Body, []byte(`"`)) {
			input["body"] = in.Body
		}
	}
	return ir.Marshal(input), nil
}

// decideRaw decides a raw request by the grant's routes, unless it may be a call of an action that blocks it.
func decideRaw(grant *store.Grant, reached []ir.Target, method, path string) ir.Decision {
	if slices.ContainsFunc(reached, func(t ir.Target) bool { return blocksRaw(grant, method, t) }) {
		return ir.Denied
	}
	decision := ir.Denied
	for _, route := range grant.Routes {
		switch {
		case route.Method != method || !ir.Glob(route.Path, path):
		case route.Confirmed || upstream.IsRead(method):
			return ir.Allowed
		default:
			decision = ir.ConfirmationRequired
		}
	}
	return decision
}

// blocksRaw keeps a raw request from being a way around what the graph knows: it may not reach
// an action that the grant denies, a read that it leaves out, or a mutation that looks like a read.
func blocksRaw(grant *store.Grant, method string, t ir.Target) bool {
	rule, listed := grant.Listed(t)
	if t.Action.Effect == ir.Stateless {
		return !listed || rule.Decision == ir.Denied
	}
	return rule.Decision == ir.Denied || upstream.IsRead(method)
}
