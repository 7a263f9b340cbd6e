package upstream

import (
	"context"
	"fmt"
	"sync"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A PreviousGraph is a graph that a connection once had, and that clients may have been generated from.
type PreviousGraph struct {
	changes map[string]func() string // by the key of each target that both graphs have
}

// OpenPrevious reads the graph that the connection had from the source with the given digest.
func (u *Upstream) OpenPrevious(ctx context.Context, s *store.Store, digest string) (*PreviousGraph, error) {
	file, err := s.PreviousGraph(ctx, u.Origin, digest)
	if err != nil {
		return nil, err
	}
	f := &PreviousGraph{changes: map[string]func() string{}}
	old, err := ir.Decode(file)
	if err != nil {
		return f, nil // it may be why the connection was replaced, and is as unknown as any other
	}
	for was := range old.Targets() {
		if is, kept := u.ByKey(was.Key()); kept {
			f.changes[was.Key()] = sync.OnceValue(func() string {
				return shapes{old, u.Graph, map[[2]*ir.Schema]bool{}}.binding(was.Binding, is.Binding)
			})
		}
	}
	return f, nil
}

// ResultChange says how t's result has changed in a way that a client of f could not read, or returns "".
// What clients tolerate does not count: new fields, values and variants, nulls, and optional fields that are gone.
func (f *PreviousGraph) ResultChange(t ir.Target) string {
	if change := f.changes[t.Key()]; change != nil {
		return change()
	}
	return ""
}

// shapes compares the results of two graphs.
type shapes struct {
	old, next *ir.Graph
	seen      map[[2]*ir.Schema]bool
}

func (s shapes) binding(old, next *ir.Binding) string {
	if old.Stream != nil && next.Stream != nil {
		if change := s.schema("an event", old.Stream.Item, next.Stream.Item); change != "" {
			return change
		}
	}
	switch {
	case old.Result == nil:
		return ""
	case next.Result == nil:
		return "it has none"
	case old.Result.Encoding != next.Result.Encoding:
		return fmt.Sprintf("it was %s and is %s", old.Result.Encoding, next.Result.Encoding)
	}
	return s.schema("$", old.Result.Schema, next.Result.Schema)
}

func (s shapes) schema(place string, old, next *ir.Schema) string {
	if old == nil || next == nil || s.seen[[2]*ir.Schema{old, next}] {
		return ""
	}
	s.seen[[2]*ir.Schema{old, next}] = true
	old, next = s.old.Resolve(old), s.next.Resolve(next)
	switch {
	case old.Union != nil, next.Union != nil, old.Kind == ir.Any, next.Kind == ir.Any, old.Kind == ir.Number && next.Kind == ir.Integer:
		return ""
	case old.Kind != next.Kind:
		return fmt.Sprintf("%s was %s and is %s", place, old.Kind, next.Kind)
	case old.Kind == ir.Array:
		return s.schema(place+"[]", old.Items, next.Items)
	}
	for _, p := range old.Properties {
		kept := next.Property(p.Name)
		if p.Schema.WriteOnly {
			continue
		} else if kept == nil && old.Requires(p.Name) {
			return place + "." + p.Name + " is gone"
		} else if change := s.schema(place+"."+p.Name, p.Schema, kept); change != "" {
			return change
		}
	}
	return s.schema(place+".*", old.AdditionalProperties, next.AdditionalProperties)
}
