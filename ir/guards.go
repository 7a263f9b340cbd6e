package ir

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Guards are the part of the call table that only agent surfaces read, so no client carries it.
// docs/reference/call-table.md describes the JSON.
type Guards struct {
	Names SecretNames `json:"names"`
	// Shapes refer to each other by index. The first is empty, and stands for none.
	Shapes   []Shape          `json:"shapes"`
	Bindings map[string]Guard `json:"bindings"` // by key, without those that are zero
}

// A Guard is what an agent surface must know of one binding.
type Guard struct {
	Result int    `json:"result,omitempty"` // the shape of a response, a success or not
	Item   int    `json:"item,omitempty"`   // the shape of an item of its pages or its stream
	Holds  bool   `json:"holds,omitempty"`  // see HoldsSecret
	Marked bool   `json:"marked,omitempty"` // a success is declared to have a secret in it
	Mints  bool   `json:"mints,omitempty"`  // see Action.Mints
	Items  Path   `json:"items,omitempty"`  // where a page has its items
	Files  []Path `json:"files,omitempty"`  // the places in the input that take a file; lists are looked into
	// XML holds the local names, in lower case, of the elements and attributes that are declared as secrets.
	XML []string `json:"xml,omitempty"`
	// XMLPlain holds the properties that are called like one of those, and are not declared as secrets.
	XMLPlain []string `json:"xmlPlain,omitempty"`
}

// A Shape says where a value has secrets. A list has the shape of its items.
type Shape struct {
	Mark    Mark           `json:"mark,omitempty"`
	Members map[string]int `json:"members,omitempty"`
	Others  int            `json:"others,omitempty"` // the shape of any other member
	Also    []int          `json:"also,omitempty"`   // shapes that the same value may have
}

// A Mark says what becomes of a value.
type Mark string

// The marks. The three kinds of secret differ in what a typed client can decode in their place.
const (
	Plain       Mark = "plain" // its name does not make it a secret, although it may have one inside
	SecretText  Mark = "text"
	SecretBytes Mark = "bytes" // in base64
	SecretOther Mark = "other"
	Kept        Mark = "kept" // nothing in it is hidden
)

// Marks lists the marks. Where a value has several, the last of these wins.
var Marks = []Mark{"", Plain, SecretText, SecretBytes, SecretOther, Kept}

// Guards derives them from the marks of [Graph.MarkSecrets].
func (g *Graph) Guards() *Guards {
	b := shapeBuilder{g: g, names: secretMarker{g, map[string]nameTraits{}}, shapes: []Shape{{}}, byType: map[string]int{}, byValue: map[string]int{}}
	b.findMarkedTypes()
	guards := &Guards{Names: secretNames, Bindings: map[string]Guard{}}
	for t := range g.Targets() {
		guard := Guard{Holds: t.Action.Secrets != "", Mints: t.Action.Mints(), Items: g.itemsPath(t.Binding), Files: g.filePlaces(t.Binding)}
		guard.Item = b.item(t.Binding, guard.Items)
		guard.Result = b.result(t.Binding)
		guard.XML, guard.XMLPlain = g.xmlSecrets(t.Binding)
		guard.Marked = slices.ContainsFunc(t.Binding.Successes(), func(r *Response) bool { return b.hasSecret(b.ofResponse(r), map[int]bool{}) })
		if guard.Result+guard.Item+len(guard.Items)+len(guard.Files) > 0 || guard.Holds {
			guards.Bindings[t.Key()] = guard
		}
	}
	guards.Shapes = b.shapes
	return guards
}

// itemsPath returns the declared path of a page's items, or else the name of the result's only list.
func (g *Graph) itemsPath(b *Binding) Path {
	if paging := cmp.Or(b.Paging, b.UnknownPaging); paging != nil && len(paging.Items) > 0 {
		return paging.Items
	}
	if b.Result == nil || b.Result.Schema == nil {
		return nil
	}
	lists := g.Resolve(b.Result.Schema).propertyNames(func(p *Schema) bool { return g.Resolve(p).Kind == Array })
	if len(lists) != 1 {
		return nil
	}
	return lists
}

