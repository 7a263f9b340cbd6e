package ir

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// A Value is compact JSON text. It is empty where there is no value.
type Value string

// ValueOf returns the JSON text of a string.
func ValueOf(text string) Value { return Value(AppendString(make([]byte, 0, 256), text)) }

// Text returns the string that v holds, if it holds one.
func (v Value) Text() (text string, ok bool) {
	if v == "" || v[0] != '"' {
		return "", false
	}
	if text, ok := v.plainText(); ok && utf8.ValidString(text) {
		return text, true
	}
	var unescaped string
	err := json.Unmarshal([]byte(v), &unescaped)
	return unescaped, err == nil
}

// plainText returns the string that v holds, if it is written with no escape, as most are.
func (v Value) plainText() (string, bool) {
	if len(v) < 2 || v[0] != '"' || v[len(v)-1] != '"' || strings.IndexByte(string(v), '\\') >= 0 {
		return "", false
	}
	return string(v[1 : len(v)-1]), true
}

// MarshalJSON implements [json.Marshaler].
func (v Value) MarshalJSON() ([]byte, error) {
	if v == "" {
		return []byte("null"), nil
	}
	return []byte(v), nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Value) UnmarshalJSON(data []byte) error {
	var compact bytes.Buffer
	err := json.Compact(&compact, data)
	*v = Value(compact.String())
	return err
}

// AppendString appends text as a JSON string. It escapes only what JSON
// demands and what is invisible or ends a line in some language.
func AppendString(buf []byte, text string) []byte {
	const hex = "0123456789abcdef"
	plain := 0
	for plain < len(text) && isPlain(text[plain]) {
		plain++
	}
	buf = append(append(buf, '"'), text[:plain]...)
	for _, r := range text[plain:] {
		switch {
		case r == '"' || r == '\\':
			buf = append(buf, '\\', byte(r))
		case r == '\n':
			buf = append(buf, `\n`...)
		case r < ' ' || r == 0x7f || r == 0x85 || r == 0x2028 || r == 0x2029 || r == 0xfeff:
			buf = append(buf, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		default:
			buf = utf8.AppendRune(buf, r)
		}
	}
	return append(buf, '"')
}

func isPlain(c byte) bool { return ' ' <= c && c <= '~' && c != '"' && c != '\\' }
