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
func AppendString(buf []byte, text string) []byte { return appendString(buf, text, false) }

// appendString is [AppendString] or, if standard is set, spells the string as encoding/json does.
func appendString(buf []byte, text string, standard bool) []byte {
	const hex, named, names = "0123456789abcdef", "\"\\\n\r\t\b\f", `"\nrtbf`
	buf = append(buf, '"')
	for {
		plain := plainPrefix(text)
		buf, text = append(buf, text[:plain]...), text[plain:]
		if text == "" {
			return append(buf, '"')
		}
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		invalid, unseen := r == utf8.RuneError && size == 1, r == 0x7f || r == 0x85 || r == 0xfeff
		switch i := strings.IndexRune(named, r); {
		case r == '"' || r == '\\' || r == '\n' || standard && i >= 0:
			buf = append(buf, '\\', names[i])
		case r < ' ' || r == 0x2028 || r == 0x2029 || standard && invalid || !standard && unseen:
			buf = append(buf, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		default:
			buf = utf8.AppendRune(buf, r)
		}
	}
}

// plainPrefix returns how many bytes at the start of text are printable ASCII that JSON does not escape.
func plainPrefix(text string) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	n := 0
	for ; n+8 <= len(text); n += 8 {
		s := text[n : n+8]
		x := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		// Eight at a time: one of these sets the high bit of a byte that is not plain.
		if (x|(x+ones)|(x-' '*ones)|((x^'"'*ones)-ones)|((x^'\\'*ones)-ones))&highs != 0 {
			break
		}
	}
	for n < len(text) && ' ' <= text[n] && text[n] <= '~' && text[n] != '"' && text[n] != '\\' {
		n++
	}
	return n
}
