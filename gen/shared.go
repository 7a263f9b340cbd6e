package gen

import (
	"fmt"
	"io"
	"sync"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Shared holds what several back ends derive from a graph, so that those of one
// run derive it once. None of them may change what it returns. The zero value
// is ready for concurrent use, and a nil *Shared derives anew each time.
type Shared struct{ derived sync.Map }

type derivation struct {
	graph *ir.Graph
	what  string
}

func once[T any](s *Shared, g *ir.Graph, what string, derive func() (T, error)) (T, error) {
	if s == nil {
		return derive()
	}
	first, _ := s.derived.LoadOrStore(derivation{g, what}, sync.OnceValues(derive))
	return first.(func() (T, error))()
}

// Model returns [model.New] of g.
func (s *Shared) Model(g *ir.Graph) *model.API {
	api, _ := once(s, g, "model", func() (*model.API, error) { return model.New(g), nil })
	return api
}

// View returns [ir.Graph.Narrowed] of g under p's scopes, which is g if there are none. A back end
// takes its types and parameters from the view. The table and the file of a view are the whole graph's.
func (s *Shared) View(g *ir.Graph, p ir.Policy) *ir.Graph {
	if len(p.Scopes) == 0 {
		return g
	}
	g = g.Whole()
	view, _ := once(s, g, fmt.Sprintf("view %s", ir.Marshal(p.Scopes)), func() (*ir.Graph, error) { return g.Narrowed(p.Scopes), nil })
	return view
}

// Table returns [ir.Graph.Table]. Tables under different policies share all else.
func (s *Shared) Table(g *ir.Graph, p ir.Policy) *ir.Table {
	g = g.Whole()
	table, _ := once(s, g, "table", func() (*ir.Table, error) { return g.Table(ir.Policy{}), nil })
	return table.WithPolicy(p)
}

// TableJSON returns [ir.Table.JSON] of that table.
func (s *Shared) TableJSON(g *ir.Graph, p ir.Policy) []byte {
	what := fmt.Sprintf("table JSON %q %q %q %q %s", p.Allow, p.Confirmed, p.Deny, p.Only, ir.Marshal(p.Scopes))
	text, _ := once(s, g.Whole(), what, func() ([]byte, error) { return s.Table(g, p).JSON(), nil })
	return text
}

// GraphFile returns [ir.Graph.Encode] as a file at path. The first caller's stage takes it, and the others get a copy.
func (s *Shared) GraphFile(g *ir.Graph, stage *Stage, path string) (File, error) {
	g = g.Whole()
	file, err := once(s, g, "file", func() (file File, err error) {
		file = stage.Stream(File{Path: path}, func(w io.Writer) { err = g.EncodeTo(w) })
		return file, err
	})
	file.Path = path
	return stage.Put(file), err
}
