package ir

import (
	"encoding/json"
	"slices"
)

func (w *tableWriter) connector() {
	c := w.g.Connector
	if c == nil {
		return
	}
	w.key("connector").open('{')
	writeMembers(&w.jsonWriter, "values", c.Values, func(v ConnectorValue) {
		w.key(v.ID()).open('{')
		w.text("name", v.Name)
		w.flag("secret", v.Secret)
		w.text("env", w.g.ValueEnv(v))
		w.flag("required", v.Required)
		w.text("default", v.Default)
		w.close('}')
	})
	writeList(&w.jsonWriter, "headers", c.Headers, func(f Fill) { w.marshal(f) })
	w.flag("fixed", !c.Overridable && len(w.g.Servers) > 0 && !w.g.Servers[0].Placeholder)
	w.texts("hosts", c.Hosts)
	w.close('}')
}

func (w *tableWriter) adaptation(a *Adaptation) {
	if a != nil {
		w.key("adaptation").marshal(a)
	}
}

func (w *jsonWriter) marshal(v any) {
	text, _ := json.Marshal(v) // the graph's own types always can be
	w.raw(string(text))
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
