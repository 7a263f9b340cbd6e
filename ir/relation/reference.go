package relation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// plainValues are nouns that an input of the same name holds, and does not refer to.
const plainValues = "name title description body content text message comment note email key token secret value code state status type " +
	"url path page file data language topic tag event label filter query search sort order limit version action summary setting " +
	"permission scope format ref source target address phone reason category color variable count balance amount"

// sourcesByName follows an input's name to a collection: "milestone", "team_id", "label_ids".
func (s *Set) sourcesByName(op *operation, in *ir.Input, w want) []Source {
	phrase := s.referredTo(op, in, w)
	// "parent_team_id" is a team's. A name with no such ending must be a noun's whole, or be said to hold an id.
	for i := range phrase {
		if i > 0 && !w.isID() {
			break
		}
		noun := nounOf(phrase[i:])
		if op.collection != nil && op.collection.Name == noun && i == 0 && in.In == ir.InField && (op.role == Create || op.role == Update) {
			return nil // the thing's own name, which the caller chooses
		}
		if in.In != ir.InPath && among(noun, "key token") {
			return nil // a credential's, and not a kept thing's
		}
		if sources := s.sourcesOfNoun(op, w, noun); len(sources) > 0 {
			return sources
		}
	}
	return nil
}

// referredTo returns the words for the thing that an input may refer to, or none.
func (s *Set) referredTo(op *operation, in *ir.Input, w want) []string {
	isList, creates := s.itemsOf(in.Schema) != nil, op.role == Create || among(op.verb(), creatingVerbs)
	switch last := w.last(); {
	case w.words[0] == "new" && !w.isID():
		return nil
	case among(last, "username login"):
		if isList || len(w.words) == 1 && (in.In != ir.InField || !creates) {
			return []string{"user"}
		}
		return nil // such as smtp_username, which is another system's
	case isKeyWord(last) && len(w.words) > 1:
		return w.words[:len(w.words)-1]
	case last == "id" && len(op.variables) == 0 && op.collection == nil && !creates:
		return words.Split(op.Action.Resource) // such as POST /things.delete {id}
	case isKeyWord(last), among(nounOf(w.words), plainValues) && w.text && w.hint != "id" && (last != "label" || !isList):
		return nil
	}
	return w.words
}

// isID reports whether the input's name or description says that it holds an id.
func (w want) isID() bool { return among(w.last(), idFields) || w.hint == "id" }

// sourcesOfNoun uses the nearest collection of a noun whose parents op's path names.
// One that owns its items is better than one that only refers to some.
func (s *Set) sourcesOfNoun(op *operation, w want, noun string) []Source {
	if len(s.named[noun]) == 0 && (among(w.last(), idFields) || len(op.variables) == 0 && w.isID()) {
		return s.sourcesAt(noun, w, nil, nil)
	}
	candidates := slices.DeleteFunc(slices.Clone(s.named[noun]), func(c *Collection) bool {
		// In another part of the API, a bare noun is too little to go on.
		isFar := shared(op.node, c.base) < c.base.depth-1
		return c.Parent != nil && !op.node.isUnder(c.Parent.node) || isFar && !w.isID() && !isKeyWord(w.last())
	})
	slices.SortStableFunc(candidates, func(a, b *Collection) int {
		return cmp.Or(trueFirst(s.owns(a), s.owns(b)), trueFirst(isNearer(op.node, a, b), isNearer(op.node, b, a)))
	})
	for _, c := range candidates {
		if sources := slices.Clone(s.sourcesIn(c, w, s.referenceField(c, w))); len(sources) > 0 {
			// For an action on an organization, its own list of repositories is the best.
			isLocal := func(source Source) bool {
				other := s.ops[source.Binding]
				return other.role == List && len(other.variables) > 0 && sharedVariables(op.node, other.node) == len(other.variables)
			}
			slices.SortStableFunc(sources, func(a, b Source) int { return trueFirst(isLocal(a), isLocal(b)) })
			return sources
		}
	}
	return nil
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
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
