package tangram

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"
	"unicode/utf8"
)

// CodecForm writes and reads application/x-www-form-urlencoded.
var CodecForm = newPart("codec/form", formCodec{})

type formCodec struct{}

const formType = "application/x-www-form-urlencoded"

func (formCodec) encode(c *call, r *request) error {
	spec, form := c.entry.Body, pairList{clears: true}
	form.writeForm(r.body, spec.Fields)
	return setData(c.operation, r, []byte(form.join(stringOf(r.body), "&")), cmp.Or(r.contentType, concreteType(spec.ContentType, formType)))
}

// decode reads an answer by the types of its declared fields.
func (formCodec) decode(c *call, text []byte) ([]byte, bool) {
	types := c.entry.ResultForm
	var names []string
	values := map[string][]any{}
	for field := range strings.FieldsFuncSeq(strings.TrimSpace(string(text)), func(r rune) bool { return r == '&' }) {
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
	return appendJSON(nil, form), true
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