// filePlaces returns each path in b's input at which only a file can stand.
func (g *Graph) filePlaces(b *Binding) (places []Path) {
	if b.Body == nil || b.Body.Encoding != Binary && b.Body.Encoding != Multipart {
		return nil
	}
	whole := "body"
	if i := slices.IndexFunc(b.Inputs, func(in *Input) bool { return in.In == InBody }); i >= 0 {
		whole = b.Inputs[i].Name
	}
	if b.Body.Encoding == Binary {
		return []Path{{whole}}
	}
	for _, path := range g.FilePaths(b.Body.Schema) {
		places = append(places, slices.Concat(Path{whole}, path))
		if i := slices.IndexFunc(b.Inputs, func(in *Input) bool { return in.In == InField && in.Wire == path[0] }); i >= 0 {
			places = append(places, slices.Concat(Path{b.Inputs[i].Name}, path[1:]))
		}
	}
	return places
}

// MarkOf returns what becomes of a value of s in an answer to an agent, or "" if s does not say.
func (g *Graph) MarkOf(s *Schema) Mark {
	if s.Public {
		return Kept
	}
	if !s.Secret && s.Format != "password" || !g.isDeclaredSecret(s) {
		return ""
	}
	if !g.holdsText(s, 0) {
		return SecretOther
	}
	mark := SecretText
	g.Resolve(s).Walk(func(inner *Schema) {
		switch format := g.Resolve(inner).Format; {
		case format == "byte":
			mark = SecretBytes
		case format == "decimal", strings.HasSuffix(format, "int64"):
			mark = SecretOther
		}
	})
	return mark
}

type shapeBuilder struct {
	g       *Graph
	names   secretMarker
	shapes  []Shape
	marked  map[string]bool // by type: something in or under it has a mark
	byType  map[string]int
	byValue map[string]int // by the shape, written out
}

// findMarkedTypes finds the types that have a mark, then those that reach them.
func (b *shapeBuilder) findMarkedTypes() {
	b.marked = b.g.typesReaching(maps.Keys(b.g.Types), func(s *Schema) bool {
		return b.g.MarkOf(s) != "" || slices.ContainsFunc(s.Properties, func(p Property) bool { return b.isPlain(s, p) })
	})
}

// isPlain reports whether a field is declared to be something else than its name suggests.
func (b *shapeBuilder) isPlain(object *Schema, p Property) bool {
	name := b.names.traitsOf(p.Name)
	if !name.owned && !name.listed {
		return false
	}
	s := b.g.Resolve(p.Schema)
	if s.Items != nil {
		s = b.g.Resolve(s.Items)
	}
	isChoice := len(s.Enum) > 0 || s.Format == "date-time" || s.Format == "date"
	return isChoice || (len(s.Properties) > 0 || isLabel(object, p.Name)) && name.owned && !p.Schema.Secret
}

// add gives equal shapes one index, by which a guard knows that it hides what another action would.
func (b *shapeBuilder) add(shape Shape) int {
	key := fmt.Sprintf("%#v", shape)
	if b.byValue[key] == 0 {
		b.byValue[key], b.shapes = len(b.shapes), append(b.shapes, shape)
	}
	return b.byValue[key]
}

func (b *shapeBuilder) leaf(mark Mark) int { return b.add(Shape{Mark: mark}) }

// anyOf returns the shape of a value that may have any of the given ones.
func (b *shapeBuilder) anyOf(shapes ...int) int {
	shapes = distinctShapes(shapes)
	switch len(shapes) {
	case 0:
		return 0
	case 1:
		return shapes[0]
	}
	return b.add(Shape{Also: slices.Clone(shapes)})
}

func distinctShapes(shapes []int) []int {
	slices.Sort(shapes)
	return slices.DeleteFunc(slices.Compact(shapes), func(shape int) bool { return shape == 0 })
}

func (b *shapeBuilder) of(s *Schema) int {
	switch {
	case s == nil:
		return 0
	case b.g.MarkOf(s) != "":
		return b.leaf(b.g.MarkOf(s))
	case s.Ref != "":
		return b.ofType(s.Ref)
	case s.isLeaf():
		return 0
	}
	shape := b.describe(s)
	if len(shape.Members) == 0 && shape.Others == 0 {
		return b.anyOf(shape.Also...)
	}
	return b.add(shape)
}

func (s *Schema) isLeaf() bool {
	for range s.Children() {
		return false
	}
	return true
}

func (b *shapeBuilder) ofType(id string) int {
	if b.marked[id] && b.byType[id] == 0 {
		s := b.g.Types[id].Schema
		b.byType[id], b.shapes = len(b.shapes), append(b.shapes, Shape{}) // before its parts, which may refer back to it
		shape := b.describe(s)
		shape.Mark = b.g.MarkOf(s)
		b.shapes[b.byType[id]] = shape
	}
	return b.byType[id]
}

