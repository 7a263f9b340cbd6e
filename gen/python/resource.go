package python

import (
	"fmt"
	"maps"
	"slices"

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
	waits     bool

	signatures []signature
	inputs     []string
}

// methodNames returns the names of r's methods, and then those of the iterators beside them.
func methodNames(r *model.Resource) []string {
	methods := r.Methods()
	names := make([]model.Name, len(methods), len(methods)+len(methods)/2)
	for i, m := range methods {
		names[i] = m.Name
		for _, it := range m.Besides() {
			names = append(names, it.Name)
		}
	}
	return model.NewScope(methodCasing).Settle(names)
}

var methodCasing = snakeAvoiding(func(string) bool { return false })

func (g *generator) resourceFile(r *model.Resource) gen.File {
	ids, names := g.names.resources[r], methodNames(r)
	f := g.newFile("resources/" + ids.module + ".py")
	f.declares = func(name string) bool { return name == ids.class || name == "Async"+ids.class }
	var methods []method
	own, others, waiters := names, names[len(r.Methods()):], waiterNames(r, names)
	names = slices.AppendSeq(names, maps.Values(waiters))
	f.declareMembers(names)
	for _, a := range r.Actions {
		for _, m := range a.Methods {
			methods = append(methods, withSignatures(f, g.formsOf(a, m, own[0], others, waiters[m]))...)
			own, others = own[1:], others[len(m.Besides()):]
		}
	}
	clear(f.members)
	hasErrors := slices.ContainsFunc(methods, func(m method) bool { return len(m.Errors) > 0 })
	for _, kind := range flavours() {
		about := doc{fmt.Sprintf("The methods of `%sClient.%s`.", kind.prefix, ids.attribute)}.quote(r.Doc)
		base, decorator := f.use(f.runtime("sdk.resource"), kind.prefix+"Resource"), f.use(f.runtime("sdk.resource"), "checked_by_runtime")
		end := f.class(kind.prefix+ids.class, base, about, names, decorator)
		if hasErrors {
			f.line("    _errors_in = __package__\n")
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

// withSignatures completes the forms of one binding, which differ in little.
func withSignatures(f *file, forms []method) []method {
	plain, entries := parameters(f, forms[0]), inputs(forms[0])
	for i, m := range forms {
		forms[i].signatures, forms[i].inputs = signatures(f, m, plain), entries
		if f.g.takesModel(m) {
			forms[i].inputs = append(slices.Clip(entries), `"body": body`)
		}
	}
	return forms
}

func writeMethod(f *file, kind flavour, m method) {
	var c call
	f.hiding(m.keywords, func() { c = callOf(f, kind, m) })
	def, await := kind.def, kind.await
	if m.iterator != nil { // an async iterator is not awaited
		def, await = "def ", ""
	}
	last := len(m.signatures) - 1
	for _, s := range m.signatures[:last] {
		f.line("    @", f.use("typing", "overload"))
		writeDef(f, def+m.name, s, c.returns, ": ...")
	}
	writeDef(f, def+m.name, m.signatures[last], c.returns, ":")
	f.body.WriteString(m.docstring)
	start := await + "self._within(" + timeoutKeyword(m) + ")."
	if m.waits {
		start += "_waiting(" + optionKeyword(m, "wait_timeout") + ")."
	}
	start += c.reader
	if c.reader != "_nothing" {
		start = "return " + start
	}
	writeCall(f, start, m.Key, m.inputs, c.arguments)
}

// A call is how a method has the runtime read its answer.
type call struct {
	returns   string // the method's type
	reader    string // a method of the runtime's Resource
	arguments string // those after the inputs, each with a comma before it
}

func callOf(f *file, kind flavour, m method) call {
	if m.waits {
		m.Method = m.AsWaiting()
	}
	r := m.Binding.Result
	switch {
	case m.iterator != nil:
		returns, arguments := iteratorCall(f, kind, m)
		return call{returns, "_items", arguments}
	case r == nil:
		return call{"None", "_nothing", ""}
	case r.Encoding == ir.Text:
		return call{f.builtin("str"), "_text", ""}
	case m.Result == nil:
		return call{f.use(f.runtime("sdk.download"), kind.prefix+"Download"), "_download", ""}
	}
	w := resultWriter(f)
	returns := w.annotation(m.Result)
	arguments := ", lambda: " + returns + f.g.decimals.argument(m.Result)
	if r.Optional {
		returns = w.optional(m.Result)
	}
	if r.Mixed {
		returns += " | " + f.builtin("str")
	}
	if r.Mixed || m.Result.Kind == model.Any {
		returns += " | " + f.builtin("bytes")
	}
	return call{returns, "_json", arguments}
}

// resultWriter writes the types of what is received, in a file outside models.
func resultWriter(f *file) typeWriter {
	return typeWriter{f, received, func(d *model.Decl) string { return f.use(f.own(""), "models") + "." + f.g.names.types[d] }}
}

func (g *generator) methodDoc(a *model.Action, m method, more []string) doc {
	b := m.Binding
	notes := []string{"Calls `" + model.Text(b.Route()).Line() + "`. " + a.EffectNote("`Action."+g.names.actions[a]+"`")}
	notes = append(notes, more...)
	if b.DocsURL != "" {
		notes = append(notes, "See "+model.Text(b.DocsURL).Line())
	}
	about := make(doc, 0, 16+2*len(m.Params)).quote(m.Summary).quote(m.Doc).quote(m.Example).deprecated(b.Deprecated).say(notes...).say(argumentsDoc(m)...)
	return about.say(g.raisesDoc(m.Method)...)
}

// argumentsDoc describes the parameters of which there is more to say than the signature does.
func argumentsDoc(m method) []string {
	lines := append(make([]string, 0, 1+2*len(m.Params)), "Args:")
	for i, p := range m.Params {
		start := len(lines)
		add := func(text string) {
			if len(lines) == start {
				lines = append(lines, "    "+m.keywords[i]+": "+text)
			} else {
				lines = append(lines, "        "+text)
			}
		}
		for line := range p.Doc.Lines() {
			if line.Code || line.First && len(lines) > start { // the TypedDict has the rest
				break
			}
			add(line.Text)
		}
		if p.Example != "" && len(p.Example.Blocks()) == 1 { // a longer one is a block of code
			add(p.Example.Line())
		}
	}
	if name := timeoutKeyword(m); name != "timeout" {
		lines = append(lines, "    "+name+": Seconds for this call, in place of the client's timeout. It is not sent.")
	}
	if len(lines) == 1 {
		return nil
	}
	return lines
}

// formsOf returns a binding's method, and those beside it, which have the given names.
func (g *generator) formsOf(a *model.Action, m *model.Method, name string, others []string, waiterName string) []method {
	own := method{Method: m, name: name, keywords: g.names.keywords.Settle(m.Params)}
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
		methods = append(methods, method{Method: m, name: others[i], keywords: own.keywords, docstring: about.deprecated(m.Binding.Deprecated).render("        "), iterator: it})
	}
	if m.Wait != nil {
		notes = append(notes, fmt.Sprintf("It may only start the operation; `%s` waits for its end.", waiterName))
		methods = append(methods, waiter(own, waiterName))
	}
	methods[0].docstring = g.methodDoc(a, own, notes).render("        ")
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
