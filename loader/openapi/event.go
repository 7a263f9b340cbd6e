package openapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// An event is one sort of server-sent event that a document describes.
type event struct {
	names []ir.Value // what its "event" is limited to
	data  []site
	alone bool // nothing but its data is described
}

// eventsOf returns nil if the schema describes the events' data and not the events themselves.
func (b *binder) eventsOf(c *conjunction, at *place) (events []event) {
	sorts := []*conjunction{c}
	if len(c.choices) > 0 {
		sorts = nil
		for _, option := range c.choices[0].options {
			sorts = append(sorts, b.gather(append(bare(c.facets), option)...))
		}
	}
	for _, sort := range sorts {
		e, ok := b.eventOf(sort, at)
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

func (b *binder) eventOf(c *conjunction, at *place) (e event, ok bool) {
	e.alone = true
	for _, properties := range c.each("properties") {
		for p := range properties.node.Members() {
			switch p.Key {
			case "data":
				e.data = append(e.data, site{node: p, at: at})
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
func (b *binder) typeEvents(s *ir.Stream, events []event, at *place) {
	if i := slices.IndexFunc(events, b.isSentinel); i >= 0 && len(events) > 1 {
		s.Sentinel, events = cmp.Or(s.Sentinel, usualSentinel), slices.Delete(events, i, i+1)
	}
	if len(events) == 1 && events[0].alone {
		var isJSON bool
		if s.Item, isJSON = b.eventData(events[0], at); !isJSON {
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
	if s.Item = union.Variants[0].Schema; len(events) > 1 {
		b.inferTag(union)
		s.Item = b.refer(b.declare(at, &ir.Schema{Union: union}, b.op.Node))
	}
}

func (b *binder) isSentinel(e event) bool {
	return slices.ContainsFunc(e.data, func(data site) bool {
		values := enumValues(b.follow(data.node))
		return len(values) == 1 && values[0].Text == usualSentinel
	})
}

// eventNames names each sort of event after its "event", or else after the type of its data.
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

func (b *binder) eventData(e event, at *place) (s *ir.Schema, isJSON bool) {
	c := b.gather(e.data...)
	if content := c.each("contentSchema"); len(content) > 0 {
		return b.schema(site{node: content[len(content)-1].node, at: at}), true
	}
	if slices.ContainsFunc(c.each("contentMediaType"), func(t site) bool { return strings.Contains(t.node.Str(), "json") }) {
		return &ir.Schema{}, true
	}
	if len(e.data) == 0 || slices.Equal(b.kinds(c), []ir.Kind{ir.String}) {
		return &ir.Schema{Kind: ir.String}, false
	}
	return b.schema(site{node: e.data[len(e.data)-1].node, at: at}), true
}

// declareEvent declares the object that a runtime makes of an event.
func (b *binder) declareEvent(at *place, names []ir.Value, data *ir.Schema) *ir.Schema {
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
		b.plainEventID = b.declareEvent(ownedBy("server-sent event"), nil, &ir.Schema{Kind: ir.String}).Ref
	}
	return b.refer(b.plainEventID)
}
