package openapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const (
	eventStream = "text/event-stream"
	// usualSentinel is not JSON, so where data is JSON it can mean nothing else.
	usualSentinel = "[DONE]"
)

// stream decides whether and how the operation's response is read item by item.
func (b *binder) stream() {
	defer b.within(b.op)()
	in := b.streamSwitch()
	if !b.offersStream && in == nil && b.op.Node.Get("x-fern-streaming") == nil && !b.isGatewayStream() {
		return
	}
	streamed, plain := b.successMedia()
	s := &ir.Stream{Kind: ir.ServerSentEvents, Only: plain == nil}
	if in != nil {
		s.When = ir.Path{in.Name}
	}
	switch fern := b.follow(b.op.Node.Get("x-fern-streaming")); {
	case fern.True() || fern.Is(tree.Object):
		b.fernStream(s, fern, cmp.Or(streamed, plain))
	case streamed != nil:
		if streamed.baseType != eventStream {
			s.Kind = ir.JSONLines
		}
		b.streamItems(s, streamed.node.Get("itemSchema"), streamed.schema)
	case b.isGatewayStream():
		b.gatewayStream(s)
	case in != nil && plain != nil && strings.Contains(strings.ToLower(in.Description), "server-sent"):
		s.Item = &ir.Schema{}
	default:
		return
	}
	if streamed != nil {
		s.Sentinel = cmp.Or(s.Sentinel, streamed.node.Get("x-speakeasy-sse-sentinel").Str())
		s.Accept = streamed.contentType
	} else if s.Kind == ir.ServerSentEvents {
		s.Accept = eventStream
	}
	if s.Kind == ir.ServerSentEvents && (s.Data == ir.JSONData || s.Data == ir.JSONEvent) {
		s.Sentinel = cmp.Or(s.Sentinel, usualSentinel)
	}
	b.streamErrors(s)
	b.binding.Stream = s
}

// isGatewayStream recognizes a streaming method as grpc-gateway describes it: as if it were one JSON value.
func (b *binder) isGatewayStream() bool {
	result := b.binding.Result
	if result == nil || result.Schema == nil {
		return false
	}
	return strings.HasPrefix(b.resolve(result.Schema).Title, "Stream result of ") ||
		slices.ContainsFunc(b.binding.Successes(), func(r *ir.Response) bool { return strings.HasSuffix(r.Description, "(streaming responses)") })
}

// gatewayStream reads lines of {"result": item} or {"error": status}. Older documents describe only the item.
func (b *binder) gatewayStream(s *ir.Stream) {
	*s = ir.Stream{Kind: ir.JSONLines, Only: true, Item: b.binding.Result.Schema, Unwrap: "result", ErrorKey: errorName}
	if line := b.resolve(s.Item); len(line.Properties) == 2 && line.Property(s.Unwrap) != nil && line.Property(errorName) != nil {
		s.Item = line.Property(s.Unwrap)
	}
}

// errorName is what servers call the event, or the member of its data, that ends a stream with a failure.
const errorName = "error"

// streamErrors decides which events fail the stream: errors that the document does not declare as items.
func (b *binder) streamErrors(s *ir.Stream) {
	variants := []*ir.Schema{b.resolve(s.Item)}
	for i := 0; i < len(variants); i++ {
		if variants[i].Union == nil {
			continue
		}
		for _, v := range variants[i].Union.Variants {
			if variant := b.resolve(v.Schema); !slices.Contains(variants, variant) {
				variants = append(variants, variant)
			}
		}
	}
	switch {
	case s.Unwrap != "" || s.Data == ir.TextData:
	case s.Data != ir.JSONData:
		if !slices.ContainsFunc(variants, b.isErrorEvent) {
			s.ErrorEvent = errorName
		}
	case !slices.ContainsFunc(variants, func(variant *ir.Schema) bool { return variant.Property(errorName) != nil }):
		// Items that are not described, such as lines of a log, may have an error among their members.
		s.ErrorKey, s.ErrorAlone = errorName, !slices.ContainsFunc(variants, func(variant *ir.Schema) bool { return len(variant.Properties) > 0 })
	}
}

func (b *binder) isErrorEvent(event *ir.Schema) bool {
	name := event.Property("event")
	return name != nil && slices.Contains(b.resolve(name).Enum, ir.ValueOf(errorName))
}

