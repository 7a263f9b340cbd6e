// Package state is what a mock remembers: the items of the collections that package relation finds.
//
// A stored value is never changed, so answers share it. docs/guides/mock.md has the rules.
package state

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
)

// The limits.
const (
	DefaultMemory = 256 // MiB
	mostMemory    = 1 << 20
	mostItems     = 100_000
)

// Options say what a store starts with. The zero value is valid.
type Options struct {
	// Data is a JSON or YAML file of items, by path.
	Data string
	// Items is how many made-up items each list starts with.
	Items int
	// Memory bounds what is kept, in MiB. Zero means [DefaultMemory].
	Memory int
}

// An API is what a store needs of its server.
type API struct {
	Graph  *ir.Graph
	Faker  *fake.Faker
	Reader *wire.Reader
	// Usual returns the body that is made up for a success. It is not changed.
	Usual func(t ir.Target, status int) any
}

// A Store answers calls from what earlier calls have left. It is safe for concurrent use.
type Store struct {
	API
	items   int
	limit   int64
	catalog func() *catalog
	forms   sync.Map // *ir.Schema to []*form

	mu      sync.RWMutex // guards the rest, and all below root
	root    slot
	used    int64  // bytes, estimated
	seq     uint64 // counts items and changes, and so is also the clock
	removed recent
}

// New returns a store. It does no work unless there is data to load.
func New(api API, options Options) (*Store, error) {
	if options.Items < 0 || options.Items > mostItems {
		return nil, fmt.Errorf("the number of items must be from 0 to %d, not %d", mostItems, options.Items)
	} else if options.Memory < 0 || options.Memory > mostMemory {
		return nil, fmt.Errorf("the memory must be from 1 to %d MiB, not %d", mostMemory, options.Memory)
	}
	s := &Store{API: api, items: options.Items, limit: int64(cmp.Or(options.Memory, DefaultMemory)) << 20}
	s.catalog = sync.OnceValue(s.newCatalog)
	if options.Data == "" {
		return s, nil
	}
	return s, s.load(options.Data).Err()
}

// A request is a call to an action on a collection.
type request struct {
	*Store
	*action
	call   *wire.Call
	values []string // of the path's variables, in order
}

// requestOf returns nil for a call that has nothing to do with what is kept.
func (s *Store) requestOf(call *wire.Call) *request {
	a := s.catalog().actions[call.Binding]
	if a == nil {
		return nil
	}
	r := &request{Store: s, action: a, call: call}
	for _, name := range a.variables {
		r.values = append(r.values, call.PathValues[name])
	}
	return r
}

// Answer carries out a valid call. It returns nil where a made-up answer will do.
func (s *Store) Answer(call *wire.Call) *wire.Answer {
	r := s.requestOf(call)
	if r == nil {
		return nil
	} else if refusal := r.fill(); refusal != nil {
		return refusal
	}
	if r.role == relation.List || r.role == relation.Get || r.role == download {
		s.mu.RLock()
		defer s.mu.RUnlock()
	} else {
		s.mu.Lock()
		defer s.mu.Unlock()
	}
	switch r.role {
	case relation.List:
		return r.list()
	case relation.Get:
		return r.read()
	case relation.Create:
		return r.create()
	case relation.Update:
		return r.update()
	case relation.Delete:
		return r.delete()
	}
	return r.transfer()
}

func (r *request) read() *wire.Answer {
	switch at := r.find(); {
	case at.holds():
		return r.answer(at.item, 0)
	case r.isMissing(at):
		return r.notFound()
	}
	return nil
}

// isMissing reports whether a slot without an item, or none, means that the item does not exist.
func (r *request) isMissing(at *slot) bool { return r.kind.closed || at != nil && at.gone }

func (r *request) delete() *wire.Answer {
	at := r.find()
	if !at.holds() {
		if r.isMissing(at) {
			return r.notFound()
		} else if refusal := r.reserve(addressCost(r.values)); refusal != nil {
			return refusal
		}
		r.remove(r.slotAt(r.kind, r.values, true), true)
		return nil
	}
	deleted := at.item
	r.removeLent(at)
	r.remove(at, !r.kind.closed || r.items > 0)
	return r.answer(deleted, 0)
}

// removeLent removes the items that were created under an item's path and are kept elsewhere.
func (r *request) removeLent(at *slot) {
	if r.of != r.kind {
		return
	}
	via := viaOf(r.kind.shape, r.values)
	for _, k := range r.kind.lends {
		for _, other := range r.shelfAt(k, r.values, false).held() {
			if other != at && other.item.via == via {
				defer r.remove(other, r.items > 0) // once the shelf has been read
			}
		}
	}
}

func (r *request) notFound() *wire.Answer {
	name := cmp.Or(r.kind.Name, "item")
	if keys := r.values[min(r.of.depth, len(r.values)):]; len(keys) > 0 {
		name += " " + strconv.Quote(strings.Join(keys, "/"))
	}
	return &wire.Answer{Status: http.StatusNotFound, Message: "there is no " + name}
}

// refuse answers with the first of some statuses that the binding declares, or else with the first.
func (r *request) refuse(message string, statuses ...int) *wire.Answer {
	return &wire.Answer{Status: cmp.Or(r.declared(statuses...), statuses[0]), Message: message}
}

// declared returns the first of some statuses that the binding declares by number, or 0.
func (a *action) declared(statuses ...int) int {
	for _, status := range statuses {
		for _, response := range a.Binding.Responses {
			if response.Status == strconv.Itoa(status) {
				return status
			}
		}
	}
	return 0
}
