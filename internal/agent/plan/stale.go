package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
)

// places returns where the read that was shown has the fields that the step sets.
func (s StepReview) places() (places []string) {
	for _, f := range s.Fields {
		if s.Read && f.At != nil {
			places = append(places, *f.At)
		}
	}
	return places
}

// checkFresh refuses a step if a field that it sets is not as it was shown, or as earlier steps have left it.
func (a *applying) checkFresh(d draft, now state) error {
	for _, f := range a.shownStep(d.number).Fields {
		want, got := f.Before, now.at(f.At)
		for _, e := range a.entries[a.shown.Done:] {
			for _, c := range e.Changes {
				if f.At != nil && c.Read == d.read.key && c.Field == *f.At && same(c.From, want) {
					want = c.To
				}
			}
		}
		since := "the plan was shown"
		if f.Unseen {
			since = "the plan that this undoes was applied"
		}
		if !same(want, got) {
			return agent.NotSent(d.Target.Target, CodeStale, "%s has changed since %s, from %s to %s; show the plan again, and approve it if it is still right",
				label(f.Name), since, brief(want), brief(got))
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
// What differs between a read just before a step and one just after counts as the step's doing.
type watch struct {
	read   *read
	places []string
	before state
}

// watches reads the things that a step may change under later ones. The step's own has been read, unless now is nil.
func (a *applying) watches(ctx context.Context, d draft, now *state) (watches []*watch) {
	const maxBelow = 16 // or a plan of parents and children could make a read for each pair
	own, below := address(d.Target, d.filled), 0
	for _, later := range a.later[d.number+1-a.later[0].number:] {
		shown := a.shownStep(later.number)
		if later.readKey() == "" || len(shown.places()) == 0 {
			continue
		}
		i := slices.IndexFunc(watches, func(w *watch) bool { return w.read.key == later.read.key })
		if i < 0 && !d.mayChange(own, later.read, shown.Missing) {
			if d.read == nil || !strings.HasPrefix(later.read.address, own) || below == maxBelow {
				continue
			}
			below++
		}
		if i < 0 {
			i, watches = len(watches), append(watches, &watch{read: later.read})
		}
		watches[i].places = append(watches[i].places, shown.places()...)
	}
	return slices.DeleteFunc(watches, func(w *watch) bool {
		w.places = slices.Compact(slices.Sorted(slices.Values(w.places)))
		if now != nil && w.read.key == d.readKey() {
			w.before = *now
			return false
		}
		var err error
		w.before, err = a.host.fetch(ctx, w.read)
		return err != nil // then a change counts as someone else's, which is the safe side
	})
}

// mayChange reports whether a step at the address own is about what a read shows, or a part of it, as
// /issues/7/labels is of /issues/7. A step that gives the name of a missing thing may make it.
func (d draft) mayChange(own string, rd *read, missing bool) bool {
	if rd.key == d.readKey() || strings.HasPrefix(own, rd.address) && (own != rd.address || d.readKey() == "" || rd.Binding != d.read.Binding) {
		return true
	}
	name := path.Base(rd.address)
	return missing && (bytes.Contains(d.filled, []byte(ir.ValueOf(name))) || slices.ContainsFunc(d.sets, func(s setting) bool { return plainText(s.value) == name }))
}

// intended returns the changes that a step means to make to what is watched.
func intended(d draft, watches []*watch) (changes []Change) {
	for _, w := range watches {
		for _, s := range d.sets {
			was := w.before.at(s.at)
			if w.read.key == d.readKey() && was != nil && slices.Contains(w.places, *s.at) && !isHidden(was) && d.cannotLeak(s) {
				changes = append(changes, Change{w.read.key, *s.at, was, s.value})
			}
		}
	}
	return changes
}

// cannotLeak reports whether a value may be stored: it is the plan's own, and no secret, object or list that could hold one.
func (d draft) cannotLeak(s setting) bool {
	return s.schema != nil && !s.schema.Secret && !strings.ContainsRune("{[", rune(ir.FirstByte(s.value))) && !touches(slices.Collect(maps.Keys(d.from)), s.path)
}

// observed reads what a step has made of what is watched.
func (a *applying) observed(ctx context.Context, watches []*watch) (changes []Change, err error) {
	for _, w := range watches {
		after, err := a.host.fetch(ctx, w.read)
		if err != nil {
			return nil, err
		}
		for _, place := range w.places {
			if from, to := w.before.at(&place), after.at(&place); !same(from, to) {
				changes = append(changes, Change{w.read.key, place, from, to})
			}
		}
	}
	return changes, nil
}
