package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// describedBytes bounds the schema in one description.
const describedBytes = 8000

type description struct {
	Ref string `json:"ref"`
	*contract
	InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
	ResultSchema json.RawMessage `json:"resultSchema,omitempty"`
	ResultFields string          `json:"resultFields,omitempty"`
	Note         string          `json:"note,omitempty"`
}

// A contract is said once, and not again with each closer look at a schema.
type contract struct {
	Method      string           `json:"method"`
	Path        string           `json:"path"`
	Summary     string           `json:"summary,omitempty"`
	Description string           `json:"description,omitempty"`
	Deprecated  bool             `json:"deprecated,omitempty"`
	Effect      ir.Effect        `json:"effect"`
	Idempotent  bool             `json:"idempotent"`
	Privileges  []string         `json:"privileges"`
	Decision    tangram.Decision `json:"decision"`
	Items       string           `json:"items,omitempty"`
	Next        string           `json:"next,omitempty"`
}

func (s *Server) describe(ctx context.Context, req *sdk.CallToolRequest) (any, error) {
	ref, part, path, offset := "", "input", "", 0
	err := bind(req.Params.Arguments, parameter{"action", &ref, "an action's ref"}, parameter{"part", &part, "input or result"},
		parameter{"path", &path, "property names joined by dots"}, parameter{"offset", &offset, "a whole number"})
	if err != nil {
		return nil, err
	}
	if part != "input" && part != "result" || offset < 0 {
		return nil, refuse(tangram.CodeInvalidArguments, `"part" is input or result, and "offset" is not negative`)
	}
	a, apis, err := s.resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	d := description{Ref: apis.ref(a)}
	view := mcp.View{Graph: a.API.Graph, Bytes: describedBytes, Result: part == "result"}
	view.Aliased = s.defs.Mode == mcp.Tools && !view.Result
	if err := d.addSchema(view, a.Binding, path, offset); err != nil {
		return nil, err
	}
	if !view.Result && path == "" && offset == 0 {
		d.contract = s.contractOf(ctx, a)
		if result := resultSchema(a.Binding); result != nil {
			d.ResultFields = mcp.Shorten(strings.Join(mcp.View{Graph: view.Graph, Result: true}.Fields(result), ", "), 1000)
		}
	}
	return success{Result: d}, nil
}

func resultSchema(b *ir.Binding) *ir.Schema {
	if b.Result == nil {
		return nil
	}
	return b.Result.Schema
}

func (d *description) addSchema(view mcp.View, b *ir.Binding, path string, offset int) error {
	root, into := mcp.Input(b), &d.InputSchema
	if view.Result {
		if root, into = resultSchema(b), &d.ResultSchema; root == nil {
			d.Note = "The API declares no JSON result for this action."
			return nil
		}
	}
	s, err := view.At(root, path)
	if err != nil {
		return refuse(tangram.CodeInvalidArguments, `"path": %v`, err)
	}
	abridged := view.Of(s, offset)
	var notes []string
	if len(abridged.Cut) > 0 {
		example := strings.Trim(path+"."+abridged.Cut[0], ".")
		notes = append(notes, fmt.Sprintf(`Places marked %s are abridged. To see one, call again with its "path", such as %q.`, mcp.More, example))
	}
	if abridged.Next > 0 {
		notes = append(notes, fmt.Sprintf(`The list goes on: call again with "offset" %d.`, abridged.Next))
	}
	*into, d.Note = abridged.Schema, strings.Join(notes, " ")
	return nil
}

func (s *Server) contractOf(ctx context.Context, a Action) *contract {
	summary, text := mcp.Texts(a.Target)
	c := &contract{
		Method: a.Binding.Method, Path: a.Binding.Path, Summary: summary, Description: mcp.Shorten(text, 1500), Deprecated: a.Binding.Deprecated,
		Effect: a.Action.Effect, Idempotent: a.Action.Idempotent, Privileges: append([]string{}, a.Action.Privileges...),
		Decision: s.backend.Decide(ctx, a),
	}
	if _, collects := s.backend.(Collector); collects && (a.Binding.Paging != nil || a.Binding.Stream != nil) {
		c.Items = "They come in pages or as a stream: " + mcp.MaxItems + " collects them."
	}
	switch {
	case c.Decision == tangram.Denied && a.Action.Mints():
		c.Next = "It makes a credential, so it cannot be called unless the server's operator allows it and reveals it."
	case c.Decision == tangram.Denied && a.Action.LikelyRead:
		c.Next = "It looks like a read, but cannot be called unless the server's operator allows it, or accepts all such with --accept-likely-reads."
	case c.Decision == tangram.Denied:
		c.Next = "It cannot be called unless the server's operator allows it."
	case s.defs.Mode == mcp.Tools:
	case c.Effect == ir.Stateless:
		c.Next = "Use " + mcp.CallReadAction + "."
	default:
		c.Next = "Use " + mcp.CallWriteAction + "."
	}
	return c
}
