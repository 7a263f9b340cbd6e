package mcp

import (
	"context"
	"errors"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A catalog is the APIs of one caller.
type catalog []*API

func (s *Server) catalog(ctx context.Context) (catalog, error) { return s.backend.APIs(ctx) }

// resolve returns the action that a tool's name, a REF or "api:REF" names.
func (s *Server) resolve(ctx context.Context, ref string) (Action, catalog, error) {
	apis, err := s.catalog(ctx)
	if err != nil {
		return Action{}, nil, err
	}
	if route, ok := s.defs.Routes[ref]; ok {
		ref = route.API + ":" + route.Binding
	}
	a, err := apis.lookup(ref)
	if s.defs.Mode == mcp.Catalog && tangram.CodeOf(err) == tangram.CodeUnknownBinding {
		err = refuse(tangram.CodeUnknownBinding, "%v Find refs with %s.", err, mcp.SearchActions)
	}
	return a, apis, err
}

func (c catalog) lookup(ref string) (Action, error) {
	candidates, local := c, ref
	if name, rest, qualified := strings.Cut(ref, ":"); qualified && c.named(name) != nil {
		candidates, local = catalog{c.named(name)}, rest
	}
	var found []Action
	nearest := ""
	for _, api := range candidates {
		t, err := api.Graph.Lookup(local)
		missed, failed := errors.AsType[*ir.LookupError](err)
		if !failed {
			found = append(found, Action{api, t})
			continue
		}
		for _, t := range missed.Matches {
			found = append(found, Action{api, t})
		}
		if nearest == "" && missed.Nearest != "" {
			nearest = c.qualify(api, missed.Nearest)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return Action{}, refuse(tangram.CodeAmbiguousAction, "%q names %d actions; use one such as %s", ref, len(found), c.refs(found[:min(len(found), 8)]))
	case nearest != "":
		return Action{}, refuse(tangram.CodeUnknownBinding, "There is no action %q; did you mean %q?", ref, nearest)
	}
	return Action{}, refuse(tangram.CodeUnknownBinding, "There is no action %q.", ref)
}

func (c catalog) named(name string) *API {
	for _, api := range c {
		if api.Graph.Name == name {
			return api
		}
	}
	return nil
}

func (c catalog) qualify(api *API, ref string) string {
	if len(c) == 1 {
		return ref
	}
	return api.Graph.Name + ":" + ref
}

// ref returns a short name that leads back to a.
func (c catalog) ref(a Action) string {
	if t, err := a.API.Graph.Lookup(a.Action.Ref()); err == nil && t == a.Target {
		return c.qualify(a.API, a.Action.Ref())
	}
	return c.qualify(a.API, a.Binding.ID)
}

func (c catalog) refs(actions []Action) string {
	refs := make([]string, len(actions))
	for i, a := range actions {
		refs[i] = c.ref(a)
	}
	return strings.Join(refs, ", ")
}
