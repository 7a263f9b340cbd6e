package search

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// How much of an action is read. What matters comes first, and the rest would
// only grow the index.
const (
	descriptionBytes = 400
	inputTextBytes   = 100
	maxInputs        = 40
	maxEnumValues    = 24
)

// A builder numbers the terms of a graph while it reads its actions.
type builder struct {
	g     *ir.Graph
	words map[string]*word // as written
	ids   map[string]int32
	terms []term

	// What many actions repeat is read once.
	names        map[string][]*word
	texts        map[string][]int32
	descriptions map[string][]int32 // of inputs

	current document
	scratch []string
}

func newBuilder(g *ir.Graph) *builder {
	return &builder{
		g: g, words: map[string]*word{}, ids: map[string]int32{},
		names: map[string][]*word{}, texts: map[string][]int32{}, descriptions: map[string][]int32{},
	}
}

type word struct {
	written, stem string
	id            int32 // of the stem
	stop          bool
}

type term struct {
	text      string
	spread    float64 // the sum of its strengths in all documents
	documents int     // that have it
	use       int     // 1 + its place in the current document, or 0
}

// A document is the terms of one binding.
type document struct {
	uses   []use
	titles [][]int // the ways it names itself, as places in uses
}

type use struct {
	term             int32
	strength, points float64
}

// read returns the terms of t, given its [Summary].
func (b *builder) read(t ir.Target, summary string) document {
	b.current = document{uses: b.current.uses[:0]}
	resource, name := b.nameWords(t.Action.Resource), b.nameWords(t.Action.Name)
	opening, rest := firstSentence(prose(description(t), descriptionBytes))
	path, end := b.pathWords(t.Binding.Path)

	b.title(slices.Concat(name, resource), inContext)
	b.phrase(name, inTitle)
	b.phrase(end, inTitle)
	b.phrase(path, inContext)
	titleWords := b.wordsOf(summary)
	if t.Binding.Summary != "" || t.Action.Summary != "" {
		b.title(titleWords, inTitle)
	} else {
		b.phrase(titleWords, inContext)
	}
	b.text(opening, inOpening)
	b.text(rest, inDescription)
	b.inputs(t)
	for _, lead := range [][]*word{name, titleWords} {
		if len(lead) > 0 {
			b.add(b.id(leadMark, lead[0].stem), 0).points = forLead
		}
	}
	b.add(b.id(kindOf(t, name, titleWords)), 0).points = forKind

	for _, u := range b.current.uses {
		b.terms[u.term].spread += u.strength
		b.terms[u.term].documents++
		b.terms[u.term].use = 0
	}
	return document{slices.Clone(b.current.uses), b.current.titles}
}

func (b *builder) wordsOf(text string) []*word {
	b.scratch = split(b.scratch[:0], text)
	found := make([]*word, len(b.scratch))
	for i, written := range b.scratch {
		found[i] = b.word(written)
	}
	return found
}

func (b *builder) nameWords(name string) []*word {
	found, known := b.names[name]
	if !known {
		found = b.wordsOf(strings.Join(words.Split(name), " "))
		b.names[name] = found
	}
	return found
}

// pathWords returns the words of a path's fixed segments, and of the last of them.
func (b *builder) pathWords(path string) (all, last []*word) {
	for literal := range ir.SplitTemplate(path) {
		for segment := range strings.SplitSeq(literal, "/") {
			if found := b.nameWords(segment); len(found) > 0 {
				all, last = append(all, found...), found
			}
		}
	}
	return all, last
}

func (b *builder) inputs(t ir.Target) {
	inputs := t.Binding.Inputs
	for _, in := range inputs[:min(len(inputs), maxInputs)] {
		strength := inFilter
		if t.Action.Effect != ir.Stateless && in.In != ir.InPath && in.In != ir.InHeader {
			strength = inSettable
			b.inputText(in.Description)
		}
		b.text(in.Name, strength)
		b.values(in.Schema, strength, in.In == ir.InBody, 3)
	}
}

// values reads what a schema allows: its enum's values and, for a whole body,
// its properties, which are inputs in all but form.
func (b *builder) values(s *ir.Schema, strength float64, body bool, depth int) {
	if s == nil || depth < 0 {
		return
	}
	s = b.g.Resolve(s)
	if len(s.Enum) <= maxEnumValues {
		for _, value := range s.Enum {
			b.text(string(value), strength)
		}
	}
	b.values(s.Items, strength, body, depth-1)
	if s.Union != nil {
		for _, v := range s.Union.Variants[:min(len(s.Union.Variants), maxEnumValues)] {
			b.values(v.Schema, strength, body, depth-1)
		}
	}
	if body {
		for _, p := range s.Properties[:min(len(s.Properties), maxInputs)] {
			b.text(p.Name, strength)
			b.values(p.Schema, strength, false, depth-1)
		}
	}
}

