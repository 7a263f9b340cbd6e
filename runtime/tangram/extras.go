package tangram

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// extras are a program's ways around a document that is wrong about a request.
// They are added after validation, so no schema sees them.
type extras struct {
	unvalidated bool
	query       *object // name to a list of strings
	fields      *object
	contentType string
}

// WithoutValidation sends an input that its schemas refuse, or that lacks a required value. What keeps
// a request well formed is still checked: the names of inputs, path values, control characters and limits.
func WithoutValidation() Option {
	return func(c *config) { c.extras.unvalidated = true }
}

// WithQuery sets a query parameter, once for each value, whether or not the operation
// declares it. It replaces an input of that name, and with no values leaves it out.
func WithQuery(name string, values ...string) Option {
	items := make([]any, len(values))
	for i, value := range values {
		items[i] = value
	}
	return func(c *config) { c.extras.query = c.withExtra(c.extras.query, "query parameter", name, items) }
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
		c.extras.fields = c.withExtra(c.extras.fields, "body field", name, converted)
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
		c.extras.contentType = mediaType
	}
}

func isMediaType(text string) bool {
	kind, subtype, _ := strings.Cut(essence(text), "/")
	return isToken(kind) && isToken(subtype) && !hasControl(text)
}

// WithRawResponse makes a call store its successful response in *resp, unread, and return an empty
// result. The caller closes Body, for which the timeout bounds each wait. Any other status is an
// [APIError] as usual. It is for one call with one response, so a walk through pages or events refuses it.
func WithRawResponse(resp **Response) Option {
	return func(c *config) {
		if resp == nil {
			c.reject("the place for the raw response is nil")
		}
		c.rawResponse = resp
	}
}

// orHandOver returns what takes the one response of a call: read, unless the program wants it raw.
func (x *exchange) orHandOver(read func(*Response) error) func(*Response) error {
	if x.rawResponse == nil {
		return read
	}
	x.handsOver = true
	return func(resp *Response) error {
		*x.rawResponse = &Response{Status: resp.Status, Header: resp.Header, Body: x.download(resp)}
		return nil
	}
}

// addExtras changes the validated arguments as the options ask.
func (x *exchange) addExtras() error {
	if x.rawResponse != nil && !x.handsOver && x.rehearse == nil {
		return x.fail(CodeInvalidArguments, "a raw response is that of one plain call", "leave out tangram.WithRawResponse, or use the plain method or Client.Do")
	}
	if x.extras == (extras{}) {
		return nil
	}
	if _, relayed := x.transport.(*gateway); relayed && !x.entry.raw {
		x.decision = Denied
		return x.refuse(CodePolicyDenied, "a gateway sends an action only as its document describes it",
			"send it with Client.Do, which the operator can grant with --raw", nil)
	}
	if err := x.checkExtraQuery(); err != nil {
		return err
	}
	return x.addExtraBody()
}

// checkExtraQuery protects the query in an operation's own path, which some APIs route by.
func (x *exchange) checkExtraQuery() error {
	if x.extras.query == nil || x.entry.raw {
		return nil
	}
	_, fixed, _ := strings.Cut(cmp.Or(x.entry.Template, x.entry.Path), "?")
	for field := range strings.SplitSeq(fixed, "&") {
		name := queryName(field)
		given := slices.ContainsFunc(x.extras.query.members, func(m member) bool { return strings.EqualFold(m.key, name) })
		if given && !strings.Contains(field, "{") {
			return x.fail(CodeInvalidArguments, "the query parameter "+name+" says which operation is called, and cannot be replaced", "")
		}
	}
	return nil
}

// protectPaging refuses an extra that replaces what a walk sets at one of paths, since each page would be the same.
func (x *exchange) protectPaging(paths ...[]string) error {
	for _, path := range paths {
		if len(path) == 0 || x.entry.byName[path[0]] == nil {
			continue
		}
		in := x.entry.byName[path[0]]
		name, extra := in.Wire, x.extras.fields
		if in.In == inBody && len(path) > 1 {
			name = path[1]
		} else if in.In != inField {
			extra = x.extras.query
		}
		if extra != nil && slices.ContainsFunc(extra.members, func(m member) bool { return m.key == name }) {
			return x.fail(CodeInvalidArguments, "a walk sets "+name+" for each page; give its first value as an input, not as an extra", "")
		}
	}
	return nil
}

