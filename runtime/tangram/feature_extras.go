package tangram

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// WithQuery sets a query parameter, once for each value, whether or not the operation
// declares it. It replaces an input of that name, and with no values leaves it out.
func WithQuery(name string, values ...string) Option {
	items := make([]any, len(values))
	for i, value := range values {
		items[i] = value
	}
	return func(c *config) {
		c.extras.query = c.withExtra(c.extras.query, "query parameter", name, items)
		c.addExtras, c.addExtraQuery = addExtras, renderExtraQuery
	}
}

// WithBodyField sets a top-level field of the body to a value that [Marshal] can write, or to a [File].
// It replaces a field of that name. An operation that declares no body is given one, in JSON
// unless [WithContentType] says otherwise; but a GET or a HEAD stays without.
func WithBodyField(name string, value any) Option {
	converted, err := toValue(value)
	return func(c *config) {
		if err != nil {
			c.reject("the body field %q cannot be written: %v", name, err)
		}
		c.extras.fields, c.addExtras = c.withExtra(c.extras.fields, "body field", name, converted), addExtras
	}
}

func (c *config) withExtra(extra *object, what, name string, value any) *object {
	if name == "" {
		c.reject("a %s needs a name", what)
	} else if isOverrideName(name) {
		c.reject("the %s %q %s", what, name, overrideFault)
	}
	return withValueAt(cmp.Or(extra, new(object)), []string{name}, value).(*object)
}

// WithContentType sends the body as another media type than the operation declares. An object is
// encoded to suit it, as JSON, a form or multipart parts; a string or a [File] is sent as it is.
func WithContentType(mediaType string) Option {
	return func(c *config) {
		if !isMediaType(mediaType) {
			c.reject("the content type %q is not a media type, such as application/json", mediaType)
		}
		c.extras.contentType, c.addExtras = mediaType, addExtras
	}
}

func isMediaType(text string) bool {
	kind, subtype, _ := strings.Cut(baseMediaType(text), "/")
	return isToken(kind) && isToken(subtype) && !hasControl(text)
}

// addExtras changes the validated arguments as the options ask.
func addExtras(c *call) error {
	if _, relayed := c.transport.(delegate); relayed && !c.entry.isRaw() {
		c.decision = Denied
		return c.entry.refuse(CodePolicyDenied, "a gateway sends an action only as its document describes it",
			"send it with Client.Do, which the operator can grant with --raw", nil)
	}
	if err := checkExtraQuery(c.operation); err != nil {
		return err
	}
	return addExtraBody(c)
}

// checkExtraQuery protects the query in an operation's own path, which some APIs route by.
func checkExtraQuery(op operation) error {
	if op.extras.query == nil || op.entry.isRaw() {
		return nil
	}
	_, fixed, _ := strings.Cut(cmp.Or(op.entry.Template, op.entry.Path), "?")
	for field := range strings.SplitSeq(fixed, "&") {
		name := queryName(field)
		given := slices.ContainsFunc(op.extras.query.members, func(m member) bool { return strings.EqualFold(m.key, name) })
		if given && !strings.Contains(field, "{") {
			return op.entry.fail(CodeInvalidArguments, "the query parameter "+name+" says which operation is called, and cannot be replaced", "")
		}
	}
	return nil
}

// protectPaging refuses an extra that replaces what a walk sets at one of paths, since each page would be the same.
func protectPaging(op operation, paths ...[]string) error {
	for _, path := range paths {
		if len(path) == 0 || op.entry.byName[path[0]] == nil {
			continue
		}
		in := op.entry.byName[path[0]]
		name, extra := in.Wire, op.extras.fields
		if in.In == inBody && len(path) > 1 {
			name = path[1]
		} else if in.In != inField {
			extra = op.extras.query
		}
		if extra != nil && slices.ContainsFunc(extra.members, func(m member) bool { return m.key == name }) {
			return op.entry.fail(CodeInvalidArguments, "a walk sets "+name+" for each page; give its first value as an input, not as an extra", "")
		}
	}
	return nil
}

