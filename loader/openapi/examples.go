package openapi

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// The most bytes of JSON in an example. A longer one teaches no more than its schema does.
const (
	longestExample       = 200  // of a schema or an input
	longestBodyExample   = 1000 // of a whole request body
	longestResultExample = 400
)

// schemaExample returns the first of a schema's examples that is short enough. [Document.keepExamples] checks it.
func schemaExample(keyword *tree.Node) ir.Value {
	if !strings.HasSuffix(keyword.Key, "s") {
		return shortJSON(keyword, longestExample)
	}
	written := elementsOf(keyword)
	for named := range keyword.Members() { // as a parameter has them
		written = append(written, named.Get("value"))
	}
	for _, node := range written {
		if v := shortJSON(node, longestExample); v != "" {
			return v
		}
	}
	return ""
}

// shortJSON returns node's JSON, unless that is longer than limit, or shows nothing.
func shortJSON(node *tree.Node, limit int) ir.Value {
	if node == nil || node.Text == "" && node.Len() == 0 || roomAfter(node, limit) < 0 {
		return ""
	}
	v := node.JSON()
	if written := node.Written(); node.Is(tree.Number) && written != node.Text { // as YAML's 007, which is text
		v = ir.ValueOf(written)
	}
	if len(v) > limit || v == "null" {
		return ""
	}
	return v
}

// roomAfter subtracts the least size of node's JSON from room, and stops once that is used up.
func roomAfter(node *tree.Node, room int) int {
	room -= 1 + len(node.Text)
	for i := 0; i < len(node.Items) && room >= 0; i++ {
		room = roomAfter(&node.Items[i], room-len(node.Items[i].Key))
	}
	return room
}

// sameButForExamples reports whether two schemas are equal, apart from their own examples and their items'.
func sameButForExamples(a, b *ir.Schema) bool {
	if a == nil || b == nil {
		return a == b
	}
	x, y := *a, *b
	x.Example, x.Items, x.AdditionalProperties = y.Example, y.Items, y.AdditionalProperties
	return reflect.DeepEqual(x, y) && sameButForExamples(a.Items, b.Items) && sameButForExamples(a.AdditionalProperties, b.AdditionalProperties)
}

// examplesOf returns the examples of a parameter or a media type, in order.
// Only references within the file are followed: an example is not worth a finding or a download.
func (d *Document) examplesOf(holder *tree.Node) []*tree.Node {
	var all []*tree.Node
	add := func(example *tree.Node) {
		if example != nil {
			all = append(all, example)
		}
	}
	add(holder.Get("example"))
	add(holder.Get("x-example"))
	for example := range holder.Get("examples").Elements() {
		add(example)
	}
	for named := range cmp.Or(holder.Get("examples"), holder.Get("x-examples")).Members() {
		named = d.followExample(named)
		add(cmp.Or(named.Get("dataValue"), named.Get("value")))
	}
	return all
}

func (d *Document) followExample(example *tree.Node) *tree.Node {
	const longestChain = 8
	for range longestChain {
		ref := refOf(example)
		if ref == nil {
			break
		}
		pointer, isLocal := strings.CutPrefix(ref.Text, "#")
		if !isLocal || ref.File == nil {
			return nil
		}
		example, _ = d.evaluate(ref.File, pointer)
	}
	return example
}

// keepExamples gives each place the first of its examples that fits. It runs once the schemas are final.
func (d *Document) keepExamples(g *ir.Graph) {
	gathered := parallel.Start(func() []writtenExamples {
		written := make([]writtenExamples, len(d.binders))
		for i, b := range d.binders { // one by one, since the resolver keeps what it finds
			written[i] = b.writtenExamples()
		}
		return written
	})
	keepSchemaExamples(g)
	written := gathered()
	parallel.For(len(written), func(i int) {
		keepInputExamples(g, d.binders[i].binding, written[i])
		keepResultExample(g, d.binders[i].binding.Result, written[i].result)
	})
}

// writtenExamples are all that an operation offers for each place, in order.
type writtenExamples struct {
	parameters   map[*ir.Input][]*tree.Node
	body, result []*tree.Node
}

func (b *binder) writtenExamples() (written writtenExamples) {
	if m := b.bodyMedia; m != nil {
		written.body = slices.Concat(b.examplesOf(m.node), b.examplesOf(m.schema), b.examplesOf(b.follow(m.schema)))
	}
	for _, in := range b.binding.Inputs {
		if examples := b.parameterExamples(in); examples != nil {
			if written.parameters == nil {
				written.parameters = map[*ir.Input][]*tree.Node{}
			}
			written.parameters[in] = examples
		}
	}
	for _, m := range b.resultMedia {
		written.result = append(written.result, b.examplesOf(m.node)...)
	}
	return written
}

