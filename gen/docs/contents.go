package docs

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/gen/reference"
	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir"
)

// An entry is one line of the page's data, of which page.js makes elements. Exactly one field is set.
type entry struct {
	API       *overview  `json:"api,omitempty"`
	Resource  *resource  `json:"resource,omitempty"` // owns the operations that follow it
	Operation *operation `json:"operation,omitempty"`
	Type      *decl      `json:"type,omitempty"`
}

type overview struct {
	Title     string     `json:"title"`
	Version   string     `json:"version"`
	Doc       []block    `json:"doc,omitempty"`
	Languages []language `json:"languages"`
}

type language struct {
	Name  string `json:"name"`
	Setup string `json:"setup"`
}

type resource struct {
	Name string  `json:"name"`
	Doc  []block `json:"doc,omitempty"`
}

type operation struct {
	Key        string    `json:"key"`
	ID         string    `json:"id"` // the source's
	Summary    string    `json:"summary,omitempty"`
	Method     string    `json:"method"`
	Path       string    `json:"path"`
	Effect     ir.Effect `json:"effect"`
	Policy     string    `json:"policy"`
	Deprecated bool      `json:"deprecated,omitempty"`
	DocsURL    string    `json:"docsUrl,omitempty"`
	Doc        []block   `json:"doc,omitempty"`
	Inputs     []field   `json:"inputs,omitempty"`
	Forms      []form    `json:"forms"`
	Responses  []field   `json:"responses,omitempty"`
	Example    string    `json:"example,omitempty"` // of a result, as JSON
}

type form struct {
	Title   string `json:"title"`
	Outcome string `json:"outcome"`
	Calls   []call `json:"calls"` // one for each language
}

type call struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
	Code string `json:"code"`
}

// A field is a row of a list: an input, a property, a variant or a response.
type field struct {
	Name  string   `json:"name"`
	Type  string   `json:"type,omitempty"`
	Ref   string   `json:"ref,omitempty"` // the id of the decl that it opens into
	Notes []string `json:"notes,omitempty"`
	Doc   []block  `json:"doc,omitempty"`
}

type decl struct {
	ID       string   `json:"id"`
	Fields   []field  `json:"fields,omitempty"`
	Variants []field  `json:"variants,omitempty"`
	Values   []string `json:"values,omitempty"`
}

// A block is a [model.Block] with its lines joined.
type block struct {
	Text   string `json:"text"`
	Marker string `json:"marker,omitempty"`
	Code   bool   `json:"code,omitempty"`
}

// contents is what the page shows.
type contents struct {
	graph   *ir.Graph
	api     *model.API
	clients []*reference.Client
}

// encode returns an array with an entry on each line, so that a change to the API is a small
// one to the file. It has no "<", so nothing in it can end the element that holds it.
func (c contents) encode(title string) (string, error) {
	about := &overview{Title: title, Version: reference.Visible(c.graph.Package.Version), Doc: blocks(model.Text(c.graph.Package.Description))}
	for _, client := range c.clients {
		about.Languages = append(about.Languages, language{client.Language, client.Setup})
	}
	resources := parallel.Map(c.api.Resources, c.resource)
	entries := slices.Concat([]entry{{API: about}}, slices.Concat(resources...), parallel.Map(c.api.Decls, declEntry))
	lines, err := parallel.TryMap(entries, func(e entry) (string, error) {
		line, err := json.Marshal(e)
		return string(line), err
	})
	return "[\n" + strings.Join(lines, ",\n") + "\n]", err
}

func (c contents) resource(r *model.Resource) []entry {
	position := slices.Index(c.api.Resources, r) // a client may have a model of its own, in the same order
	var described []reference.Resource
	for _, client := range c.clients {
		described = append(described, client.Resource(client.API.Resources[position]))
	}
	entries := []entry{{Resource: &resource{reference.Visible(r.Actions[0].Resource), blocks(r.Doc)}}}
	for _, a := range r.Actions {
		for _, m := range a.Methods {
			op := newOperation(a, m)
			op.Forms = forms(m, described, len(entries)-1)
			entries = append(entries, entry{Operation: op})
		}
	}
	return entries
}

func newOperation(a *model.Action, m *model.Method) *operation {
	b := m.Binding
	op := &operation{
		Key: reference.Visible(m.Key), ID: reference.Visible(b.OperationID), Summary: model.Text(cmp.Or(b.Summary, a.Summary)).Line(),
		Method: b.Method, Path: reference.Visible(b.Path), Effect: a.Effect, Policy: a.EffectNote("`" + reference.Visible(a.Ref()) + "`"),
		Deprecated: b.Deprecated, DocsURL: b.DocsURL, Doc: blocks(m.Doc), Responses: responses(m),
	}
	for _, f := range m.Params {
		op.Inputs = append(op.Inputs, newField(f))
	}
	if b.Result != nil {
		op.Example = string(b.Result.Example)
	}
	return op
}

