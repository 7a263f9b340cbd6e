package diff

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

func (c *comparer) paging(place string, old, next *ir.Paging) {
	switch {
	case old == nil && next == nil:
	case old == nil:
		c.add(Compatible, "paging.added", place, "it now has a method for all its pages")
	case next == nil:
		c.add(Breaking, "paging.removed", place, "its method for all pages is gone")
	case !slices.Equal(old.Items, next.Items):
		c.add(Breaking, "paging.changed", place, "its pages yield the items at %q, and no longer those at %q", next.Items, old.Items)
	case old.Kind != next.Kind:
		c.add(Compatible, "paging.changed", place, "it was paged by %s and is by %s", old.Kind, next.Kind)
	}
}

func (c *comparer) stream(place string, old, next *ir.Stream) {
	switch {
	case old == nil && next == nil:
	case next == nil:
		c.add(Breaking, "stream.removed", place, "its streaming method is gone")
	case old == nil && !next.Only:
		c.add(Compatible, "stream.added", place, "it now has a streaming method")
	case old == nil || old.Only != next.Only:
		c.add(Breaking, "stream.changed", place, "the method that streams has another name, or one that did not now does")
	default:
		c.schema(cursor{place + " event", response}, old.Item, next.Item)
	}
}

func (c *comparer) webhooks(old, next []ir.Webhook) {
	pairs, removed, added := pair(old, next, func(w ir.Webhook) string { return w.Name })
	for _, w := range removed {
		c.add(Breaking, "webhook.removed", "webhook "+w.Name, "it is gone")
	}
	for _, w := range added {
		c.add(Compatible, "webhook.added", "webhook "+w.Name, "it is new")
	}
	for _, p := range pairs {
		switch place := "webhook " + p.next.Name; {
		case p.old.Payload == nil:
		case p.next.Payload == nil:
			c.add(Breaking, "webhook.untyped", place, "its payload no longer has a type")
		default:
			c.schema(cursor{place, response}, p.old.Payload, p.next.Payload)
		}
	}
}

// success takes any change for a break: either results become errors, or failures pass for results.
func (c *comparer) success(old, next *ir.SuccessTest) {
	describe := func(test *ir.SuccessTest) string {
		if test == nil {
			return "any 2xx answer"
		}
		return "an answer whose " + test.Path.String() + " is " + string(test.Equals)
	}
	if was, is := describe(old), describe(next); was != is {
		c.add(Breaking, "success.changed", "", "a success was %s and is %s", was, is)
	}
}

// route takes a mutation that goes elsewhere for a new one, since a policy that names it now permits something else.
func (c *comparer) route(place string, old, next ir.Target) {
	switch was, is := old.Binding, next.Binding; {
	case routeShape(old) != routeShape(next):
		c.add(Breaking, "route.changed", place, "%s is now %s", was.Route(), is.Route())
	case shapeOf(sentPath(was)) != shapeOf(sentPath(is)):
		c.add(Breaking, "route.changed", place, "it was sent to %s and is sent to %s", sentPath(was), sentPath(is))
	case !reflect.DeepEqual(pathValues(was), pathValues(is)):
		c.add(Breaking, "route.changed", place, "the connector fills %s with other values", sentPath(is))
	default:
		return
	}
	if next.Action.Effect != ir.Stateless {
		c.add(Widening, "mutation.moved", place, "whoever may call it now sends %s %s", next.Binding.Method, sentPath(next.Binding))
	}
}

func sentPath(b *ir.Binding) string { return cmp.Or(b.Template, b.Path) }

func pathValues(b *ir.Binding) []ir.Fill {
	if b.Adaptation == nil || len(b.Adaptation.Variables) == 0 {
		return nil
	}
	return b.Adaptation.Variables
}
