package relation

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// A link is one that the source declares, between two operations that the graph has.
type link struct {
	from, to *operation
	args     []Arg
}

func (s *Set) indexLinks() {
	var routes map[string]*operation
	for _, from := range s.order {
		for _, declared := range from.Binding.Links {
			if routes == nil {
				routes = s.routes()
			}
			if to := routes[declared.Route]; to != nil {
				l := link{from, to, linkArgs(from, to, declared.Values)}
				from.links, to.linked = append(from.links, l), append(to.linked, l)
			}
		}
	}
}

func (s *Set) routes() map[string]*operation {
	routes := make(map[string]*operation, len(s.order))
	for _, op := range slices.Backward(s.order) {
		routes[op.Binding.Route()] = op
	}
	return routes
}

func linkArgs(from, to *operation, values []ir.LinkValue) (args []Arg) {
	for _, v := range values {
		in := linkedInput(to.Binding, v.In, v.Name)
		if in == nil {
			continue
		}
		if v.From == ir.FromResult {
			args = append(args, Arg{Input: in.Name, From: v.Path, InResult: true})
		} else if len(v.Path) > 0 {
			if given := linkedInput(from.Binding, v.From, v.Path[0]); given != nil {
				args = append(args, Arg{Input: in.Name, From: slices.Concat(ir.Path{given.Name}, v.Path[1:])})
			}
		}
	}
	return args
}

// linkedInput returns the input that a link names, whose location it may leave out.
func linkedInput(b *ir.Binding, in ir.Location, name string) *ir.Input {
	for _, input := range b.Inputs {
		if (in == "" || input.In == in) && (wireName(input) == name || input.In == ir.InHeader && strings.EqualFold(wireName(input), name)) {
			return input
		}
	}
	return nil
}

// resultArg returns where a link's result has the value of an input, or nil.
func (l link) resultArg(in *ir.Input) ir.Path {
	for _, arg := range l.args {
		if in != nil && arg.InResult && arg.Input == in.Name {
			return arg.From
		}
	}
	return nil
}

// linkedKey returns the field that a link from one of c's members gives for the ith variable of an item's path.
func (s *Set) linkedKey(c *Collection, i int) ir.Path {
	for _, m := range slices.Concat(c.Creates, c.Lists) {
		from := s.ops[m.Binding]
		for _, l := range from.links {
			if l.to.node != c.node {
				continue
			}
			path, skip := l.resultArg(l.to.variables[i]), len(from.result.at)
			if from.result.list {
				skip++ // an item's position
			}
			if len(path) > skip && slices.Equal(path[:len(from.result.at)], from.result.at) {
				return path[skip:]
			}
		}
	}
	return nil
}

// linkedRead returns a read of a mutation's own type that it links to by its inputs alone.
// A link may lead to any related thing, so the type is what says that it is the same one.
func (s *Set) linkedRead(op *operation) (Call, bool) {
	for _, l := range op.links {
		if !l.to.isRead() || l.to.result.list || len(l.args) == 0 || slices.ContainsFunc(l.args, func(arg Arg) bool { return arg.InResult }) {
			continue
		}
		// With fewer variables it is a parent, and with others a neighbour.
		takesAll := !slices.ContainsFunc(op.variables, func(in *ir.Input) bool {
			return in != nil && !slices.ContainsFunc(l.args, func(arg Arg) bool { return arg.From[0] == in.Name })
		})
		if takesAll && (sameType(op.result.thing, l.to.result.thing) || op.result.thing == nil && op.node.get() == nil && (op.role == Update || op.role == Delete)) {
			if call, ok := passOn(op, l.to, slices.Clone(l.args)); ok {
				return call, true
			}
		}
	}
	return Call{}, false
}

// linkedDelete returns a delete that a create links to by the new thing's own key.
// One that takes another thing's, such as its author's, would not undo it.
func (s *Set) linkedDelete(op *operation) (Call, bool) {
	if op.role != Create && !among(op.verb(), creatingVerbs) {
		return Call{}, false
	}
	for _, l := range op.links {
		if l.to.Binding.Method != http.MethodDelete && !among(l.to.verb(), deletingVerbs) {
			continue
		}
		own := slices.ContainsFunc(l.args, func(arg Arg) bool {
			if !arg.InResult || len(arg.From) != len(op.result.at)+1 {
				return false
			}
			name := words.Split(arg.From[len(arg.From)-1])
			return len(name) == 1 && isKeyWord(name[0]) || len(name) > 1 && nounOf(name[:len(name)-1]) == nounOf(op.node.literal())
		})
		if call, ok := passOn(op, l.to, slices.Clone(l.args)); ok && own {
			return call, true
		}
	}
	return Call{}, false
}
