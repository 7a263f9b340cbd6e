package store

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Use says how often a grant has let an action be called, as far as the audit log is kept.
type Use struct {
	Calls int       `json:"calls"`
	Last  time.Time `json:"last"`
}

// Uses are a grant's, by action.
type Uses map[string]Use

// Unused returns, in order, the actions that g allows and has no use of.
func (u Uses) Unused(g *Grant) (actions []string) {
	for _, rule := range g.Rules {
		if action := actionOf(rule.Action); rule.Decision != ir.Denied && u[action].Calls == 0 {
			actions = append(actions, action)
		}
	}
	slices.Sort(actions)
	return slices.Compact(actions)
}

// A numbering gives the names of all blocks numbers in common, which are quicker to compare.
type numbering struct {
	names   []string
	numbers map[string]uint32
	block   *block
	ofBlock []uint32
}

func (n *numbering) of(b *block, index uint16) uint32 {
	if n.block != b {
		n.enter(b)
	}
	return n.ofBlock[index]
}

func (n *numbering) enter(b *block) {
	if n.block, n.ofBlock = b, n.ofBlock[:0]; n.numbers == nil {
		n.numbers = map[string]uint32{}
	}
	for _, name := range b.Names {
		number, known := n.numbers[name]
		if !known {
			number = uint32(len(n.names)) //nolint:gosec // the memory would end first
			n.numbers[name], n.names = number, append(n.names, name)
		}
		n.ofBlock = append(n.ofBlock, number)
	}
}

// GrantUses returns the uses of each grant that has any, by its ID. A call that was refused is no use.
func (s *Store) GrantUses(ctx context.Context) (map[string]Uses, error) {
	sum, err := s.summarize(ctx)
	if err != nil {
		return nil, err
	}
	var names numbering
	found := map[uint64]*Use{}
	refused, decided := Refused.code(), Decided.code()
	err = sum.each(ctx, AuditQuery{}, func(b *block, i int) bool {
		if b.Outcome[i] == refused || b.Outcome[i] == decided {
			return true
		}
		key := uint64(names.of(b, b.Grant[i]))<<32 | uint64(names.of(b, b.Action[i]))
		if use := found[key]; use != nil {
			use.Calls++
		} else {
			found[key] = &Use{1, time.UnixMicro(b.At[i]).UTC()}
		}
		return true
	})
	byGrant := map[string]Uses{}
	for key, use := range found {
		grant, action := names.names[key>>32], names.names[key&(1<<32-1)]
		if byGrant[grant] == nil {
			byGrant[grant] = Uses{}
		}
		byGrant[grant][action] = *use
	}
	return byGrant, err
}

// Health is what the audit log says of a connection.
type Health struct {
	Counts                // since the time that was asked for
	LastSuccess time.Time `json:"lastSuccess,omitzero"`
	LastFailure time.Time `json:"lastFailure,omitzero"`
	FailureCode string    `json:"failureCode,omitempty"` // of that failure
}

// ConnectionHealth returns that of each connection that has a line, by its name.
func (s *Store) ConnectionHealth(ctx context.Context, since time.Time) (map[string]Health, error) {
	sum, err := s.summarize(ctx)
	if err != nil {
		return nil, err
	}
	type finding struct {
		Health
		failure int64 // the number of its line
	}
	var names numbering
	found, start := map[uint32]*finding{}, since.UnixMicro()
	err = sum.each(ctx, AuditQuery{}, func(b *block, i int) bool {
		key, outcome := names.of(b, b.Connection[i]), outcomes[b.Outcome[i]]
		f := found[key]
		if f == nil {
			f = new(finding)
			found[key] = f
		}
		if b.At[i] >= start {
			f.add(outcome)
		}
		if outcome == Succeeded && f.LastSuccess.IsZero() {
			f.LastSuccess = time.UnixMicro(b.At[i]).UTC()
		} else if outcome == Failed && f.failure == 0 {
			f.LastFailure, f.failure = time.UnixMicro(b.At[i]).UTC(), b.First+int64(i)
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	health, failures := map[string]Health{}, "0"
	for key, f := range found {
		health[names.names[key]], failures = f.Health, failures+","+strconv.FormatInt(f.failure, 10)
	}
	entries, err := all(ctx, s, scanEntry, selectEntries+"WHERE number IN ("+failures+")")
	for _, e := range entries {
		h := health[e.Connection]
		h.FailureCode = e.Code
		health[e.Connection] = h
	}
	return health, err
}
