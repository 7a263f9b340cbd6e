// Package errtype finds an error by its type. It stands in for errors.AsType, which would
// raise this module's go line to 1.26, and with it that of every module that has us as a tool.
package errtype

import "errors"

// As returns the first error in err's tree that is an E, and whether there is one.
func As[E error](err error) (E, bool) {
	var target E
	found := errors.As(err, &target)
	return target, found
}
