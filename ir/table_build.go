package ir

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Table derives the call table, with p as the default policy. That of a view is the whole graph's.
func (g *Graph) Table(p Policy) *Table {
	g = g.Whole()
	tb := newTableBuilder(g)
	table := &Table{API: tb.api(), Schemas: map[string]TableSchema{}, graph: g}
	for t := range g.Targets() {
		table.Bindings = append(table.Bindings, tb.binding(t))
	}
	for i := 0; i < len(tb.used); i++ { // writing one may add more
		if id := tb.used[i]; table.Schemas[id].Value == "" {
			table.Schemas[id] = tb.schema(g.Types[id].Schema)
		}
	}
	maps.Copy(table.Schemas, tb.xml.shapes)
	table.keywords = slices.Sorted(maps.Keys(tb.keywords))
	return table.WithPolicy(p)
}

// TableFor derives a table that can call only a. Every other binding is an outline, which costs little.
// A scope needs more than an outline of the actions that a call may reach, so with one the table is whole.
func (g *Graph) TableFor(p Policy, a *Action) *Table {
	if len(p.Scopes) > 0 || g.whole != nil {
		return g.Table(p)
	}
	lean := *g
	lean.Actions = slices.Clone(g.Actions)
	for i, action := range g.Actions {
		if action != a {
			lean.Actions[i] = action.outline()
		}
	}
	return lean.Table(p)
}

func (a *Action) outline() *Action {
	lean := *a
	lean.Bindings = nil
	for _, b := range a.Bindings {
		outline := &Binding{
			ID: b.ID, OperationID: b.OperationID, Method: b.Method, Path: b.Path, Template: b.Template, Servers: b.Servers, Security: b.Security,
		}
		for _, in := range b.Inputs {
			if in.Slash == KeepSlash {
				outline.Inputs = append(outline.Inputs, &Input{Name: in.Name, In: in.In, Wire: in.Wire, Slash: in.Slash, Schema: &Schema{}})
			}
		}
		lean.Bindings = append(lean.Bindings, outline)
	}
	return &lean
}

type tableBuilder struct {
	g         *Graph
	writer    schemaWriter
	xml       *xmlBuilder
	used      []string        // the types that the schemas so far refer to, with repeats
	rewritten map[string]bool // by type: a request may differ from its input, in or under it
	overlaps  map[*Binding]overlaps
	written   map[Value]TableSchema // most inputs have one of a few schemas
	keywords  map[string]bool
}

func newTableBuilder(g *Graph) *tableBuilder {
	uses := map[string]int{}
	for t := range g.Targets() {
		for s := range t.Binding.requestSchemas() {
			g.addUses(uses, s)
		}
	}
	rewritten := g.rewrittenTypes(maps.Keys(uses))
	for t := range g.Targets() {
		for _, r := range t.Binding.checkedResponses() {
			g.addUses(uses, r.Schema)
		}
		if s := t.Binding.Polling.resultSchema(); s != nil {
			g.addUses(uses, s)
		}
	}
	inlines := func(id string) bool { return uses[id] == 1 && g.Types[id].Anonymous }
	return &tableBuilder{
		g: g, writer: schemaWriter{g: g, inlines: inlines}, xml: newXMLBuilder(g),
		rewritten: rewritten, overlaps: g.findOverlaps(), written: map[Value]TableSchema{}, keywords: map[string]bool{},
	}
}

func (tb *tableBuilder) schema(s *Schema) TableSchema {
	tb.writer.schema(s)
	if known, ok := tb.written[Value(tb.writer.buf)]; ok {
		tb.writer.reset()
		return known
	}
	written := tb.writer.take()
	tb.written[written.Value], tb.used = written, append(tb.used, written.Uses...)
	for _, keyword := range written.Keywords {
		tb.keywords[keyword] = true
	}
	return written
}

func (tb *tableBuilder) api() TableAPI {
	g := tb.g
	api := TableAPI{
		Name: g.Name, Package: g.Package.ID, Digest: g.Package.Digest, Origin: g.Provenance.Origin,
		Server: g.tableServer(g.Servers), TokenEnv: g.TokenEnv(), BasicEnv: g.BasicEnv(), Success: g.Success, Security: g.Sendable(g.RawSecurity()),
		PageNames: pageNames, Connector: g.tableConnector(), Blocked: g.Blocked(), Formerly: g.formerKeys(),
	}
	for _, s := range g.Schemes {
		s.Description, s.Flows = "", nil
		s.Signing = g.tableSigning(s.Signing)
		place := g.usualPlace(s)
		api.Schemes = append(api.Schemes, TableScheme{s, g.SchemeEnv(s), place.In, place.Wire, place.Prefix})
	}
	api.Parts = api.NeededParts()
	return api
}

