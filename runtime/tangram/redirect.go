package tangram

import (
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const maxRedirects = 5

func isRedirect(status int) bool {
	return status >= 301 && status <= 303 || status == 307 || status == 308
}

// followRedirects returns the last response, which is a redirect if the rules forbid following it.
func (x *exchange) followRedirects(r *request, req *http.Request, resp *http.Response) (*Response, error) {
	abroad := false // once the origin is left, nothing of the caller's is sent again
	for hops := 0; isRedirect(resp.StatusCode); hops++ {
		to, refusal := x.redirectTarget(r, req, resp, hops)
		if refusal != "" {
			last := newResponse(resp)
			last.note = "the redirect was not followed, because " + refusal
			return last, nil
		}
		discard(resp.Body)
		req = req.Clone(req.Context())
		if abroad = abroad || !sameOrigin(to, req.URL); abroad {
			req.Header = harmlessHeaders(req.Header)
		}
		to.RawQuery = redirectQuery(to.RawQuery, r.secretQuery, abroad)
		req.URL, req.Host, x.url = to, to.Host, to
		var err error
		if resp, err = x.roundTrip(req, abroad); err != nil { //nolint:bodyclose // the next turn or the Response takes it
			x.last.broken = mayPass(err)
			return nil, err
		}
	}
	return newResponse(resp), nil
}

func (x *exchange) redirectTarget(r *request, req *http.Request, resp *http.Response, hops int) (to *url.URL, refusal string) {
	location := resp.Header.Get("Location")
	to, err := req.URL.Parse(location)
	switch {
	case x.table.api.isManifest():
		return nil, "calls to a manifest package follow none"
	case !isRead(req.Method) || r.hasBody:
		return nil, "only a GET or a HEAD without a body follows one"
	case hops == maxRedirects:
		return nil, "five came before it"
	case location == "" || err != nil || to.User != nil || to.Hostname() == "" || len(to.String()) > x.limits.URLBytes:
		return nil, "its Location is not a usable URL"
	case x.leavesBase(to):
		return nil, "it leads out of the base URL"
	case sameOrigin(to, req.URL):
		return to, x.redirectRefusal(req.Method, to)
	case !slices.Contains(x.entry.Redirects, resp.StatusCode):
		return nil, "it leads to another origin and the operation does not declare it"
	case to.Scheme != "https":
		return nil, "it leads to another origin without https"
	case x.publicOnly && !x.isPublicHost(req.Context(), to.Hostname()):
		return nil, "it does not lead to a public address"
	}
	return to, ""
}

// redirectRefusal says why the policy forbids a redirect within the origin, or returns "".
func (x *exchange) redirectRefusal(method string, to *url.URL) string {
	action, err := x.barredAt(method, to)
	if err != nil {
		return err.Error()
	} else if action != "" {
		return "it leads to " + string(action) + ", which the policy does not allow"
	}
	return ""
}

func harmlessHeaders(header http.Header) http.Header {
	kept := make(http.Header)
	for _, name := range []string{"Accept", "Accept-Encoding", "Range", "User-Agent"} {
		if values, ok := header[name]; ok {
			kept[name] = values
		}
	}
	return kept
}

// redirectQuery gives the query its credentials at home, and takes out any that a Location echoes abroad.
func redirectQuery(query string, credentials []pair, abroad bool) string {
	if len(credentials) == 0 {
		return query
	}
	fields := slices.DeleteFunc(strings.Split(query, "&"), func(field string) bool {
		plain, _ := url.QueryUnescape(field) // what cannot be read is not ours
		return field == "" || slices.ContainsFunc(credentials, func(c pair) bool { return plain == c.key+"="+c.value || plain == c.key+"="+redacted })
	})
	var own pairList
	if !abroad {
		for _, c := range credentials {
			own.set(c.key, c.value)
		}
	}
	return own.join(strings.Join(fields, "&"), "&")
}

// discard reads what little a body should hold, so that its connection is kept.
func discard(body io.ReadCloser) {
	_, _ = io.CopyN(io.Discard, body, 64<<10)
	_ = body.Close()
}
