package ir

import (
	"slices"
	"unicode/utf8"
)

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

// A jsonWriter builds compact JSON with its keys in the order they are written.
// The methods that take a key leave out an empty value.
type jsonWriter struct {
	buf  []byte
	keys []string // each that key wrote, once
}

// next separates a value from the one before it.
func (w *jsonWriter) next() {
	if n := len(w.buf); n > 0 && w.buf[n-1] != '{' && w.buf[n-1] != '[' && w.buf[n-1] != ':' {
		w.buf = append(w.buf, ',')
	}
}

func (w *jsonWriter) open(bracket byte) {
	w.next()
	w.buf = append(w.buf, bracket)
}

func (w *jsonWriter) close(bracket byte) { w.buf = append(w.buf, bracket) }

func (w *jsonWriter) raw(text string) {
	w.next()
	w.buf = append(w.buf, text...)
}

func (w *jsonWriter) string(text string) {
	w.next()
	w.buf = AppendString(w.buf, text)
}

// key starts a member that the format defines.
func (w *jsonWriter) key(key string) *jsonWriter {
	if !slices.Contains(w.keys, key) {
		w.keys = append(w.keys, key)
	}
	return w.name(key)
}

// name starts a member whose name is the source's.
func (w *jsonWriter) name(name string) *jsonWriter {
	w.string(name)
	w.buf = append(w.buf, ':')
	return w
}

func (w *jsonWriter) text(key, text string) {
	if text != "" {
		w.key(key).string(text)
	}
}

func (w *jsonWriter) literal(key, text string) {
	if text != "" {
		w.key(key).raw(text)
	}
}

func (w *jsonWriter) flag(key string, set bool) {
	if set {
		w.key(key).raw("true")
	}
}

func (w *jsonWriter) texts(key string, texts []string) { writeList(w, key, texts, w.string) }

func writeList[T any](w *jsonWriter, key string, items []T, write func(T)) {
	if len(items) == 0 {
		return
	}
	w.key(key).open('[')
	for _, item := range items {
		write(item)
	}
	w.close(']')
}
