package python

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
)

// A declWriter writes one module of types.
type declWriter struct {
	typeWriter
	layout  *layout
	module  *module
	written map[*model.Decl]bool // false while what it uses is being written
}

func (l *layout) moduleFile(m *module) gen.File {
	f := l.g.newFile(string(l.direction) + "/" + m.name + ".py")
	f.declares = func(name string) bool { return l.g.names.classes[name] }
	f.evaluated = l.direction == received
	w := &declWriter{layout: l, module: m, written: map[*model.Decl]bool{}}
	w.typeWriter = typeWriter{f, l.direction, w.reference}
	for _, d := range m.decls {
		w.writeAfterItsParts(d)
	}
	for _, method := range m.methods {
		w.typedDict(l.g.names.params[method], doc{"The input of " + model.Text(method.Key).Line() + "."}, method.Params, l.g.names.keywords.Settle(method.Params))
	}
	return f.finish()
}

func (w *declWriter) reference(d *model.Decl) string {
	name, home := w.g.names.types[d], w.layout.homes[d]
	if w.members[name] || home == w.module && !w.written[d] {
		w.evaluated = false // the name is not there yet
	}
	if w.members[name] { // a key such as "Tags" hides the type of that name
		return w.use(w.own(""), string(w.direction)) + "." + name
	}
	switch {
	case home == w.module:
	case w.module.imports(home):
		w.imports[imported{module: "." + home.name, name: name}] = true
	default:
		w.useForChecking("."+home.name, name)
		w.deferred[name+" = "+w.fromModels("imported")+"(__package__, "+quote("."+home.name)+", "+quote(name)+")"] = true
	}
	return name
}

func (w *declWriter) writeAfterItsParts(d *model.Decl) {
	if _, started := w.written[d]; started || w.layout.homes[d] != w.module {
		return
	}
	w.written[d] = false
	early := false // it is part of a cycle, and names what comes later
	for _, used := range w.layout.uses(d) {
		w.writeAfterItsParts(used)
		early = early || w.layout.homes[used] == w.module && !w.written[used]
	}
	w.write(d, early)
	w.written[d] = true
}

func (w *declWriter) write(d *model.Decl, early bool) {
	name, about := w.g.names.types[d], doc{}.quote(d.Doc).quote(d.Example).deprecated(d.Deprecated)
	switch {
	case d.Form == model.Struct && w.direction == received:
		w.model(name, about, w.layout.fields(d))
	case d.Form == model.Struct:
		fields := w.layout.fields(d)
		w.typedDict(name, about, fields, each(fields, func(f *model.Field) string { return f.Wire }))
	case d.Form == model.Enum:
		w.alias(name, about, strings.Join(w.enum(d), " | "))
	case d.Form == model.Union && w.direction == received:
		w.deferredAlias(name, about, w.union(d), w.chooser(name, d))
	default:
		value := w.union(d)
		if early {
			w.deferredAlias(name, about, value, w.fromModels("deferred")+"("+quote(name)+", lambda: "+value+")")
		} else {
			w.alias(name, about, value)
		}
	}
}

func (w *declWriter) alias(name string, about doc, value string) {
	w.line("\n\n", name, ": ", w.use("typing", "TypeAlias"), " = ", value)
	about.writeTo(w.body, "")
}

// deferredAlias shows checkers a type, and gives Python what stands for it.
func (w *declWriter) deferredAlias(name string, about doc, value, standIn string) {
	w.line("\n\nif ", w.use("typing", "TYPE_CHECKING"), ":\n    ", name, ": ", w.use("typing", "TypeAlias"), " = ", quoted(value))
	w.line(about.render("    "), "else:\n    ", name, " = ", standIn)
}

// quoted returns an annotation as a string. One never holds an escape or a single quote.
func quoted(annotation string) string {
	if strings.Contains(annotation, `"`) {
		return "'" + annotation + "'"
	}
	return `"` + annotation + `"`
}

// union writes a union's variants, or the one type that an alias has.
func (w *declWriter) union(d *model.Decl) string {
	if d.Form == model.Alias {
		return w.annotation(d.Base)
	}
	var choices []string
	listed := map[string]bool{}
	nullable, hasObjects := false, false
	for _, v := range d.Variants {
		for _, choice := range w.appendChoices(nil, v.Type) {
			if choice == "None" {
				nullable = true
			} else if !listed[choice] {
				listed[choice], choices = true, append(choices, choice)
			}
		}
		hasObjects = hasObjects || v.Type.Is(model.Struct)
	}
	if d.Out && hasObjects {
		choices = append(choices, w.fromModels("UnknownVariant"))
	}
	if nullable || len(choices) == 0 {
		choices = append(choices, "None")
	}
	return strings.Join(choices, " | ")
}