// successMedia returns the first of the successes' media types that is a stream, and the first that is not.
func (b *binder) successMedia() (streamed, plain *mediaType) {
	successes := b.binding.Successes()
	for written := range b.follow(b.op.Node.Get("responses")).Members() {
		status, _ := statusOf(written.Key)
		if !slices.ContainsFunc(successes, func(r *ir.Response) bool { return r.Status == status && r.Encoding != "" }) {
			continue
		}
		for _, m := range b.media(b.follow(written).Get("content"), false) {
			if isStream(m.baseType) {
				streamed = cmp.Or(streamed, m)
			} else {
				plain = cmp.Or(plain, m)
			}
		}
	}
	return streamed, plain
}

func (b *binder) streamSwitch() *ir.Input {
	for _, in := range b.binding.Inputs {
		if (strings.EqualFold(in.Wire, "stream") || strings.EqualFold(in.Wire, "streaming")) && b.resolve(in.Schema).Kind == ir.Boolean {
			return in
		}
	}
	return nil
}

// fernStream reads x-fern-streaming, under which a response that is declared as JSON may describe one item.
func (b *binder) fernStream(s *ir.Stream, written *tree.Node, m *mediaType) {
	if m == nil {
		m = &mediaType{}
	}
	if written.Get("format").Str() != "sse" && m.baseType != eventStream {
		s.Kind = ir.JSONLines
	}
	s.Sentinel, s.Only = written.Get("terminator").Str(), true
	if condition := written.Get("stream-condition"); condition != nil {
		s.Only, s.When = false, inputPath(b.binding, fernPath(condition), anyInput)
		if len(s.When) == 0 || b.binding.Input(s.When[0]) == nil {
			b.warn(condition, "stream.invalid", "%s is not an input, so a streaming call sets nothing; correct it", condition.JSON())
			s.When = nil
		}
	}
	if response := written.Get("response"); response != nil {
		schema := b.schema(rawSchema{node: response, at: b.owner.child("result")})
		b.binding.Result = &ir.Result{Encoding: ir.JSON, Accept: "application/json", Schema: schema}
	}
	b.streamItems(s, cmp.Or(written.Get("response-stream"), m.node.Get("itemSchema")), m.schema)
}

// streamItems types a stream from the schema of an item, or else from the media
// type's own, which describes either one item or the list of them all.
func (b *binder) streamItems(s *ir.Stream, item, whole *tree.Node) {
	written := rawSchema{node: item, at: b.owner.child("event")}
	if item == nil {
		written.node = whole
		if lists := b.flatten(written).each("items"); len(lists) > 0 {
			written.node = lists[0].node
			if lists[0].at.declared {
				written.at = lists[0].at.child("item")
			}
		}
	}
	c := b.flatten(written)
	opaque := item == nil && slices.Equal(b.kinds(c), []ir.Kind{ir.String}) || b.describesBytes(written.node)
	switch {
	case s.Kind == ir.JSONLines && opaque:
		s.Item = &ir.Schema{}
	case s.Kind == ir.JSONLines:
		s.Item = b.schema(written)
	case opaque || written.node == nil:
		s.Data, s.Item = ir.TextEvent, b.plainEvent()
	default:
		if events := b.eventsOf(c, written.at); events != nil {
			b.typeEvents(s, events, written.at)
		} else {
			s.Item = b.schema(written)
		}
	}
}

// An event is one kind of server-sent event that a document describes.
type event struct {
	names []ir.Value // what its "event" is limited to
	data  []rawSchema
	alone bool // nothing but its data is described
}

// eventsOf returns nil if the schema describes the events' data and not the events themselves.
func (b *binder) eventsOf(c *conjunction, at *typeName) (events []event) {
	variants := []*conjunction{c}
	if len(c.choices) > 0 {
		variants = nil
		for _, option := range c.choices[0].options {
			variants = append(variants, b.flatten(append(bare(c.parts), option)...))
		}
	}
	for _, variant := range variants {
		e, ok := b.eventOf(variant, at)
		if !ok {
			return nil
		}
		events = append(events, e)
	}
	if !slices.ContainsFunc(events, func(e event) bool { return e.data != nil }) {
		return nil
	}
	return events
}

