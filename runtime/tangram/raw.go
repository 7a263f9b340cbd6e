package tangram

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A Request is one that the API's document lacks, for [Client.Do].
type Request struct {
	Method string     // GET if empty
	Path   string     // below the base URL, from its first slash; it may have escapes and a ?query
	Query  url.Values // more of the query
	// Body is nil for none. A string, a []byte, a [File] or an [io.Reader] is sent as it is. Any other
	// value is encoded to suit ContentType: as a form, as multipart parts, or else as JSON.
	Body        any
	ContentType string // by default, what suits Body
}

// Do sends a request that the document lacks, with the client's base URL, credentials, retries, limits and audit.
//
// The policy applies. A request that a server may route to a declared action is decided as that action,
// and as the strictest if there are several. Any other GET or HEAD is a read. The rest are Irreversible,
// and need a pattern such as "POST /admin/*" that allows and confirms them. Through a gateway, the
// operator must have granted the route.
func (c *Client) Do(ctx context.Context, req Request, opts ...Option) (*Result, error) {
	if req.ContentType != "" {
		opts = append(slices.Clip(opts), WithContentType(req.ContentType))
	}
	x, err := c.begin(nil, opts)
	if err != nil {
		return nil, err
	}
	req.Method = strings.ToUpper(cmp.Or(req.Method, http.MethodGet))
	req.ContentType = cmp.Or(x.extras.contentType, x.header["Content-Type"])
	if x.entry, err = x.rawEntry(req); err != nil {
		return nil, err
	}
	if err := x.convertRequest(req); err != nil {
		return nil, err
	}
	return x.result(ctx)
}

// rawEntry returns a binding for req alone, with the names and the effect that the policy judges it by.
func (x *exchange) rawEntry(req Request) (*entry, error) {
	a := &x.table.api
	path, _, _ := strings.Cut(literally.apply(req.Path), "?")
	e := &entry{Accept: "application/json, */*", Server: &a.Server, Security: a.Security, raw: true}
	reached, err := x.table.reachedBy(req.Method, path, x.baseURL)
	if err != nil {
		return nil, err
	}
	if len(reached) == 0 {
		e.Binding = undeclared(a, req.Method, path)
	} else {
		action := slices.MaxFunc(reached, func(a, b *entry) int { return x.strictness(a) - x.strictness(b) })
		e.Binding, e.Policy, e.Retry, e.KeyHeader = action.Binding, action.Policy, action.Retry, action.KeyHeader
	}
	e.Method, e.Path, e.Paged, e.Streamed = req.Method, path, false, false
	e.Template = literally.apply(req.target())
	e.template = parseTemplate(e.Template)
	return e, nil
}

// undeclared describes a request that reaches no action. Its ids leave out the path, which may hold arguments.
func undeclared(a *api, method, path string) Binding {
	id, route := a.Package+"#(raw)."+method, method+" "+decodePath(path)
	b := Binding{Key: route, ID: id, ActionID: id, Action: Action(excerpt(route)), Effect: Irreversible, source: a.Name}
	b.names[routeColumn] = route
	if b.Idempotent = isRead(method) || method == http.MethodPut || method == http.MethodDelete; isRead(method) {
		b.Effect = Stateless
	}
	return b
}

// strictness orders bindings by the policy's decision, and then by their effect.
func (x *exchange) strictness(e *entry) int {
	decisions, effects := []Decision{Allowed, ConfirmationRequired, Denied}, []Effect{Stateless, Reversible, Irreversible}
	return len(effects)*slices.Index(decisions, x.grant(e).decide(e)) + slices.Index(effects, e.Effect)
}

// target returns the path with the whole query.
func (req Request) target() string {
	path, query, _ := strings.Cut(req.Path, "?")
	var more pairList
	for _, name := range slices.Sorted(maps.Keys(req.Query)) {
		for _, value := range req.Query[name] {
			more.add(name, strictly.apply(value))
		}
	}
	if query = more.join(query, "&"); query == "" {
		return path
	}
	return path + "?" + query
}

