package state

import (
	"strconv"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
)

// fill gives the list that a request touches its first items, once. It returns the refusal if they have no room.
func (r *request) fill() *wire.Answer {
	if r.items == 0 || len(r.kind.Lists) == 0 || r.kind.parent != r.of.parent || r.kind.depth != r.of.depth {
		return nil
	}
	r.mu.RLock()
	needed := r.needsFilling()
	r.mu.RUnlock()
	if !needed {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.needsFilling() {
		return nil
	}
	list := &request{Store: r.Store, action: r.action, call: r.call, values: r.values[:r.parents()]}
	drafts, refusal := list.makeUp()
	if refusal != nil {
		return refusal
	}
	for _, d := range drafts {
		d.keep(&d.item)
	}
	r.markFilled()
	return nil
}

// needsFilling is false under an item that a call has created or deleted.
func (r *request) needsFilling() bool {
	if sh := r.shelfAt(r.kind, r.values, false); sh != nil && sh.filled[r.via()] {
		return false
	}
	owners := []*kind{r.kind.parent}
	if r.via() != "" {
		owners = append(owners, r.catalog().shaped[ownerShape(r.Binding)])
	}
	for _, owner := range owners {
		for k := owner; k != nil && k.end <= len(r.values); k = k.parent {
			if at := r.slotAt(k, r.values, false); at != nil && (at.gone || at.item != nil && at.item.isNew) {
				return false
			}
		}
	}
	return true
}

func (r *request) markFilled() {
	sh := r.shelfAt(r.kind, r.values, true)
	if sh.filled == nil {
		sh.filled = map[string]bool{}
	}
	if via := r.via(); !sh.filled[via] {
		sh.filled[via], r.used = true, r.used+nodeCost(via)
	}
}

// makeUp returns sealed drafts with distinct keys. They are fewer than asked for only if the keys run out.
func (r *request) makeUp() (drafts []*draft, refusal *wire.Answer) {
	const variety = 8 // of what is nested, which costs most to make
	f, need := r.formsOf(r.kind.schema)[0], addressCost(r.values)+nodeCost(r.via())
	taken := &shelf{slots: map[string]*slot{}}
	if sh := r.shelfAt(r.kind, r.values, false); sh != nil {
		taken.count = sh.count
		for _, at := range sh.order {
			taken.slots[at.key] = at
		}
	}
	var bases []map[string]any
	for n, after := 0, uint64(0); n < r.items; n++ {
		key := viaOf(r.kind.Path, r.values) + " " + strconv.Itoa(n)
		if n < variety {
			base, _ := r.Faker.Value(f.schema, fake.Options{Key: key, Fresh: true}).(map[string]any)
			bases = append(bases, base)
		}
		d := r.newDraft(f, r.varied(f, bases[n%variety], key), taken, after)
		if !d.identify(nil) {
			break
		}
		d.item, after = *d.sealed(), d.id-r.kind.count
		drafts, taken.slots[keyOf(d.keys)] = append(drafts, d), &slot{item: &d.item}
		need += d.size + nodeCost(keyOf(d.keys))
		if refusal := r.reserve(need); refusal != nil {
			return nil, refusal
		}
	}
	return drafts, nil
}

// varied returns fields with other scalars, which a list shows under its default filters.
func (r *request) varied(f *form, base map[string]any, key string) map[string]any {
	changes := map[string]any{}
	for _, p := range f.schema.Properties {
		target := r.Graph.Resolve(p.Schema)
		if _, has := base[p.Name]; !has {
			continue
		} else if len(target.Enum) > 0 {
			value, _ := fake.Decode(target.Enum[r.Faker.Rand(key+p.Name).IntN(len(target.Enum))])
			if r.Faker.Fits(p.Schema, value) {
				changes[p.Name] = value
			}
		} else if target.Kind == ir.String || target.Kind == ir.Integer || target.Kind == ir.Number || target.Kind == ir.Boolean {
			changes[p.Name] = r.Faker.Value(p.Schema, fake.Options{Key: key + p.Name, Name: p.Name, Fresh: true})
		}
	}
	for _, key := range r.kind.Keys[:max(0, len(r.kind.Keys)-1)] { // an owner is the same for all
		if len(key.Field) > 0 && f.blank()[key.Field[0]] != nil {
			changes[key.Field[0]] = f.blank()[key.Field[0]]
		}
	}
	return r.changed(f, base, mergedMaps(changes, r.start(r.kind, f).listed))
}
