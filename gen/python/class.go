package python

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

func fieldName(f *model.Field) model.Name { return f.Name }

// keywords returns the names under which a method takes its parameters.
func keywords(m *model.Method) []string {
	return model.SettleEach(model.NewScope(snakeAvoiding(func(name string) bool { return name == "self" })), m.Params, fieldName)
}

// class writes the head of a class whose members hide module-level names until the returned function is called.
func (f *file) class(name, base string, about doc, members []string) (end func()) {
	f.line("\n\nclass ", name, "(", base, "):")
	f.body.WriteString(about.render("    "))
	if len(about) == 0 && len(members) == 0 {
		f.line("    pass")
	} else if len(about) > 0 && len(members) > 0 {
		f.line()
	}
	f.members = make(map[string]bool, len(members))
	for _, member := range members {
		f.members[member] = true
	}
	return func() { f.members = nil }
}

func (w *declWriter) model(name string, about doc, fields []*model.Field) {
	names := model.SettleEach(model.NewScope(snakeAvoiding(isModelAttribute)), fields, fieldName)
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
	about := doc{}.quote(f.Doc)
	if w.direction == sent && f.Default != "" && len(f.Default) < lineWidth {
		about = about.say("The server's default is " + model.Text(f.Default).Line() + ".")
	}
	w.body.WriteString(about.deprecated(f.Deprecated).render("    "))
}

func (w *declWriter) typedDict(name string, about doc, fields []*model.Field, keys []string) {
	base := w.use("typing_extensions", "TypedDict")
	if slices.ContainsFunc(keys, func(key string) bool { return !isPlainName(key) }) {
		entries := make([]string, len(fields))
		for i, f := range fields {
			entries[i] = quote(keys[i]) + ": " + quoted(w.entry(f))
		}
		w.line("\n\n", name, " = ", base, bracketed("", "(", []string{quote(name), bracketed("    ", "{", entries, "}")}, ")"))
		w.body.WriteString(about.render(""))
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
