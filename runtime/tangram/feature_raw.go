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
	call, err := c.begin(nil, opts)
	if err != nil {
		return nil, err
	}
	req.Method = strings.ToUpper(cmp.Or(req.Method, http.MethodGet))
	req.ContentType = cmp.Or(call.extras.contentType, call.header["Content-Type"])
	call.entry, err = rawEntry(call.operation, req)
	if err != nil {
		return nil, err
	}
	if err := convertRequest(call, req); err != nil {
		return nil, err
	}
	return callUntyped(ctx, call)
}

// rawEntry returns a binding for req alone, with the names and the effect that the policy judges it by.
func rawEntry(op operation, req Request) (*entry, error) {
	a := &op.table.api
	path, _, _ := strings.Cut(literally.apply(req.Path), "?")
	e := &entry{Accept: "application/json, */*", Server: &a.Server, Security: a.Security, checkRaw: checkRaw}
	reached, err := op.table.reachedBy(req.Method, path, op.baseURL)
	if err != nil {
		return nil, err
	}
	if len(reached) == 0 {
		e.Binding = undeclared(a, req.Method, path)
	} else {
		action := slices.MaxFunc(reached, func(a, b *entry) int { return strictness(op, a) - strictness(op, b) })
		e.Binding, e.Policy, e.Retry, e.KeyHeader = action.Binding, action.Policy, action.Retry, action.KeyHeader
	}
	e.Method, e.Path, e.Paged, e.Streamed = req.Method, path, false, false
	e.Template = literally.apply(req.target())
	e.template, e.routeDenied = parseTemplate(e.Template), op.policy.deniesRoute(e)
	return e, nil
}

// convertRequest makes the input that a [Call] shows and an audit event hashes: method, path and any body.
func convertRequest(c *call, req Request) error {
	c.input = &object{members: []member{{"method", req.Method}, {"path", req.target()}}}
	var body any
	switch given := req.Body.(type) {
	case nil:
		return nil
	case []byte:
		body, req.ContentType = string(given), cmp.Or(req.ContentType, octetStream)
	case io.Reader:
		body = File{Body: given}
	default:
		var err *encodeError
		body, err = toValue(given)
		if err != nil {
			return c.entry.unencodable(formatPath(wholeBody), err.Error())
		} else if valueTooDeep(body, c.limits.Depth) {
			return tooDeep(c.operation)
		}
	}
	if !strings.HasPrefix(baseMediaType(req.ContentType), "multipart/") {
		var err error
		body, err = openValue(c, body)
		if err != nil {
			closeAll(&c.opened)
			return c.entry.unencodable(formatPath(wholeBody), unreadableFile+err.Error())
		}
	}
	c.input.add(wholeBody, body)
	c.entry.Body = c.entry.Body.sentAs(req.ContentType, body)
	c.entry.Inputs = []*inputSpec{{Name: wholeBody, In: inBody}}
	return nil
}

// checkRaw takes the place of validation.
func checkRaw(c *call) (args arguments, err error) {
	if path, fault := rawTargetFault(c.operation, stringOf(memberOf(c.input, "path"))); fault != "" {
		return args, c.entry.unencodable(path, fault)
	}
	args.body, args.hasBody = c.input.get(wholeBody)
	if !args.hasBody {
		return args, nil
	}
	if fault := rawBodyFault(c.entry.Method, args.body, c.entry.Body.ContentType, c.header["Content-Type"]); fault != "" {
		return args, c.entry.unencodable(formatPath(wholeBody), fault)
	}
	args.body, err = openParts(c, args.body)
	return args, err
}

// rawTargetFault finds what could leave the base URL, or be read by a server as another request than the policy has decided on.
func rawTargetFault(op operation, target string) (where, fault string) {
	path, query, _ := strings.Cut(target, "?")
	decoded := decodePath(op.entry.Path)
	switch method := op.entry.Method; {
	case !isMethod(method) || method == http.MethodConnect || method == http.MethodTrace:
		return "$.method", "must be an HTTP method other than CONNECT and TRACE"
	case !strings.HasPrefix(path, "/") || strings.Contains(path, "//") || strings.ContainsAny(path, `\`) || strings.Contains(target, "#"):
		return "$.path", `must be a path below the base URL: it starts with a slash, and has no "//", backslash or "#"`
	case hasControl(target) || hasControl(decoded):
		return "$.path", controlFault
	case countDotSegments(decoded) > 0 || countDotSegments(decodePath(decoded)) > 0: // a proxy may decode it once more
		return "$.path", `must not have "." or ".." as a path segment`
	case overridesInForm(query):
		return "$.path", "has a query that " + overrideFault
	case slices.ContainsFunc(slices.Collect(maps.Keys(op.header)), isOverrideHeader):
		return "$", "has a header that " + overrideFault
	}
	return "", ""
}

// undeclared describes a request that reaches no action. Its ids leave out the path, which may hold arguments.
func undeclared(a *api, method, path string) Binding {
	id, route := a.Package+"#(raw)."+method, method+" "+decodePath(path)
	b := Binding{Key: route, ID: id, ActionID: id, Action: Action(excerpt(route)), Effect: Irreversible, source: a.Name}
	b.names[routeColumn] = route
	b.Idempotent = isRead(method) || method == http.MethodPut || method == http.MethodDelete
	if isRead(method) {
		b.Effect = Stateless
	}
	return b
}

// strictness orders bindings by the policy's decision, and then by their effect.
func strictness(op operation, e *entry) int {
	decisions, effects := []Decision{Allowed, ConfirmationRequired, Denied}, []Effect{Stateless, Reversible, Irreversible}
	return len(effects)*slices.Index(decisions, op.grant(e).decide(e)) + slices.Index(effects, e.Effect)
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
	query = more.join(query, "&")
	if query == "" {
		return path
	}
	return path + "?" + query
}

// rawBodyFault holds a body against each media type that it may be labelled with.
func rawBodyFault(method string, body any, mediaTypes ...string) string {
	file, isFile := body.(File)
	for _, mediaType := range append(mediaTypes, file.ContentType) {
		hasFields := baseMediaType(mediaType) == formType || strings.HasPrefix(baseMediaType(mediaType), "multipart/") || kindOf(mediaType) == KindJSON
		switch {
		case overridesInBody(body, mediaType):
			return "has a field that " + overrideFault
		case isFile && hasFields && method == http.MethodPost:
			return "cannot be streamed as " + baseMediaType(mediaType) + ", since its fields must be checked; give it as a value or as text"
		}
	}
	return ""
}
