package naming

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// A tiebreaker proposes, for operations that want one name, an action for
// each that shows one way in which they may differ.
type tiebreaker func(clash []*draft) func(*draft) []string

// resolveClashes makes the names distinct. A name that one operation alone wants is
// final; the others try one tiebreaker after another.
func resolveClashes(drafts []*draft) {
	owners := make(map[string]*draft, len(drafts))
	claim(slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool { return !d.declared }), owners)
	clashes := claim(drafts, owners)
	for _, tiebreak := range []tiebreaker{
		byPatch, byFullAction, byPath, byVersion, byCollection, byParams,
		byWords("", func(d *draft) string { return d.route.query }),
		byMethod,
		byWords("via", func(d *draft) string { return d.Path }),
		byWords("", func(d *draft) string { return d.writtenID() }),
	} {
		for _, clash := range clashes {
			apply(clash, tiebreak(clash))
		}
		clashes = claim(slices.Concat(clashes...), owners)
	}
	number(slices.Concat(clashes...), owners)
}

func (d *draft) key() string { return d.resourceKey + fold(d.action) }

// claim marks as final each draft whose name no other wants or owns. It returns the
// rest, grouped by name, each group with the name's owner if there is one.
func claim(drafts []*draft, owners map[string]*draft) (clashes [][]*draft) {
	groups := make(map[string][]*draft, len(drafts))
	for _, d := range drafts {
		if !d.final {
			key := d.key()
			groups[key] = append(groups[key], d)
		}
	}
	for key, group := range groups {
		if owner := owners[key]; owner != nil {
			clashes = append(clashes, append(group, owner))
		} else if len(group) > 1 {
			clashes = append(clashes, group)
		} else {
			owners[key], group[0].final = group[0], true
		}
	}
	return clashes
}

// apply takes the proposed actions, if they tell any two operations apart.
func apply(clash []*draft, propose func(*draft) []string) {
	actions, distinct := make([][]string, len(clash)), map[string]bool{}
	for i, d := range clash {
		actions[i] = propose(d)
		distinct[d.resourceKey+fold(actions[i])] = true
	}
	for i, d := range clash {
		if len(distinct) > 1 && !d.final {
			d.action = actions[i]
		}
	}
}

// with returns the action followed by a link and some words, if there are any.
func (d *draft) with(link string, more []string) []string {
	if len(more) == 0 {
		return d.action
	}
	return slices.Concat(d.action, words.Split(link), more)
}

// unshared returns a function that gives those of a draft's phrases that not
// every draft of the clash has.
func unshared(clash []*draft, phrases func(*draft) [][]string) func(*draft) [][]string {
	count := map[string]int{}
	for _, d := range clash {
		seen := map[string]bool{}
		for _, phrase := range phrases(d) {
			if key := fold(phrase); !seen[key] {
				seen[key] = true
				count[key]++
			}
		}
	}
	return func(d *draft) [][]string {
		return slices.DeleteFunc(slices.Clone(phrases(d)), func(p []string) bool { return count[fold(p)] == len(clash) })
	}
}

// byPatch gives "patch_item" its verb back when it meets "update_item".
func byPatch([]*draft) func(*draft) []string {
	return func(d *draft) []string {
		if d.action[0] == "update" && first(words.Split(d.writtenID())) == "patch" {
			return slices.Concat([]string{"patch"}, d.action[1:])
		}
		return d.action
	}
}

// byFullAction puts back the words that repeat the resource.
func byFullAction([]*draft) func(*draft) []string {
	return func(d *draft) []string {
		if len(d.fullAction) > len(d.action) {
			return d.fullAction
		}
		return d.action
	}
}

// byPath gives "ListForOrg" where the other paths lack a parent, and
// "ListArchived" where they lack any other segment.
func byPath(clash []*draft) func(*draft) []string {
	own := unshared(clash, func(d *draft) (nouns [][]string) {
		for _, s := range d.route.segments {
			nouns = append(nouns, s.noun())
		}
		return nouns
	})
	return func(d *draft) []string {
		name := slices.Concat(d.resource, d.action)
		nouns := slices.DeleteFunc(own(d), func(noun []string) bool { return mentions(name, noun) })
		if len(nouns) > 0 && !slices.Equal(nouns[len(nouns)-1], d.route.end().noun()) {
			return d.with("for", slices.Concat(nouns...))
		}
		return d.with("", slices.Concat(nouns...))
	}
}

func byVersion([]*draft) func(*draft) []string {
	return func(d *draft) []string { return d.with("", d.route.version) }
}

// byCollection leaves "Delete" to the operation that deletes one item.
func byCollection(clash []*draft) func(*draft) []string {
	hasItem := slices.ContainsFunc(clash, func(d *draft) bool { return d.route.isItem() })
	return func(d *draft) []string {
		if verb := d.action[0]; hasItem && d.route.isCollection() && (verb == "delete" || verb == "update") {
			d.collectionAt = len(d.action)
			return d.with("", []string{"collection"})
		}
		return d.action
	}
}

func byParams(clash []*draft) func(*draft) []string {
	own := unshared(clash, func(d *draft) [][]string { return d.route.params })
	return func(d *draft) []string {
		var names []string
		for _, param := range own(d) {
			if n := prefixLen(param, d.resource); n < len(param) {
				param = param[n:] // Pets.GetById, not Pets.GetByPetId
			}
			names = append(append(names, "and"), param...)
		}
		return d.with("by", names[min(1, len(names)):])
	}
}

// byWords adds the words of some text that not every operation has.
func byWords(link string, text func(*draft) string) tiebreaker {
	return func(clash []*draft) func(*draft) []string {
		own := unshared(clash, func(d *draft) [][]string { return slices.Collect(slices.Chunk(words.Split(text(d)), 1)) })
		return func(d *draft) []string { return d.with(link, slices.Concat(own(d)...)) }
	}
}

// byMethod leaves the plain name to the method that suits the operation best.
func byMethod(clash []*draft) func(*draft) []string {
	rank := func(d *draft) int {
		if d.Method == http.MethodGet && d.inference.Effect == ir.Stateless {
			return 4
		}
		return slices.Index([]string{http.MethodGet, http.MethodPut, http.MethodPost, http.MethodPatch}, d.Method)
	}
	best := slices.MaxFunc(clash, func(a, b *draft) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Method, a.Method))
	}).Method
	return func(d *draft) []string {
		switch {
		case d.Method == best:
			return d.action
		case d.Method == http.MethodPut && d.action[0] == "update":
			return slices.Concat([]string{"replace"}, d.action[1:])
		}
		return d.with("via", []string{methodWord(d.Method)})
	}
}

// byRoute is an order that does not depend on the document's.
func byRoute(a, b *draft) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Method, b.Method), cmp.Compare(a.writtenID(), b.writtenID()))
}

// number is the last resort, for operations that no word tells apart.
func number(drafts []*draft, owners map[string]*draft) {
	slices.SortFunc(drafts, byRoute)
	counts := map[string]int{}
	for _, d := range drafts {
		if d.final {
			continue
		}
		action, key := d.action, d.key()
		for owners[d.key()] != nil {
			counts[key]++
			d.action = slices.Concat(action, []string{strconv.Itoa(counts[key] + 1)})
		}
		owners[d.key()] = d
	}
}
