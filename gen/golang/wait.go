package golang

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// emitWaiter emits the method that waits for what m starts.
func (g *generator) emitWaiter(f *jen.File, receiver string, m *model.Method) {
	name := g.names.waiters[m]
	text := fmt.Sprintf("%s is like [%s.%s], but waits until the operation ends, and\n"+
		"returns what it produces. [tangram.WithWaitTimeout] or ctx sets the deadline.", name, receiver, g.names.methods[m])
	if r := m.Binding.Polling.Result; r != nil && r.Encoding == ir.Binary {
		text += "\nThe caller must close the result."
	}
	s := comment{}.say(text).deprecated(m.Binding.Deprecated).above(f.Group).Func().Params(jen.Id("r").Id(receiver)).Id(name)
	g.emitInvocation(s, m, "InvokeAndWait", g.resultType(m.AsWaiting()))
}