func addExtraBody(c *call) error {
	e, body := *c.entry, c.args.body
	addsFields := c.extras.fields != nil && (e.Body != nil || !isRead(e.Method))
	if !addsFields && (c.extras.contentType == "" || !c.args.hasBody) {
		return nil
	}
	if addsFields {
		if body != nil && typeOf(body) != typeObject {
			return c.entry.invalid(Failure{c.entry.bodyPath(c.input), "type", "must be an object, to take more fields"})
		}
		for _, m := range c.extras.fields.members {
			body = withValueAt(body, []string{m.key}, m.value)
		}
	}
	if e.Body == nil || c.extras.contentType != "" {
		e.Body = e.Body.sentAs(c.extras.contentType, body)
	}
	c.entry = &e
	opened, err := openParts(c, body)
	c.args.body, c.args.hasBody = opened, true
	return err
}

// sentAs returns a copy of spec, which may be nil, for sending body as mediaType. That may be empty.
func (spec *bodySpec) sentAs(mediaType string, body any) *bodySpec {
	changed := *cmp.Or(spec, new(bodySpec))
	_, isFile := body.(File)
	_, isText := body.(string)
	changed.ContentType, changed.codec = mediaType, nil
	switch {
	case isFile:
		changed.Encoding = "binary"
	case isText:
		changed.Encoding = "text"
	case changed.Encoding == "xml" && strings.HasSuffix(baseMediaType(mediaType), "xml"):
	case baseMediaType(mediaType) == formType:
		changed.Encoding, changed.codec = "form", formCodec{}
	case strings.HasPrefix(baseMediaType(mediaType), "multipart/"), mediaType == "" && holdsFile(body):
		changed.Encoding, changed.codec = "multipart", multipartCodec{}
	default:
		changed.Encoding = "json"
	}
	return &changed
}

// renderExtraQuery puts the program's parameters into a rendered URL. A next-page link keeps those that it has.
func renderExtraQuery(c *call, r *request) error {
	fields := strings.FieldsFunc(r.url.RawQuery, func(c rune) bool { return c == '&' })
	var extra pairList
	for _, m := range c.extras.query.members {
		named := func(field string) bool { return queryName(field) == m.key }
		if c.link == "" {
			fields = slices.DeleteFunc(fields, named)
		}
		if !slices.ContainsFunc(fields, named) {
			extra.writeEach(m.key, m.value, strictly)
		}
	}
	r.url.RawQuery = extra.join(strings.Join(fields, "&"), "&")
	if size := len(r.url.String()); size > c.limits.URLBytes {
		return c.entry.overLimit("a URL", size, c.limits.URLBytes)
	}
	return nil
}

// queryName returns the decoded name of a query's or a form's name=value.
func queryName(field string) string {
	name, _, _ := strings.Cut(field, "=")
	if decoded, err := url.QueryUnescape(name); err == nil {
		return decoded
	}
	return name
}

const overrideFault = "would override the request's method; send that method itself"

// isOverrideName reports whether a server may read a query parameter or a field as _method.
// PHP turns a dot into "_", and drops leading spaces.
func isOverrideName(name string) bool {
	name, _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(name)), "[")
	return name == "_method" || name == ".method" || name == "$httpmethod" || isOverrideHeader(name)
}

func isOverrideHeader(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	return name == "x-http-method" || name == "x-http-method-override" || name == "x-method-override"
}

// overridesInForm looks at the names in a query or a form.
func overridesInForm(text string) bool {
	fields := strings.FieldsFunc(text, func(c rune) bool { return c == '&' || c == ';' })
	return slices.ContainsFunc(fields, func(field string) bool { return isOverrideName(queryName(field)) })
}

// overridesInBody looks at the top-level names of a body, which may be text that is encoded already.
func overridesInBody(body any, mediaType string) bool {
	if text, ok := body.(string); ok {
		switch {
		case baseMediaType(mediaType) == formType:
			return overridesInForm(text)
		case strings.HasPrefix(baseMediaType(mediaType), "multipart/"):
			return strings.Contains(strings.ToLower(text), "_method")
		}
		body, _ = parseJSON([]byte(text), maxScanDepth) // what is not JSON has no names
	}
	return slices.ContainsFunc(membersOf(body), func(m member) bool { return isOverrideName(m.key) })
}

// WithoutValidation sends an input that its schemas refuse, or that lacks a required value. What keeps
// a request well formed is still checked: the names of inputs, path values, control characters and limits.
func WithoutValidation() Option {
	return func(c *config) { c.unvalidated, c.addExtras = true, addExtras } // which refuses this through a gateway
}