// text adds the stems of a text's words.
func (b *builder) text(text string, strength float64) {
	stems, known := b.texts[text]
	if !known {
		stems = b.stems(text)
		b.texts[text] = stems
	}
	for _, id := range stems {
		b.add(id, strength)
	}
}

// inputText adds the stems at the start of an input's description.
func (b *builder) inputText(description string) {
	stems, known := b.descriptions[description]
	if !known {
		stems = b.stems(prose(description, inputTextBytes))
		b.descriptions[description] = stems
	}
	for _, id := range stems {
		b.add(id, inInputText)
	}
}

func (b *builder) stems(text string) []int32 {
	b.scratch = split(b.scratch[:0], text)
	ids := make([]int32, 0, len(b.scratch))
	for _, written := range b.scratch {
		if w := b.word(written); !w.stop {
			ids = append(ids, w.id)
		}
	}
	return ids
}

// phrase adds words that were chosen with care, so their order and form count too.
func (b *builder) phrase(phrase []*word, strength float64) {
	var previous *word
	for _, w := range phrase {
		if w.stop {
			continue
		}
		b.add(w.id, strength)
		if strength == inTitle {
			b.add(b.id(exactMark, w.written), asWritten)
		}
		if previous != nil {
			b.add(b.id(previous.stem, " ", w.stem), asPair*strength)
		}
		previous = w
	}
}

// title adds a phrase that names the action whole.
func (b *builder) title(phrase []*word, strength float64) {
	b.phrase(phrase, strength)
	places := make([]int, 0, len(phrase))
	for _, w := range phrase {
		if !w.stop && !slices.Contains(places, b.terms[w.id].use-1) {
			places = append(places, b.terms[w.id].use-1)
		}
	}
	b.current.titles = append(b.current.titles, places)
}

// add records a use of a term, of which the strongest counts.
func (b *builder) add(id int32, strength float64) *use {
	t := &b.terms[id]
	if t.use == 0 {
		b.current.uses = append(b.current.uses, use{term: id})
		t.use = len(b.current.uses)
	}
	u := &b.current.uses[t.use-1]
	u.strength = max(u.strength, strength)
	return u
}

func (b *builder) word(written string) *word {
	w := b.words[written]
	if w == nil {
		w = &word{written: written, stem: stem(written), stop: stopWords()[written]}
		w.id = b.id(w.stem)
		b.words[written] = w
	}
	return w
}

// id returns the number of the term that the parts spell.
func (b *builder) id(parts ...string) int32 {
	text := make([]byte, 0, 64)
	for _, part := range parts {
		text = append(text, part...)
	}
	id, ok := b.ids[string(text)]
	if !ok {
		id = int32(len(b.terms))
		b.terms = append(b.terms, term{text: string(text)})
		b.ids[b.terms[id].text] = id
	}
	return id
}

// The kinds of action are terms that no query has, but its verb leads to.
const (
	lists   = "@list"
	gets    = "@get"
	creates = "@create"
	updates = "@update"
	deletes = "@delete"
	acts    = "@act" // any other mutation
)

// kindOf says what t does, by its verb where that is a plain one and otherwise
// by its method, since many APIs do everything with POST.
func kindOf(t ir.Target, name, summary []*word) string {
	if t.Action.Effect != ir.Stateless {
		for _, verb := range slices.Concat(name[:min(1, len(name))], summary[:min(1, len(summary))]) {
			if kind := kindOfVerb(verb.written); kind != "" {
				return kind
			}
		}
	}
	switch method := t.Binding.Method; {
	case t.Action.Effect == ir.Stateless && returnsMany(t, name):
		return lists
	case t.Action.Effect == ir.Stateless:
		return gets
	case method == "DELETE":
		return deletes
	case method == "PUT" || method == "PATCH":
		return updates
	}
	return acts
}

func kindOfVerb(verb string) string {
	switch strings.TrimSuffix(verb, "s") {
	case "list", "search", "query", "find":
		return lists
	case "get", "describe", "retrieve", "fetch", "read":
		return gets
	case "create", "add", "insert", "new", "register", "upload":
		return creates
	case "update", "modify", "edit", "patch", "set", "change", "replace":
		return updates
	case "delete", "remove", "destroy":
		return deletes
	}
	return ""
}

func returnsMany(t ir.Target, name []*word) bool {
	if r := t.Binding.Result; r != nil && r.Schema != nil && r.Schema.Kind == ir.Array {
		return true
	}
	return slices.ContainsFunc(name, func(w *word) bool { return w.written == "list" || w.written == "search" }) ||
		strings.HasSuffix(t.Binding.Path, "s") && !strings.HasSuffix(t.Binding.Path, "status")
}