func (b *binder) eventOf(c *conjunction, at *typeName) (e event, ok bool) {
	e.alone = true
	for _, properties := range c.each("properties") {
		for p := range properties.node.Members() {
			switch p.Key {
			case "data":
				e.data = append(e.data, rawSchema{node: p, at: at})
			case "event":
				if values := enumValues(b.follow(p)); len(values) > 0 {
					e.names = b.valuesOfKind(values, ir.String)
				}
				fallthrough
			case "id", "retry":
				e.alone = false
			default:
				return e, false
			}
		}
	}
	return e, true
}

// typeEvents makes the item an event's data if that is all there is, and else the event.
func (b *binder) typeEvents(s *ir.Stream, events []event, at *typeName) {
	if i := slices.IndexFunc(events, b.isSentinel); i >= 0 && len(events) > 1 {
		s.Sentinel, events = cmp.Or(s.Sentinel, usualSentinel), slices.Delete(events, i, i+1)
	}
	if len(events) == 1 && events[0].alone {
		var isJSON bool
		s.Item, isJSON = b.eventData(events[0], at)
		if !isJSON {
			s.Data = ir.TextData
		}
		return
	}
	s.Data = ir.TextEvent
	union := &ir.Union{}
	for i, name := range b.eventNames(events) {
		own := at
		if len(events) > 1 {
			own = at.variant(name)
		}
		data, isJSON := b.eventData(events[i], own.child("data"))
		if isJSON {
			s.Data = ir.JSONEvent
		}
		union.Variants = append(union.Variants, ir.Variant{Name: name, Schema: b.declareEvent(own, events[i].names, data)})
	}
	s.Item = union.Variants[0].Schema
	if len(events) > 1 {
		b.inferTag(union)
		s.Item = b.refer(b.declare(at, &ir.Schema{Union: union}, b.op.Node))
	}
}

func (b *binder) isSentinel(e event) bool {
	return slices.ContainsFunc(e.data, func(data rawSchema) bool {
		values := enumValues(b.follow(data.node))
		return len(values) == 1 && values[0].Text == usualSentinel
	})
}

// eventNames names each kind of event after its "event", or else after the type of its data.
func (b *binder) eventNames(events []event) []string {
	names := make([]string, len(events))
	for i, e := range events {
		if len(e.names) > 0 {
			names[i], _ = e.names[0].Text()
		} else if len(e.data) > 0 {
			data := e.data[len(e.data)-1].node
			names[i] = typeLabel(cmp.Or(data.Get("contentSchema"), data))
		}
		if labelKey(names[i]) == "" {
			names[i] = "message"
		}
	}
	return numberRepeats(names)
}

func (b *binder) eventData(e event, at *typeName) (s *ir.Schema, isJSON bool) {
	c := b.flatten(e.data...)
	if content := c.each("contentSchema"); len(content) > 0 {
		return b.schema(rawSchema{node: content[len(content)-1].node, at: at}), true
	}
	if slices.ContainsFunc(c.each("contentMediaType"), func(t rawSchema) bool { return strings.Contains(t.node.Str(), "json") }) {
		return &ir.Schema{}, true
	}
	if len(e.data) == 0 || slices.Equal(b.kinds(c), []ir.Kind{ir.String}) {
		return &ir.Schema{Kind: ir.String}, false
	}
	return b.schema(rawSchema{node: e.data[len(e.data)-1].node, at: at}), true
}

// declareEvent declares the object that a runtime makes of an event.
func (b *binder) declareEvent(at *typeName, names []ir.Value, data *ir.Schema) *ir.Schema {
	name, required := &ir.Schema{Kind: ir.String}, []string{"data"}
	if len(names) > 0 {
		name.Enum = distinct(names)
		name = b.refer(b.declare(at.child("name"), name, b.op.Node))
		if !slices.Contains(names, `"message"`) { // the name of an event that is sent without one
			required = []string{"event", "data"}
		}
	}
	return b.refer(b.declare(at, &ir.Schema{Kind: ir.Object, Required: required, Properties: []ir.Property{
		{Name: "event", Schema: name},
		{Name: "data", Schema: data},
		{Name: "id", Schema: &ir.Schema{Kind: ir.String}},
		{Name: "retry", Schema: &ir.Schema{Kind: ir.Integer}},
	}}, b.op.Node))
}

// plainEvent returns the one type of all events that a document leaves undescribed.
func (b *binder) plainEvent() *ir.Schema {
	if b.plainEventID == "" {
		b.plainEventID = b.declareEvent(newTypeName("server-sent event"), nil, &ir.Schema{Kind: ir.String}).Ref
	}
	return b.refer(b.plainEventID)
}
