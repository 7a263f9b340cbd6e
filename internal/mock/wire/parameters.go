package wire

import (
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// parameters reads every input but the body's. What the binding does not declare is ignored, as credentials are.
func (d *decoder) parameters(query fields) {
	var inQuery, inCookies []slot
	for _, c := range d.credentials(ir.InQuery) {
		delete(query, c)
	}
	for _, in := range d.Binding.Inputs {
		switch s := (slot{in.Name, in.Wire, in.Schema, in.Required, in.Serialization}); in.In {
		case ir.InQuery:
			inQuery = append(inQuery, s)
		case ir.InCookie:
			inCookies = append(inCookies, s)
		case ir.InPath:
			d.pathValue(in)
		case ir.InHeader:
			if values := d.Request.Header.Values(in.Wire); len(values) > 0 {
				d.Input[in.Name] = d.typed(expanded(in, strings.Join(values, ",")), in.Schema)
			}
		case ir.InQueryString:
			d.queryString(in)
		}
	}
	d.takeAll(query, inQuery)
	if len(inCookies) > 0 {
		d.takeAll(d.cookies(), inCookies)
	}
}

// credentials returns the names under which the binding takes one in a place.
func (d *decoder) credentials(in ir.Location) (names []string) {
	for _, together := range d.Binding.Security {
		for _, c := range together {
			if c.In == in && d.Binding.Input(c.Wire) == nil {
				names = append(names, c.Wire)
			}
		}
	}
	return names
}

func (d *decoder) takeAll(f fields, slots []slot) {
	found := d.fill(f, slots)
	for _, s := range slots {
		raw := found[s.key]
		if raw == nil && s.required && s.Style == "deepObject" && d.g.Resolve(s.schema).Kind == ir.Object {
			raw = map[string]any{} // which leaves no trace
		}
		if raw != nil {
			d.Input[s.key] = d.typed(raw, s.schema)
		}
	}
}

func (d *decoder) pathValue(in *ir.Input) {
	text, found := d.PathValues[in.Wire]
	if in.InQuotes {
		text = strings.ReplaceAll(text, "''", "'")
	}
	if found {
		d.Input[in.Name] = d.typed(expanded(in, text), in.Schema)
	}
}

// expanded returns the raw value of a text in one of the styles of paths and headers.
func expanded(in *ir.Input, text string) any {
	j := joined{text: text, delimiter: delimiterOf(in.Style), explode: in.Explode, inner: in.ItemDelimiters}
	switch in.Style {
	case "json":
		return jsonOrText(text)
	case "label":
		if j.text = strings.TrimPrefix(text, "."); in.Explode {
			j.delimiter = "."
		}
	case "matrix":
		lead := ";" + in.Wire + "="
		if !strings.HasPrefix(text, lead) {
			lead = ";"
		}
		if j.text = strings.TrimPrefix(text, lead); in.Explode {
			j.delimiter = lead
		}
	}
	if in.In == ir.InHeader && in.Schema.Kind == ir.Array {
		j.text = strings.ReplaceAll(j.text, ", ", ",")
	}
	return j
}

func (d *decoder) queryString(in *ir.Input) {
	switch text := d.Request.URL.RawQuery; {
	case text == "" && !in.Required:
	case in.Style == "json":
		d.Input[in.Name] = d.typed(jsonOrText(unescape(text)), in.Schema)
	case d.g.Resolve(in.Schema).Kind == ir.String:
		d.Input[in.Name] = text
	default:
		d.Input[in.Name] = d.form(fieldsOf(parsePairs(text)), in.Schema, nil)
	}
}

// cookies reads more leniently than net/http, which drops a value that holds JSON.
func (d *decoder) cookies() fields {
	f := fields{}
	for pair := range strings.SplitSeq(strings.Join(d.Request.Header.Values("Cookie"), ";"), ";") {
		if name, value, ok := strings.Cut(strings.TrimSpace(pair), "="); ok {
			f[unescape(name)] = append(f[unescape(name)], unescape(value))
		}
	}
	return f
}
