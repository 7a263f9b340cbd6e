package tangram

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A sentValue is a top-level name and value of a request, as a server may read it.
type sentValue struct {
	in, name string
	value    any
	input    *inputSpec // if it is known to be one
}

// isFor reports whether a server takes v as the value of an input.
func (v *sentValue) isFor(in *inputSpec) bool {
	if v.input != nil {
		return v.input == in
	}
	return v.in == in.In && (in.In == inBody || in.hasWire(v.name))
}

func (v *sentValue) isInputOf(e *entry) bool { return slices.ContainsFunc(e.Inputs, v.isFor) }

// mayBe reports whether a server may take v for a name, which some of e's inputs have.
func (v *sentValue) mayBe(e *entry, name string, inputs []*inputSpec) bool {
	for _, in := range inputs {
		if v.isFor(in) || in.Wire != name && areTwins(v.name, in.Wire) && !v.isInputOf(e) {
			return true
		}
	}
	return areTwins(v.name, name)
}

// areTwins reports whether a server may take one name for the other. Servers ignore letter case, read
// projectId or project.id as project_id, make one value of owner, owner[], owner[x], [owner] and owner]x,
// and end a name at a NUL.
func areTwins(a, b string) bool {
	for first := true; ; first = false {
		var x, y rune
		x, a = nextLetter(a, first)
		y, b = nextLetter(b, first)
		if x != y || x < 0 {
			return min(x, y) < 0 && (x == y || max(x, y) == '[')
		}
	}
}

// nextLetter returns '[' for any brackets between two letters, and -1 at the end of a name.
func nextLetter(name string, first bool) (letter rune, rest string) {
	bracket := false
	for i, c := range name {
		switch c {
		case 0:
			return -1, ""
		case '_', '-', '.', ' ':
		case '[', ']':
			bracket = !first
		default:
			if bracket {
				return '[', name[i:]
			}
			_, size := utf8.DecodeRuneInString(name[i:])
			return unicode.ToLower(unicode.ToUpper(c)), name[i+size:]
		}
	}
	return -1, ""
}

type sentValues []sentValue

// sentBy returns all that a validated call sends, but for credentials and the path of a raw request.
func sentBy(c *call) sentValues {
	e := c.entry
	sent := make(sentValues, 0, len(c.args.params)+len(membersOf(c.args.body))+len(c.header)+1)
	for _, arg := range c.args.params {
		sent = sent.withArgument(arg)
	}
	for _, d := range e.Adaptation.Defaults {
		if in := e.byName[d.Input]; in != nil && !sent.has(in) {
			sent = sent.withArgument(argument{in, parseAt(d.Value, nil)})
		}
	}
	if e.template.query != nil {
		sent = sent.withFields(inQuery, e.fixedQuery("\x00"))
		sent = slices.DeleteFunc(sent, func(v sentValue) bool { return !e.isRaw() && v.input == nil && v.value == "\x00" })
	}
	if c.extras.query != nil {
		sent = sent.withExtraQuery(c.extras.query)
	}
	for _, headers := range [...]map[string]string{e.Headers, c.header} {
		for name, value := range headers {
			sent = sent.with(sentValue{in: inHeader, name: name, value: value}, serialization{})
		}
	}
	if c.args.hasBody {
		sent = sent.withBody(e, c.args.body)
	}
	return sent
}

func (sent sentValues) has(in *inputSpec) bool {
	for i := range sent {
		if sent[i].isFor(in) {
			return true
		}
	}
	return false
}

func (sent sentValues) withArgument(arg argument) sentValues {
	v := sentValue{arg.In, arg.Wire, arg.value, arg.inputSpec}
	if arg.In != inQueryString {
		return sent.with(v, arg.serialization)
	}
	sent = append(sent, v)
	for _, m := range membersOf(arg.value) {
		sent = append(sent, sentValue{in: inQuery, name: m.key, value: m.value})
	}
	return sent.withFields(inQuery, stringOf(arg.value))
}

