package tangram

import "io"

// Inside the runtime a JSON value is an any that holds nil, bool, string,
// json.Number, []any, *object or, in an input, File.

// An object is a JSON object that keeps the order of its members, because the
// order is visible in paths, headers and forms.
type object struct {
	members []member
}

type member struct {
	key   string
	value any
}

func (o *object) get(key string) (any, bool) {
	for _, m := range o.members {
		if m.key == key {
			return m.value, true
		}
	}
	return nil, false
}

// add appends a member whose key the object does not have yet.
func (o *object) add(key string, value any) {
	o.members = append(o.members, member{key, value})
}

// A File is an upload. Its Body is streamed, and the caller closes it.
type File struct {
	Name        string
	ContentType string // optional
	Body        io.Reader
}
