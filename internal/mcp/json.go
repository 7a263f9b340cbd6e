package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// Arguments and results stay JSON text from end to end, and are taken apart one
// level at a time, so that every number keeps its digits and every object its order.

// A member is one of an object's, or an array's item.
type member struct {
	key   string
	value json.RawMessage
}

// kindOf returns the first byte of a value, which tells an object, an array and a string apart.
func kindOf(value json.RawMessage) byte {
	if value = bytes.TrimSpace(value); len(value) == 0 {
		return 'n'
	}
	return value[0]
}

// split returns the members of a valid object or array, and nothing for another value.
func split(value json.RawMessage) (members []member) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	open, _ := decoder.Token() // nil if there is none
	for (open == json.Delim('{') || open == json.Delim('[')) && decoder.More() {
		var m member
		if open == json.Delim('{') {
			key, _ := decoder.Token() // after a fault Decode fails too
			m.key, _ = key.(string)
		}
		if decoder.Decode(&m.value) != nil {
			break
		}
		members = append(members, m)
	}
	return members
}

// join is the inverse of split.
func join(kind byte, members []member) json.RawMessage {
	value := []byte{kind}
	for i, m := range members {
		if i > 0 {
			value = append(value, ',')
		}
		if kind == '{' {
			value = append(ir.AppendString(value, m.key), ':')
		}
		value = append(value, m.value...)
	}
	if kind == '{' {
		return append(value, '}')
	}
	return append(value, ']')
}

func keysOf(members []member) []string {
	keys := make([]string, len(members))
	for i, m := range members {
		keys[i] = m.key
	}
	return keys
}

// marshal writes one of this package's own values, which always have a JSON form.
func marshal(value any) json.RawMessage {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(buf.Bytes())
}

// argumentsOf returns the members of a call's arguments.
func argumentsOf(arguments json.RawMessage) ([]member, error) {
	if kind := kindOf(arguments); kind != '{' && kind != 'n' {
		return nil, refuse(tangram.CodeInvalidArguments, "the arguments must be a JSON object")
	}
	return split(arguments), nil
}

// A parameter is an argument that a catalog tool takes.
type parameter struct {
	name string
	into any
	want string // what it must be, in words
}

// bind reads the arguments into the parameters, of which the first is required.
func bind(arguments json.RawMessage, parameters ...parameter) error {
	members, err := argumentsOf(arguments)
	if err != nil {
		return err
	}
	names := make([]string, len(parameters))
	for i, p := range parameters {
		names[i] = p.name
	}
	for _, m := range members {
		i := slices.Index(names, m.key)
		if i < 0 {
			return unknownArgument(m.key, names)
		}
		if err := parameters[i].read(m.value); err != nil {
			return err
		}
	}
	if first := parameters[0]; !slices.Contains(keysOf(members), first.name) {
		return refuse(tangram.CodeInvalidArguments, "%q is required, and must be %s", first.name, first.want)
	}
	return nil
}

func (p parameter) read(value json.RawMessage) error {
	err := json.Unmarshal(value, p.into)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return refuse(tangram.CodeInvalidArguments, "%q must be %s", p.name, p.want)
	}
	return err
}

func unknownArgument(name string, names []string) error {
	hint := ""
	if slices.Contains(names, "input") {
		hint = `; the action's own inputs go inside "input"`
	}
	return refuse(tangram.CodeInvalidArguments, "%q is not an argument of this tool, which takes %s%s", name, strings.Join(names, ", "), hint)
}
