package gen

import (
	"fmt"
	"sync"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Shared holds what several back ends derive from a graph, so that those of one
// run derive it once. None of them may change what it returns. The zero value
// is ready for concurrent use.
type Shared struct{ derived sync.Map }

type derivation struct {
	graph *ir.Graph
	what  string
}

func once[T any](s *Shared, g *ir.Graph, what string, derive func() (T, error)) (T, error) {
	first, _ := s.derived.LoadOrStore(derivation{g, what}, sync.OnceValues(derive))
	return first.(func() (T, error))()
}

// Model is [model.New].
func (s *Shared) Model(g *ir.Graph) *model.API {
	api, _ := once(s, g, "model", func() (*model.API, error) { return model.New(g), nil })
	return api
}

// Table is [ir.Graph.Table].
func (s *Shared) Table(g *ir.Graph, p ir.Policy) *ir.Table {
	table, _ := once(s, g, fmt.Sprintf("table %q", p), func() (*ir.Table, error) { return g.Table(p), nil })
	return table
}

// TableJSON is [ir.Table.JSON].
func (s *Shared) TableJSON(g *ir.Graph, p ir.Policy) []byte {
	text, _ := once(s, g, fmt.Sprintf("table JSON %q", p), func() ([]byte, error) { return s.Table(g, p).JSON(), nil })
	return text
}

// Encode is [ir.Graph.Encode].
func (s *Shared) Encode(g *ir.Graph) ([]byte, error) { return once(s, g, "file", g.Encode) }
