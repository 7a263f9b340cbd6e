package ir

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A CheckError says which of the graph's rules is broken, and where.
type CheckError struct {
	Path   []string // keys and indexes from the root of the graph file
	Reason string
}

// Error returns "dotted.path: reason".
func (e *CheckError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Reason }

// Check reports the first place where g breaks a rule that its readers rely on.
func (g *Graph) Check() error {
	c := checker{g: g, ids: map[string]bool{}}
	c.root()
	c.at(c.connector, "connector")
	for _, id := range slices.Sorted(maps.Keys(g.Types)) {
		c.at(func() { c.namedType(id) }, "types", id)
	}
	if c.err == nil {
		g.Cycles(func(s *Schema) {
			c.at(func() { c.require(false, "the type stands for itself") }, "types", s.Ref)
		})
	}
	for i, a := range g.Actions {
		c.at(func() { c.action(a) }, "actions", strconv.Itoa(i))
	}
	for i := range g.Webhooks {
		c.at(func() { c.webhook(i) }, "webhooks", strconv.Itoa(i))
	}
	return c.err
}

// Cycles visits each reference that leads back to its own type without
// descending into the value. A validator would follow it for ever.
func (g *Graph) Cycles(visit func(*Schema)) {
	open := map[string]bool{} // false once a type is done
	var follow func(s *Schema)
	follow = func(s *Schema) {
		for applied := range s.Applied() {
			follow(applied)
		}
		id := s.Ref
		if isOpen, seen := open[id]; isOpen {
			visit(s)
		} else if id != "" && !seen {
			open[id] = true
			follow(g.Types[id].Schema)
			open[id] = false
		}
	}
	var starts []string // any other type leads nowhere
	for id, t := range g.Types {
		if t.Schema.Ref != "" || t.Schema.Union != nil || t.Schema.Constraints != nil {
			starts = append(starts, id)
		}
	}
	slices.Sort(starts)
	for _, id := range starts {
		follow(&Schema{Ref: id})
	}
}

type checker struct {
	g    *Graph
	ids  map[string]bool
	path []string
	err  error
}

func (c *checker) at(check func(), steps ...string) {
	if c.err == nil {
		c.path = append(c.path, steps...)
		check()
		c.path = c.path[:len(c.path)-len(steps)]
	}
}

// require records the first fault, and reports whether there is none so far.
func (c *checker) require(ok bool, format string, args ...any) bool {
	if !ok && c.err == nil {
		c.err = &CheckError{slices.Clone(c.path), fmt.Sprintf(format, args...)}
	}
	return c.err == nil
}

func (c *checker) requireNil(err error) { c.require(err == nil, "%v", err) }

func oneOf[T comparable](c *checker, what string, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		c.require(false, "unknown %s %q", what, fmt.Sprint(value))
	}
}

func (c *checker) root() {
	g := c.g
	c.at(func() { c.require(g.Name != "", "the name is empty") }, "name")
	c.at(func() {
		group, name, _ := strings.Cut(g.Package.ID, "/")
		c.require(group != "" && name != "", "the id %q is not group/name", g.Package.ID)
	}, "package")
	c.at(func() {
		oneOf(c, "origin", g.Provenance.Origin, FromOpenAPI, FromManifest)
		oneOf(c, "authority", g.Provenance.Authority, "development", "publishing", "unknown")
	}, "provenance")
	for i, s := range g.Schemes {
		c.at(func() {
			oneOf(c, "kind", s.Kind, Bearer, Basic, APIKey)
			c.require(s.OtherEnv == "" || IsEnvName(s.OtherEnv), "otherEnv is not the name of a variable")
			c.require(s.Signer == "" || IsSignerName(s.Signer), "%q is not the name of a signer", s.Signer)
			if s.Signing != nil {
				c.require(s.Signing.Fault() == "", "signing: %s", s.Signing.Fault())
			}
			c.require(s.Signer == s.Signing.signer() || s.Signing == nil && s.Signer != SignerSigV4 && s.Signer != SignerCookies, "signer and signing disagree")
		}, "schemes", strconv.Itoa(i))
	}
	if test := g.Success; test != nil {
		c.at(func() { c.require(len(test.Path) > 0 && test.Equals != "", "the test needs a path and a value") }, "success")
	}
}