func (x *exchange) addExtraBody() error {
	e, body := *x.entry, x.args.body
	addsFields := x.extras.fields != nil && (e.Body != nil || !isRead(e.Method))
	if !addsFields && (x.extras.contentType == "" || !x.args.hasBody) {
		return nil
	}
	if addsFields {
		if body != nil && typeOf(body) != typeObject {
			return x.invalid(Failure{x.bodyPath(), "type", "must be an object, to take more fields"})
		}
		for _, m := range x.extras.fields.members {
			body = withValueAt(body, []string{m.key}, m.value)
		}
	}
	if e.Body == nil || x.extras.contentType != "" {
		e.Body = e.Body.sentAs(x.extras.contentType, body)
	}
	x.entry = &e
	return x.setBody(body)
}

// sentAs returns a copy of spec, which may be nil, for sending body as mediaType. That may be empty.
func (spec *bodySpec) sentAs(mediaType string, body any) *bodySpec {
	changed := *cmp.Or(spec, new(bodySpec))
	_, isFile := body.(File)
	_, isText := body.(string)
	changed.ContentType = mediaType
	switch {
	case isFile:
		changed.Encoding = "binary"
	case isText:
		changed.Encoding = "text"
	case essence(mediaType) == formType:
		changed.Encoding = "form"
	case strings.HasPrefix(essence(mediaType), "multipart/"), mediaType == "" && holdsFile(body):
		changed.Encoding = "multipart"
	default:
		changed.Encoding = "json"
	}
	return &changed
}

const formType = "application/x-www-form-urlencoded"

// setBody makes body the one to send. No document says where its files are, so any part may name one.
func (x *exchange) setBody(body any) error {
	if x.files != nil && x.entry.Body.Encoding == "multipart" {
		for _, m := range membersOf(body) {
			opened, err := x.open(m.value)
			if err != nil {
				return x.invalid(Failure{x.bodyPath(m.key), "encoding", "names a file that cannot be read: " + err.Error()})
			}
			body = withValueAt(body, []string{m.key}, opened)
		}
	}
	x.args.body, x.args.hasBody = body, true
	return nil
}

// renderExtraQuery puts the program's parameters into a rendered URL. A next-page link keeps those that it has.
func (x *exchange) renderExtraQuery(r *request) error {
	if x.extras.query == nil {
		return nil
	}
	fields := strings.FieldsFunc(r.url.RawQuery, func(c rune) bool { return c == '&' })
	var extra pairList
	for _, m := range x.extras.query.members {
		named := func(field string) bool { return queryName(field) == m.key }
		if x.link == "" {
			fields = slices.DeleteFunc(fields, named)
		}
		if !slices.ContainsFunc(fields, named) {
			extra.writeEach(m.key, m.value, strictly)
		}
	}
	r.url.RawQuery = extra.join(strings.Join(fields, "&"), "&")
	if size := len(r.url.String()); size > x.limits.URLBytes {
		return x.overLimit("a URL", size, x.limits.URLBytes)
	}
	return nil
}

// secretValues returns the values of the extra parameters that are named as credentials are.
func secretValues(query *object) (values []string) {
	for _, m := range query.members {
		if isSecretHeader(m.key) {
			values = append(values, mapItems(m.value, plainText)...)
		}
	}
	return values
}

// queryName returns the decoded name of a query's or a form's name=value.
func queryName(field string) string {
	name, _, _ := strings.Cut(field, "=")
	if decoded, err := url.QueryUnescape(name); err == nil {
		return decoded
	}
	return name
}

// withExtras returns input with the extra query and fields under "$query" and "$body", so
// that whoever confirms, records or audits a call sees all that it sends.
func (x *exchange) withExtras(input *object) *object {
	if x.extras.query != nil {
		input = withValueAt(input, []string{"$query"}, x.extras.query).(*object)
	}
	if x.extras.fields != nil {
		input = withValueAt(input, []string{"$body"}, x.extras.fields).(*object)
	}
	return input
}
