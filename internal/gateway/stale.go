package gateway

import (
	"context"
	"fmt"
	"slices"

	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// generatedFrom is what a generated client believes of the action that it calls.
type generatedFrom struct {
	API    string    `json:"api"`
	Digest string    `json:"digest"`
	Method string    `json:"method"`
	Path   string    `json:"path"`
	Effect ir.Effect `json:"effect"`
	Inputs []string  `json:"inputs"`
}

// checkForeign refuses a client of another graph that means something else by the action.
func (c *call) checkForeign(ctx context.Context, from generatedFrom) error {
	if difference := from.differs(c.target); difference != "" {
		return staleClient(c.target.Key(), "has "+difference+" in the gateway's")
	}
	former, err := c.g.formerGraph(ctx, c.upstream, from.Digest)
	if former == nil {
		return err
	}
	if change := former.Reshaped(c.target); change != "" {
		return staleClient(c.target.Key(), fmt.Sprintf("has another result in the gateway's (%.300s)", change))
	}
	return nil
}

func (from generatedFrom) differs(t ir.Target) string {
	declared := func(name string) bool { return t.Binding.Input(name) != nil }
	switch {
	case from.Method != t.Binding.Method || from.Path != t.Binding.Path:
		return "another method or path"
	case stronger(t.Action.Effect, from.Effect):
		return "a stronger effect"
	case len(from.Inputs) != len(t.Binding.Inputs) || slices.ContainsFunc(from.Inputs, func(name string) bool { return !declared(name) }):
		return "other inputs"
	}
	return ""
}

// formerGraphs are those that a connection had before it was replaced, by their sources' digests.
type formerGraphs map[string]*lazy[upstream.Former]

// formerGraph returns nil if the store has no graph of the connection with that digest.
func (g *Gateway) formerGraph(ctx context.Context, c *openConnection, digest string) (*upstream.Former, error) {
	known, err := c.former.get(func() (*formerGraphs, error) {
		digests, err := g.store.FormerDigests(ctx, c.Origin)
		known := formerGraphs{}
		for _, digest := range digests {
			known[digest] = new(lazy[upstream.Former])
		}
		return &known, err
	})
	if err != nil || (*known)[digest] == nil {
		return nil, err
	}
	return (*known)[digest].get(func() (*upstream.Former, error) { return c.OpenFormer(ctx, g.store, digest) })
}

func staleClient(action, fault string) error {
	return refuse(tangram.CodeGraphStale, "%.200s: not sent: the client was generated from another graph, and the action %s; generate it again", action, fault)
}
