package relation

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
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
	var text strings.Builder
	for i, name := range s.Field {
		if _, err := strconv.ParseUint(name, 10, 32); err == nil {
			name = "[" + name + "]"
		} else if name != Each && i > 0 {
			name = "." + name
		}
		text.WriteString(name)
	}
	return text.String()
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
	whole := op.Binding.InputIndex()
	for _, shown := range t.Binding.Inputs {
		if in := whole(shown.Name); in != nil && (shown.Required || !onlyRequired) {
			if sources := s.sourcesOf(op, in); len(sources) > 0 {
				needs = append(needs, Need{Input: shown, Sources: sources})
			}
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
	var kept []Source
	for _, source := range append(all, s.inferSources(op, in)...) {
		if len(kept) < mostSources && source.Binding != op.Binding && !slices.ContainsFunc(kept, func(k Source) bool { return k.Binding == source.Binding }) {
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

// plainValues are nouns that an input of the same name holds, and does not refer to.
const plainValues = "name title description body content text message comment note email key token secret value code state status type " +
	"url path page file data language topic tag event label filter query search sort order limit version action summary setting " +
	"permission scope format ref source target address phone reason category color variable count balance amount"

// sourcesByName follows an input's name to a collection: "milestone", "team_id", "label_ids".
func (s *Set) sourcesByName(op *operation, in *ir.Input, w want) []Source {
	phrase, keyed := w.words, isKeyWord(w.last())
	switch {
	case among(w.last(), "username login"):
		phrase = []string{"user"}
	case keyed && len(phrase) > 1:
		phrase = phrase[:len(phrase)-1]
	case keyed && in.In != ir.InPath && among(w.last(), idFields) && op.collection == nil && !among(op.verb(), creatingVerbs):
		phrase = words.Split(op.Action.Resource) // such as POST /things.delete {id}
	case keyed, among(nounOf(phrase), plainValues) && w.text && w.hint != "id" && (nounOf(phrase) != "label" || s.itemsOf(in.Schema) == nil):
		return nil
	}
	// "parent_team_id" is a team's. A name with no such ending must be a noun's whole, or be said to hold an id.
	for i := range phrase {
		if i > 0 && !among(w.last(), idFields) && w.hint != "id" {
			break
		}
		noun := nounOf(phrase[i:])
		if op.collection != nil && op.collection.Name == noun && i == 0 && in.In == ir.InField && (op.role == Create || op.role == Update) {
			return nil // the thing's own name, which the caller chooses
		}
		if sources := s.sourcesOfNoun(op, w, noun); len(sources) > 0 {
			return sources
		}
	}
	return nil
}

// sourcesOfNoun uses the nearest collection of a noun whose parents op's path names.
func (s *Set) sourcesOfNoun(op *operation, w want, noun string) []Source {
	var best *Collection
	var sources []Source
	for _, c := range s.named[noun] {
		if c.Parent != nil && !op.node.isUnder(c.Parent.node) || best != nil && !isNearer(op.node, c, best) {
			continue
		}
		if found := s.sourcesIn(c, w, s.referenceField(c, w)); len(found) > 0 {
			best, sources = c, found
		}
	}
	if len(s.named[noun]) == 0 && (among(w.last(), idFields) || len(op.variables) == 0 && w.hint == "id") {
		return s.sourcesAt(noun, w, nil, nil)
	}
	return sources
}

// referenceField returns the field by which an input outside an item's path refers to it.
// One that is named only for the noun takes what the path does, if that has its type.
func (s *Set) referenceField(c *Collection, w want) ir.Path {
	if c.item == nil {
		return nil
	}
	if !isKeyWord(w.last()) && len(c.Keys) > 0 {
		if field := c.Keys[len(c.Keys)-1].Field; len(field) == 1 && s.firstOf(c.item, w, squash(field[0])) != nil {
			return field
		}
	}
	if field := s.scalar(c.item, strings.Join(w.words, "")); field != nil && isKeyWord(w.last()) {
		return field
	}
	return s.ownKey(w, c.item, c.Name)
}

// A keyOf is one field of a collection's items.
type keyOf struct {
	collection *Collection
	field      string
}

// sourcesIn returns the actions that yield a field of c's items.
func (s *Set) sourcesIn(c *Collection, w want, field ir.Path) []Source {
	if field == nil && c.item != nil {
		return nil
	}
	key := keyOf{c, field.String()}
	if field == nil {
		key.field = "?" + strings.Join(w.words, " ")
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
	sources = slices.Clip(sources[:min(len(sources), 2*mostSources)])
	s.keySources[key] = sources
	return sources
}

// memberRank puts lists before creates, then those at the collection's path, then those that need less.
func memberRank(op *operation) int {
	rank := cost(op)
	if op.member.Elsewhere {
		rank += 100
	}
	if op.role != List {
		rank += 1000
	}
	return rank
}

// cost grows with what a caller must know to make a call, and with how special its path is.
func cost(op *operation) int {
	n := 10*len(op.variables) + op.node.depth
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
