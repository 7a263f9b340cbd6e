package diff

import (
	"reflect"

	"github.com/tangram-gen/tangram-gen/ir"
)

func (c *comparer) polling(place string, old, next *ir.Polling) {
	switch {
	case old == nil && next == nil:
	case old == nil:
		c.add(Compatible, "polling.added", place, "it now has a method that waits")
	case next == nil:
		c.add(Breaking, "polling.removed", place, "its method that waits is gone")
	default:
		if old.Result == nil && next.Result != nil {
			c.add(Breaking, "polling.changed", place, "its method that waits now has a result, which changes its type")
		} else {
			c.result(place+" (waiting)", &ir.Binding{Result: old.Result}, &ir.Binding{Result: next.Result})
		}
		was, is := *old, *next
		was.Result, is.Result = nil, nil
		if !reflect.DeepEqual(was, is) {
			c.add(Compatible, "polling.changed", place, "it is polled in another way")
		}
	}
}
