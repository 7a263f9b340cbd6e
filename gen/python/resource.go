package python

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A flavour is what sets the async classes apart from the blocking ones.
type flavour struct{ prefix, def, await, generatorRest string }

func flavours() []flavour {
	return []flavour{{"", "def ", "", ", None, None"}, {"Async", "async def ", "await ", ", None"}}
}

// A method is what both flavours share.
type method struct {
	*model.Method
	name      string
	keywords  []string
	docstring string
	iterator  *model.Iterator // if it yields items
}

// methodNames returns the names of r's methods, and then those of the iterators beside them.
func methodNames(r *model.Resource) []string {
	var own, others []model.Name
	for _, m := range r.Methods() {
		own = append(own, m.Name)
		for _, it := range m.Besides() {
			others = append(others, it.Name)
		}
	}
	return model.NewScope(snakeAvoiding(func(string) bool { return false })).Settle(append(own, others...))
}

func (g *generator) resourceFile(r *model.Resource) gen.File {
	ids, names := g.names.resources[r], methodNames(r)
	f := g.newFile("resources/" + ids.module + ".py")
	f.declares = func(name string) bool { return name == ids.class || name == "Async"+ids.class }
	var methods []method
	own, others := names, names[len(r.Methods()):]
	for _, a := range r.Actions {
		for _, m := range a.Methods {
			methods = append(methods, g.withIterators(a, m, own[0], others)...)
			own, others = own[1:], others[len(m.Besides()):]
		}
	}
	renames := writeWireNames(f, methods)
	for _, kind := range flavours() {
		about := doc{fmt.Sprintf("The methods of `%sClient.%s`.", kind.prefix, ids.attribute)}.quote(r.Doc)
		end := f.class(kind.prefix+ids.class, f.use(f.runtime("sdk.resource"), kind.prefix+"Resource"), about, names)
		if renames {
			f.line("    _wire_names = _WIRE_NAMES\n")
		}
		for i, m := range methods {
			if i > 0 {
				f.line()
			}
			writeMethod(f, kind, m)
		}
		end()
	}
	return f.finish()
}

// writeWireNames lists the inputs whose keyword is not their name, and reports whether there are any.
func writeWireNames(f *file, methods []method) bool {
	var entries []string
	for _, m := range methods {
		var pairs []string
		for i, p := range m.Params {
			if m.keywords[i] != p.Wire {
				pairs = append(pairs, quote(m.keywords[i])+": "+quote(p.Wire))
			}
		}
		if pairs != nil {
			entries = append(entries, quote(m.Key)+": {"+strings.Join(pairs, ", ")+"}")
		}
	}
	entries = slices.Compact(entries) // an iterator has its method's
	if entries != nil {
		f.line("\n_WIRE_NAMES = ", bracketed("", "{", entries, "}"))
	}
	return entries != nil
}

func writeMethod(f *file, kind flavour, m method) {
	signature, arguments := "self", quote(m.Key)+", {}"
	if len(m.Params) > 0 {
		params := f.use(f.own(""), "params") + "." + f.g.names.params[m.Method]
		signature = "self, **kwargs: " + f.use("typing_extensions", "Unpack") + "[" + params + "]"
		arguments = quote(m.Key) + ", kwargs"
	}
	var returns, reader string
	switch r := m.Binding.Result; {
	case m.iterator != nil:
		var more string
		returns, more = iteratorCall(f, kind, m)
		reader, arguments, kind = "_items", arguments+more, flavour{def: "def "} // an async iterator is not awaited
	case r == nil:
		returns, reader = "None", "_nothing"
	case r.Encoding == ir.Text:
		returns, reader = f.builtin("str"), "_text"
	case m.Result == nil:
		returns, reader = f.use(f.runtime("sdk.download"), kind.prefix+"Download"), "_download"
	default:
		w := resultWriter(f)
		returns, reader = w.annotation(m.Result), "_json"
		arguments += ", lambda: " + returns + f.g.decimals.argument(m.Result)
		if r.Optional {
			returns = w.optional(m.Result)
		}
		if r.Mixed {
			returns += " | " + f.builtin("str")
		}
		if r.Mixed || m.Result.Kind == model.Any {
			returns += " | " + f.builtin("bytes")
		}
	}
	if len(m.name)+len(signature)+len(returns) > lineWidth-20 {
		signature = "\n        " + signature + "\n    "
	}
	if f.g.trips.bodies[m.Method] != nil && m.iterator == nil {
		writeOverloads(f, kind, m, signature, returns)
	}
	f.line("    ", kind.def, m.name, "(", signature, ") -> ", returns, ":")
	if reader == "_nothing" {
		f.line(m.docstring, "        ", kind.await, "self._nothing(", arguments, ")")
	} else {
		f.line(m.docstring, "        return ", kind.await, "self.", reader, "(", arguments, ")")
	}
}