// NeededParts returns the names of the signers, which any request may need,
// since a credential that a program gives is sent with every operation.
func (a TableAPI) NeededParts() []string {
	var parts []string
	if a.Connector != nil {
		parts = append(parts, "signer/connector")
	}
	for _, s := range a.Schemes {
		if s.issuesTokens() {
			parts = append(parts, "signer/oauth", "signer/jwt")
		}
		if s.Signing != nil {
			parts = append(parts, "signer/"+s.Signing.Part)
		} else if s.Signer != "" {
			parts = append(parts, "signer/"+s.Signer)
		}
	}
	return sortedSet(parts)
}

// NeededParts returns the names of the parts that b's other fields call for.
func (b *TableBinding) NeededParts() []string {
	var parts []string
	need := func(part string, needed bool) {
		if needed {
			parts = append(parts, part)
		}
	}
	need("codec/events", b.Stream != nil)
	need("codec/form", b.Body != nil && b.Body.Encoding == Form || len(b.ResultForm) > 0)
	need("codec/multipart", b.Body != nil && (b.Body.Encoding == Multipart || b.Body.OrMultipart))
	need("codec/xml", b.XML != nil)
	need("codec/mail", b.Adaptation != nil && (b.Adaptation.Mail != nil || b.Adaptation.MailText))
	need("signer/connector", b.Adaptation != nil)
	need("pager/polling", b.Polling != nil)
	if b.Paging != nil {
		parts = append(parts, b.Paging.Kind.part())
	}
	return sortedSet(parts)
}

func (k PagingKind) part() string {
	if k == ByNextURL || k == ByUnknown {
		k = ByLink
	}
	return "pager/" + strings.ToLower(string(k))
}

func (g *Graph) tableServer(servers []Server) *TableServer {
	if len(servers) == 0 {
		return nil
	}
	server := &TableServer{URL: servers[0].URL, Placeholder: servers[0].Placeholder, Suffix: suffixOf(servers[0].URL, g.Servers)}
	// Without a root host, nothing says that this one is not the API's own.
	if own, root := hostOf(servers), hostOf(g.Servers); own != root && root != "" {
		server.Host = own
	}
	return server
}

func (g *Graph) tableConnector() *TableConnector {
	c := g.Connector
	if c == nil {
		return nil
	}
	values := map[string]TableValue{}
	for _, v := range c.Values {
		v.Description = ""
		values[v.ID()] = TableValue{v, g.ValueEnv(v)}
	}
	fixed := !c.Overridable && len(g.Servers) > 0 && !g.Servers[0].Placeholder
	return &TableConnector{Values: values, Headers: c.Headers, Fixed: fixed, Hosts: c.Hosts}
}

func (tb *tableBuilder) binding(t Target) *TableBinding {
	g, a, b := tb.g, t.Action, t.Binding
	entry := &TableBinding{
		Key: t.Key(), ID: b.ID, Action: a.ID, Ref: a.Ref(), OperationID: b.OperationID, Method: b.Method, Path: b.Path, target: t,
		Effect: a.Effect, LikelyRead: a.LikelyRead, Idempotent: a.Idempotent, Confirm: a.RequiresConfirmation, Privileges: a.Privileges,
		Accept: t.accept(g.Provenance.Origin), Server: g.tableServer(b.Servers), Security: g.tableSecurity(b.Security),
		Overlaps: tb.overlaps[b].keys, OverlapsAny: tb.overlaps[b].unlisted,
		IdempotencyHeader: b.IdempotencyHeader, Retry: b.Retry, Adaptation: b.Adaptation,
	}
	if template := escapeTemplate(b.sentPath()); template != b.Path {
		entry.Template = template
	}
	if p := cmp.Or(b.Paging, b.UnknownPaging); p != nil {
		entry.Paging = &TablePaging{*p, !p.Inferred}
		entry.Paging.Inferred = false
	}
	if b.Stream != nil {
		stream := *b.Stream
		stream.Accept, stream.Item, stream.Only = b.Stream.accept(), nil, false
		entry.Stream = &stream
	}
	entry.Polling = tb.polling(b.Polling)
	tb.addRequest(entry, b)
	tb.addResponses(entry, b)
	entry.XML = tb.xml.binding(b)
	entry.Parts = entry.NeededParts()
	return entry
}

