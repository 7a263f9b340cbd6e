package state

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir/relation"
)

// An item is one version of a stored thing. It is not changed once it is in a slot.
type item struct {
	seq    uint64 // its place in lists
	keys   []string
	form   *form
	fields map[string]any // they fit form
	others map[string]any // what was sent and has no place in form
	file   *wire.File
	via    string // the thing under whose path it was created, if it is kept elsewhere
	isNew  bool   // a call created it, so its lists start empty
	size   int64

	view *atomic.Pointer[view] // the last other form in which it was shown
}

// A slot is the address of an item. It may have only children, since a parent need not exist.
type slot struct {
	shelf   *shelf // nil for the root
	key     string
	item    *item
	gone    bool // the item was deleted
	shelves map[shelfKey]*shelf
}

// A shelf holds the items of one kind under one parent.
type shelf struct {
	owner  *slot
	key    shelfKey
	slots  map[string]*slot
	order  []*slot         // those with items, by seq
	count  uint64          // of the items so far
	filled map[string]bool // the lists that have had their first items, by via
}

type shelfKey struct {
	kind    *kind
	between string // the variables that are neither the parent's nor its own
}

// keyOf joins values so that no two lists give one text.
func keyOf(values []string) (key string) {
	for _, value := range values {
		key += strconv.Itoa(len(value)) + ":" + value
	}
	return key
}

func viaOf(shape string, values []string) string { return shape + " " + keyOf(values) }

func (at *slot) holds() bool { return at != nil && at.item != nil }

func (sh *shelf) held() []*slot {
	if sh == nil {
		return nil
	}
	return sh.order
}

func (sh *shelf) slot(keys []string) *slot {
	if sh == nil {
		return nil
	}
	return sh.slots[keyOf(keys)]
}

// shelfAt returns the shelf of k that a path's first values name. It is nil if there is none, unless it is to be added.
func (s *Store) shelfAt(k *kind, values []string, add bool) *shelf {
	owner := s.slotAt(k.parent, values, add)
	if owner == nil {
		return nil
	}
	key := shelfKey{k, keyOf(values[k.parent.last():k.depth])}
	if add && owner.shelves[key] == nil {
		if owner.shelves == nil {
			owner.shelves = map[shelfKey]*shelf{}
		}
		owner.shelves[key] = &shelf{owner: owner, key: key, slots: map[string]*slot{}}
		s.used += nodeCost(key.between)
	}
	return owner.shelves[key]
}

// slotAt is [Store.shelfAt] for an item. A nil kind is the root's.
func (s *Store) slotAt(k *kind, values []string, add bool) *slot {
	if k == nil {
		return &s.root
	}
	return s.slotIn(s.shelfAt(k, values, add), values[k.depth:k.end], add)
}

func (s *Store) slotIn(sh *shelf, keys []string, add bool) *slot {
	at := sh.slot(keys)
	if at == nil && add {
		at = &slot{shelf: sh, key: keyOf(keys)}
		sh.slots[at.key] = at
		s.used += nodeCost(at.key)
	}
	return at
}

// find returns the slot of the item that the path names, or nil.
func (r *request) find() *slot {
	if r.of == r.kind {
		return r.slotAt(r.kind, r.values, false)
	}
	for _, at := range r.reached() {
		if hasKeys(at.item, r.of.Keys, r.values[r.of.depth:]) {
			return at
		}
	}
	return nil
}

func hasKeys(it *item, keys []relation.Key, values []string) bool {
	for i, key := range keys {
		if value, _ := fake.At(it.fields, key.Field); fake.Text(value) != values[i] {
			return false
		}
	}
	return true
}

// reached returns the slots of all items under the path's parent, in order. The caller must not change the list.
func (r *request) reached() []*slot {
	if r.of == r.kind {
		return r.shelfAt(r.kind, r.values, false).held()
	}
	all := r.slotAt(r.of.parent, r.values, false).below(r.kind, nil)
	slices.SortFunc(all, func(a, b *slot) int { return cmp.Compare(a.item.seq, b.item.seq) })
	return all
}

// below appends the slots that hold items of k, at any depth.
func (at *slot) below(k *kind, all []*slot) []*slot {
	if at == nil {
		return all
	}
	for key, sh := range at.shelves {
		if key.kind == k {
			all = append(all, sh.order...)
		} else if k.isUnder(key.kind) {
			for _, inner := range sh.slots {
				all = inner.below(k, all)
			}
		}
	}
	return all
}

// put stores an item, in the place in lists of the one that it replaces. There must be room for it.
func (s *Store) put(at *slot, it *item) {
	s.seq++
	if old := at.item; old != nil {
		it.seq, s.used = old.seq, s.used-old.size
	} else {
		it.seq, at.shelf.order = s.seq, append(at.shelf.order, at)
	}
	at.item, at.gone, s.used = it, false, s.used+it.size
}

