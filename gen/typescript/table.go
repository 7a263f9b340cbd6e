package typescript

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A client holds its call table twice. The module "table" has all of it in one
// string, so that createClient loads a few modules however large the API is.
// The functions of the resources' modules have it in parts, without the
// responses, so that a bundle holds only what its calls need. Both are strings,
// which cost the compiler and the engine next to nothing.

func (g *generator) emitTable(s *source) {
	s.line("import * as tangram from ", g.runtimeModule("generated"), ";\n")
	s.line("/** The API's call table. Each entry is parsed when a call first needs it. */")
	s.WriteString("export const table: tangram.Table = /* @__PURE__ */ tangram.embeddedTable(`")
	table := g.Shared.TableJSON(g.graph, g.Policy)
	s.Grow(len(table) + len(table)/64) // with room for escapes: it can be too large to copy
	for entry := range bytes.Lines(table) {
		s.WriteString(escapeTemplate(string(entry)))
	}
	s.line("`);")
}

// parts is the call table that the resources' modules share out.
type parts struct {
	*ir.Table
	bindings map[string]ir.TableEntry
	names    map[string]string // of the schemas
}

func newParts(graph *ir.Graph, policy ir.Policy) *parts {
	p := &parts{Table: withoutResponses(graph).Table(policy), bindings: map[string]ir.TableEntry{}}
	for _, entry := range p.Bindings {
		p.bindings[entry.Key] = entry
	}
	keys := make([]string, len(p.Schemas))
	for i, entry := range p.Schemas {
		keys[i] = entry.Key
	}
	p.names = named(model.NewScope(camel), keys, func(id string) model.Name {
		return model.Name{Parts: slices.Concat(graph.Types[id].Path, []string{"schema"}), Kind: "type", ID: id}
	})
	return p
}

// withoutResponses returns a graph whose responses say only whether they are strings.
func withoutResponses(graph *ir.Graph) *ir.Graph {
	lean := *graph
	lean.Actions = edited(graph.Actions, func(a *ir.Action) {
		a.Bindings = edited(a.Bindings, func(b *ir.Binding) {
			b.Responses = edited(b.Responses, func(r *ir.Response) {
				if r.Schema != nil && graph.Resolve(r.Schema).Kind == ir.String {
					r.Schema = &ir.Schema{Kind: ir.String}
				} else {
					r.Schema = nil
				}
			})
		})
	})
	return &lean
}

// edited returns changed copies of things.
func edited[T any](things []*T, edit func(*T)) []*T {
	copies := make([]*T, len(things))
	for i, thing := range things {
		changed := *thing
		edit(&changed)
		copies[i] = &changed
	}
	return copies
}

func (g *generator) emitSchemas(s *source) {
	if len(g.parts.Schemas) == 0 {
		s.line("export {};")
		return
	}
	s.line("import * as tangram from ", g.runtimeModule("generated"), ";")
	for _, entry := range g.parts.Schemas {
		s.line()
		g.parts.emit(s, "export const "+g.parts.names[entry.Key], entry, "")
	}
}

// emit declares one part, with any more members.
func (p *parts) emit(s *source, declaration string, entry ir.TableEntry, qualifier string, more ...string) {
	s.line(declaration, ": tangram.Part = () => ({")
	s.line("  key: ", quote(entry.Key), ",")
	s.line("  json: ", template(entry.JSON), ",")
	if len(entry.Uses) > 0 {
		uses := make([]string, len(entry.Uses))
		for i, key := range entry.Uses {
			uses[i] = qualifier + p.names[key]
		}
		s.line("  uses: [", strings.Join(uses, ", "), "],")
	}
	text := string(entry.JSON)
	if _, isBinding := p.bindings[entry.Key]; isBinding {
		text += string(p.API)
	}
	for _, name := range neededBy(text) {
		s.line("  ", name, ": tangram.", name, ",")
	}
	for _, member := range more {
		s.line("  ", member, ",")
	}
	s.line("});")
}

