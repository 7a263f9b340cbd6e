package ir

import (
	"bytes"
	"encoding/json"
)

// JSON text is taken apart one level at a time, so that every number keeps its digits and every object its order.

// A Member is one member of a JSON object, or an item of an array, which has no key.
type Member struct {
	Key   string
	Value json.RawMessage
}

// FirstByte returns the byte that tells a JSON object, array and string apart. No text counts as null.
func FirstByte(value json.RawMessage) byte {
	value = bytes.TrimSpace(value)
	if len(value) == 0 {
		return 'n'
	}
	return value[0]
}

// Split returns the members of a valid object or array, and nothing for another value.
func Split(value json.RawMessage) (members []Member) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	open, _ := decoder.Token() // nil if there is none
	for (open == json.Delim('{') || open == json.Delim('[')) && decoder.More() {
		var m Member
		if open == json.Delim('{') {
			key, _ := decoder.Token() // after a fault Decode fails too
			m.Key, _ = key.(string)
		}
		if decoder.Decode(&m.Value) != nil {
			break
		}
		members = append(members, m)
	}
	return members
}

// Join is the inverse of [Split]. Open is '{' or '['.
func Join(open byte, members []Member) json.RawMessage {
	value := []byte{open}
	for i, m := range members {
		if i > 0 {
			value = append(value, ',')
		}
		if open == '{' {
			value = append(AppendString(value, m.Key), ':')
		}
		value = append(value, m.Value...)
	}
	if open == '{' {
		return append(value, '}')
	}
	return append(value, ']')
}

// Marshal returns plain data as compact JSON, with <, > and & as they are. It panics for a value that has no JSON form.
func Marshal(value any) json.RawMessage {
	text, err := marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

func marshal(value any) ([]byte, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}
