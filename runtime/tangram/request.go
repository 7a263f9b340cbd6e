package tangram

import (
	"cmp"
	"crypto/rand"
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

// A signature is a signer, and the secret that it is to sign the finished request with.
type signature struct {
	signer
	secret string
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
		renderArguments, addCredentials, adaptRequest, renderBody, renderHeader, renderTarget, c.addExtraQuery, signRequest,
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
		r.addArgument(arg)
	}
	if len(r.failures) > 0 {
		return c.entry.invalid(r.failures...)
	}
	return nil
}

const connectorPart = "signer/connector"

func adaptRequest(c *call, r *request) error {
	if reason := c.entry.Adaptation.Unsupported; reason != "" {
		return c.entry.fail(CodeUnsupportedRequirement, "not sent: "+reason, "")
	}
	if c.table.api.Connector == nil {
		return nil
	}
	connector, err := partOf[adapter](c.operation, connectorPart)
	if err != nil {
		return err
	}
	return connector.adapt(c, r)
}

func signRequest(c *call, r *request) error {
	for _, s := range r.signatures {
		if err := s.sign(r, s.secret); err != nil {
			return credentialError(c, "signing", err)
		}
	}
	return nil
}

func (r *request) reject(name, message string) {
	r.failures = append(r.failures, Failure{formatPath(name), "encoding", message})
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

// addPathValue expands one variable, unless its value could change the route.
func (r *request) addPathValue(arg argument) {
	raw := pieces(arg.value, false, verbatim)
	switch {
	case !slices.ContainsFunc(raw, func(s string) bool { return s != "" }):
		r.reject(arg.Name, "must not be empty")
	case slices.ContainsFunc(raw, func(s string) bool { return countDotSegments(s) > 0 }):
		r.reject(arg.Name, `must not have "." or ".." as a path segment`)
	case arg.Slash == "refuse" && slices.ContainsFunc(raw, func(s string) bool { return strings.ContainsAny(s, `/\`) }):
		r.reject(arg.Name, "must not hold a slash or a backslash")
	}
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

// chooseKey returns the idempotency key that every attempt of a call sends, or "" if its operation takes none.
func chooseKey(op operation, args arguments) string {
	name := op.entry.KeyHeader
	if name == "" {
		return ""
	}
	key := cmp.Or(op.header[name], op.header[idempotencyKey])
	for _, arg := range args.params {
		if arg.In == inHeader && arg.Wire == name {
			key = cmp.Or(key, plainText(arg.value))
		}
	}
	if key == "" {
		return newKey()
	}
	return key
}

// newKey returns a random UUID, the form that some servers insist on.
func newKey() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func addKey(c *call, header http.Header) {
	if c.key != "" {
		delete(header, idempotencyKey)
		header[c.entry.KeyHeader] = []string{c.key}
	}
}

// renderBody writes JSON, text and bytes itself, and leaves other encodings to their codecs.
func renderBody(c *call, r *request) (err error) {
	if !r.hasBody {
		return nil
	}
	spec := c.entry.Body
	r.contentType = cmp.Or(c.header["Content-Type"], r.contentType)
	encoding, hasFile := spec.Encoding, holdsFile(r.body)
	switch file, isFile := r.body.(File); {
	case encoding == "multipart":
	case hasFile && spec.OrMultipart:
		encoding, r.contentType = "multipart", "multipart/form-data"
	case isFile:
		return streamFile(c, r, file)
	case hasFile:
		return c.entry.unencodable(c.entry.bodyPath(c.input), "cannot hold a file, because it is sent as "+spec.ContentType)
	case encoding == "json", encoding == "text", encoding == "binary", encoding == "":
		return encodePlain(c, r)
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

const octetStream = "application/octet-stream"

func streamFile(c *call, r *request, file File) error {
	if fault := file.fault(); fault != "" {
		return c.entry.unencodable(c.entry.bodyPath(c.input), fault)
	}
	r.reader, r.length = file.Body, sizeOf(file.Body)
	r.header.Set("Content-Type", cmp.Or(r.contentType, file.ContentType, concreteType(c.entry.Body.ContentType, octetStream)))
	return nil
}

func encodePlain(c *call, r *request) error {
	var data []byte
	spec, fallback := c.entry.Body, octetStream
	switch items, isList := r.body.([]any); {
	case spec.Encoding == "json":
		data, fallback = appendJSON(make([]byte, 0, 256), r.body), "application/json"
	case spec.Encoding == "text":
		data, fallback = []byte(plainText(r.body)), "text/plain"
	case isList && spec.Lines:
		for _, item := range items {
			data = append(appendJSON(data, item), '\n')
		}
	default:
		data = []byte(plainText(r.body))
	}
	contentType := cmp.Or(r.contentType, concreteType(spec.ContentType, fallback))
	data, fault := inCharset(data, contentType)
	if fault != "" {
		return c.entry.unencodable(c.entry.bodyPath(c.input), fault)
	}
	return setData(c.operation, r, data, contentType)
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

func (f File) fault() string {
	switch {
	case f.Body == nil:
		return "is a file without a Body"
	case hasControl(f.ContentType):
		return "has a ContentType that " + controlFault
	}
	return ""
}

// sizeOf returns how much is left to read, or -1. Many servers refuse an upload of unknown length.
func sizeOf(r io.Reader) int64 {
	switch r := r.(type) {
	case interface{ Len() int }:
		return int64(r.Len())
	case io.Seeker:
		start, err := r.Seek(0, io.SeekCurrent)
		if err != nil {
			return -1
		}
		end, endErr := r.Seek(0, io.SeekEnd)
		_, err = r.Seek(start, io.SeekStart)
		if err == nil && endErr == nil && end > 0 { // a device or /proc says 0
			return max(end-start, 0)
		}
	}
	return -1
}
