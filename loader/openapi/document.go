// Package openapi lowers OpenAPI 3.0, 3.1 and 3.2 and Swagger 2.0 documents to
// the capability graph. It carries on, with a finding, wherever a document is
// invalid but its meaning is plain, and stops where a typo would change the API.
package openapi

import (
	"cmp"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi/structure"
	"github.com/tangram-gen/tangram-gen/loader/openapi/swagger"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// Options say where a document's references may lead and how to read it.
type Options struct {
	FS    fs.FS                            // the files that references may name; nil allows none
	Path  string                           // the document's own path in FS
	Fetch func(url string) ([]byte, error) // nil leaves remote references unread

	Origin           ir.Origin // a manifest's document is read as strictly as Tangram reads it
	Derived          bool      // a program made the document from a graph, so it has no typos to look for
	CredentialParams []string  // parameters and fields that are credentials, not inputs
	// Webhooks are patterns for the webhooks whose payloads get types, whatever their size.
	// They replace the document's x-tangram-webhooks.
	Webhooks []string
	Origins  *Origins // to fill in, or nil
	// KeepSamples fills [ir.Response.Samples].
	KeepSamples bool
}

// A Document is an OpenAPI document whose operations are lowered one by one.
type Document struct {
	*lowerer
	operations []*Operation
	index      *operationIndex
	binders    []*binder
	security   *security
	servers    []ir.Server
	upgraded   bool // from Swagger 2.0
	styles     map[writtenStyle]settledStyle

	plainEventID string
}

// Open lists a document's operations. It rewrites a Swagger 2.0 file in place.
func Open(file *tree.File, opts Options) *Document {
	opts.Origins.begin(file)
	d := &Document{styles: map[writtenStyle]settledStyle{}, lowerer: &lowerer{
		resolver: newResolver(file, opts, &report{reported: map[ir.Finding]bool{}}),
		copies:   map[string]string{},
		declared: map[*ir.Union]bool{},
		patterns: map[string]error{},
		usable:   map[*tree.Node]bool{},
	}}
	if !opts.Derived {
		d.checker = &structure.Checker{Report: d.add, InPackage: opts.Origin == ir.FromManifest}
		hasIDs := parallel.Start(func() bool { return hasKey(file.Root, "$id") }) // the checker changes no key
		d.checker.Document(file)
		if !hasIDs() {
			d.scopes[file] = newScopes()
		}
	}
	d.readVersion()
	d.checkContainers(file.Root)
	d.servers = d.serversOf(file.Root)
	d.listOperations()
	// Growing a large map costs more than filling it.
	types := 3 * len(d.operations)
	d.types, d.origins = make(map[string]*ir.Type, types), make(map[string]*tree.Node, types)
	d.lowered = make(map[conjunctionKey]*lowering, 2*types)
	d.security = d.readSecurity()
	return d
}

func (d *Document) readVersion() {
	version := cmp.Or(d.root.Root.Get("openapi"), d.root.Root.Get("swagger"))
	major, rest, _ := strings.Cut(strings.TrimLeft(version.Str(), "vV "), ".")
	minor, _, _ := strings.Cut(rest, ".")
	d.legacy = major == "2" || minor == "0" || minor == ""
	switch {
	case major == "2":
		upgraded := swagger.Upgrade(d.root, d.follow)
		d.findings = append(d.findings, upgraded...)
		d.upgraded = true
		clear(d.indexes) // of objects that have changed
	case major != "3":
		d.fail(version, "openapi.version", "version %q is not supported; convert the document to Swagger 2.0 or OpenAPI 3", version.Str())
	case !d.legacy && minor != "1" && minor != "2":
		d.warn(version, "openapi.version", "version %s is read as 3.2; update tangram-gen if something is missed", version.Text)
	}
}

// Operations returns the document's operations, in order.
func (d *Document) Operations() []*Operation { return d.operations }

// Bind lowers an operation as the next binding of the action, to which the caller
// adds it. [Document.Finish] completes it.
func (d *Document) Bind(op *Operation, action *ir.Action) *ir.Binding {
	defer d.within(op)()
	id := cmp.Or(op.ID, op.route())
	b := &ir.Binding{
		ID: ir.BindingID(action.ID, id), OperationID: id, Method: op.Method, Path: op.Path,
		Summary:     oneLine(op.annotation("summary")),
		Description: op.annotation("description"),
		DocsURL:     op.Node.Get("externalDocs").Get("url").Str(),
		Deprecated:  op.Node.Get("deprecated").True(),
	}
	owner := newTypeName(action.Resource, action.Name)
	if len(action.Bindings) > 0 {
		owner = newTypeName(action.Resource, action.Name, id)
	}
	binder := &binder{Document: d, op: op, binding: b, owner: owner}
	binder.bind()
	d.binders = append(d.binders, binder)
	return b
}

// oneLine returns text with single spaces between its words.
func oneLine(text string) string {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c >= utf8.RuneSelf || c == ' ' && (i == 0 || i == len(text)-1 || text[i+1] == ' ') {
			return strings.Join(strings.Fields(text), " ")
		}
	}
	return text
}

