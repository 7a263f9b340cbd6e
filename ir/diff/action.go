package diff

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"

	"github.com/tangram-gen/tangram-gen/ir"
)

func (c *comparer) addedTarget(t ir.Target) {
	if t.Action.Effect == ir.Stateless {
		c.add(Compatible, "action.added", t.Key(), "%s is a new read", t.Binding.Route())
		return
	}
	c.add(Widening, "mutation.added", t.Key(), "%s is a new %s mutation", t.Binding.Route(), t.Action.Effect)
	c.addedGrants(t)
}

func (c *comparer) target(old, next ir.Target) {
	place := next.Key()
	if old.Key() != place {
		c.add(Breaking, "symbol.renamed", place, "it was named %s", old.Key())
	}
	c.route(place, old, next)
	if was, is := old.Binding.OperationID, next.Binding.OperationID; was != is && was != old.Binding.Route() {
		c.add(Breaking, "operation_id.changed", place, "the operation id %s is now %s", was, is)
	}
	c.governance(place, old, next)
	c.security(place, old.Binding, next.Binding)
	if len(old.Binding.Servers)+len(next.Binding.Servers) > 0 {
		c.server(place, c.old.servers(old), c.next.servers(next))
	}
	c.inputs(place, old, next)
	c.result(place, old.Binding, next.Binding)
	c.paging(place, old.Binding.Paging, next.Binding.Paging)
	c.polling(place, old.Binding.Polling, next.Binding.Polling)
	c.stream(place, old.Binding.Stream, next.Binding.Stream)
	if next.Binding.Deprecated && !old.Binding.Deprecated {
		c.add(Compatible, "action.deprecated", place, "it is now deprecated")
	}
	if old.Action.Summary != next.Action.Summary || old.Action.Description != next.Action.Description {
		c.add(Compatible, "description.changed", place, "its description changed")
	}
}

func (s Side) servers(t ir.Target) []ir.Server {
	if len(t.Binding.Servers) > 0 {
		return t.Binding.Servers
	}
	return s.Graph.Servers
}

// classOf sorts a change in how much a caller may do: less breaks, and more widens.
func classOf(morePower bool) Class {
	if morePower {
		return Widening
	}
	return Breaking
}

func (c *comparer) governance(place string, old, next ir.Target) {
	was, is := old.Action, next.Action
	if was.Effect != is.Effect {
		weaker := slices.Index(ir.Effects, is.Effect) < slices.Index(ir.Effects, was.Effect)
		c.add(classOf(weaker), "effect.changed", place, "it was %s and counts as %s", was.Effect, is.Effect)
		if !weaker { // whoever may call it can now do more
			c.add(Widening, "mutation.added", place, "it is now %s", is.Effect)
		}
	}
	if was.RequiresConfirmation && !is.RequiresConfirmation {
		c.add(Widening, "confirmation.removed", place, "it no longer needs confirmation")
	} else if is.RequiresConfirmation && !was.RequiresConfirmation {
		c.add(Breaking, "confirmation.added", place, "it now needs confirmation")
	}
	dropped, added := difference(was.Privileges, is.Privileges)
	for _, privilege := range dropped {
		c.add(Widening, "privilege.removed", place, "it no longer needs the privilege %s", privilege)
	}
	for _, privilege := range added {
		c.add(Breaking, "privilege.added", place, "it now needs the privilege %s", privilege)
	}
	c.grants(place, old, next)
	c.scoped(place, old, next)
}

func (c *comparer) security(place string, old, next *ir.Binding) {
	_, added := difference(scopes(old), scopes(next))
	for _, scope := range added {
		c.add(Widening, "scope.added", place, "it asks for the scope %s", scope)
	}
	// A caller who could satisfy an alternative must still be able to satisfy one.
	for _, held := range old.Security {
		if len(next.Security) > 0 && !slices.ContainsFunc(next.Security, func(needed []ir.Credential) bool { return satisfies(held, needed) }) {
			c.add(Breaking, "credential.changed", place, "it takes other credentials than before")
			return
		}
	}
	if len(old.Security) == 0 && len(next.Security) > 0 {
		c.add(Breaking, "credential.changed", place, "it now takes a credential")
	}
}

