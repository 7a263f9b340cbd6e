package tangram

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A request is an HTTP request in the making.
type request struct {
	variables   []pair // of the path
	rawQuery    string // from an input that is the whole query
	query       pairList
	cookies     pairList
	header      http.Header
	contentType string
	body        any
	hasBody     bool
	failures    []Failure

	secretQuery []pair // the credentials in query, which a redirect must treat apart
	hasSecrets  bool

	beatenHeaders []string // the program's, where a credential was given more directly

	method string
	url    *url.URL
	data   []byte    // a buffered body
	reader io.Reader // a streamed one
	parts  []Part    // what a multipart body holds
	length int64     // -1: unknown
}

func (r *request) reject(name, message string) {
	r.failures = append(r.failures, Failure{formatPath(name), "encoding", message})
}

// render turns the arguments and the credentials into a request.
func (x *exchange) render() (*request, error) {
	r := &request{header: make(http.Header, 4), body: x.args.body, hasBody: x.args.hasBody}
	r.method, r.cookies.values = x.entry.Method, cookieOctets
	if x.link != "" {
		r.method, r.hasBody = http.MethodGet, false
	}
	if x.entry.Accept != "" {
		r.header["Accept"] = []string{x.entry.Accept}
	}
	for name, value := range x.entry.Headers {
		r.header.Set(name, value)
	}
	for _, arg := range x.args.params {
		r.addArgument(arg)
	}
	if len(r.failures) > 0 {
		return nil, x.invalid(r.failures...)
	}
	if err := x.addCredentials(r); err != nil {
		return nil, err
	}
	if err := x.adaptRequest(r); err != nil {
		return nil, err
	}
	if err := x.renderBody(r); err != nil {
		return nil, err
	}
	if err := x.renderHeader(r); err != nil {
		return nil, err
	}
	renderTarget := x.renderURL
	if x.link != "" {
		renderTarget = x.renderLink
	}
	if err := renderTarget(r); err != nil {
		return nil, err
	}
	if x.link != "" {
		if err := x.checkLink(r.url); err != nil {
			return nil, err
		}
	}
	return r, x.renderExtraQuery(r)
}

const controlFault = "must not hold a line break or another control character"

func (r *request) addArgument(arg argument) {
	if holdsFile(arg.value) {
		r.reject(arg.Name, "cannot be a file")
		return
	}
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

func (x *exchange) renderHeader(r *request) error {
	for name, value := range x.header {
		if name != "Content-Type" && !slices.Contains(r.beatenHeaders, name) { // the body has taken the first
			r.header[name] = []string{value}
		}
		r.hasSecrets = r.hasSecrets || isSecretHeader(name)
	}
	x.addKey(r.header)
	if len(r.cookies.pairs) > 0 {
		r.header.Set("Cookie", r.cookies.join(r.header.Get("Cookie"), "; "))
	}
	if size := headerBytes(r.header); size > x.limits.HeaderBytes {
		return x.overLimit("headers", size, x.limits.HeaderBytes)
	}
	return nil
}

func (x *exchange) renderURL(r *request) error {
	base, err := x.chooseEndpoint(r.hasSecrets)
	if err != nil {
		return err
	}
	path, missing := r.fill(x.entry.template.path, verbatim)
	query, missingInQuery := r.fill(x.entry.template.query, reservedQuery)
	if missing = cmp.Or(missing, missingInQuery); missing != "" {
		return x.missingVariable(missing)
	}
	if countDotSegments(path) > x.entry.template.dots {
		return x.invalid(Failure{"$", "encoding", `must not add up to "." or ".." as a path segment`})
	}
	if query != "" && r.rawQuery != "" {
		query += "&"
	}
	path, query = base.path+path, r.query.join(query+r.rawQuery, "&")
	if size := len(base.origin) + len(path) + min(len(query), 1) + len(query); size > x.limits.URLBytes {
		return x.overLimit("a URL", size, x.limits.URLBytes)
	}
	r.url = &url.URL{Scheme: base.url.Scheme, Host: base.url.Host, Path: path, RawPath: path, RawQuery: query}
	if strings.Contains(path, "%") {
		r.url.Path, _ = url.PathUnescape(path) // every "%" here starts an escape
	}
	return nil
}

func (x *exchange) missingVariable(name string) error {
	for _, c := range slices.Concat(x.entry.Security...) {
		if c.In == inPath && c.Wire == name {
			remedy := fmt.Sprintf("set it with tangram.WithCredential(%q, value)", c.Scheme)
			return x.fail(CodeInvalidArguments, "its path needs the credential "+c.Scheme, remedy)
		}
	}
	return x.invalid(Failure{formatPath(name), "required", "is required"})
}