// with adds a value, and what else a server may find in it when it is written in a style.
func (sent sentValues) with(v sentValue, s serialization) sentValues {
	sent = append(sent, v)
	items, isList := v.value.([]any)
	switch {
	case s.Style == "json" || s.Style == "deepObject" && !s.AllowReserved:
	case v.in == inHeader && strings.EqualFold(v.name, "Cookie"):
		return sent.withFields(inCookie, plainText(v.value))
	case v.in == inHeader && strings.Trim(stringOf(v.value), " ") != stringOf(v.value):
		v.value = strings.Trim(stringOf(v.value), " ")
		sent = append(sent, v)
	case v.in == inCookie && strings.Contains(stringOf(v.value), "%"): // which is sent as it is
		v.value = decodePath(stringOf(v.value))
		sent = append(sent, v)
	case s.AllowReserved && v.in != inPath && strings.ContainsAny(plainText(v.value), ";%"):
		var written pairList
		written.write(v.name, v.value, s)
		sent = sent.withFields(v.in, written.join("", "&"))
	case isList && s.Style != "" && (!s.Explode || v.in == inPath || v.in == inHeader):
		separator := delimiter(s.Style, verbatim)
		if slices.ContainsFunc(items, func(item any) bool { return strings.Contains(stringOf(item), separator) }) {
			v.value = anyOf(strings.Split(strings.Join(mapItems(items, plainText), separator), separator))
			sent = append(sent, v)
		}
	case s.Explode && v.in != inHeader && (v.in != inPath || s.Style == "matrix"):
		for _, m := range membersOf(v.value) {
			sent = append(sent, sentValue{in: v.in, name: m.key, value: m.value})
		}
	}
	return sent
}

func anyOf(texts []string) (items []any) {
	for _, text := range texts {
		items = append(items, text)
	}
	return items
}

// withFields adds those of an escaped query or a Cookie header. Some servers split a query at ";", and some do not.
func (sent sentValues) withFields(in, text string) sentValues {
	fields := strings.FieldsFunc(text, func(c rune) bool { return c == '&' || c == ';' })
	if in != inCookie && strings.Contains(text, ";") {
		fields = append(fields, strings.Split(text, "&")...)
	}
	for _, field := range fields {
		if in != inCookie {
			field = strings.ReplaceAll(field, "+", " ")
		}
		if name, value, _ := strings.Cut(field, "="); name != "" {
			sent = append(sent, sentValue{in: in, name: strings.TrimSpace(decodePath(name)), value: decodePath(value)})
		}
	}
	return sent
}

// withExtraQuery replaces parameters as renderExtraQuery does. An object that loses a member counts as not sent.
func (sent sentValues) withExtraQuery(extra *object) sentValues {
	for _, m := range extra.members {
		sent = slices.DeleteFunc(sent, func(v sentValue) bool {
			inPieces := typeOf(v.value)&(typeObject|typeArray) != 0 && strings.HasPrefix(m.key, v.name+"[") || memberOf(v.value, m.key) != nil
			return v.in == inQuery && (v.name == m.key || inPieces)
		})
		for _, value := range itemsOf(m.value) {
			sent = append(sent, sentValue{in: inQuery, name: m.key, value: value})
		}
	}
	return sent
}

func (sent sentValues) withBody(e *entry, body any) sentValues {
	sent = append(sent, sentValue{in: inBody, value: body})
	for _, m := range membersOf(body) {
		v := sentValue{in: inField, name: m.key, value: m.value}
		if items, isList := m.value.([]any); isList && len(items) == 0 && e.Body.Encoding != "json" {
			v.value = nil // which a form cannot tell from no value
		}
		if e.Body.Encoding == "xml" && strings.HasPrefix(m.key, "@") {
			sent = append(sent, sentValue{name: m.key[1:], value: v.value}) // an attribute is a twin
		}
		if e.Body.Encoding == "json" {
			sent = append(sent, v)
		} else {
			sent = sent.with(v, e.Body.Fields[m.key])
		}
	}
	return sent
}

// hidesFields reports whether a server may find fields in the call's body that sentBy does not,
// if it takes the request for the given action.
func hidesFields(c *call, action *entry) bool {
	if !c.args.hasBody || c.args.body == "" {
		return false
	}
	spec, label := c.entry.Body, c.header["Content-Type"]
	for _, arg := range c.args.params {
		if label == "" && arg.In == inContentType {
			label = plainText(arg.value)
		}
	}
	written := spec.Encoding
	if file, isFile := c.args.body.(File); isFile {
		written, label = "binary", cmp.Or(label, file.mediaType(spec.ContentType))
	} else if written != "json" && typeOf(c.args.body) != typeObject {
		written = "text"
	}
	read := encodingOf(cmp.Or(label, spec.ContentType))
	if read == "" && action.Body != nil && slices.Contains([]string{"json", "form", "multipart"}, action.Body.Encoding) {
		read = action.Body.Encoding
	}
	return read != "" && (read != written || hasOtherCharset(cmp.Or(label, spec.ContentType)))
}

var plainCharset = &pattern{expression: `charset="?(utf-?8|us-ascii|iso-8859-\d+|windows-125\d)"?\s*(;|$)`}