// forms puts side by side the examples of the nth method of a resource.
func forms(m *model.Method, resources []reference.Resource, nth int) (forms []form) {
	for i, way := range reference.Forms(m) {
		name, _ := typeName(way.Gives(m))
		f := form{Title: way.Title(), Outcome: way.Outcome(m, "`"+name+"`")}
		for _, r := range resources {
			c := r.Methods[nth].Calls[i]
			f.Calls = append(f.Calls, call{r.Name + "." + c.Name, c.Type, c.Code})
		}
		forms = append(forms, f)
	}
	return forms
}

// responses lists what each form gives, and then the failures.
func responses(m *model.Method) (rows []field) {
	for _, way := range reference.Forms(m) {
		if t := way.Gives(m); t != nil {
			rows = append(rows, typed(way.Noun(), t))
		}
	}
	for _, r := range m.Binding.Responses {
		if r.Status < "4" {
			continue
		}
		row := field{Name: reference.Visible(r.Status)}
		if i := slices.IndexFunc(m.Errors, func(e model.ErrorBody) bool { return e.Status == r.Status }); i >= 0 {
			row = typed(r.Status, m.Errors[i].Type)
		}
		row.Doc = blocks(model.Text(r.Description))
		rows = append(rows, row)
	}
	return rows
}

func declEntry(d *model.Decl) entry {
	described := &decl{ID: d.ID}
	for _, f := range d.Fields {
		described.Fields = append(described.Fields, newField(f))
	}
	if d.Form == model.Alias {
		described.Fields = []field{typed("each", d.Base.Elem)}
	}
	for _, v := range d.Variants {
		row := typed(strings.Join(v.Name.Parts, "."), v.Type)
		row.Doc = blocks(v.Doc)
		described.Variants = append(described.Variants, row)
	}
	for _, v := range d.Values {
		described.Values = append(described.Values, reference.Visible(string(v.JSON)))
	}
	return entry{Type: described}
}

func newField(f *model.Field) field {
	row := typed(f.Wire, f.Type)
	row.Doc = blocks(f.Doc)
	note := func(applies bool, text string) {
		if applies {
			row.Notes = append(row.Notes, text)
		}
	}
	note(f.Required, "required")
	note(f.Deprecated, "deprecated")
	note(f.ReadOnly, "read-only")
	note(f.WriteOnly, "write-only")
	if f.Input != nil {
		note(f.Input.In != ir.InContentType, "in "+strings.Replace(string(f.Input.In), string(ir.InField), "body", 1))
	}
	const longestDefault = 80
	note(f.Default != "" && len(f.Default) <= longestDefault, "default "+reference.Visible(string(f.Default)))
	return row
}

func typed(name string, t *model.Type) field {
	row := field{Name: reference.Visible(name)}
	row.Type, row.Ref = typeName(t)
	return row
}

// typeName describes a type in the document's words, and returns the id of the declaration in it.
func typeName(t *model.Type) (name, ref string) {
	switch {
	case t == nil:
		return "", ""
	case t.Elem != nil:
		name, ref = typeName(t.Elem)
		name = map[model.Kind]string{model.List: "list of ", model.Map: "map of "}[t.Kind] + name
	case t.Kind == model.Named && t.Decl.Name.Rank == model.Anonymous:
		name, ref = t.Decl.Name.Kind, t.Decl.ID
	case t.Kind == model.Named:
		name, ref = reference.Visible(strings.Join(t.Decl.Name.Parts, ".")), t.Decl.ID
	case t.Kind == model.File:
		name = "file"
	case t.Schema.Format != "":
		name = cmp.Or(string(t.Schema.Kind), "any") + " (" + reference.Visible(t.Schema.Format) + ")"
	default:
		name = cmp.Or(string(t.Schema.Kind), "any")
	}
	if t.Nullable {
		name += " or null"
	}
	return name, ref
}

func blocks(text model.Text) (all []block) {
	if text == "" {
		return nil
	}
	for _, b := range text.Blocks() {
		separator := " "
		if b.Code {
			separator = "\n"
		}
		all = append(all, block{strings.Join(b.Lines, separator), b.Marker, b.Code})
	}
	return all
}