func (b *shapeBuilder) describe(s *Schema) Shape {
	shape := Shape{Members: map[string]int{}}
	for _, p := range s.Properties {
		shape.Members[p.Name] = b.of(p.Schema)
		if b.isPlain(s, p) {
			shape.Members[p.Name] = b.anyOf(shape.Members[p.Name], b.leaf(Plain))
		}
	}
	others := []int{b.of(s.AdditionalProperties)}
	for _, p := range s.PatternProperties {
		others = append(others, b.of(p.Schema))
	}
	shape.Others = b.anyOf(others...)
	if shape.Others == 0 {
		maps.DeleteFunc(shape.Members, func(_ string, member int) bool { return member == 0 })
	}
	for _, inner := range slices.AppendSeq(append([]*Schema{s.Items}, s.PrefixItems...), s.Applied()) {
		shape.Also = append(shape.Also, b.of(inner))
	}
	shape.Also = distinctShapes(shape.Also)
	return shape
}

func (b *shapeBuilder) ofResponse(r *Response) int {
	if r.Secret {
		return b.leaf(SecretText)
	}
	return b.of(r.Schema)
}

// hasSecret reports whether a shape, or one under it that has not been seen, is a secret's.
func (b *shapeBuilder) hasSecret(index int, seen map[int]bool) bool {
	shape := b.shapes[index]
	if index == 0 || seen[index] || shape.Mark == Kept {
		return false
	}
	seen[index] = true
	inner := slices.AppendSeq(append([]int{shape.Others}, shape.Also...), maps.Values(shape.Members))
	return shape.Mark != "" && shape.Mark != Plain || slices.ContainsFunc(inner, func(i int) bool { return b.hasSecret(i, seen) })
}

// result covers every response and event, and keeps what leads to the next page.
func (b *shapeBuilder) result(binding *Binding) int {
	var shapes []int
	for _, r := range binding.Responses {
		shapes = append(shapes, b.ofResponse(r))
	}
	if binding.Stream != nil {
		shapes = append(shapes, b.of(binding.Stream.Item))
		if binding.Stream.Data == JSONEvent { // on the wire, an event's data stands alone
			shapes = append(shapes, b.of(b.g.SchemaAt(binding.Stream.Item, Path{"data"})))
		}
	}
	if s := binding.Polling.resultSchema(); s != nil {
		shapes = append(shapes, b.of(s))
	}
	if paging := binding.Paging; paging != nil && paging.Kind != ByLastID && len(paging.Next) > 0 {
		shape := b.leaf(Kept)
		for _, name := range slices.Backward(paging.Next) {
			shape = b.add(Shape{Members: map[string]int{name: shape}})
		}
		shapes = append(shapes, shape)
	}
	return b.anyOf(shapes...)
}

func (b *shapeBuilder) item(binding *Binding, items Path) int {
	var shapes []int
	if binding.Stream != nil {
		shapes = append(shapes, b.of(binding.Stream.Item))
	}
	for _, r := range binding.Successes() {
		shapes = append(shapes, b.itemsOf(b.ofResponse(r), items)...)
	}
	return b.anyOf(shapes...)
}

// itemsOf follows a path from a page's shape. Without one, the items are the page or any member of it.
func (b *shapeBuilder) itemsOf(page int, path Path) []int {
	shapes := ExpandShapes(b.shapes, nil, page)
	if len(path) == 0 {
		members := []int{page}
		for _, shape := range shapes {
			members = slices.AppendSeq(members, maps.Values(b.shapes[shape].Members))
		}
		return slices.DeleteFunc(members, func(shape int) bool { return b.shapes[shape].Mark != "" && shape != page })
	}
	for _, name := range path {
		shapes = MemberShapes(b.shapes, shapes, name)
	}
	return slices.DeleteFunc(shapes, func(shape int) bool { return b.shapes[shape].Mark == Plain })
}

// ExpandShapes adds to set a shape and those that it may also be.
func ExpandShapes(all []Shape, set []int, shape int) []int {
	if shape == 0 || slices.Contains(set, shape) {
		return set
	}
	set = append(set, shape)
	for _, also := range all[shape].Also {
		set = ExpandShapes(all, set, also)
	}
	return set
}

// MemberShapes returns the expanded shapes of one member of an object that has the shapes in set.
func MemberShapes(all []Shape, set []int, name string) (members []int) {
	for _, shape := range set {
		member, declared := all[shape].Members[name]
		if !declared {
			member = all[shape].Others
		}
		members = ExpandShapes(all, members, member)
	}
	return members
}
