package plan

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
)

// checkFresh refuses a step if a field that it sets is neither as it was shown, nor as earlier steps have left it.
func (a *applying) checkFresh(d draft, now state) error {
	for _, f := range a.shownStep(d.number).Fields {
		want, got := f.Before, member(now.fields, f.Name)
		for _, e := range a.entries[min(a.shown.Done, len(a.entries)):] {
			for _, c := range e.Changes {
				if c.Read == d.read.key && c.Field == f.Name && same(c.From, want) {
					want = c.To
				}
			}
		}
		if !same(want, got) {
			return agent.NotSent(d.Target.Target, CodeStale, "%s has changed since the plan was shown, from %s to %s; show the plan again, and approve it if it is still right",
				label(f.Name), brief(want), brief(got))
		}
	}
	return nil
}

func brief(value json.RawMessage) string {
	if value == nil {
		return "nothing"
	}
	return (&writer{limit: 150}).value(value)
}

// A watch is a thing that a later step changes, and that the present one may change too.
type watch struct {
	read   *read
	fields []string
	before state
}

// watches reads the things at or above a step's address that later steps set fields of. Adding
// a label at /issues/7/labels changes the issue at /issues/7, and so may the server's own rules.
func (a *applying) watches(ctx context.Context, d draft, now *state) (watches []*watch) {
	own := address(d.Target, d.filled)
	for _, later := range a.later[d.number+1-a.later[0].number:] {
		shown := a.shownStep(later.number)
		if later.readKey() == "" || !shown.Read || len(shown.Fields) == 0 || later.readKey() != d.readKey() && !strings.HasPrefix(own, a.addresses[later.number]) {
			continue
		}
		i := slices.IndexFunc(watches, func(w *watch) bool { return w.read.key == later.read.key })
		if i < 0 {
			i, watches = len(watches), append(watches, &watch{read: later.read})
		}
		for _, f := range shown.Fields {
			if !slices.Contains(watches[i].fields, f.Name) {
				watches[i].fields = append(watches[i].fields, f.Name)
			}
		}
	}
	return slices.DeleteFunc(watches, func(w *watch) bool {
		if now != nil && w.read.key == d.readKey() {
			w.before = *now
			return false
		}
		var err error
		w.before, err = a.host.fetch(ctx, w.read)
		return err != nil // then a change counts as someone else's, which is the safe side
	})
}

// intended returns the changes that a step means to make to what is watched.
func intended(d draft, watches []*watch) (changes []Change) {
	set, _ := d.settings()
	for _, w := range watches {
		for _, s := range set {
			was := member(w.before.fields, s.name)
			if w.read.key == d.readKey() && slices.Contains(w.fields, s.name) && was != nil && !isHidden(was) {
				changes = append(changes, Change{w.read.key, s.name, was, s.value})
			}
		}
	}
	return changes
}

// observed reads what a step has made of what is watched.
func (a *applying) observed(ctx context.Context, watches []*watch) (changes []Change, err error) {
	for _, w := range watches {
		after, err := a.host.fetch(ctx, w.read)
		if err != nil {
			return nil, err
		}
		for _, name := range w.fields {
			if from, to := member(w.before.fields, name), member(after.fields, name); !same(from, to) {
				changes = append(changes, Change{w.read.key, name, from, to})
			}
		}
	}
	return changes, nil
}
