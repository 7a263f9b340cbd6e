package golang

import (
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// emitWaiter emits the method that waits for what m starts.
func (f *file) emitWaiter(receiver string, m *model.Method) {
	name := f.names.waiters[m]
	doc := f.doc().say(name, " is like [", receiver, ".", f.names.methods[m], "], but waits until the operation ends, and").
		also("returns what it produces. [tangram.WithWaitTimeout] or ctx sets the deadline.")
	if r := m.Binding.Polling.Result; r != nil && r.Encoding == ir.Binary {
		doc.also("The caller must close the result.")
	}
	f.startMethod(doc.deprecated(m.Binding.Deprecated), receiver, name, m)
	f.emitInvocation(m, "InvokeAndWait", f.resultType(m.AsWaiting()))
}