// tableSecurity keeps scopes only where a runtime can ask for a token with them.
func (g *Graph) tableSecurity(alternatives [][]Credential) (security [][]Credential) {
	for _, together := range g.Sendable(alternatives) {
		together = append([]Credential{}, together...)
		for i, c := range together {
			if !slices.ContainsFunc(g.Schemes, func(s Scheme) bool { return s.Name == c.Scheme && s.issuesTokens() }) {
				together[i].Scopes = nil
			}
		}
		security = append(security, together)
	}
	return security
}

func (tb *tableBuilder) addRequest(entry *TableBinding, b *Binding) {
	entry.Inputs = make([]TableInput, len(b.Inputs))
	for i, in := range b.Inputs {
		entry.Inputs[i] = tb.input(in)
	}
	entry.Headers = maps.Clone(b.Headers)
	maps.DeleteFunc(entry.Headers, func(_, value string) bool { return value == "" })
	if b.Body != nil {
		entry.Body = tb.body(b)
	}
	if b.Body != nil && b.Body.Flat {
		names := tb.g.Resolve(b.Body.Schema).propertyNames(func(p *Schema) bool { return p.ReadOnly })
		entry.ReadOnly = slices.DeleteFunc(append(names, b.ReadOnly...), func(name string) bool { return b.Input(name) != nil })
		entry.Returned = b.Returned
	}
	for root := range b.requestSchemas() {
		root.Walk(func(s *Schema) {
			entry.DropsReadOnly = entry.DropsReadOnly || s.Ref != "" && tb.rewritten[s.Ref] || tb.g.rewrites(s)
		})
	}
}

func (tb *tableBuilder) input(in *Input) TableInput {
	entry := TableInput{Name: in.Name, In: in.In, Required: in.Required, Serialization: in.Serialization, Slash: in.Slash, InQuotes: in.InQuotes}
	if in.In != InBody && in.In != InContentType {
		entry.Wire = &in.Wire
	}
	if !in.isBody() {
		entry.Schema = tb.schema(in.Schema)
	}
	return entry
}

func (tb *tableBuilder) body(b *Binding) *TableBody {
	body := b.Body
	orEmpty := body.Required && slices.ContainsFunc(b.Inputs, func(in *Input) bool { return in.In == InBody && !in.Required })
	entry := &TableBody{
		ContentType: body.ContentType, Encoding: body.Encoding, Required: body.Required && !orEmpty, OrEmpty: orEmpty,
		Flat: body.Flat, OrMultipart: len(body.Uploads) > 0, Lines: body.Lines, MergePatch: body.IsMergePatch(),
		Schema: tb.schema(body.Schema), Fields: body.Fields,
	}
	files := body.Uploads
	if body.Encoding == Multipart {
		files = tb.g.FilePaths(body.Schema)
	}
	for _, path := range files {
		if len(path) == 1 {
			entry.Files = append(entry.Files, path[0])
		} else {
			entry.NestedFiles = append(entry.NestedFiles, path)
		}
	}
	return entry
}

func (tb *tableBuilder) addResponses(entry *TableBinding, b *Binding) {
	checked := b.checkedResponses()
	if len(checked) > 0 {
		entry.Responses = map[string]TableSchema{}
	}
	for _, r := range checked {
		entry.Responses[r.Status] = tb.schema(r.Schema)
	}
	for _, r := range b.Responses {
		entry.Fields = append(entry.Fields, r.Fields...)
	}
	entry.Fields = sortedSet(entry.Fields)
	for _, status := range []int{301, 302, 303, 307, 308} {
		if slices.ContainsFunc(b.Responses, func(r *Response) bool {
			return r.Status == "3XX" || strings.HasPrefix(r.Status, "3") && r.Status == strconv.Itoa(status)
		}) {
			entry.Redirects = append(entry.Redirects, status)
		}
	}
	if b.Result == nil {
		return
	}
	entry.Result = b.Result.Encoding
	if b.Result.Schema == nil {
		return
	}
	entry.ResultTypes, entry.Mixed = tb.g.jsonTypes(b.Result.Schema), b.Result.Mixed
	if i := slices.IndexFunc(checked, (*Response).isForm); i >= 0 {
		entry.ResultForm = tb.g.resultForm(checked[i].Schema)
	}
	result := tb.g.Resolve(b.Result.Schema)
	isList := b.UnknownPaging != nil && (result.Kind == Array || len(b.UnknownPaging.Items) > 0 && result.Property("id") == nil)
	if b.Paging != nil || isList { // a single thing, such as a job, may have an error of its own
		entry.Failure = pageFailure
	}
}

