package python

import (
	"fmt"
	"slices"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// besides returns the iterators that are methods beside m's own.
func besides(m *model.Method) []*model.Iterator {
	return slices.DeleteFunc(m.Iterators(), func(it *model.Iterator) bool { return it == m.Stream && m.OnlyStreams() })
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
	for i, it := range besides(m) {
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
