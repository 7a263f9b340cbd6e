// Package model is the naming pass that the client back ends share. It decides
// what a client declares (resources, methods, types and their fields) and what
// each is called, in words. A back end turns those words into identifiers
// through a [Scope], and decides only what is particular to its language.
package model

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
)

// An API is what a client declares. It is safe for concurrent reading.
type API struct {
	Resources []*Resource // sorted by the graph's names
	Decls     []*Decl     // every type that a method reaches, sorted by id

	Webhooks     []*Webhook // those with a typed payload, then such callbacks, in the graph's order
	WebhookDecls []*Decl    // the types that only they reach
	// WebhookGroups holds the same two lists in parts. A back end settles their
	// names part by part, after all others, so that they rename nothing.
	WebhookGroups []WebhookGroup

	fieldNames []*FieldName
}

// A Resource is a group of methods.
type Resource struct {
	Name    Name
	Doc     Text
	Actions []*Action // in the graph's order
}

// An Action is the unit that policy speaks of.
type Action struct {
	*ir.Action
	Constant Name // made of the resource's name and its own
	Methods  []*Method
}

// Needs says what a policy must do before the action is called: "allow", "confirm", "allow and confirm" or "".
func (a *Action) Needs() string {
	switch {
	case a.Effect == ir.Stateless && a.RequiresConfirmation:
		return "confirm"
	case a.Effect == ir.Stateless:
		return ""
	case a.RequiresConfirmation:
		return "allow and confirm"
	}
	return "allow"
}

// Outside reports whether the pins that a client is generated with deny every method of the action.
func (a *Action) Outside() bool {
	return !slices.ContainsFunc(a.Bindings, func(b *ir.Binding) bool { return !b.Outside() })
}

// EffectNote tells a method's reader what the action does, and how a policy lets it.
func (a *Action) EffectNote(constant string) string {
	if a.Outside() {
		return "It is always denied: it does not take every input that the generated policy pins."
	}
	if a.Needs() == "" {
		return "It only reads."
	}
	return "It is " + string(a.Effect) + ": the policy must " + a.Needs() + " " + constant + "."
}

// A Method calls one binding.
type Method struct {
	Name    Name // within its resource
	Key     string
	Binding *ir.Binding
	Summary Text // as a sentence; empty if Doc starts with it
	Doc     Text
	Example Text // a paragraph that shows a result, or empty

	Params     []*Field // none: the method takes no parameters
	ParamsName Name
	// Result is nil unless a success has a JSON body. Binding.Result tells
	// text and bytes from nothing at all. A result of any type, and one that is
	// Binding.Result.Mixed, also holds the text or bytes that come in its place.
	Result *Type
	Errors []ErrorBody

	// All is set if the binding is paged: a second method, with the same
	// parameters, that yields the items of every page.
	All *Iterator
	// Stream is set if the binding can stream. With Binding.Stream.Only it takes
	// the place of the plain method, and has its name; else it is a second one.
	Stream *Iterator
	// Wait is set if a call may only start the work.
	Wait *Waiter

	arguments func() []Entry
}

// An ErrorBody is the declared JSON body of a failure.
type ErrorBody struct {
	Status string // "404", "4XX" or "default"
	Type   *Type
}

// Methods returns the methods of all of r's actions.
func (r *Resource) Methods() []*Method {
	methods := make([]*Method, 0, len(r.Actions))
	for _, a := range r.Actions {
		methods = append(methods, a.Methods...)
	}
	return methods
}

// Methods returns the methods of all resources.
func (api *API) Methods() (methods []*Method) {
	for _, r := range api.Resources {
		for _, a := range r.Actions {
			methods = append(methods, a.Methods...)
		}
	}
	return methods
}

type builder struct {
	graph     *ir.Graph
	decls     map[string]*Decl
	unfilled  []*Decl // a queue, since a chain of types can be as long as the document
	recursive map[string]bool
	own       func(*ir.Schema) bool

	fieldNames   []*FieldName
	fieldsByWire map[string]*FieldName
}

func newBuilder(g *ir.Graph, own func(*ir.Schema) bool) *builder {
	return &builder{graph: g, own: own, decls: map[string]*Decl{}, recursive: map[string]bool{}, fieldsByWire: map[string]*FieldName{}}
}

// New returns the model of a graph.
func New(g *ir.Graph) *API { return NewWithOwnTypes(g, nil) }

// NewWithOwnTypes is [New] for a user who has types of their own for some resolved schemas.
func NewWithOwnTypes(g *ir.Graph, own func(*ir.Schema) bool) *API {
	b := newBuilder(g, own)
	api := &API{Resources: b.resources()}
	api.Decls = b.fillAll()
	b.addWebhooks(api)
	api.fieldNames = b.fieldNames
	api.markDirections()
	return api
}

// fillAll completes and returns the declarations that have been reached since it was last called.
func (b *builder) fillAll() []*Decl {
	for i := 0; i < len(b.unfilled); i++ {
		b.fill(b.unfilled[i])
	}
	filled := b.unfilled
	b.unfilled = nil
	slices.SortFunc(filled, func(x, y *Decl) int { return cmp.Compare(x.ID, y.ID) })
	return filled
}

func (b *builder) resources() []*Resource {
	byName := map[string]*Resource{}
	for _, a := range b.graph.Actions {
		r := byName[a.Resource]
		if r == nil {
			r = &Resource{Name: resourceName(a.Resource)}
			byName[a.Resource] = r
		}
		r.Actions = append(r.Actions, b.action(a))
	}
	for _, described := range b.graph.Resources {
		if r := byName[described.Name]; r != nil {
			r.Doc = Text(described.Description)
		}
	}
	var resources []*Resource
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		resources = append(resources, byName[name])
	}
	return resources
}

