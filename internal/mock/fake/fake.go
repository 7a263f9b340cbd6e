// Package fake makes plausible values that fit a graph's schemas.
//
// A value is what encoding/json decodes with UseNumber: nil, bool, string, json.Number, []any or map[string]any.
package fake

import (
	"encoding/json"
	"hash/fnv"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Faker makes and checks the values of one graph. It is safe for concurrent use.
type Faker struct {
	g    *ir.Graph
	seed uint64

	schemas  tangram.SchemaSet
	names    sync.Map // *ir.Schema to its name in schemas
	patterns sync.Map // source to *pattern

	mu      sync.Mutex      // guards the rest
	defined map[string]bool // the types in schemas
	count   int
}

// New returns a Faker, and does no work yet.
func New(g *ir.Graph, seed uint64) *Faker {
	return &Faker{g: g, seed: seed, defined: map[string]bool{}}
}

// Options say what kind of value to make.
type Options struct {
	// Key, with the seed, decides the value. Nothing else does, so the order of calls does not matter.
	Key string
	// Name is what the value is called, such as "email". It makes a scalar plausible.
	Name string
	// Fresh ignores the examples of scalars and objects, so that values differ from key to key.
	Fresh bool
	// Minimal leaves out all that is optional.
	Minimal bool
	// Request makes a value to send, without readOnly properties. Otherwise it has no writeOnly ones.
	Request bool
}

// Value returns a new value that fits s, or the nearest that it finds. The schema must be one of the graph's own.
func (f *Faker) Value(s *ir.Schema, o Options) any {
	m := &maker{Faker: f, Options: o, rand: f.Rand(o.Key), open: map[*ir.Schema]int{}}
	if o.Minimal {
		m.fill = fillNone
	}
	return m.checked(s, o.Name, 0)
}

// Rand returns the random numbers that the seed gives for a key.
func (f *Faker) Rand(key string) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(key))
	return rand.New(rand.NewPCG(f.seed, hash.Sum64()))
}

// Fits reports whether the runtime's validator admits value as a response.
// The schema is compiled once and kept, so it must not be one that is made for each call.
func (f *Faker) Fits(s *ir.Schema, value any) bool { return f.schemas.Admits(f.nameOf(s), value, true) }

// FitsRequest is [Faker.Fits] for a value that is sent.
func (f *Faker) FitsRequest(s *ir.Schema, value any) bool {
	return f.schemas.Admits(f.nameOf(s), value, false)
}

// nameOf compiles s and the types that it reaches, on first use.
func (f *Faker) nameOf(s *ir.Schema) string {
	if name, ok := f.names.Load(s); ok {
		return name.(string)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.count++
	name := "\x00" + strconv.Itoa(f.count) // as no type is called
	f.define(name, s)
	f.names.Store(s, name)
	return name
}

func (f *Faker) define(name string, s *ir.Schema) {
	written := f.g.AnnotatedSchema(s)
	_ = f.schemas.Define(name, []byte(written.Value)) // a schema that is not defined admits nothing
	for _, id := range written.Uses {
		if !f.defined[id] {
			f.defined[id] = true
			f.define(id, f.g.Types[id].Schema)
		}
	}
}

// Decode returns the value that JSON text holds, and whether it is JSON.
func Decode[Text ~string | ~[]byte](text Text) (value any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err == nil && strings.TrimSpace(string(text[decoder.InputOffset():])) == ""
}

// Text returns a string as it is, null as "", and any other value as JSON.
func Text(value any) string {
	if text, isText := value.(string); isText || value == nil {
		return text
	}
	return string(ir.Marshal(value))
}