// move gives a slot other keys. It replaces a slot without an item that has them.
func (s *Store) move(at *slot, keys []string) {
	sh, key := at.shelf, keyOf(keys)
	if other := sh.slots[key]; other != nil {
		s.used -= other.cost()
	}
	delete(sh.slots, at.key)
	s.used += nodeCost(key) - nodeCost(at.key)
	sh.slots[key], at.key = at, key
}

// remove empties a slot and drops all below it. With mark, the slot stays to say so.
func (s *Store) remove(at *slot, mark bool) {
	sh := at.shelf
	if at.item != nil {
		i := placeOf(sh.order, at.item.seq)
		sh.order = slices.Delete(sh.order, i, i+1)
		s.removed.add(sh.key.kind, at.item)
	}
	s.used -= at.cost() - nodeCost(at.key)
	at.item, at.shelves, at.gone = nil, nil, mark
	// A shelf under a real parent stays, so that its numbers are not given twice.
	for ; at.shelf != nil && at.item == nil && !at.gone && len(at.shelves) == 0; at = at.shelf.owner {
		sh = at.shelf
		delete(sh.slots, at.key)
		s.used -= nodeCost(at.key)
		if len(sh.slots) == 0 && sh.count == 0 && sh.filled == nil {
			delete(sh.owner.shelves, sh.key)
			s.used -= nodeCost(sh.key.between)
		}
	}
}

// placeOf returns the index of the first slot whose item is not before seq.
func placeOf(slots []*slot, seq uint64) int {
	i, _ := slices.BinarySearchFunc(slots, seq, func(at *slot, seq uint64) int { return cmp.Compare(at.item.seq, seq) })
	return i
}

// reserve returns the refusal if there is no room for so many more bytes.
func (s *Store) reserve(bytes int64) *wire.Answer {
	if bytes <= 0 || s.used+bytes <= s.limit {
		return nil
	}
	return &wire.Answer{Status: http.StatusInsufficientStorage, Message: fmt.Sprintf(
		"the mock's memory of %d MiB is full, so nothing was changed; delete some items, or start it with more --memory or fewer --items", s.limit>>20)}
}

// Costs are estimates of bytes, and err on the high side.

func nodeCost(key string) int64 { return 400 + int64(len(key)) }

// addressCost bounds the slots and shelves that a path may add.
func addressCost(values []string) int64 {
	return int64(2*len(values)+2)*nodeCost("") + int64(len(keyOf(values)))
}

func (at *slot) cost() int64 {
	total := nodeCost(at.key)
	if at.item != nil {
		total += at.item.size
	}
	for _, sh := range at.shelves {
		total += nodeCost(sh.key.between)
		for via := range sh.filled {
			total += nodeCost(via)
		}
		for _, inner := range sh.slots {
			total += inner.cost()
		}
	}
	return total
}

// sealed returns an item that is ready to be stored.
func (it item) sealed() *item {
	const forView = 80 // each field
	it.view = new(atomic.Pointer[view])
	it.size = nodeCost(it.via+keyOf(it.keys)) + weigh(it.fields) + weigh(it.others) + int64(forView*len(it.fields))
	if it.file != nil {
		it.size += int64(cap(it.file.Data) + len(it.file.Name) + len(it.file.ContentType))
	}
	return &it
}

func weigh(value any) (bytes int64) {
	switch value := value.(type) {
	case string:
		return 16 + int64(len(value))
	case json.Number:
		return 16 + int64(len(value))
	case []any:
		for _, inner := range value {
			bytes += 32 + weigh(inner)
		}
		return 24 + bytes
	case map[string]any:
		for name, inner := range value {
			bytes += 64 + int64(len(name)) + weigh(inner)
		}
		return 48 + max(bytes, int64(min(len(value), 1))*300)
	}
	return 0
}

// recent holds where the last deleted items stood, so that a walk by ids can go on from one.
type recent struct{ now, before map[recentKey]uint64 }

type recentKey struct {
	kind *kind
	id   string
}

func (r *recent) add(k *kind, it *item) {
	const most, longest = 5000, 256
	if r.now == nil || len(r.now) >= most {
		r.now, r.before = map[recentKey]uint64{}, r.now
	}
	for _, id := range append([]string{fake.Text(it.fields["id"])}, it.keys...) {
		if len(id) <= longest {
			r.now[recentKey{k, id}] = it.seq
		}
	}
}

// seqOf returns 0 for an id that it does not know.
func (r *recent) seqOf(k *kind, id string) uint64 {
	return cmp.Or(r.now[recentKey{k, id}], r.before[recentKey{k, id}])
}
