package tangram

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// NewHostRequest begins a raw request as [Client.Do] does. The input has its "path", which is not escaped
// and lacks the first slash, and may have a "query" object, and a "body" of text with its "contentType".
func NewHostRequest(client *Client, method string, input json.RawMessage, opts ...Option) (*HostCall, error) {
	c, err := client.begin(nil, opts)
	if err != nil {
		return nil, err
	}
	parsed, err := parseJSON(input, c.limits.Depth)
	given, isObject := parsed.(*object)
	if err != nil || !isObject {
		return nil, badArgument("a raw request must be a JSON object that is nested at most %d deep", c.limits.Depth)
	}
	var r request
	if query, ok := memberOf(given, "query").(*object); ok {
		r.query.writeForm(query, nil)
	}
	req := Request{Method: method, Path: "/" + keepSlash.apply(stringOf(memberOf(given, "path"))) + "?" + r.query.join("", "&")}
	if body, ok := memberOf(given, wholeBody).(string); ok {
		req.Body, req.ContentType = body, cmp.Or(stringOf(memberOf(given, "contentType")), "application/json")
		if c.scoped() {
			req.Body = searchable(body, req.ContentType)
		}
		c.config = c.with([]Option{WithContentType(req.ContentType)})
	}
	if c.err != nil {
		return nil, c.err
	}
	c.entry, err = rawEntry(c.operation, req)
	if err != nil {
		return nil, err
	}
	return &HostCall{c: c}, convertRequest(c, req)
}

// searchable returns the value that a text of JSON or of a form spells, or else the text.
// A value is encoded again, so the server reads just what the pins and rules were held against.
func searchable(text, contentType string) any {
	start := strings.TrimSpace(text)
	if kindOf(contentType) == KindJSON && strings.IndexAny(start, "{[") == 0 && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	form, err := url.ParseQuery(text)
	if baseMediaType(contentType) != formType || err != nil {
		return text
	}
	fields := map[string]any{}
	for name, values := range form {
		fields[name] = values
		if len(values) == 1 {
			fields[name] = values[0]
		}
	}
	return fields
}

// Target returns the method and the escaped path of the validated call, or of the link that it fetches
// if that is not empty. The path lies below the base URL, and has no query. A credential, a setting or
// one of the secret inputs is left as its {variable}, and is "[redacted]" in a link.
func (h *HostCall) Target(link string, secretInputs []string) string {
	c := h.c
	var r request
	var secrets []string
	for _, arg := range c.args.params {
		switch {
		case arg.In != inPath || holdsFile(arg.value):
		case slices.Contains(secretInputs, arg.Name):
			secrets = append(secrets, plainText(arg.value))
		default:
			r.addPathValue(arg)
		}
	}
	for _, part := range c.entry.template.path {
		if part.variable != "" {
			r.variables = append(r.variables, pair{part.variable, "{" + part.variable + "}"})
		}
	}
	path, _ := r.fill(c.entry.template.path, verbatim)
	to, err := url.Parse(link)
	if link == "" || err != nil {
		return c.entry.Method + " " + path
	}
	path = cmp.Or(belowBase(c.operation, to.EscapedPath()), path)
	return "GET " + redactorOf(c).Replace(Redact(path, secrets...))
}

// belowBase takes the base URL's path, or else the declared server's, off the start of a path.
func belowBase(op operation, path string) string {
	declared := strings.TrimRight(op.entry.Server.path(), "/")
	if base, err := chooseEndpoint(op, false); err == nil && base.path != "" && strings.HasPrefix(path, base.path+"/") {
		return strings.TrimPrefix(path, base.path)
	} else if strings.HasPrefix(path, declared+"/") {
		return strings.TrimPrefix(path, declared)
	}
	return path
}