func (c *checker) unique(id, want string) {
	c.require(id == want, "the id is %q, but its parts make %q", id, want)
	c.require(!c.ids[id], "the id %q is used twice", id)
	c.ids[id] = true
}

func (c *checker) action(a *Action) {
	if !c.require(a != nil && a.Resource != "" && a.Name != "", "an action needs a resource and a name") {
		return
	}
	c.unique(a.ID, ActionID(c.g.Package.ID, a.Resource, a.Name))
	oneOf(c, "effect", a.Effect, Effects...)
	c.require(len(a.Bindings) > 0 && !slices.Contains(a.Bindings, nil), "an action needs a binding")
	for i, b := range a.Bindings {
		c.at(func() { c.binding(a, b) }, "bindings", strconv.Itoa(i))
	}
}

func (c *checker) binding(a *Action, b *Binding) {
	c.unique(b.ID, BindingID(a.ID, b.OperationID))
	c.require(IsToken(b.Method) && b.Method == strings.ToUpper(b.Method), "%q is not an upper-case HTTP method", b.Method)
	sent := b.sentPath()
	c.require(strings.HasPrefix(sent, "/") && !HasDotSegment(sent), "the path %q must start with / and have no . or .. segment", sent)
	if !c.require(!slices.Contains(b.Inputs, nil) && !slices.Contains(b.Responses, nil), "an input or response is null") {
		return
	}
	named := b.InputIndex()
	for i, in := range b.Inputs {
		c.at(func() { c.input(b, in, named(in.Name) == in) }, "inputs", strconv.Itoa(i))
	}
	if b.Body != nil {
		oneOf(c, "encoding", b.Body.Encoding, JSON, Form, Multipart, XML, Text, Binary)
		c.require(!slices.ContainsFunc(b.Body.Uploads, func(path []string) bool { return len(path) == 0 }), "an upload has no path")
		c.require(b.Body.Schema != nil, "the body has no schema")
	}
	if b.Result != nil {
		oneOf(c, "encoding", b.Result.Encoding, JSON, Text, Binary)
		c.require((b.Result.Schema != nil) == (b.Result.Encoding == JSON), "a result has a schema exactly if it is JSON")
	}
	for _, credential := range slices.Concat(b.Security...) {
		oneOf(c, "location", credential.In, InHeader, InQuery, InCookie, InPath, InField)
	}
	for _, s := range b.schemas() {
		if s != nil {
			c.schema(s)
		}
	}
	c.features(b)
}

func (c *checker) features(b *Binding) {
	if b.Paging != nil {
		c.at(func() { c.requireNil(c.g.CheckPaging(b, b.Paging)) }, "paging")
	}
	if b.UnknownPaging != nil {
		c.at(func() { oneOf(c, "kind", b.UnknownPaging.Kind, ByUnknown) }, "unknownPaging")
	}
	if b.Stream != nil {
		c.at(func() { c.stream(b) }, "stream")
	}
	c.at(func() { c.polling(b) }, "polling")
	c.at(func() { c.adaptation(b) }, "adaptation")
	for name, value := range b.Headers {
		c.require((name == "Accept" || name == "Content-Type") && !strings.ContainsFunc(value, unicode.IsControl), "the header %q cannot be pinned to %q", name, value)
	}
	if header := b.IdempotencyHeader; header != "" {
		c.require(IsToken(header) && !IsReservedHeader(header), "the header %q cannot carry an idempotency key", header)
	}
}

