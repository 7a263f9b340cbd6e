package tangram

import (
	"cmp"
	"encoding/json"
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

	overriddenHeaders []string // the program's, where a credential was given more directly

	signatures []signature

	method string
	url    *url.URL
	data   []byte     // a buffered body
	reader io.Reader  // a streamed one
	parts  []FormPart // what a multipart body holds
	length int64      // -1: unknown
}

// A FormPart is one part of a multipart body: a text, or the name of a file.
type FormPart struct {
	Name        string `json:"name"`
	ContentType string `json:"contentType,omitempty"`
	Text        string `json:"text,omitempty"`
	File        string `json:"file,omitempty"`
}

// render turns a call's arguments and credentials into a request.
func render(c *call) (*request, error) {
	r := &request{header: make(http.Header, 4), body: c.args.body, hasBody: c.args.hasBody}
	r.method, r.cookies.values = c.entry.Method, cookieOctets
	renderTarget := renderURL
	if c.link != "" {
		r.method, r.hasBody, renderTarget = http.MethodGet, false, c.renderLink
	}
	steps := [...]func(*call, *request) error{
		renderArguments, c.addCredentials, renderBody, renderHeader, renderTarget, c.addExtraQuery, c.sign,
	}
	for _, step := range steps {
		if step == nil {
			continue
		}
		if err := step(c, r); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func renderArguments(c *call, r *request) error {
	if c.entry.Accept != "" {
		r.header["Accept"] = []string{c.entry.Accept}
	}
	for name, value := range c.entry.Headers {
		r.header.Set(name, value)
	}
	for _, arg := range c.args.params {
		r.addArgument(arg, c.addStyled)
	}
	if len(r.failures) > 0 {
		return c.entry.invalid(r.failures...)
	}
	return nil
}

func (r *request) reject(name, message string) {
	r.failures = append(r.failures, Failure{formatPath(name), "encoding", message})
}

func renderHeader(c *call, r *request) error {
	for name, value := range c.header {
		if name != "Content-Type" && !slices.Contains(r.overriddenHeaders, name) { // the body has taken the first
			r.header[name] = []string{value}
		}
		r.hasSecrets = r.hasSecrets || isSecretHeader(name)
	}
	addKey(c, r.header)
	if len(r.cookies.pairs) > 0 {
		r.header.Set("Cookie", r.cookies.join(r.header.Get("Cookie"), "; "))
	}
	if size := headerBytes(r.header); size > c.limits.HeaderBytes {
		return c.entry.overLimit("headers", size, c.limits.HeaderBytes)
	}
	return nil
}

func renderURL(c *call, r *request) error {
	base, err := chooseEndpoint(c.operation, r.hasSecrets)
	if err != nil {
		return err
	}
	path, missing := r.fill(c.entry.template.path, verbatim)
	query, missingInQuery := r.fill(c.entry.template.query, reservedQuery)
	missing = cmp.Or(missing, missingInQuery)
	if missing != "" {
		return c.entry.missingVariable(missing)
	}
	if countDotSegments(path) > c.entry.template.dots {
		return c.entry.unencodable("$", `must not add up to "." or ".." as a path segment`)
	}
	if query != "" && r.rawQuery != "" {
		query += "&"
	}
	path, query = base.path+path, r.query.join(query+r.rawQuery, "&")
	if size := len(base.origin) + len(path) + min(len(query), 1) + len(query); size > c.limits.URLBytes {
		return c.entry.overLimit("a URL", size, c.limits.URLBytes)
	}
	r.url = &url.URL{Scheme: base.url.Scheme, Host: base.url.Host, Path: path, RawPath: path, RawQuery: query}
	if strings.Contains(path, "%") {
		r.url.Path, _ = url.PathUnescape(path) // every "%" here starts an escape
	}
	return nil
}

func (e *entry) missingVariable(name string) error {
	for _, c := range slices.Concat(e.Security...) {
		if c.In == inPath && c.Wire == name {
			remedy := fmt.Sprintf("set it with tangram.WithCredential(%q, value)", c.Scheme)
			return e.fail(CodeInvalidArguments, "its path needs the credential "+c.Scheme, remedy)
		}
	}
	return e.invalid(Failure{formatPath(name), "required", "is required"})
}

// countDotSegments counts the segments that a server may read as "." or "..".
// Some take a backslash for a slash, and some ignore what follows a semicolon.
func countDotSegments(path string) int {
	if !strings.Contains(path, ".") {
		return 0
	}
	count := 0
	for segment := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '/' || c == '\\' }) {
		segment, _, _ = strings.Cut(segment, ";")
		if segment == "." || segment == ".." {
			count++
		}
	}
	return count
}

