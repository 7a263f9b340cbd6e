package typescript

import "github.com/tangram-gen/tangram-gen/gen/model"

const pollingPart = "pager/polling"

// waitingForm returns the way to call m that waits for what it starts.
func (g *generator) waitingForm(m *model.Method) form {
	doc := comment{"Like `" + g.names.methods[m] + "`, but waits until the operation ends, and returns what it produces.", "The option `waitTimeout` sets the deadline."}
	return form{
		name: g.names.waiters[m], part: pollingPart, doc: doc.deprecated(m.Binding.Deprecated),
		signature: g.signature(m, "Promise<"+g.resultType(m.AsWaiting())+">"),
	}
}
