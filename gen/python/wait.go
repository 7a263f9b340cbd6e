package python

import (
	"fmt"
	"slices"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// waiterNames names the methods of r that wait. They yield to taken, which holds its other names.
func waiterNames(r *model.Resource, taken []string) map[*model.Method]string {
	return model.SettleWaiters(model.NewScope(methodCasing, taken...), r.Methods())
}

// waiter returns the method that waits for what plain starts.
func waiter(plain method, name string) method {
	m := method{Method: plain.Method, name: name, keywords: slices.Clone(plain.keywords), waits: true}
	about := doc{fmt.Sprintf("Like `%s`, but wait until the operation ends, and return what it produces.", plain.name)}
	about = about.say(fmt.Sprintf("`%s` is the seconds to wait, and `%s` bounds each request.", optionKeyword(m, "wait_timeout"), timeoutKeyword(m)))
	m.docstring = about.deprecated(m.Binding.Deprecated).render("        ")
	return m
}
