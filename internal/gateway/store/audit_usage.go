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

// A numbering gives the names in one column of all blocks numbers from 0, which can index a slice.
type numbering struct {
	names   []string
	numbers map[string]int
	block   *block
	ofBlock []int // each plus one, or 0 until it is asked for
}

func (n *numbering) of(b *block, index uint16) int {
	if n.block != b {
		n.block, n.ofBlock = b, make([]int, len(b.Names))
	}
	if n.ofBlock[index] == 0 {
		n.ofBlock[index] = n.number(b.Names[index]) + 1
	}
	return n.ofBlock[index] - 1
}

func (n *numbering) number(name string) int {
	if n.numbers == nil {
		n.numbers = map[string]int{}
	}
	if _, known := n.numbers[name]; !known {
		n.numbers[name], n.names = len(n.names), append(n.names, name)
	}
	return n.numbers[name]
}

// itemAt returns an item of a list, which it first makes long enough.
func itemAt[T any](list *[]T, i int) *T {
	if i >= len(*list) {
		*list = append(*list, make([]T, i+1-len(*list))...)
	}
	return &(*list)[i]
}

// GrantUses returns the uses of each grant that has any, by its ID. A call that was refused is no use.
// Naming the only grants that are wanted makes it quicker.
func (s *Store) GrantUses(ctx context.Context, only ...string) (map[string]Uses, error) {
	sum, err := s.summarize(ctx)
	if err != nil {
		return nil, err
	}
	type tally struct{ calls, last int64 }
	var grants, actions numbering
	var tallies [][]tally
	for _, id := range only { // so they have the first numbers
		grants.number(id)
	}
	wanted := len(grants.names)
	refused, decided := Refused.code(), Decided.code()
	err = sum.each(ctx, AuditQuery{}, func(b *block, i int) bool {
		if b.Outcome[i] != refused && b.Outcome[i] != decided && (wanted == 0 || grants.of(b, b.Grant[i]) < wanted) {
			t := itemAt(itemAt(&tallies, grants.of(b, b.Grant[i])), actions.of(b, b.Action[i]))
			*t = tally{t.calls + 1, max(t.last, b.At[i])}
		}
		return true
	})
	byGrant := map[string]Uses{}
	for grant, row := range tallies {
		uses := make(Uses, min(len(row), 256))
		for action, t := range row {
			if t.calls > 0 {
				uses[actions.names[action]] = Use{int(t.calls), time.UnixMicro(t.last).UTC()}
			}
		}
		byGrant[grants.names[grant]] = uses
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
	var found []finding
	start := since.UnixMicro()
	err = sum.each(ctx, AuditQuery{}, func(b *block, i int) bool {
		f, outcome := itemAt(&found, names.of(b, b.Connection[i])), outcomes[b.Outcome[i]]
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
