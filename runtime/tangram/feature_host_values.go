package tangram

import (
	"encoding/json"
	"slices"
	"strings"
)

// ReadableBody makes a raw request's body of JSON or of a form a value, as a scope does, so that [HostCall.ValuesOf] can look into it.
func ReadableBody() Option { return addScopes([]*scope{{}}, nil) }

// ValuesOf returns what a server may take the validated call to give for a name, which is one that a rule could have or
// a path below a whole body. It has a list for each place where a server may find the name, since that may lead through
// lists. A value that is missing there is null. With opaque, the body may have more that cannot be searched.
func (h *HostCall) ValuesOf(name string) (places [][]json.RawMessage, opaque bool, err error) {
	c := h.c
	look := func(e *entry, sent sentValues) {
		l := limitPlan{limit: &limit{name: name}, location: e.locate(name)}
		if whole := e.locate(wholeBody + "." + name); l.inputs == nil && whole.inputs != nil && whole.inputs[0].In == inBody {
			l.location = whole
		} else if l.inputs == nil { // a field that is not declared
			steps := strings.Split(name, ".")
			l.head, l.path = steps[0], steps[1:]
		}
		for i := range sent {
			if path, reaches := l.pathIn(e, &sent[i]); reaches {
				if values := valuesBelow(sent[i].value, path); slices.ContainsFunc(values, isGiven) {
					places = append(places, values)
				}
			}
		}
		opaque = opaque || hidesFields(c, e)
	}
	e, sent, path := c.entry, sentBy(c), c.entry.Path
	var others []*entry
	if e.isRaw() {
		look(e, sent)
		others, err = c.table.reachedBy(e.Method, path, c.baseURL)
	} else {
		look(e.declared, sent)
		if others, err = c.table.overlapping(e, c.args); len(others) > 0 {
			path, _ = e.spell(c.args, false)
			path = e.Server.Suffix + path
		}
	}
	for _, other := range others {
		look(other, sent.withPath(other, path))
	}
	return places, opaque, err
}

func isGiven(value json.RawMessage) bool { return string(value) != "null" }

// valuesBelow follows a path through lists and twins.
func valuesBelow(value any, path []string) (values []json.RawMessage) {
	if items, isList := value.([]any); isList {
		for _, item := range items {
			values = append(values, valuesBelow(item, path)...)
		}
		return values
	}
	if len(path) == 0 {
		return append(values, appendJSON(nil, replaceFiles(value, describeFile)))
	}
	if memberOf(value, path[0]) == nil {
		values = append(values, json.RawMessage("null"))
	}
	for _, m := range membersOf(value) {
		if areTwins(m.key, path[0]) {
			values = append(values, valuesBelow(m.value, path[1:])...)
		}
	}
	return values
}
