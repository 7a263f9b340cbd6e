package ir

import (
	"slices"
	"strings"
)

// reading writes what a runtime needs to read an answer that is not the JSON its label promises, or the reverse.
func (w *tableWriter) reading(b *Binding) {
	if b.Result == nil || b.Result.Schema == nil {
		return
	}
	w.texts("resultTypes", w.g.jsonTypes(b.Result.Schema))
	w.flag("mixed", b.Result.Mixed)
	if i := slices.IndexFunc(b.Successes(), (*Response).isForm); i >= 0 {
		w.resultForm(w.g.Resolve(b.Successes()[i].Schema))
	}
	result := w.g.Resolve(b.Result.Schema)
	isList := b.UnknownPaging != nil && (result.Kind == Array || len(b.UnknownPaging.Items) > 0 && result.Property("id") == nil)
	if b.Paging != nil || isList { // a thing, such as a job, may have an error of its own
		w.key("failure").raw(pageFailure)
	}
}

// pageFailure lists the members by which a page without items shows that the call failed.
const pageFailure = `{"flags":["ok","success"],"errors":["error","errors"]}`

// jsonTypes returns the types other than null that s admits, or nil if it admits any.
func (g *Graph) jsonTypes(s *Schema) []string {
	var types []string
	for _, variant := range g.withVariants(s) {
		switch {
		case variant.Union != nil:
		case variant.Kind == Any:
			return nil
		case variant.Kind == Integer:
			types = append(types, string(Number))
		case variant.Kind != Null && variant.Kind != Never:
			types = append(types, string(variant.Kind))
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func (r *Response) isForm() bool {
	return r.Schema != nil && strings.HasPrefix(strings.ToLower(r.ContentType), "application/x-www-form-urlencoded")
}

func (w *tableWriter) resultForm(form *Schema) {
	writeMembers(&w.jsonWriter, "resultForm", form.Properties, func(p Property) {
		value, suffix := w.g.Resolve(p.Schema), ""
		if value.Items != nil {
			value, suffix = w.g.Resolve(value.Items), "[]"
		}
		kind := String
		if types := w.g.jsonTypes(value); len(types) == 1 && (types[0] == string(Number) || types[0] == string(Boolean)) {
			kind = Kind(types[0])
		}
		w.text(p.Name, string(kind)+suffix)
	})
}