// neededBy returns the features that the JSON of an entry asks for.
func neededBy(text string) (names []string) {
	for _, f := range features {
		if slices.ContainsFunc(f.marks, func(mark string) bool { return strings.Contains(text, mark) }) {
			names = append(names, f.name)
		}
	}
	return names
}

// features are the runtime's functions that only some entries need, each with
// what shows that one does, in it or, for a binding, in the table's api. The same
// text as a name would only add a spare function.
var features = []struct {
	name  string
	marks []string
}{
	{"adaptRequest", []string{`"connector":`, `"adaptation":`}},
	{"addEnvOAuth", []string{`"tokenUrl":`}},
	{"addQueryString", []string{`"in":"querystring"`}},
	{"askToConfirm", []string{`"effect":"Reversible"`, `"effect":"Irreversible"`, `"confirm":true`}},
	{"checkBounds", []string{`inimum":`, `aximum":`}},
	{"checkChoices", []string{`"enum":`, `"const":`}},
	{"checkCollection", []string{`"items":`, `Items":`, `"contains":`, `roperties":`, `"propertyNames":`, `"required":[`, `"dependent`}},
	{"checkCombiners", []string{`"$ref":`, `"allOf":`, `"anyOf":`, `"oneOf":`, `"not":`, `"if":`}},
	{"checkLength", []string{`Length":`, `"minItems":`, `"maxItems":`, `"minProperties":`, `"maxProperties":`}},
	{"checkNamed", []string{`"$ref":`}},
	{"checkPattern", []string{`"pattern":`}},
	{"checkUnion", []string{`"anyOf":`, `"oneOf":`}},
	{"cookie", []string{`"in":"cookie"`}},
	{"dropReturned", []string{`"returned":`}},
	{"inCharset", []string{`charset=`, `"encoding":"text"`, `"encoding":"binary"`, `"in":"contentType"`}},
	{"parseForm", []string{`"resultForm":`}},
	{"readFitted", []string{`"result":`}},
	{"reshapeArgument", []string{`"inQuotes":`, `"itemDelimiters":`}},
	{"tolerateNulls", []string{`"strayNulls":`, `"mergePatch":`}},
	{"unquote", []string{`"quoted":`}},
	{"withDefaultTag", []string{`"defaults":["`}},
	{"discriminator", []string{`"discriminator":`}},
	{"download", []string{`"result":"binary"`}},
	{"dropReadOnly", []string{`"dropsReadOnly":`}},
	{"expandInStyle", []string{`"style":"label"`, `"style":"matrix"`, `"style":"json"`, `Delimited"`}},
	{"followRedirects", []string{`"method":"GET"`, `"method":"HEAD"`, `"paging":`}},
	{"idempotency", []string{`"idempotencyHeader":`}},
	{"mail", []string{`"mail":{"`, `"mailText":`}},
	{"query", []string{`"in":"query"`}},
	{"rareKeywords", []string{
		`"contains":`, `"dependent`, `"if":`, `"multipleOf":`, `"not":`, `"patternProperties":`, `"propertyNames":`, `"uniqueItems":`,
	}},
	{"readResult", []string{`"success":{`}},
	{"renderBody", []string{`"encoding":"`}},
	{"renderForm", []string{`"encoding":"form"`}},
	{"renderMultipart", []string{`"orMultipart":`, `"encoding":"multipart"`}},
	{"strictFetch", []string{`"result":"binary"`, `"result":"text"`, `"stream":`, `"responses":`}},
	{"takeFlatBody", []string{`"flat":true`}},
	{"testSuccess", []string{`"success":{`, `"failure":{`}},
	{"upload", []string{`"orMultipart":`, `"encoding":"multipart"`, `"encoding":"binary"`}},
	{"warnIfUncertain", []string{`"effect":"Reversible"`, `"effect":"Irreversible"`}},
}
