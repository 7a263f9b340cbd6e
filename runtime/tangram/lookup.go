package tangram

import "slices"

// valueAt returns the value at a path of property names, or nil.
func valueAt(v any, path []string) any {
	for _, name := range path {
		v = memberOf(v, name)
	}
	return v
}

// withValueAt returns a copy of v that has value at path.
func withValueAt(v any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	o := &object{members: slices.Clone(membersOf(v))}
	if i := slices.IndexFunc(o.members, func(m member) bool { return m.key == path[0] }); i >= 0 {
		o.members[i].value = withValueAt(o.members[i].value, path[1:], value)
	} else {
		o.add(path[0], withValueAt(nil, path[1:], value))
	}
	return o
}

// withoutValueAt returns a copy of v that has nothing at path.
func withoutValueAt(v any, path []string) any {
	last := len(path) - 1
	others := slices.DeleteFunc(slices.Clone(membersOf(valueAt(v, path[:last]))), func(m member) bool { return m.key == path[last] })
	return withValueAt(v, path[:last], &object{members: others})
}

// setInputAt sets a value in the input, wherever the caller put its field.
func (x *exchange) setInputAt(path []string, value any) {
	x.input = withValueAt(x.input, x.inputPath(path), value).(*object)
}

// inputPath leads into "body" if the caller gave a flattened field there.
func (x *exchange) inputPath(path []string) []string {
	in := x.entry.byName[path[0]]
	if in != nil && in.In == inField && x.entry.byName[wholeBody] == nil && valueAt(x.input, []string{wholeBody, in.Wire}) != nil {
		return slices.Concat([]string{wholeBody, in.Wire}, path[1:])
	}
	return path
}

// textAt returns the JSON text at a path of property names, or nil.
func textAt(data []byte, path []string) []byte {
	for _, name := range path {
		members, _ := splitObject(data) // what is not an object has none
		data = members[name]
	}
	return data
}

// parseAt returns the value at a path in JSON text, or nil.
func parseAt(data []byte, path []string) any {
	v, _ := parseJSON(textAt(data, path), maxScanDepth)
	return v
}

// splitArray returns the text of each item of an array, as parts of data.
func splitArray(data []byte) (items [][]byte, ok bool) {
	s := newScanner(data, maxScanDepth)
	if s.peek() != '[' {
		return nil, false
	}
	for more := s.enter(']'); more; more = s.next(']') {
		items = append(items, s.skip())
	}
	return items, s.finish() == nil
}
