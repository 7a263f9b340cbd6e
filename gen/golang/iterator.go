package golang

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// emitMethods emits all the ways to call a binding.
func (g *generator) emitMethods(f *jen.File, receiver string, a *model.Action, m *model.Method) {
	if s := g.methodDoc(a, m).above(f.Group); m.OnlyStreams() {
		g.emitIterator(s, receiver, m, m.Stream)
	} else {
		g.emitMethod(s, receiver, m)
	}
	for _, it := range m.Besides() {
		g.emitIterator(g.iteratorDoc(receiver, m, it).above(f.Group), receiver, m, it)
	}
	if m.Wait != nil {
		g.emitWaiter(f, receiver, m)
	}
}

// emitIterator emits a method that is one call of the runtime's Pages or Events.
func (g *generator) emitIterator(s *jen.Statement, receiver string, m *model.Method, it *model.Iterator) {
	name, walk := g.names.iterators[it], "Events"
	if it == m.All {
		walk = "Pages"
	} else if m.OnlyStreams() {
		name = g.names.methods[m]
	}
	signature, params := g.signature(m)
	s.Func().Params(jen.Id("r").Id(receiver)).Id(name).Params(signature...).
		Qual("iter", "Seq2").Types(g.itemType(it.Item), jen.Error()).
		Block(jen.Return(g.tangram(walk).Types(g.itemType(it.Item)).
			Call(jen.Id("ctx"), jen.Id("r").Dot("client"), jen.Lit(m.Key), params, jen.Id("opts"))))
}

// itemType holds a struct or a union by pointer, as a result is. The compiler
// then makes one copy of the runtime's iterator for them all.
func (g *generator) itemType(t *model.Type) *jen.Statement {
	if t.Is(model.Struct) || t.Is(model.Union) || t.Nullable && !canBeNil(t) {
		return jen.Op("*").Add(g.bare(t))
	}
	return g.bare(t)
}

const endsWithError = "An error is the last thing that it yields."

func (g *generator) iteratorDoc(receiver string, m *model.Method, it *model.Iterator) comment {
	text := "%s is like [%s.%s], but yields the response as a stream.\nLeaving the loop closes it. "
	if it == m.All {
		text = "%s is like [%s.%s], but yields the items of every page,\nand fetches each page when it is needed. "
	}
	return comment{}.say(fmt.Sprintf(text, g.names.iterators[it], receiver, g.names.methods[m]) + endsWithError).deprecated(m.Binding.Deprecated)
}

// iteratorNotes point from a method to those beside it.
func (g *generator) iteratorNotes(m *model.Method) (notes []string) {
	if m.OnlyStreams() {
		return []string{"It yields a stream, which leaving the loop closes. " + endsWithError}
	}
	if m.All != nil {
		notes = append(notes, fmt.Sprintf("It returns one page; %s yields the items of all.", g.names.iterators[m.All]))
	}
	if m.Stream != nil {
		notes = append(notes, fmt.Sprintf("To stream the response, call %s instead.", g.names.iterators[m.Stream]))
	}
	if m.Wait != nil {
		notes = append(notes, fmt.Sprintf("It may only start the operation; %s waits for its end.", g.names.waiters[m]))
	}
	return notes
}