// A binder lowers one operation.
type binder struct {
	*Document
	op      *Operation
	binding *ir.Binding
	owner   *typeName
	secrets []ir.Credential // parameters and fields that turned out to be credentials

	bodyMedia    *mediaType   // in which the body is sent, or nil
	resultMedia  []*mediaType // of the JSON successes
	offersStream bool         // some response may come as one
}

func (b *binder) bind() {
	b.checkContainers(b.op.item)
	b.checkContainers(b.op.Node)
	b.binding.Servers = b.serversOf(b.op.Node)
	if b.binding.Servers == nil {
		b.binding.Servers = b.serversOf(b.op.item)
	}
	b.parameters()
	b.body()
	b.pinHeaders()
	b.nameInputs()
	for _, in := range b.binding.Inputs {
		b.spendText(b.op.Node, in.Description)
	}
	b.responses()
	b.binding.Security = b.securityOf(b.op, b.secrets)
	b.idempotency()
	b.retry()
}

// Finish gives g, which holds the bound actions, what they share, and returns all findings.
func (d *Document) Finish(g *ir.Graph) ir.Findings {
	// These come last, so that their types take no id from an input's or a result's.
	for _, b := range d.binders {
		b.stream()
	}
	for _, b := range d.binders {
		b.lowerPollingSchema()
	}
	g.Webhooks = d.webhooks()
	d.keepResourceNames()
	g.Servers, g.Schemes, g.Types = d.servers, d.security.schemes, d.types
	g.Types = g.ReachedTypes()
	g.Cycles(func(s *ir.Schema) {
		d.warn(d.origins[s.Ref], "schema.cycle", "%s is one of its own alternatives or conditions, which adds nothing and is ignored; remove the reference", s.Ref)
		*s = ir.Schema{Kind: ir.Never}
	})
	d.allowRoundTrips(g)
	openMergePatches(g)
	wrapListsInEnvelopes(g)
	d.keepExamples(g)
	d.page(g)
	d.poll(g)
	d.link()
	d.opts.Origins.finish(d)
	g.Success = inferSuccess(g)
	if written := d.root.Root.Get("x-tangram-success"); written != nil {
		d.findings = append(d.findings, SetSuccess(g, written)...)
	}
	return d.findings
}

// A report collects findings, each once, although a shared node is lowered many times.
type report struct {
	findings ir.Findings
	reported map[ir.Finding]bool
	op       *Operation // that is being lowered, or nil
}

func (r *report) add(severity ir.Severity, at *tree.Node, code, format string, args ...any) {
	r.findings.Add(severity, at.Position(), code, format, args...)
	last := len(r.findings) - 1
	if r.reported[r.findings[last]] {
		r.findings = r.findings[:last]
		return
	}
	r.reported[r.findings[last]] = true
	if r.op != nil {
		r.findings[last].Path = r.op.route()
	}
}

func (r *report) note(at *tree.Node, code, format string, args ...any) {
	r.add(ir.Note, at, code, format, args...)
}

func (r *report) warn(at *tree.Node, code, format string, args ...any) {
	r.add(ir.Warning, at, code, format, args...)
}

func (r *report) fail(at *tree.Node, code, format string, args ...any) {
	r.add(ir.Error, at, code, format, args...)
}

// within attributes findings to an operation until the returned function is called.
func (r *report) within(op *Operation) (done func()) {
	r.op = op
	return func() { r.op = nil }
}

// checkSchemaContainers warns of keywords that are ignored because a list stands
// where a map belongs, or the reverse, which one dash too many or too few does.
func (r *resolver) checkSchemaContainers(schema *tree.Node) {
	for m := range schema.Members() {
		switch m.Key {
		case "allOf", "anyOf", "oneOf", "enum", "prefixItems":
			r.expect(m, tree.Array, "schema.malformed")
		case "properties", "patternProperties":
			r.expect(m, tree.Object, "schema.malformed")
		case "required":
			if !m.True() && !isFalse(m) { // which is how a parameter says it
				r.expect(m, tree.Array, "schema.malformed")
			}
		}
	}
}

// checkContainers is checkSchemaContainers for a document, path, operation, body or response.
func (r *resolver) checkContainers(node *tree.Node) {
	for m := range node.Members() {
		switch m.Key {
		case "servers", "security":
			r.expect(m, tree.Array, "openapi.structure")
		case "requestBody", "content":
			r.expect(m, tree.Object, "openapi.structure")
		}
	}
}

func (r *resolver) expect(member *tree.Node, kind tree.Kind, code string) {
	switch {
	case member.Is(kind) || member.Is(tree.Null) || member.Len() == 0 && member.Written() == "":
	case kind == tree.Array:
		r.warn(member, code, "`%s` must be a list, and is ignored; start each item with a dash", member.Key)
	default:
		r.warn(member, code, "`%s` must be a map, and is ignored; write each entry as `name: ...`, without a dash", member.Key)
	}
}