// fill writes a template with its variables, escaped further by e. It also
// returns the name of a variable that has no value.
func (r *request) fill(parts []templatePart, e escaping) (text, missing string) {
	var out strings.Builder
	for _, part := range parts {
		out.WriteString(part.literal)
		if i := slices.IndexFunc(r.variables, func(p pair) bool { return p.key == part.variable }); i >= 0 {
			out.WriteString(e.apply(r.variables[i].value))
		} else if part.variable != "" {
			return "", part.variable
		}
	}
	return out.String(), ""
}

func chooseEndpoint(op operation, hasSecrets bool) (*endpoint, error) {
	s := op.entry.Server
	if override := op.serverURLs[s.Host]; override != nil {
		return override, nil
	}
	if op.baseURL != nil && (s.Host == "" || op.baseURL.loopback) {
		return op.baseURL.below(s.Suffix), nil
	}
	if s.endpoint != nil && (!hasSecrets || s.endpoint.url.Scheme == "https" || s.endpoint.loopback) {
		return s.endpoint, nil
	}
	remedy := "set one with tangram.WithBaseURL"
	if s.Host != "" {
		remedy = fmt.Sprintf("set one with tangram.WithServerURL(%q, url)", s.Host)
	}
	reason := "the API names no server"
	switch {
	case s.endpoint != nil:
		reason = "credentials go to " + s.endpoint.origin + " unencrypted only if it is given as one"
	case s.URL != "":
		reason = fmt.Sprintf("its server %q is relative or a placeholder", s.URL)
	}
	err := op.entry.fail(CodeInvalidArguments, "a base URL is needed, because "+reason, remedy)
	err.Err = ErrNoBaseURL
	return nil, err
}

func headerBytes(header http.Header) int {
	size := 0
	for name, values := range header {
		for _, value := range values {
			size += len(name) + len(value) + len(": \r\n")
		}
	}
	return size
}

func addKey(c *call, header http.Header) {
	if c.key != "" {
		delete(header, idempotencyKey)
		header[c.entry.KeyHeader] = []string{c.key}
	}
}

// A signature is a signer, and the secret that it is to sign the finished request with.
type signature struct {
	signer
	secret string
}

// isSecretHeader guesses whether a header that the program set holds a credential.
func isSecretHeader(name string) bool {
	name = strings.ToLower(name)
	return !strings.Contains(name, "idempotency") && slices.ContainsFunc(
		[]string{"auth", "cookie", "key", "token", "secret", "password", "session", "signature"},
		func(word string) bool { return strings.Contains(name, word) })
}

// addArgument writes a scalar in the usual style of a path or a query itself.
func (r *request) addArgument(arg argument, addStyled func(*request, argument)) {
	plain := typeOf(arg.value)&(typeArray|typeObject) == 0 && !arg.AllowReserved && !arg.InQuotes
	switch {
	case holdsFile(arg.value):
		r.reject(arg.Name, "cannot be a file")
	case plain && arg.In == inQuery && arg.Style == "form":
		r.query.add(arg.Wire, strictly.apply(plainText(arg.value)))
	case plain && arg.In == inPath && arg.Style == "simple" && arg.Slash != "keep":
		text := plainText(arg.value)
		r.checkPathValue(arg, text)
		r.variables = append(r.variables, pair{arg.Wire, strictly.apply(text)})
	case addStyled == nil:
		r.reject(arg.Name, "has a style that the client lacks")
	default:
		addStyled(r, arg)
	}
}