func (b *builder) action(a *ir.Action) *Action {
	action := &Action{Action: a, Constant: Name{Parts: []string{a.Resource, a.Name}, Kind: "action", Rank: Derived}}
	for _, binding := range a.Bindings {
		action.Methods = append(action.Methods, b.method(a, binding))
	}
	return action
}

func (b *builder) method(a *ir.Action, binding *ir.Binding) *Method {
	key := a.Key(binding)
	m := &Method{
		Name:    Name{Parts: []string{a.Name}, Kind: "action", ID: key},
		Key:     key,
		Binding: binding,
		Doc:     Text(cmp.Or(binding.Description, a.Description)),
		Params:  b.params(binding),
	}
	if summary := Text(cmp.Or(binding.Summary, a.Summary)); !m.Doc.startsWith(summary.Line()) {
		m.Summary = summary.Sentence()
	}
	if len(a.Bindings) > 1 {
		m.Name.Parts = append(m.Name.Parts, distinguishingWords(a, binding)...)
		m.Name.Rank = Derived
	}
	m.ParamsName = Name{
		Parts: slices.Concat([]string{a.Resource}, m.Name.Parts, []string{"params"}),
		Kind:  "input", Rank: Derived, ID: m.Key, Instead: []string{"input", "args"},
	}
	if r := binding.Result; r != nil && r.Encoding == ir.JSON {
		m.Result = b.typeOf(r.Schema)
		m.Example = b.exampleNote("Example result", r.Schema, r.Example)
	}
	for _, r := range binding.Responses {
		if r.Schema != nil && isFailure(r.Status) {
			m.Errors = append(m.Errors, ErrorBody{r.Status, b.typeOf(r.Schema)})
		}
	}
	b.addIterators(m)
	m.Wait = b.waiter(m)
	graph := b.graph // and not b, whose tables can go
	m.arguments = sync.OnceValue(func() []Entry { return m.chooseArguments(graph) })
	return m
}

func isFailure(status string) bool { return status >= "4" } // "default" too

// distinguishingWords returns the words that tell one of an action's bindings from the
// others: those of its operation id that the action's name does not say already.
func distinguishingWords(a *ir.Action, binding *ir.Binding) []string {
	said := Name{Parts: []string{a.Resource, a.Name}}.Words()
	return slices.DeleteFunc(Name{Parts: []string{binding.OperationID}}.Words(), func(word string) bool {
		return slices.Contains(said, word) || slices.Contains(said, word+"s") ||
			slices.ContainsFunc(said, func(s string) bool { return s+"s" == word })
	})
}

func (b *builder) params(binding *ir.Binding) []*Field {
	fields := make([]*Field, 0, len(binding.Inputs))
	for _, in := range binding.Inputs {
		f := b.field(in.Name, in.Schema, in.Required)
		if f == nil {
			continue
		}
		f.Doc = cmp.Or(Text(in.Description), f.Doc)
		f.Example = b.exampleNote("Example", in.Schema, in.Example)
		f.Deprecated = f.Deprecated || in.Deprecated
		f.WriteOnly = false
		switch {
		case in.In == ir.InBody && binding.Body != nil && binding.Body.Encoding == ir.Binary && !binding.Body.Lines:
			f.Type = &Type{Kind: File, Schema: in.Schema}
		case in.In != ir.InField && in.In != ir.InBody && !in.Required:
			f.Type.Nullable = false // null sends nothing, as leaving it out does
		}
		f.Input = in
		fields = append(fields, f)
	}
	if b.needsRest(binding) {
		fields = append(fields, &Field{
			Name: b.newFieldName(Name{Parts: []string{"body"}, Kind: "rest", Rank: Derived}),
			Wire: "body",
			Doc:  "More properties of the request body, such as those that only one of its variants has.",
			Type: &Type{Kind: Map, Elem: b.typeOf(nil), Schema: &ir.Schema{Kind: ir.Object}},
		})
	}
	return fields
}

// needsRest reports whether a body has properties that flattening leaves out.
func (b *builder) needsRest(binding *ir.Binding) bool {
	body := binding.Body
	return body != nil && body.Flat && b.graph.Resolve(body.Schema).Union != nil && binding.Input("body") == nil
}

// An Iterator is a method that yields items: those of all pages, or of a stream.
type Iterator struct {
	Name Name // within its resource; it yields to an action of the same name
	Item *Type
}

// Iterators returns those of m.All and m.Stream that are set.
func (m *Method) Iterators() []*Iterator {
	if m.All == nil && m.Stream == nil {
		return nil
	}
	return slices.DeleteFunc([]*Iterator{m.All, m.Stream}, func(it *Iterator) bool { return it == nil })
}

// Besides returns the iterators that are methods beside m's own.
func (m *Method) Besides() []*Iterator {
	return slices.DeleteFunc(m.Iterators(), func(it *Iterator) bool { return it == m.Stream && m.OnlyStreams() })
}

// OnlyStreams reports whether m.Stream takes the place of the plain method.
func (m *Method) OnlyStreams() bool { return m.Stream != nil && m.Binding.Stream.Only }

func (b *builder) addIterators(m *Method) {
	beside := func(word, kind string) Name {
		return Name{Parts: append(slices.Clip(m.Name.Parts), word), Kind: kind, Rank: Anonymous, ID: m.Key, Instead: []string{kind, "each"}}
	}
	if m.Binding.Paging != nil {
		m.All = &Iterator{beside("all", "items"), b.typeOf(b.graph.PageItem(m.Binding))}
	}
	if stream := m.Binding.Stream; stream != nil {
		m.Stream = &Iterator{beside("stream", "events"), b.typeOf(stream.Item)}
		if stream.Only {
			m.Stream.Name = m.Name
		}
	}
}