// resultWriter writes the types of what is received, in a file outside models.
func resultWriter(f *file) typeWriter {
	return typeWriter{f, received, func(d *model.Decl) string { return f.use(f.own(""), "models") + "." + f.g.names.types[d] }}
}

func (g *generator) methodDoc(a *model.Action, m *model.Method, keywords, more []string) doc {
	b := m.Binding
	notes := []string{fmt.Sprintf("Calls `%s`. %s", model.Text(b.Route()).Line(), a.EffectNote("`Action."+g.names.actions[a]+"`"))}
	notes = append(notes, more...)
	if b.DocsURL != "" {
		notes = append(notes, "See "+model.Text(b.DocsURL).Line())
	}
	about := doc{}.quote(m.Summary).quote(m.Doc).quote(m.Example).deprecated(b.Deprecated).say(notes...).say(argumentsDoc(m, keywords)...)
	if bodies := g.errorBodies(m); bodies != "" {
		about = about.say("Raises:", "    APIError: Its body may be "+bodies+".")
	}
	return about
}

// argumentsDoc lists the parameters, since help() shows only **kwargs.
func argumentsDoc(m *model.Method, keywords []string) []string {
	if len(m.Params) == 0 {
		return nil
	}
	lines := []string{"Args:"}
	for i, p := range m.Params {
		label, about := "    "+keywords[i]+":", []string{"Optional."}
		if p.Required {
			about[0] = "Required."
		}
		if blocks := p.Doc.Blocks(); len(blocks) > 0 && !blocks[0].Code { // the TypedDict has the rest
			about = append([]string{about[0] + " " + blocks[0].Lines[0]}, blocks[0].Lines[1:]...)
		}
		lines = append(lines, hang(label+" ", "        ", about)...)
	}
	return lines
}

// errorBodies lists the models of a method's failures: "`models.Problem` (403, 404)".
func (g *generator) errorBodies(m *model.Method) string {
	var types []string
	statuses := map[string][]string{}
	for _, e := range m.Errors {
		if name := g.names.types[e.Type.Decl]; e.Type.Is(model.Struct) {
			statuses[name] = append(statuses[name], model.Text(e.Status).Line())
			if !slices.Contains(types, name) {
				types = append(types, name)
			}
		}
	}
	return strings.Join(each(types, func(name string) string {
		return "`models." + name + "` (" + strings.Join(statuses[name], ", ") + ")"
	}), " or ")
}

// withIterators returns a binding's method, and those beside it, which have the given names.
func (g *generator) withIterators(a *model.Action, m *model.Method, name string, others []string) []method {
	own := method{Method: m, name: name, keywords: keywords(m)}
	var notes []string
	if m.OnlyStreams() {
		own.iterator, notes = m.Stream, []string{"It yields a stream. " + closesStream}
	}
	if d := g.trips.bodies[m]; d != nil {
		notes = append(notes, fmt.Sprintf("To send back a `models.%s`, give it as `body` in place of its fields.", g.names.types[d]))
	}
	methods := []method{own}
	for i, it := range m.Besides() {
		about := doc{fmt.Sprintf("Like `%s`, but yield the items of every page, fetching each page when it is needed.", name)}
		note := fmt.Sprintf("It returns one page; `%s` yields the items of all.", others[i])
		if it == m.Stream {
			about = doc{fmt.Sprintf("Like `%s`, but yield the response as a stream.", name)}.say(closesStream)
			note = fmt.Sprintf("To stream the response, call `%s` instead.", others[i])
		}
		notes = append(notes, note)
		methods = append(methods, method{m, others[i], own.keywords, about.deprecated(m.Binding.Deprecated).render("        "), it})
	}
	methods[0].docstring = g.methodDoc(a, m, own.keywords, notes).render("        ")
	return methods
}

const closesStream = "Closing or dropping the generator closes the connection."

// iteratorCall returns the type that an iterator's method returns, and what it adds to the runtime's arguments.
func iteratorCall(f *file, kind flavour, m method) (returns, arguments string) {
	item := resultWriter(f).annotation(m.iterator.Item)
	arguments = ", lambda: " + item + f.g.decimals.argument(m.iterator.Item)
	if m.iterator == m.All {
		return f.use("collections.abc", kind.prefix+"Iterator") + "[" + item + "]", arguments
	}
	return f.use("collections.abc", kind.prefix+"Generator") + "[" + item + kind.generatorRest + "]", arguments + ", events=True"
}
