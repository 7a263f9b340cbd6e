package tangram

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

// addStyled writes an argument in any place and any of OpenAPI's styles.
func (r *request) addStyled(arg argument) {
	switch arg.In {
	case inPath:
		r.addPathValue(arg)
	case inQuery:
		r.query.write(arg.Wire, arg.value, arg.serialization)
	case inQueryString:
		r.addQueryString(arg)
	case inHeader:
		if arg.Style == "json" {
			r.header[arg.Wire] = []string{asciiJSON(arg.value)}
		} else {
			r.header[arg.Wire] = []string{r.headerText(arg)}
		}
	case inCookie:
		r.headerText(arg)
		r.cookies.write(arg.Wire, arg.value, arg.serialization)
	case inContentType:
		r.contentType = r.headerText(arg)
	}
}

func (r *request) addPathValue(arg argument) {
	r.checkPathValue(arg, pieces(arg.value, false, verbatim)...)
	e := strictly
	if arg.AllowReserved {
		e = reservedPath
	}
	if arg.Slash == "keep" {
		e += keepSlash
	}
	value := arg.value
	if text, ok := value.(string); ok && arg.InQuotes {
		value = strings.ReplaceAll(text, "'", "''")
	}
	r.variables = append(r.variables, pair{arg.Wire, expand(arg.Wire, value, arg.serialization, e)})
}

func (r *request) headerText(arg argument) string {
	text := expand(arg.Wire, arg.value, arg.serialization, verbatim)
	if hasControl(text) {
		r.reject(arg.Name, controlFault)
	}
	return text
}

func (r *request) addQueryString(arg argument) {
	switch {
	case arg.Style == "json":
		r.rawQuery = strictly.apply(string(appendJSON(nil, arg.value)))
	case typeOf(arg.value) == typeObject:
		r.query.writeForm(arg.value, nil)
	default:
		r.rawQuery = literally.apply(plainText(arg.value))
	}
}

// asciiJSON is JSON for a header, whose bytes servers read as Latin-1 or refuse.
func asciiJSON(v any) string {
	var text []byte
	for _, unit := range utf16.Encode([]rune(string(appendJSON(nil, v)))) {
		if unit < 0x7f {
			text = append(text, byte(unit))
		} else {
			text = fmt.Appendf(text, `\u%04x`, unit)
		}
	}
	return string(text)
}

// joinInner turns the arrays inside an array into texts, with one of the delimiters for each level.
func joinInner(v any, delimiters string) any {
	items, ok := v.([]any)
	if !ok || delimiters == "" {
		return v
	}
	joined := make([]any, len(items))
	for i, item := range items {
		joined[i] = strings.Join(mapItems(joinInner(item, delimiters[1:]), plainText), delimiters[:1])
	}
	return joined
}

// pieces returns the escaped items of an array, the keys and values of an
// object (as key=value if exploded), or the one text of anything else.
func pieces(v any, explode bool, e escaping) []string {
	o, ok := v.(*object)
	if !ok {
		return mapItems(v, func(item any) string { return e.apply(plainText(item)) })
	}
	var texts []string
	for _, m := range o.members {
		key, value := e.apply(m.key), e.apply(plainText(m.value))
		switch {
		case m.value == nil:
		case explode:
			texts = append(texts, key+"="+value)
		default:
			texts = append(texts, key, value)
		}
	}
	return texts
}

// expand writes a value in the styles of paths and headers: simple, label, matrix and the delimited ones.
func expand(name string, v any, s serialization, e escaping) string {
	if s.Style == "json" {
		return e.apply(string(appendJSON(nil, v)))
	}
	prefix, separator := "", delimiter(s.Style, e)
	switch {
	case s.Style == "label" && s.Explode:
		prefix, separator = ".", "."
	case s.Style == "label":
		prefix = "."
	case s.Style == "matrix" && s.Explode && typeOf(v) == typeObject:
		prefix, separator = ";", ";"
	case s.Style == "matrix":
		prefix = ";" + strictly.apply(name) + "="
		if s.Explode {
			separator = prefix
		}
	case typeOf(v)&(typeArray|typeObject) == 0:
		return e.apply(plainText(v))
	}
	return prefix + strings.Join(pieces(joinInner(v, s.ItemDelimiters), s.Explode, e), separator)
}

// write adds a value in one of the styles of a query.
func (l *pairList) write(name string, v any, s serialization) {
	e := l.values
	if s.AllowReserved && e == strictly {
		e = reservedQuery
	}
	v = joinInner(v, s.ItemDelimiters)
	switch {
	case s.Style == "json":
		l.add(name, e.apply(string(appendJSON(nil, v))))
	case typeOf(v)&(typeArray|typeObject) == 0:
		l.add(name, e.apply(plainText(v)))
	case s.Style == "deepObject":
		l.writeDeep(name, v, e)
	case !s.Explode:
		l.add(name, strings.Join(pieces(v, false, e), delimiter(s.Style, e)))
	case typeOf(v) == typeArray:
		l.writeEach(name, v, e)
	default:
		for _, m := range membersOf(v) {
			l.writeEach(m.key, m.value, e)
		}
	}
}

func delimiter(style string, e escaping) string {
	switch style {
	case "spaceDelimited":
		return e.apply(" ")
	case "pipeDelimited":
		return e.apply("|")
	case "tabDelimited":
		return e.apply("\t")
	}
	return ","
}

func (l *pairList) writeEach(key string, v any, e escaping) {
	for _, item := range itemsOf(v) {
		if item != nil || l.clears {
			l.add(key, e.apply(plainText(item)))
		}
	}
}

func (l *pairList) writeDeep(key string, v any, e escaping) {
	switch v := v.(type) {
	case *object:
		for _, m := range v.members {
			l.writeDeep(key+"["+m.key+"]", m.value, e)
		}
	case []any:
		if len(v) == 0 && l.clears {
			l.add(key, "")
		}
		for i, item := range v {
			l.writeDeep(key+"["+strconv.Itoa(i)+"]", item, e)
		}
	default:
		l.writeEach(key, v, e)
	}
}

// writeForm adds each member of an object as a field of a form.
func (l *pairList) writeForm(v any, fields map[string]serialization) {
	for _, m := range membersOf(v) {
		s := fields[m.key]
		switch {
		case s.Style != "":
		case kindOf(s.ContentType) == KindJSON && typeOf(m.value) != typeString:
			s.Style = "json"
		case holdsObject(m.value):
			s.Style = "deepObject"
		default:
			s.Explode = true
		}
		l.write(m.key, m.value, s)
	}
}

func holdsObject(v any) bool { return typeOf(v) == typeObject || anyChild(v, holdsObject) }

const controlFault = "must not hold a line break or another control character"

func hasControl(s string) bool { return strings.ContainsFunc(s, isControl) }

func isControl(c rune) bool { return c < ' ' || c == 0x7f }