// convertRequest makes the input that a [Call] shows and an audit event hashes: method, path and any body.
func (x *exchange) convertRequest(req Request) error {
	x.input = &object{members: []member{{"method", req.Method}, {"path", req.target()}}}
	var body any
	switch given := req.Body.(type) {
	case nil:
		return nil
	case []byte:
		body, req.ContentType = string(given), cmp.Or(req.ContentType, octetStream)
	case io.Reader:
		body = File{Body: given}
	default:
		var err error
		if body, err = toValue(given); err != nil {
			return x.invalid(Failure{formatPath(wholeBody), "encoding", err.Error()})
		} else if valueTooDeep(body, x.limits.Depth) {
			return x.tooDeep()
		}
	}
	if x.files != nil && !strings.HasPrefix(essence(req.ContentType), "multipart/") {
		var err error
		if body, err = x.open(body); err != nil {
			x.closeFiles()
			return x.invalid(Failure{formatPath(wholeBody), "encoding", "names a file that cannot be read: " + err.Error()})
		}
	}
	x.input.add(wholeBody, body)
	x.entry.Body = x.entry.Body.sentAs(req.ContentType, body)
	x.entry.Inputs = []*input{{Name: wholeBody, In: inBody}}
	return nil
}

// checkRequest takes the place of validation. It refuses what could leave the base URL,
// or be read by a server as another request than the policy has judged.
func (x *exchange) checkRequest() error {
	target := stringOf(memberOf(x.input, "path"))
	path, query, _ := strings.Cut(target, "?")
	decoded := decodePath(x.entry.Path)
	body, hasBody := x.input.get(wholeBody)
	switch method := x.entry.Method; {
	case !isMethod(method) || method == http.MethodConnect || method == http.MethodTrace:
		return x.invalid(Failure{"$.method", "encoding", "must be an HTTP method other than CONNECT and TRACE"})
	case !strings.HasPrefix(path, "/") || strings.Contains(path, "//") || strings.ContainsAny(path, `\`) || strings.Contains(target, "#"):
		return x.invalid(Failure{"$.path", "encoding", `must be a path below the base URL: it starts with a slash, and has no "//", backslash or "#"`})
	case hasControl(target) || hasControl(decoded):
		return x.invalid(Failure{"$.path", "encoding", controlFault})
	case countDotSegments(decoded) > 0 || countDotSegments(decodePath(decoded)) > 0: // a proxy may decode it once more
		return x.invalid(Failure{"$.path", "encoding", `must not have "." or ".." as a path segment`})
	case overridesInForm(query):
		return x.invalid(Failure{"$.path", "encoding", "has a query that " + overrideFault})
	case slices.ContainsFunc(slices.Collect(maps.Keys(x.header)), isOverrideHeader):
		return x.invalid(Failure{"$", "encoding", "has a header that " + overrideFault})
	case !hasBody:
		return nil
	}
	if fault := rawBodyFault(x.entry.Method, body, x.entry.Body.ContentType, x.header["Content-Type"]); fault != "" {
		return x.invalid(Failure{formatPath(wholeBody), "encoding", fault})
	}
	return x.setBody(body)
}

// rawBodyFault holds a body against each media type that it may be labelled with.
func rawBodyFault(method string, body any, mediaTypes ...string) string {
	file, isFile := body.(File)
	for _, mediaType := range append(mediaTypes, file.ContentType) {
		hasFields := essence(mediaType) == formType || strings.HasPrefix(essence(mediaType), "multipart/") || kindOf(mediaType) == KindJSON
		switch {
		case overridesInBody(body, mediaType):
			return "has a field that " + overrideFault
		case isFile && hasFields && method == http.MethodPost:
			return "cannot be streamed as " + essence(mediaType) + ", since its fields must be checked; give it as a value or as text"
		}
	}
	return ""
}

// leavesBase reports whether a raw request is being led out of the base URL.
func (x *exchange) leavesBase(to *url.URL) bool {
	if !x.entry.raw {
		return false
	}
	base, err := x.chooseEndpoint(false)
	return err != nil || !sameOrigin(to, base.url) || !strings.HasPrefix(to.EscapedPath()+"/", base.path+"/") || countDotSegments(to.Path) > 0
}
