package python

import (
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
)

func (g *generator) hasErrorBodies() bool {
	return slices.ContainsFunc(g.api.Methods(), func(m *model.Method) bool { return len(m.Errors) > 0 })
}

// errorClass names the exception for a failure's body after its type. It returns "" for a type with no name.
func (g *generator) errorClass(e model.ErrorBody) string { return g.names.types[e.Type.Decl] }

// errorFiles returns the module of exceptions, which a program imports only to catch one or when a call fails.
func (g *generator) errorFiles() []gen.File {
	if !g.hasErrorBodies() {
		return nil
	}
	classes := map[string]bool{}
	for _, m := range g.api.Methods() {
		for _, e := range m.Errors {
			classes[g.errorClass(e)] = true
		}
	}
	delete(classes, "")
	f := g.newFile("errors.py")
	f.doc = doc{"The failures whose bodies the API declares."}.
		say("Each is an `APIError` whose `data` is the model of the same name.")
	f.declares = func(name string) bool { return classes[name] }
	for _, name := range slices.Sorted(maps.Keys(classes)) {
		end := f.class(name, f.use(f.runtime(""), "APIError"), nil, []string{"data"})
		f.line("    data: ", f.use(f.own(""), "models"), ".", name)
		end()
	}
	f.line("\n\n_BY_STATUS: dict[str, dict[str, object]] = {")
	for _, m := range g.api.Methods() {
		if len(m.Errors) > 0 {
			entries := each(m.Errors, func(e model.ErrorBody) string { return errorEntry(f, e) })
			f.line("    ", quote(m.Key), ": {", strings.Join(entries, ", "), "},")
		}
	}
	f.line("}")
	return []gen.File{f.finish()}
}

// errorEntry maps a status to its exception, or else to a function that gives the body's type.
func errorEntry(f *file, e model.ErrorBody) string {
	if class := f.g.errorClass(e); class != "" {
		return quote(e.Status) + ": " + class
	}
	return quote(e.Status) + ": lambda: " + resultWriter(f).annotation(e.Type)
}

// raisesDoc lists a method's exceptions, each with its statuses.
func (g *generator) raisesDoc(m *model.Method) []string {
	var classes []string
	statuses := map[string][]string{}
	for _, e := range m.Errors {
		class := g.errorClass(e)
		if class != "" && statuses[class] == nil {
			classes = append(classes, class)
		}
		statuses[class] = append(statuses[class], model.Text(e.Status).Line())
	}
	if classes == nil {
		return nil
	}
	return append([]string{"Raises:"}, each(classes, func(class string) string {
		return "    errors." + class + ": Status " + strings.Join(statuses[class], ", ") + "."
	})...)
}
