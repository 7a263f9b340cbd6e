package tangram

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"
)

// A rawInvocation is the body of POST /v1/request.
type rawInvocation struct {
	gatewayCall
	Method      string          `json:"method"`
	Path        string          `json:"path"`
	Query       url.Values      `json:"query,omitempty"`
	Body        json.RawMessage `json:"body,omitempty"`
	ContentType string          `json:"contentType,omitempty"`
}

// newRawInvocation asks the gateway for a request of [Client.Do], which the grant's routes decide.
func (g *gateway) newRawInvocation(ctx context.Context, x *exchange, how gatewayCall) (*http.Request, error) {
	_, query, _ := strings.Cut(x.entry.Template, "?")
	r := &request{url: &url.URL{RawQuery: strings.ReplaceAll(query, ";", "%3B")}}
	if err := x.renderExtraQuery(r); err != nil {
		return nil, err
	}
	if strings.Contains(strings.ToUpper(x.entry.Path), "%2F") {
		return nil, x.invalid(Failure{"$.path", "encoding", "cannot hold an escaped slash, to pass through a gateway"})
	}
	in := rawInvocation{gatewayCall: how, Method: x.entry.Method, Path: decodePath(x.entry.Path), Query: r.url.Query()}
	if x.args.hasBody {
		if x.entry.Body.Encoding == "multipart" || holdsFile(x.args.body) {
			return nil, x.invalid(Failure{formatPath(wholeBody), "encoding", "cannot be a file or in parts, to pass through a gateway"})
		}
		r.body, r.hasBody, r.header = x.args.body, true, http.Header{}
		if err := x.renderBody(r); err != nil {
			return nil, err
		}
		if !utf8.Valid(r.data) {
			return nil, x.invalid(Failure{formatPath(wholeBody), "encoding", "must be text, to pass through a gateway"})
		}
		in.Body, in.ContentType = appendJSONString(nil, string(r.data)), r.header.Get("Content-Type")
	}
	text, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	return g.newRequest(ctx, http.MethodPost, "/v1/request", "application/json", strings.NewReader(string(text)))
}
