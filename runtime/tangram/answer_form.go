package tangram

import (
	"encoding/json"
	"net/url"
	"strings"
	"unicode/utf8"
)

// parseForm reads a form-encoded answer, given the types of its declared fields.
func parseForm(text string, types map[string]string) (*object, bool) {
	var names []string
	values := map[string][]any{}
	for field := range strings.FieldsFuncSeq(strings.TrimSpace(text), func(c rune) bool { return c == '&' }) {
		name, value, ok := splitFormField(field)
		if !ok {
			return nil, false
		}
		if values[name] == nil {
			names = append(names, name)
		}
		values[name] = append(values[name], formValue(value, strings.TrimSuffix(types[name], "[]")))
	}
	form := new(object)
	for _, name := range names {
		if all := values[name]; len(all) > 1 || strings.HasSuffix(types[name], "[]") {
			form.add(name, all)
		} else {
			form.add(name, all[0])
		}
	}
	return form, true
}

func splitFormField(field string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(field, "=")
	name, nameErr := url.QueryUnescape(name)
	value, valueErr := url.QueryUnescape(value)
	return name, value, ok && nameErr == nil && valueErr == nil && utf8.ValidString(name) && utf8.ValidString(value)
}

// formValue leaves a value that is not of its declared type a string.
func formValue(text, declared string) any {
	switch {
	case declared == "boolean" && (text == "true" || text == "false"):
		return text == "true"
	case declared == "number" && isNumber(text):
		return json.Number(text)
	}
	return text
}