func keepSchemaExamples(g *ir.Graph) {
	var holders []*ir.Schema // one that is shared is here several times
	note := func(s *ir.Schema) {
		if s.Example != "" {
			holders = append(holders, s)
		}
		dropConditionExamples(s)
	}
	for _, t := range g.Types {
		t.Schema.Walk(note)
	}
	for s := range g.Roots() {
		s.Walk(note)
	}
	fits := func(s *ir.Schema, v ir.Value) bool { return g.CanSend(s, v) || g.CanReceive(s, v) }
	kept := make([]ir.Value, len(holders))
	parallel.For(len(holders), func(i int) { kept[i] = fitting(g, holders[i], holders[i].Example, fits) })
	for i, example := range kept {
		holders[i].Example = example
	}
}

// dropConditionExamples leaves none in the constraints of s, which nothing documents and which are compared whole.
func dropConditionExamples(s *ir.Schema) {
	if s.Constraints == nil {
		return
	}
	for condition := range (&ir.Schema{Constraints: s.Constraints}).Children() {
		condition.Walk(func(inner *ir.Schema) { inner.Example = "" })
	}
}

// fitting returns v, or what its author meant by it, if that fits s. Authors leave the quotes
// off a string, put them around a number or an object, and give one item for a list.
func fitting(g *ir.Graph, s *ir.Schema, v ir.Value, fits func(*ir.Schema, ir.Value) bool) ir.Value {
	if v == "" || fits(s, v) {
		return v
	}
	var meant []ir.Value
	kind := g.Resolve(s).Kind
	if text, isText := v.Text(); isText && kind != ir.Any {
		if file, _ := tree.ParseJSON("", []byte(text)); file != nil {
			meant = append(meant, shortJSON(file.Root, len(v)))
		}
	} else if kind == ir.String && v[0] != '{' && v[0] != '[' {
		meant = append(meant, ir.ValueOf(string(v)))
	}
	if kind == ir.Array && !strings.Contains(string(v), ",") {
		meant = append(meant, "["+v+"]")
	}
	if i := slices.IndexFunc(meant, func(v ir.Value) bool { return fits(s, v) }); i >= 0 {
		return meant[i]
	}
	return ""
}

// firstInput returns the first of the examples that can be sent for s.
func firstInput(g *ir.Graph, s *ir.Schema, examples []*tree.Node, limit int) ir.Value {
	for _, node := range examples {
		if v := fitting(g, s, shortJSON(node, limit), g.CanSend); v != "" {
			return v
		}
	}
	return ""
}

func keepInputExamples(g *ir.Graph, b *ir.Binding, written writtenExamples) {
	bodies := bodyExamples(g, b.Body, written.body)
	if body := b.Body; body != nil {
		body.Example = firstInput(g, body.Schema, bodies, longestBodyExample)
		// The fields of the example that is kept go together.
		if i := slices.IndexFunc(bodies, func(node *tree.Node) bool { return shortJSON(node, len(body.Example)) == body.Example }); i > 0 {
			bodies[0], bodies[i] = bodies[i], bodies[0]
		}
	}
	for _, in := range b.Inputs {
		switch in.In {
		case ir.InBody:
			in.Example = b.Body.Example
		case ir.InField:
			var members []*tree.Node
			for _, body := range bodies {
				members = append(members, body.Get(in.Wire))
			}
			in.Example = firstInput(g, in.Schema, members, longestExample)
		default:
			in.Example = firstInput(g, in.Schema, written.parameters[in], longestExample)
		}
		if own := g.ExampleOf(in.Schema); in.Example == "" && g.CanSend(in.Schema, own) {
			in.Example = own
		}
	}
}

func (b *binder) parameterExamples(in *ir.Input) []*tree.Node {
	parameter := b.op.parameter(in.In, in.Wire)
	all := b.examplesOf(parameter)
	for media := range parameter.Get("content").Members() {
		all = append(all, b.examplesOf(media)...)
	}
	return all
}

// bodyExamples reads a body's examples. A flat body's keep only the members that are inputs.
func bodyExamples(g *ir.Graph, body *ir.Body, written []*tree.Node) (examples []*tree.Node) {
	for _, node := range written {
		if node.Is(tree.String) && g.Resolve(body.Schema).Kind == ir.Object {
			if file, _ := tree.ParseJSON("", []byte(node.Text)); file != nil {
				node = file.Root
			}
		}
		if body.Flat && node.Is(tree.Object) {
			property := g.Resolve(body.Schema).PropertyIndex()
			fields := node.Without()
			fields.Items = slices.DeleteFunc(fields.Items, func(m tree.Node) bool { return property(m.Key) == nil || property(m.Key).ReadOnly })
			node = &fields
		}
		examples = append(examples, node)
	}
	return examples
}

func keepResultExample(g *ir.Graph, result *ir.Result, written []*tree.Node) {
	if result == nil || result.Encoding != ir.JSON {
		return
	}
	for _, node := range written {
		result.Example = fitting(g, result.Schema, shortJSON(node, longestResultExample), g.CanReceive)
		if result.Example != "" {
			return
		}
	}
}