// hasOtherCharset reports whether a label may make a server read ASCII as other text, as UTF-7 does.
func hasOtherCharset(label string) bool {
	label = strings.ToLower(label)
	return strings.Contains(label, "charset") && strings.Contains(plainCharset.regexp().ReplaceAllString(label, ";"), "charset")
}

// encodingOf returns that of a media type in which servers look for fields, or "".
func encodingOf(mediaType string) string {
	switch base := baseMediaType(mediaType); {
	case kindOf(base) == KindJSON:
		return "json"
	case base == formType:
		return "form"
	case strings.HasPrefix(base, "multipart/"):
		return "multipart"
	}
	return ""
}

// withPath returns the values as a server reads them that routes an escaped path to e. If the path
// cannot be read so, they have no path values, which no pin or rule that needs one accepts.
func (sent sentValues) withPath(e *entry, escaped string) sentValues {
	var read sentValues
	for _, v := range sent {
		if v.in != inPath {
			v.input = nil
			read = append(read, v)
		}
	}
	route, variables := e.routeExpression()
	for _, text := range []string{escaped, decodePath(escaped), decodePath(decodePath(escaped))} {
		if match := route.FindStringSubmatch(text); match != nil {
			for i, name := range variables {
				if text == escaped {
					match[i+1] = decodePath(match[i+1])
				}
				read = append(read, sentValue{in: inPath, name: name, value: match[i+1]})
			}
			break
		}
	}
	return read
}

// routeExpression matches the entry's path, below any end of its server's, and captures its variables.
func (e *entry) routeExpression() (route *regexp.Regexp, variables []string) {
	var expression, ending string
	for segment := range strings.FieldsFuncSeq(e.Server.path(), func(c rune) bool { return c == '/' }) {
		expression = "(?:" + expression + "/" + regexp.QuoteMeta(segment) + ")?"
	}
	for i, part := range e.template.path {
		if i == len(e.template.path)-1 && part.variable == "" {
			part.literal, ending = strings.TrimSuffix(part.literal, "/"), `(?:[.;][^/]*)?`
		}
		expression += regexp.QuoteMeta(part.literal)
		if part.variable == "" {
			continue
		}
		variables = append(variables, part.variable)
		if slices.ContainsFunc(e.Inputs, func(in *inputSpec) bool { return in.Slash == "keep" && in.Wire == part.variable }) {
			expression += "(.+)"
		} else {
			expression += "([^/]+)"
		}
	}
	return regexp.MustCompile("(?is)^" + expression + ending + "/?$"), variables // its literals are escaped, and so ASCII
}

// readings returns the texts that servers may see in a path value: a proxy may decode it again.
func readings(value any) (texts []string) {
	for _, text := range pieces(value, false, verbatim) {
		texts = append(texts, strings.ReplaceAll(decodePath(decodePath(text)), `\`, "/"))
	}
	return texts
}

// climbs reports whether a reading has a ".." segment.
func climbs(text string) bool {
	for segment := range strings.SplitSeq(text, "/") {
		if bareSegment(segment) == ".." {
			return true
		}
	}
	return false
}

// bareSegment returns a segment without the parameters and blanks that some servers drop.
func bareSegment(segment string) string {
	segment, _, _ = strings.Cut(segment, ";")
	return strings.TrimSpace(segment)
}

// movesPlace says how a path value could put something else in the place of one of the inputs, or returns "".
func (sent sentValues) movesPlace(e *entry, inputs []*inputSpec) string {
	for i := range sent {
		v := &sent[i]
		if text, isText := v.value.(string); v.in != inPath || isText && !strings.ContainsAny(text, `./\%; `) {
			continue
		}
		place := e.placeOf(v.name)
		precedes := slices.ContainsFunc(inputs, func(in *inputSpec) bool { return in.In == inPath && place < e.placeOf(in.Wire) })
		for _, text := range readings(v.value) {
			if climbs(text) {
				return v.name + ` must not have ".." as a path segment`
			} else if precedes && strings.Contains(text, "/") {
				return v.name + " must not hold a slash"
			} else if bare := bareSegment(text); precedes && (bare == "" || bare == ".") {
				return v.name + " must not be a segment that a server may drop"
			}
		}
	}
	return ""
}

// placeOf returns the position of a variable in the path, or one after all if it is in the path's query.
func (e *entry) placeOf(variable string) int {
	if i := slices.IndexFunc(e.template.path, func(p templatePart) bool { return p.variable == variable }); i >= 0 {
		return i
	}
	return len(e.template.path)
}
