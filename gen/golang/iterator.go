package golang

import "github.com/tangram-gen/tangram-gen/gen/model"

// emitMethods emits all the ways to call a binding.
func (f *file) emitMethods(receiver string, a *model.Action, m *model.Method) {
	if f.startMethod(f.methodDoc(a, m), receiver, f.names.methods[m], m); m.OnlyStreams() {
		f.emitIteration(m, m.Stream)
	} else {
		f.emitInvocation(m, f.table.entryFor(m.Key), f.resultType(m))
	}
	for _, it := range m.Besides() {
		f.startMethod(f.iteratorDoc(receiver, m, it), receiver, f.names.iterators[it], m)
		f.emitIteration(m, it)
	}
	if m.Wait != nil {
		f.emitWaiter(receiver, m)
	}
}

// emitIteration ends a method that is one call of the runtime's Pages or Events.
func (f *file) emitIteration(m *model.Method, it *model.Iterator) {
	item, walk := f.itemType(it.Item), "Events"
	if it == m.All {
		walk = "Pages"
	}
	f.imported.iter = true
	f.Line("iter.Seq2[", item, ", error] {")
	f.Line("\treturn ", f.tangram(walk), "[", item, "](ctx, r.client, ", quote(m.Key), ", ", input(m), ", opts)\n}")
}

// itemType holds a struct or a union by pointer, as a result is. The compiler
// then makes one copy of the runtime's iterator for them all.
func (f *file) itemType(t *model.Type) string {
	if t.Is(model.Struct) || t.Is(model.Union) || t.Nullable {
		return f.nilableName(t)
	}
	return f.typeName(t)
}

const endsWithError = "An error is the last thing that it yields."

func (f *file) iteratorDoc(receiver string, m *model.Method, it *model.Iterator) *comment {
	yields := "the response as a stream.\nLeaving the loop closes it. "
	if it == m.All {
		yields = "the items of every page,\nand fetches each page when it is needed. "
	}
	return f.doc().say(f.names.iterators[it], " is like [", receiver, ".", f.names.methods[m], "], but yields ", yields, endsWithError).
		deprecated(m.Binding.Deprecated)
}

// noteIterators points from a method to those beside it.
func (f *file) noteIterators(doc *comment, m *model.Method) {
	if m.OnlyStreams() {
		doc.also("It yields a stream, which leaving the loop closes. ", endsWithError)
		return
	}
	if m.All != nil {
		doc.also("It returns one page; ", f.names.iterators[m.All], " yields the items of all.")
	}
	if m.Stream != nil {
		doc.also("To stream the response, call ", f.names.iterators[m.Stream], " instead.")
	}
	if m.Wait != nil {
		doc.also("It may only start the operation; ", f.names.waiters[m], " waits for its end.")
	}
}
