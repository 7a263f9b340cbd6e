package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/search"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

type searchResult struct {
	Results []match `json:"results"`
	Note    string  `json:"note,omitempty"`
}

type match struct {
	Ref     string    `json:"ref"`
	Method  string    `json:"method"`
	Path    string    `json:"path"`
	Effect  ir.Effect `json:"effect"`
	Summary string    `json:"summary,omitempty"`
}

type ranked struct {
	Action
	hit search.Hit
}

func (s *Server) search(ctx context.Context, req *sdk.CallToolRequest) (any, error) {
	const most, limitRule = 50, "a whole number from 1 to 50"
	query, name, limit := "", "", 8
	err := bind(req.Params.Arguments,
		parameter{"query", &query, "a few words"}, parameter{"api", &name, "an API's name"}, parameter{"limit", &limit, limitRule})
	if err != nil {
		return nil, err
	}
	if limit < 1 || limit > most {
		return nil, refuse(tangram.CodeInvalidArguments, `"limit" must be %s`, limitRule)
	}
	apis, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	searched, err := apis.only(name)
	if err != nil {
		return nil, err
	}
	found, refused := searchResult{Results: []match{}}, 0
	for rank, r := range searched.rank(query) {
		if len(found.Results) == limit {
			break
		}
		if s.backend.Decide(ctx, r.Action) != tangram.Denied {
			found.Results = append(found.Results, match{apis.qualify(r.API, r.hit.Ref), r.hit.Method, r.hit.Path, r.hit.Effect, mcp.Shorten(r.hit.Summary, 200)})
		} else if rank < limit {
			refused++
		}
	}
	switch {
	case refused > 0:
		found.Note = fmt.Sprintf("The policy denies %d of the best matches, so they are left out. If none of these fits, tell the user: only the server's operator can allow more.", refused)
	case len(found.Results) == 0:
		found.Note = "Nothing matches. Try other words, such as these subjects: " + s.subjects(ctx, searched)
	}
	return success{Result: found}, nil
}

// only returns the API with the given name, or all for none.
func (c catalog) only(name string) (catalog, error) {
	if name == "" {
		return c, nil
	}
	if api := c.named(name); api != nil {
		return catalog{api}, nil
	}
	names := make([]string, len(c))
	for i, api := range c {
		names[i] = api.Graph.Name
	}
	return nil, refuse(tangram.CodeInvalidArguments, `there is no API %q; leave "api" out, or use one of %s`, name, strings.Join(names, ", "))
}

// rank returns every hit, best first.
func (c catalog) rank(query string) (all []ranked) {
	for _, api := range c {
		targets := map[string]ir.Target{}
		for t := range api.Graph.Targets() {
			targets[t.Key()] = t
		}
		for _, hit := range api.index().Search(query, 0) {
			all = append(all, ranked{Action{api, targets[hit.Key]}, hit})
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(b.hit.Score, a.hit.Score) })
	return all
}

// subjects lists the resources that have an action which may be called.
func (s *Server) subjects(ctx context.Context, apis catalog) string {
	var names []string
	for _, api := range apis {
		for t := range api.Graph.Targets() {
			if s.backend.Decide(ctx, Action{api, t}) != tangram.Denied {
				names = append(names, t.Action.Resource)
			}
		}
	}
	slices.Sort(names)
	return mcp.Shorten(strings.Join(slices.Compact(names), ", "), 1500)
}