func (w *declWriter) chooser(name string, d *model.Decl) string {
	variants := each(d.Variants, func(v *model.Variant) string { return w.annotation(v.Type) })
	arguments := []string{quote(name), "lambda: [" + strings.Join(variants, ", ") + "]"}
	if d.Tag != "" {
		tags := each(d.Variants, func(v *model.Variant) string { return "[" + strings.Join(each(v.Tags, quote), ", ") + "]" })
		arguments = append(arguments, "tag="+quote(d.Tag), "tags=["+strings.Join(tags, ", ")+"]")
	}
	if isSmallUnion(d) {
		arguments = append(arguments, "small=True")
	}
	if line := strings.Join(arguments, ", "); len(name)+len(line) < lineWidth-16 {
		return w.fromModels("one_of") + "(" + line + ")"
	}
	return w.fromModels("one_of") + bracketed("    ", "(", arguments, ")")
}

// isSmallUnion reports whether a union is worth building with the model that has it, after which
// Pydantic reads it without calling Python. Its variants are tagged objects that
// reach no union and only a few fields.
func isSmallUnion(d *model.Decl) bool {
	fields := 48 // about 2 ms of importing and building; running out also ends a cycle
	var fits func(t *model.Type) bool
	fits = func(t *model.Type) bool {
		t = t.Innermost()
		fields--
		return fields >= 0 && (t.Kind != model.Named || t.Is(model.Enum) || !t.Is(model.Union) && all(t.Decl.Types(), fits))
	}
	return d.Tag != "" && all(d.Variants, func(v *model.Variant) bool {
		return len(v.Tags) > 0 && v.Type.Is(model.Struct) && fits(v.Type)
	})
}

func all[T any](things []T, test func(T) bool) bool {
	return !slices.ContainsFunc(things, func(thing T) bool { return !test(thing) })
}

func each[T any](things []T, text func(T) string) []string {
	texts := make([]string, len(things))
	for i, thing := range things {
		texts[i] = text(thing)
	}
	return texts
}

// class writes the head of a class whose members hide module-level names until the returned function is called.
func (f *file) class(name, base string, about doc, members []string, decorators ...string) (end func()) {
	f.line("\n")
	for _, decorator := range decorators {
		f.line("@", decorator)
	}
	f.line("class ", name, "(", base, "):")
	about.writeTo(f.body, "    ")
	if len(about) == 0 && len(members) == 0 {
		f.line("    pass")
	} else if len(about) > 0 && len(members) > 0 {
		f.line()
	}
	f.declareMembers(members)
	return func() { clear(f.members) }
}

func (f *file) declareMembers(members []string) {
	for _, member := range members {
		f.members[member] = true
	}
}

func (w *declWriter) model(name string, about doc, fields []*model.Field) {
	names := w.g.names.attributes.Settle(fields)
	defer w.class(name, w.fromModels("Model"), about, names)()
	for i, f := range fields {
		var declaration string
		switch aliased := names[i] != f.Wire; {
		case f.Required && aliased:
			declaration = w.annotation(f.Type) + " = " + w.use("pydantic", "Field") + "(alias=" + quote(f.Wire) + ")"
		case f.Required:
			declaration = w.annotation(f.Type)
		case aliased:
			declaration = w.optional(f.Type) + " = " + w.use("pydantic", "Field") + "(default=None, alias=" + quote(f.Wire) + ")"
		default:
			declaration = w.optional(f.Type) + " = None"
		}
		w.member(names[i], declaration, f)
	}
}

func (w *declWriter) member(name, declaration string, f *model.Field) {
	w.line("    ", name, ": ", declaration)
	about := make(doc, 0, 16).quote(f.Doc).quote(f.Example)
	if w.direction == sent && f.Default != "" && len(f.Default) < lineWidth {
		about = about.say("The server's default is " + model.Text(f.Default).Line() + ".")
	}
	about.deprecated(f.Deprecated).writeTo(w.body, "    ")
}

func (w *declWriter) typedDict(name string, about doc, fields []*model.Field, keys []string) {
	base := w.use("typing_extensions", "TypedDict")
	if slices.ContainsFunc(keys, func(key string) bool { return !isPlainName(key) }) {
		entries := make([]string, len(fields))
		for i, f := range fields {
			entries[i] = quote(keys[i]) + ": " + quoted(w.entry(f))
		}
		w.line("\n\n", name, " = ", base, bracketed("", "(", []string{quote(name), bracketed("    ", "{", entries, "}")}, ")"))
		about.writeTo(w.body, "")
		return
	}
	defer w.class(name, base, about, keys)()
	for i, f := range fields {
		w.member(keys[i], w.entry(f), f)
	}
}

func (w *declWriter) entry(f *model.Field) string {
	if f.Required {
		return w.annotation(f.Type)
	}
	return w.use("typing_extensions", "NotRequired") + "[" + w.optional(f.Type) + "]"
}