var pageFailure = &PageFailure{Flags: []string{"ok", "success"}, Errors: []string{"error", "errors"}}

func (b *Binding) requestSchemas() iter.Seq[*Schema] {
	return func(yield func(*Schema) bool) {
		for _, in := range b.Inputs {
			if !in.isBody() && !yield(in.Schema) {
				return
			}
		}
		if b.Body != nil {
			yield(b.Body.Schema)
		}
	}
}

func (b *Binding) checkedResponses() []*Response {
	return slices.DeleteFunc(b.Successes(), func(r *Response) bool { return r.Schema == nil })
}

func (r *Response) isForm() bool {
	return strings.HasPrefix(strings.ToLower(r.ContentType), "application/x-www-form-urlencoded")
}

// jsonTypes returns the types other than null that s admits, or nil if it admits any.
func (g *Graph) jsonTypes(s *Schema) []Kind {
	var types []Kind
	for _, variant := range g.alternatives(s, false) {
		switch {
		case variant.Union != nil:
		case variant.Kind == Any:
			return nil
		case variant.Kind == Integer:
			types = append(types, Number)
		case variant.Kind != Null && variant.Kind != Never:
			types = append(types, variant.Kind)
		}
	}
	return sortedSet(types)
}

// resultForm returns the type to read each field of a form as.
func (g *Graph) resultForm(form *Schema) map[string]string {
	fields := map[string]string{}
	for _, p := range g.Resolve(form).Properties {
		value, suffix := g.Resolve(p.Schema), ""
		if value.Items != nil {
			value, suffix = g.Resolve(value.Items), "[]"
		}
		kind := String
		if types := g.jsonTypes(value); len(types) == 1 && (types[0] == Number || types[0] == Boolean) {
			kind = types[0]
		}
		fields[p.Name] = string(kind) + suffix
	}
	return fields
}

// rewrittenTypes finds the requests' types that have a readOnly property or a default tag, then those that reach them.
func (g *Graph) rewrittenTypes(ofRequests iter.Seq[string]) map[string]bool {
	return g.typesReaching(ofRequests, func(s *Schema) bool { return s.Ref == "" && g.rewrites(s) })
}

// rewrites reports whether s itself can make a request differ from its input.
func (g *Graph) rewrites(s *Schema) bool {
	return slices.ContainsFunc(s.Properties, func(p Property) bool { return p.Schema.ReadOnly }) ||
		s.Union != nil && len(g.defaultTags(s.Union)) > 0
}

// defaultTags returns the tags that their variants have by default. A server needs
// them all the same, because it picks the variant before it applies any default.
func (g *Graph) defaultTags(u *Union) []string {
	var tags []string
	for _, v := range u.Variants {
		p := g.Resolve(v.Schema).Property(u.Tag)
		if p == nil || p.ReadOnly {
			continue
		}
		if tag, ok := cmp.Or(p.Default, g.Resolve(p).Default).Text(); ok && slices.Contains(v.Tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// accept returns the Accept header of a call that has one response.
//
// Some frameworks answer 406 unless JSON is accepted, whatever the operation sends. A call
// that can be repeated asks exactly, and for any type after a 406; another has one chance.
func (t Target) accept(origin Origin) string {
	result := t.Binding.Result
	repeatable := t.Action.Effect == Stateless || t.Action.Effect == Reversible && t.Action.Idempotent
	switch {
	case result == nil && origin == FromManifest:
		return "application/json" // as Tangram asks
	case result == nil:
		return "*/*"
	case repeatable || origin == FromManifest:
		return result.Accept
	}
	return orJSON(result.Accept)
}

// accept returns the Accept header of a streaming call. It stays exact where it is what asks for the stream.
func (s *Stream) accept() string {
	if !s.Only && len(s.When) == 0 {
		return s.Accept
	}
	return orJSON(s.Accept)
}

// orJSON adds JSON as a last resort. It adds no "*/*", for which Rails ignores the whole header.
func orJSON(accept string) string {
	for mediaType := range strings.SplitSeq(accept, ",") {
		switch essence, _, _ := strings.Cut(mediaType, ";"); strings.TrimSpace(essence) {
		case "", "application/json", "application/*", "*/*":
			return accept
		}
	}
	return accept + ", application/json;q=0.1"
}