func (c *checker) input(b *Binding, in *Input, firstOfItsName bool) {
	oneOf(c, "location", in.In, InPath, InQuery, InQueryString, InHeader, InCookie, InField, InBody, InContentType)
	oneOf(c, "slash", in.Slash, EscapeSlash, RefuseSlash, KeepSlash)
	c.require(in.Schema != nil, "the input has no schema")
	c.require(firstOfItsName, "the input %q is declared twice", in.Name)
	c.require(b.Body != nil || !in.isBody() && in.In != InContentType, "the input belongs to a body, and there is none")
	c.require(in.In != InHeader || !IsReservedHeader(in.Wire), "the header %q can never be an input", in.Wire)
}

func (c *checker) namedType(id string) {
	t := c.g.Types[id]
	if c.require(id != "" && t != nil && t.Schema != nil && len(t.Path) > 0, "a type needs an id, a path and a schema") {
		c.require(t.Schema.Ref == "", "a type cannot be a bare reference")
		c.schema(t.Schema)
	}
}

func (c *checker) schema(s *Schema) {
	if !c.require(s != nil && !slices.Contains(s.PrefixItems, nil), "a schema is null") {
		return
	}
	oneOf(c, "kind", s.Kind, Any, Never, Null, Boolean, Integer, Number, String, Array, Object)
	if s.Ref != "" && c.g.Types[s.Ref] == nil {
		c.require(false, "the type %q is not among the graph's types", s.Ref)
	}
	if s.Constraints != nil {
		c.require(!slices.Contains(slices.Concat(s.AllOf, s.AnyOf, s.OneOf), nil), "a schema is null")
	}
	c.require(s.Union == nil || len(s.Union.Variants) > 0, "a union has no variants")
	for child := range s.Children() {
		c.schema(child)
	}
}

func (c *checker) stream(b *Binding) {
	oneOf(c, "kind", b.Stream.Kind, ServerSentEvents, JSONLines)
	oneOf(c, "data", b.Stream.Data, JSONData, TextData, TextEvent, JSONEvent)
	c.require(b.Stream.Item != nil, "the stream's items have no schema")
	c.requireNil(b.checkInputPath(b.Stream.When))
}

func (c *checker) webhook(i int) {
	w := c.g.Webhooks[i]
	first := slices.IndexFunc(c.g.Webhooks, func(other Webhook) bool { return other.Name == w.Name })
	if c.require(first == i, "the webhook %q is declared twice", w.Name) && w.Payload != nil {
		c.schema(w.Payload)
	}
}

func (c *checker) connector() {
	if c.g.Connector == nil {
		return
	}
	for _, header := range c.g.Connector.Headers {
		c.require(header.In == InHeader && IsConnectorHeader(header.Wire), "a connector cannot set the header %q", header.Wire)
		c.parts(header.Parts)
	}
}

func (c *checker) adaptation(b *Binding) {
	a := b.Adaptation
	if a == nil {
		return
	}
	for _, variable := range a.Variables {
		oneOf(c, "location", variable.In, InPath, InQuery)
		c.parts(variable.Parts)
	}
	for _, d := range a.Defaults {
		in := b.Input(d.Input)
		c.require(in != nil && in.In == InQuery && d.Value != "", "a default needs a query input and a value")
	}
	if a.Mail != nil {
		c.require(b.Body != nil && b.Body.Encoding == JSON && len(a.Mail.Target) > 0, "a mail adapter needs a JSON body and a target")
		for _, each := range a.Mail.Copy {
			c.require(len(each.From) > 0 && len(each.To) > 0, "a copy needs two paths")
		}
	}
}

func (c *checker) parts(parts []Part) {
	for _, p := range parts {
		c.require(p.Value == "" || c.g.hasValue(p.Value), "%q is not among the connector's values", p.Value)
		c.parts(p.Base64)
	}
}

func (g *Graph) hasValue(id string) bool {
	return g.Connector != nil && slices.ContainsFunc(g.Connector.Values, func(v ConnectorValue) bool { return v.ID() == id })
}
