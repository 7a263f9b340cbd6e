package ir

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

func (w *tableWriter) binding(t Target) {
	b := t.Binding
	w.open('{')
	w.identity(t)
	writeList(&w.jsonWriter, "inputs", b.Inputs, w.input)
	if b.Body != nil {
		w.body(b)
	}
	writeMembers(&w.jsonWriter, "headers", slices.Sorted(maps.Keys(b.Headers)), func(name string) { w.text(name, b.Headers[name]) })
	w.readOnly(b)
	w.text("accept", t.accept(w.g.Provenance.Origin))
	w.responses(b)
	w.reading(b)
	w.server(b.Servers)
	w.texts("overlaps", w.overlaps[b].keys)
	w.flag("overlapsAny", w.overlaps[b].tooMany)
	writeList(&w.jsonWriter, "security", b.Security, w.credentials)
	w.retry(b)
	w.paging(b)
	w.stream(b.Stream)
	w.adaptation(b.Adaptation)
	w.close('}')
}

// identity writes a binding's names, its path, and what a policy needs.
func (w *tableWriter) identity(t Target) {
	a, b := t.Action, t.Binding
	w.text("id", b.ID)
	w.text("action", a.ID)
	w.text("ref", a.Ref())
	w.text("operationId", b.OperationID)
	w.text("method", b.Method)
	w.text("path", b.Path)
	if template := escapeTemplate(cmp.Or(b.Template, b.Path)); template != b.Path {
		w.text("template", template)
	}
	w.governance(t)
}

func (w *tableWriter) governance(t Target) {
	w.text("effect", string(t.Action.Effect))
	w.flag("likelyRead", t.Action.LikelyRead)
	w.flag("idempotent", t.Action.Idempotent)
	w.flag("confirm", t.Action.RequiresConfirmation)
	w.texts("privileges", t.Action.Privileges)
	if grant := w.g.Grant(w.policy, t); grant != (Grant{}) {
		w.key("policy").open('{')
		w.flag("allow", grant.Allow)
		w.flag("confirmed", grant.Confirmed)
		w.flag("deny", grant.Deny)
		w.close('}')
	}
}

func (w *tableWriter) input(in *Input) {
	w.open('{')
	w.key("name").string(in.Name)
	w.text("in", string(in.In))
	if in.In != InBody && in.In != InContentType {
		w.key("wire").string(in.Wire)
	}
	w.flag("required", in.Required)
	if !in.isBody() {
		w.child("schema", in.Schema)
	}
	w.serialization(in.Serialization)
	w.text("slash", string(in.Slash))
	w.flag("inQuotes", in.InQuotes)
	w.close('}')
}

func (in *Input) isBody() bool { return in.In == InField || in.In == InBody }

func (w *tableWriter) serialization(s Serialization) {
	w.text("style", s.Style)
	w.flag("explode", s.Explode)
	w.flag("allowReserved", s.AllowReserved)
	w.text("contentType", s.ContentType)
	w.text("itemDelimiters", s.ItemDelimiters)
}

func (b *Binding) requestSchemas() []*Schema {
	var schemas []*Schema
	for _, in := range b.Inputs {
		if !in.isBody() {
			schemas = append(schemas, in.Schema)
		}
	}
	if b.Body != nil {
		schemas = append(schemas, b.Body.Schema)
	}
	return schemas
}

func (b *Binding) checkedResponses() []*Response {
	return slices.DeleteFunc(b.Successes(), func(r *Response) bool { return r.Schema == nil })
}

func (w *tableWriter) responses(b *Binding) {
	if b.Result != nil {
		w.text("result", string(b.Result.Encoding))
	}
	writeMembers(&w.jsonWriter, "responses", b.checkedResponses(), func(r *Response) { w.child(r.Status, r.Schema) })
	redirects := slices.DeleteFunc([]string{"301", "302", "303", "307", "308"}, func(status string) bool {
		return !slices.ContainsFunc(b.Responses, func(r *Response) bool { return r.Status == status || r.Status == "3XX" })
	})
	writeList(&w.jsonWriter, "redirects", redirects, w.raw)
}

func (w *tableWriter) server(servers []Server) {
	if len(servers) == 0 {
		return
	}
	w.key("server").open('{')
	w.text("url", servers[0].URL)
	w.flag("placeholder", servers[0].Placeholder)
	// Without a root host, nothing says that this one is not the API's own.
	if own, root := hostOf(servers), hostOf(w.g.Servers); own != root && root != "" {
		w.text("host", own)
	}
	w.text("suffix", suffixOf(servers[0].URL, w.g.Servers))
	w.close('}')
}

// suffixOf returns what the path of a server adds to that of the root server under which it lies, if any.
func suffixOf(address string, roots []Server) string {
	host, path := splitServer(address)
	if host == "" && len(roots) == 0 {
		roots = []Server{{URL: "/"}} // the standard's default
	}
	suffix, found := "", false
	for _, root := range roots {
		rootHost, rootPath := splitServer(root.URL)
		rest, under := strings.CutPrefix(path+"/", rootPath+"/")
		if under && (host == "" || strings.EqualFold(host, rootHost)) && (!found || len(rest) < len(suffix)) {
			suffix, found = strings.TrimSuffix("/"+rest, "/"), true
		}
	}
	if strings.ContainsAny(suffix, "{}?#") || HasDotSegment(suffix) {
		return ""
	}
	return escapeTemplate(suffix)
}

// splitServer also reads a placeholder, which is no valid URL.
func splitServer(address string) (host, path string) {
	if _, rest, absolute := strings.Cut(address, "://"); absolute {
		address = rest
	}
	host, path, _ = strings.Cut(address, "/")
	return host, strings.TrimSuffix("/"+path, "/")
}

func hostOf(servers []Server) string {
	if len(servers) == 0 {
		return ""
	}
	u, err := url.Parse(servers[0].URL)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Hostname())
}

func (w *tableWriter) credentials(together []Credential) {
	w.open('[')
	for _, c := range together {
		w.open('{')
		w.text("scheme", c.Scheme)
		w.text("in", string(c.In))
		w.text("wire", c.Wire)
		w.text("prefix", c.Prefix)
		if slices.ContainsFunc(w.g.Schemes, func(s Scheme) bool { return s.Name == c.Scheme && s.TokenURL != "" }) {
			w.texts("scopes", c.Scopes)
		}
		w.close('}')
	}
	w.close(']')
}

// escapeTemplate percent-encodes the literal text of a path template, where its author has not.
func escapeTemplate(template string) string {
	var escaped strings.Builder
	for literal, name := range SplitTemplate(template) {
		for i := range len(literal) {
			if c := literal[i]; isURLByte(c) || c == '%' && isEscape(literal[i:]) {
				escaped.WriteByte(c)
			} else {
				fmt.Fprintf(&escaped, "%%%02X", c)
			}
		}
		if name != "" {
			escaped.WriteString("{" + name + "}")
		}
	}
	return escaped.String()
}

func isURLByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' ||
		strings.IndexByte("-._~!$&'()*+,;=:@/?", c) >= 0
}

func isEscape(text string) bool {
	_, err := url.PathUnescape(text[:min(3, len(text))])
	return err == nil
}
