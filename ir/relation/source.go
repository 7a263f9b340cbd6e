package relation

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Need is an id-like input, with the actions that yield its values.
type Need struct {
	Input *ir.Input
	// Sources has the best first: links, then lists, creates and other reads. It must not be changed.
	Sources []Source
}

// A Source is an action whose result has values of an input.
type Source struct {
	ir.Target
	// Field is where the result has them. It may pass through arrays: see [Each] and [Values].
	Field ir.Path
	// Declared means that a link says so.
	Declared bool
}

// Where writes the field as "data[].id".
func (s Source) Where() string {
	text := make([]byte, 0, 64)
	for i, name := range s.Field {
		switch {
		case isPosition(name):
			text = append(append(append(text, '['), name...), ']')
		case name != Each && i > 0:
			text = append(append(text, '.'), name...)
		default:
			text = append(text, name...)
		}
	}
	return string(text)
}

func isPosition(name string) bool {
	if name == "" || name[0] > '9' { // an error would cost more than all else
		return false
	}
	_, err := strconv.ParseUint(name, 10, 32)
	return err == nil
}

// mostSources is how many are kept for one input, so that some are left when a policy hides others.
const mostSources = 12

// Needs returns those of t's inputs that have a source, in order. For a target
// of a view, that leaves out the pinned ones.
func (s *Set) Needs(t ir.Target) []Need { return s.needs(t, false) }

// RequiredNeeds returns the [Set.Needs] that a call cannot do without.
func (s *Set) RequiredNeeds(t ir.Target) []Need { return s.needs(t, true) }

func (s *Set) needs(t ir.Target, onlyRequired bool) (needs []Need) {
	defer s.open()()
	op := s.ops[t.Binding.Whole()]
	if op == nil {
		return nil
	}
	if op.needs == nil {
		op.needs = []Need{}
		for _, in := range op.Binding.Inputs {
			if sources := s.sourcesOf(op, in); len(sources) > 0 {
				op.needs = append(op.needs, Need{in, sources})
			}
		}
	}
	input := t.Binding.InputIndex()
	for _, need := range op.needs {
		if shown := input(need.Input.Name); shown != nil && (shown.Required || !onlyRequired) {
			needs = append(needs, Need{shown, need.Sources})
		}
	}
	return needs
}

func (s *Set) sourcesOf(op *operation, in *ir.Input) []Source {
	var all []Source
	for _, l := range op.linked {
		if field := l.resultArg(in); field != nil {
			all = append(all, Source{Target: l.from.Target, Field: field, Declared: true})
		}
	}
	inferred := s.inferSources(op, in)
	if all == nil && !slices.ContainsFunc(inferred, func(source Source) bool { return source.Binding == op.Binding }) {
		return inferred
	}
	return distinct(slices.DeleteFunc(append(all, inferred...), func(source Source) bool { return source.Binding == op.Binding }))
}

// distinct keeps the first few sources, one for each action. It works in place.
func distinct(sources []Source) []Source {
	kept := sources[:0]
	for _, source := range sources {
		if len(kept) < mostSources && !slices.ContainsFunc(kept, func(k Source) bool { return k.Binding == source.Binding }) {
			kept = append(kept, source)
		}
	}
	return kept
}

func (s *Set) inferSources(op *operation, in *ir.Input) []Source {
	if in.In != ir.InPath && in.In != ir.InQuery && in.In != ir.InField || in.Schema.Secret {
		return nil
	}
	w, scalar := s.wantOf(in)
	if !scalar {
		return nil
	}
	if i := slices.Index(op.variables, in); i >= 0 {
		n := op.node
		for n.before > i {
			n = n.parent
		}
		if c := n.keyed; c != nil {
			// What is to be added to a list of references is not in that list yet.
			if op.collection == c && op.role == Update && !s.owns(c) {
				if sources := s.sourcesByName(op, in, w); len(sources) > 0 {
					return sources
				}
			}
			if sources := s.sourcesIn(c, w, c.Keys[i-c.base.end()].Field); len(sources) > 0 {
				return sources
			}
		}
	} else if isPagingInput(op.Binding, in) {
		return nil
	}
	return s.sourcesByName(op, in, w)
}

func isPagingInput(b *ir.Binding, in *ir.Input) bool {
	p := cmp.Or(b.Paging, b.UnknownPaging)
	return p != nil && slices.ContainsFunc([]ir.Path{p.Input, p.Back, p.Size}, func(path ir.Path) bool { return len(path) > 0 && path[0] == in.Name })
}

// A keyOf is one field of a collection's items, as an input asks for it. It holds all that
// the sources depend on, so that they are the same whichever input asks first.
type keyOf struct {
	collection        *Collection
	field, name, hint string
	text, digit       bool
}

// sourcesIn returns the actions that yield a field of c's items.
func (s *Set) sourcesIn(c *Collection, w want, field ir.Path) []Source {
	if field == nil && c.item != nil {
		return nil
	}
	key := keyOf{collection: c, field: field.String(), name: strings.Join(w.words, " ")}
	if field == nil {
		key.hint, key.text, key.digit = w.hint, w.text, w.digit
	}
	sources, known := s.keySources[key]
	if known {
		return sources
	}
	var members []*operation
	for _, m := range slices.Concat(c.Lists, c.Creates) {
		if op := s.ops[m.Binding]; field != nil && op.result.thing.has(squash(field[0])) {
			members = append(members, op)
		}
	}
	slices.SortStableFunc(members, func(a, b *operation) int { return cmp.Compare(memberRank(a), memberRank(b)) })
	for _, op := range members {
		sources = append(sources, Source{Target: op.Target, Field: slices.Concat(op.result.path(), field)})
	}
	// Under a parent, only its own list is sure to have the right items.
	if hasList := len(members) > 0 && members[0].role == List; c.Parent == nil || !hasList {
		others := s.sourcesAt(c.Name, w, c, field)
		if hasList {
			sources = append(sources, others...)
		} else {
			sources = append(others[:min(len(others), mostSources-2)], sources...)
		}
	}
	sources = distinct(sources)
	s.keySources[key] = sources
	return sources
}

// memberRank puts lists before creates, then those at the collection's path, then those that need less.
func memberRank(op *operation) int {
	rank := cost(op)
	if op.member.Elsewhere {
		rank += 100
	}
	if op.node.text != op.collection.base.text {
		rank += 5 // /repositories, for /repos
	}
	if op.role != List {
		rank += 1000
	}
	return rank
}

// cost grows with what a caller must know to make a call, and with how special its path is.
func cost(op *operation) int {
	n := 10*len(op.variables) + op.node.depth
	if !among(op.verb(), "search find") && !strings.Contains(strings.ToLower(op.Binding.Path), "search") {
		n += 3 // a search finds the one thing that is meant
	}
	if op.Binding.Deprecated {
		n += 50
	}
	return n
}

// path returns where a body has the thing, or each of them.
func (r result) path() ir.Path {
	if r.list {
		return slices.Concat(r.at, ir.Path{Each})
	}
	return r.at
}
