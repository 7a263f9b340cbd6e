package describe

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// A Reach is what a policy makes of an API.
type Reach struct {
	Actions  int      `json:"actions"`
	Inside   int      `json:"inside"`   // those that take every pin, or are unpinned
	Callable int      `json:"callable"` // those inside that an agent may call, perhaps once confirmed
	Scope    []string `json:"scope"`    // in plain words
	// SecondPlaces are a guess, from names and descriptions.
	SecondPlaces []SecondPlace `json:"secondPlaces"`
}

// A SecondPlace is an action inside the pins that may reach beyond them, by inputs that no pin covers.
type SecondPlace struct {
	Action   string      `json:"action"`
	Route    string      `json:"route"`
	Inputs   []string    `json:"inputs"` // as a rule names them
	Decision ir.Decision `json:"decision"`
}

// ReachOf returns what a grant makes of g.
func ReachOf(g *ir.Graph, grant *ir.Grant) *Reach {
	reach := &Reach{Scope: append([]string{}, g.ScopeSentences(grant.Scopes)...), SecondPlaces: []SecondPlace{}}
	finder := newPlaceFinder(g, grant.Scopes)
	for t := range g.Targets() {
		reach.Actions++
		if !grant.Inside(t) {
			continue
		}
		reach.Inside++
		decision := grant.Decide(t)
		if decision != ir.Denied {
			reach.Callable++
		}
		if inputs := finder.inputs(t); len(inputs) > 0 {
			reach.SecondPlaces = append(reach.SecondPlaces, SecondPlace{t.Ref(), t.Binding.Route(), inputs, decision})
		}
	}
	return reach
}

var (
	// containerWords are what APIs call the places that hold things.
	containerWords = strings.Fields("owner org organization organisation namespace workspace tenant account project bucket")
	// namingWords may follow the word for a place, in an input that names one.
	namingWords = strings.Fields("id ids name names number slug key uuid path list lists url uri")
	// movingWords are in the names of actions that carry something between two places.
	movingWords = strings.Fields("fork forks transfer mirror mirrors template migrate import clone copy move")
	// farNames are names of inputs, with their words joined by spaces, that point elsewhere whatever is pinned:
	// the other end of a move or a comparison, an address to fetch from, and a related thing by an id that is not local.
	farNames = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(base ?)?head$|^(destination|dest|upstream)( (id|name|path))?$|^copy source$|` +
			`^(remote|clone|vcs|upstream|source|mirror|import) (url|uri|addr|address)$|^(parent|sub|child|duplicate|related|linked) (\w+ )?ids?$`)
	})
	elsewhere = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:another|a different|other|cross)[ -](\w+)`)
	})
)

type placeFinder struct {
	g      *ir.Graph
	pins   []string
	places []string // the words of the pins' names
}

func newPlaceFinder(g *ir.Graph, scopes []ir.Scope) placeFinder {
	f := placeFinder{g: g}
	for _, s := range scopes {
		f.pins = slices.AppendSeq(f.pins, maps.Keys(s.Pin))
	}
	for _, pin := range f.pins {
		if word := subject(pin); word != "" {
			f.places = append(f.places, word)
		}
	}
	return f
}

// subject returns the word for what an input names: "project" for "targetProjectId".
func subject(name string) string {
	for _, word := range slices.Backward(words.Split(name)) {
		if !slices.Contains(namingWords, word) {
			return word
		}
	}
	return ""
}

// isPinnedKind reports whether a word is one of the pins', in the plural or, as "repository" is of "repo", in full.
func (f placeFinder) isPinnedKind(word string) bool {
	return slices.ContainsFunc(f.places, func(place string) bool {
		short, long := min(word, place), max(word, place)
		ending, found := strings.CutPrefix(long, short)
		return found && (ending == "" || ending == "s" || len(short) >= 3 && len(ending) >= 5)
	})
}

// inputs returns those of t that may name a second place.
func (f placeFinder) inputs(t ir.Target) (likely []string) {
	var others []string
	pinned, above := false, f.above(t.Binding)
	for _, in := range t.Binding.Inputs {
		if slices.ContainsFunc(f.pins, in.Takes) {
			pinned = true
			continue
		}
		for _, v := range f.values(in) {
			if f.namesPlace(v) || isSibling(t.Binding, v.name) || in.In == ir.InPath && slices.Contains(above, in.Wire) {
				likely = append(likely, v.path)
			} else if in.In != ir.InPath && slices.Contains(namingWords, lastWord(v.name)) {
				others = append(others, v.path)
			}
		}
	}
	switch {
	case !pinned:
		return nil
	case len(likely) == 0 && t.Action.Effect != ir.Stateless && moves(t):
		return others
	}
	return likely
}

// above returns the variables of b's path that come before any pinned one, and so do not lie within a pinned place.
func (f placeFinder) above(b *ir.Binding) (variables []string) {
	for _, wire := range ir.SplitTemplate(cmp.Or(b.Template, b.Path)) {
		if slices.ContainsFunc(b.Inputs, func(in *ir.Input) bool {
			return in.In == ir.InPath && in.Wire == wire && slices.ContainsFunc(f.pins, in.Takes)
		}) {
			break
		}
		variables = append(variables, wire)
	}
	return variables
}

// isSibling reports whether name is the id of a thing of a kind that b's path numbers within its place. Such an id is not local.
func isSibling(b *ir.Binding, name string) bool {
	return lastWord(name) == "id" && slices.ContainsFunc(b.Inputs, func(in *ir.Input) bool {
		return in.In == ir.InPath && lastWord(in.Name) == "number" && subject(in.Name) == subject(name)
	})
}

func lastWord(name string) string {
	all := append([]string{""}, words.Split(name)...)
	return all[len(all)-1]
}

func moves(t ir.Target) bool {
	return slices.ContainsFunc(words.Split(t.Action.Name), func(word string) bool { return slices.Contains(movingWords, word) })
}

// A value is an input, or a member of one, that is free text or a number, or a list of such.
type value struct{ path, name, description string }

func (f placeFinder) values(in *ir.Input) (values []value) {
	const deepest = 2
	var visit func(v value, s *ir.Schema, depth int)
	visit = func(v value, s *ir.Schema, depth int) {
		v.description = cmp.Or(v.description, s.Description)
		s = f.g.Resolve(s)
		switch {
		case depth > deepest, s.Kind == ir.Boolean, len(s.Enum) > 0:
		case s.Items != nil:
			visit(v, s.Items, depth+1)
		case s.Union != nil:
			for _, variant := range s.Union.Variants {
				visit(v, variant.Schema, depth+1)
			}
		case len(s.Properties) > 0:
			for _, p := range s.Properties {
				if !p.Schema.ReadOnly {
					visit(value{v.path + "." + p.Name, p.Name, ""}, p.Schema, depth+1)
				}
			}
		case !slices.ContainsFunc(values, func(seen value) bool { return seen.path == v.path }):
			values = append(values, v)
		}
	}
	visit(value{in.Name, cmp.Or(in.Wire, in.Name), in.Description}, in.Schema, 0)
	return values
}

func (f placeFinder) namesPlace(v value) bool {
	word := subject(v.name)
	if f.isPinnedKind(word) || slices.Contains(containerWords, strings.TrimSuffix(word, "s")) || farNames().MatchString(strings.Join(words.Split(v.name), " ")) {
		return true
	}
	return slices.ContainsFunc(elsewhere().FindAllStringSubmatch(v.description, -1), func(match []string) bool { return f.isPinnedKind(strings.ToLower(match[1])) })
}