// checkPathValue refuses a value, given as its pieces, that could change the route.
func (r *request) checkPathValue(arg argument, raw ...string) {
	switch {
	case !slices.ContainsFunc(raw, func(s string) bool { return s != "" }):
		r.reject(arg.Name, "must not be empty")
	case slices.ContainsFunc(raw, func(s string) bool { return countDotSegments(s) > 0 }):
		r.reject(arg.Name, `must not have "." or ".." as a path segment`)
	case arg.Slash == "refuse" && slices.ContainsFunc(raw, func(s string) bool { return strings.ContainsAny(s, `/\`) }):
		r.reject(arg.Name, "must not hold a slash or a backslash")
	}
}

// plainText writes one value of a parameter. What a style has no form for is JSON.
func plainText(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case json.Number:
		return exactNumber(v)
	}
	return string(appendJSON(nil, v))
}

// A pair is an escaped key and value.
type pair struct{ key, value string }

// A pairList collects a query, a form, cookies or the text parts of a multipart body.
type pairList struct {
	pairs        []pair
	keys, values escaping
	// clears makes null, and an empty array in brackets, "key=": a form's way to unset.
	clears bool
}

func (l *pairList) add(key, escapedValue string) {
	l.pairs = append(l.pairs, pair{l.keys.apply(key), escapedValue})
}

// join writes the pairs after a text that is already escaped.
func (l *pairList) join(start, separator string) string {
	size := len(start)
	for _, p := range l.pairs {
		size += len(separator) + len(p.key) + len("=") + len(p.value)
	}
	var text strings.Builder
	text.Grow(size)
	text.WriteString(start)
	for _, p := range l.pairs {
		if text.Len() > 0 {
			text.WriteString(separator)
		}
		text.WriteString(p.key)
		text.WriteByte('=')
		text.WriteString(p.value)
	}
	return text.String()
}

// An escaping names the marks that percent-encoding leaves alone, besides
// letters, digits and "-._~". A "%" in it keeps what is already encoded.
type escaping string

const (
	strictly      escaping = ""
	keepSlash     escaping = "/"
	reservedPath  escaping = "!$&'()*+,;=:@"
	reservedQuery escaping = "!$'()*,;=:@/?%" // "&", "+" and "#" would change the query's meaning
	literally     escaping = "!$&'()*+,;=:@/?[]%"
	cookieOctets  escaping = "!#$%&'()*+/:<=>?@[]^`{|}"
	verbatim      escaping = "verbatim" // no encoding at all, for headers and parts
)

func (e escaping) apply(s string) string {
	if e == verbatim {
		return s
	}
	var out []byte
	for i := range len(s) {
		if !e.keeps(s, i) {
			if out == nil {
				out = append(make([]byte, 0, len(s)+16), s[:i]...)
			}
			out = appendPercent(out, s[i])
		} else if out != nil {
			out = append(out, s[i])
		}
	}
	if out == nil {
		return s
	}
	return string(out)
}

func (e escaping) keeps(s string, i int) bool {
	c := s[i]
	if isAlphanumeric(c) || c == '-' || c == '.' || c == '_' || c == '~' {
		return true
	}
	if c == '%' && (i+2 >= len(s) || strings.Trim(s[i+1:i+3], "0123456789abcdefABCDEF") != "") {
		return false
	}
	return strings.IndexByte(string(e), c) >= 0
}

func appendPercent(buf []byte, c byte) []byte {
	const digits = "0123456789ABCDEF"
	return append(buf, '%', digits[c>>4], digits[c&15])
}

func isAlphanumeric(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

// renderBody writes JSON in UTF-8 itself, and leaves other bodies to their codecs.
func renderBody(c *call, r *request) (err error) {
	if !r.hasBody {
		return nil
	}
	spec := c.entry.Body
	r.contentType = cmp.Or(c.header["Content-Type"], r.contentType)
	encoding, hasFile := spec.Encoding, holdsFile(r.body)
	asJSON := cmp.Or(r.contentType, concreteType(spec.ContentType, "application/json"))
	switch _, isFile := r.body.(File); {
	case encoding == "multipart":
	case hasFile && spec.OrMultipart:
		encoding, r.contentType = "multipart", "multipart/form-data"
	case hasFile && !isFile:
		return c.entry.unencodable(c.entry.bodyPath(c.input), "cannot hold a file, because it is sent as "+spec.ContentType)
	case encoding == "json" && !isFile && !strings.Contains(asJSON, ";"):
		return setData(c.operation, r, appendJSON(make([]byte, 0, 256), r.body), asJSON)
	case c.encodeText != nil && (isFile || slices.Contains([]string{"json", "text", "binary", ""}, encoding)):
		return c.encodeText(c, r)
	}
	codec := spec.codec
	if codec == nil {
		codec, err = partOf[encoder](c.operation, "codec/"+encoding)
	}
	if err != nil {
		return err
	}
	return codec.encode(c, r)
}

// setData gives a request its buffered body, if that is within the limit.
func setData(op operation, r *request, data []byte, contentType string) error {
	if len(data) > op.limits.RequestBytes {
		return op.entry.overLimit("a body", len(data), op.limits.RequestBytes)
	}
	r.data, r.length = data, int64(len(data))
	r.header["Content-Type"] = []string{contentType}
	return nil
}

// concreteType returns the declared media type, unless that is a wildcard or a list.
func concreteType(declared, fallback string) string {
	if declared == "" || strings.ContainsAny(baseMediaType(declared), "*,") {
		return fallback
	}
	return declared
}

// baseMediaType returns a media type without its parameters, in lower case.
func baseMediaType(contentType string) string {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

const idempotencyKey = "Idempotency-Key"