func satisfies(held, needed []ir.Credential) bool {
	return !slices.ContainsFunc(needed, func(n ir.Credential) bool {
		return !slices.ContainsFunc(held, func(h ir.Credential) bool { return h.Scheme == n.Scheme && h.In == n.In && h.Wire == n.Wire })
	})
}

func scopes(b *ir.Binding) []string {
	var all []string
	for _, credential := range slices.Concat(b.Security...) {
		all = append(all, credential.Scopes...)
	}
	return all
}

// A slot is an input with where it goes on the wire.
type slot struct {
	*ir.Input
	where string
}

func slots(b *ir.Binding) []slot {
	var variables []string
	for _, name := range ir.SplitTemplate(b.Path) {
		variables = append(variables, name)
	}
	var all []slot
	for _, in := range b.Inputs {
		where := string(in.In) + " " + in.Wire
		if i := slices.Index(variables, in.Wire); in.In == ir.InPath && i >= 0 {
			where = strconv.Itoa(i)
		}
		all = append(all, slot{in, where})
	}
	return all
}

func (c *comparer) inputs(place string, old, next ir.Target) {
	pairs, removed, added := pair(slots(old.Binding), slots(next.Binding), func(s slot) string { return s.where }, func(s slot) string { return s.Name })
	for _, in := range removed {
		c.add(Breaking, "input.removed", place, "the input %s is gone", in.Name)
	}
	for _, in := range added {
		if isRequired(next, in.Input, c.next.Graph) {
			c.add(Breaking, "input.added", place, "the input %s is new and required", in.Name)
		} else {
			c.add(Compatible, "input.added", place, "the input %s is new", in.Name)
		}
	}
	for _, p := range pairs {
		at := cursor{place + " " + p.next.Name, request}
		if p.old.Name != p.next.Name {
			c.add(Breaking, "symbol.renamed", at.place, "it was named %s", p.old.Name)
		}
		if p.old.where != p.next.where || p.old.Serialization != p.next.Serialization || p.old.Slash != p.next.Slash {
			c.add(Breaking, "input.moved", at.place, "it is sent in another place or style")
		}
		c.requirement(at, isRequired(old, p.old.Input, c.old.Graph), isRequired(next, p.next.Input, c.next.Graph))
		c.schema(at, p.old.Schema, p.next.Schema)
	}
	c.renames(place, c.old.Params[old.Key()], c.next.Params[next.Key()])
	if was, is := old.Binding.Body, next.Binding.Body; was != nil && is != nil {
		c.body(cursor{place + " body", request}, was, is)
	}
}

// isRequired reports whether a call needs the input, at least once it has a body.
func isRequired(t ir.Target, in *ir.Input, g *ir.Graph) bool {
	return in.Required || in.In == ir.InField && g.Resolve(t.Binding.Body.Schema).Requires(in.Wire)
}

func (c *comparer) body(at cursor, old, next *ir.Body) {
	if old.ContentType != next.ContentType {
		c.add(Breaking, "body.media_type", at.place, "it was %s and is %s", old.ContentType, next.ContentType)
	}
	if old.Flat && next.Flat { // its properties were compared as inputs
		was, is := c.old.Graph.Resolve(old.Schema), c.next.Graph.Resolve(next.Schema)
		c.requirement(at, old.Required && len(was.Required) > 0, next.Required && len(is.Required) > 0)
		c.additional(at, was, is)
		c.constraints(at, was, is)
		if was.Union != nil || is.Union != nil {
			c.variants(at, was, is)
		}
	}
}

func (c *comparer) result(place string, oldBinding, nextBinding *ir.Binding) {
	at := cursor{place + " result", response}
	switch old, next := oldBinding.Result, nextBinding.Result; {
	case old == nil && next == nil:
	case old == nil:
		c.add(Compatible, "result.added", place, "it now has a result")
	case next == nil:
		c.add(Breaking, "result.removed", place, "it no longer has a result")
	case old.Encoding != next.Encoding:
		c.add(Breaking, "result.media_type", at.place, "it was %s and is %s", old.Encoding, next.Encoding)
	case old.Mixed != next.Mixed:
		c.add(Breaking, "result.media_type", at.place, "a document beside its JSON was added or removed, which changes its type")
	default:
		c.requirement(at, !old.Optional, !next.Optional)
		if old.Schema != nil {
			c.schema(at, old.Schema, next.Schema)
		}
	}
}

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
