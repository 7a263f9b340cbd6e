package ir

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// TableFormat is the format of a call table without scopes.
const TableFormat = "1"

// Format returns the format of a table. One with scopes has its own, so that a runtime that cannot enforce them refuses it.
func (t *Table) Format() string {
	if len(t.API.Scopes) > 0 {
		return "2"
	}
	return TableFormat
}

// A Table is the call table: all that a runtime needs to make an API's calls.
// docs/reference/call-table.md gives the meaning of each key.
//
// A table shares memory with its graph and with other readers. To vary an entry, change a copy.
type Table struct {
	API      TableAPI
	Bindings []*TableBinding        // in the graph's order
	Schemas  map[string]TableSchema // by the key that "$ref" uses; also the layouts that XML shares

	graph    *Graph
	keywords []string // those of all its schemas
}

// A TableAPI holds what all of an API's bindings share.
type TableAPI struct {
	Name      string            `json:"name,omitempty"`
	Package   string            `json:"package,omitempty"`
	Digest    string            `json:"digest,omitempty"`
	Origin    Origin            `json:"origin,omitempty"`
	Server    *TableServer      `json:"server,omitempty"`
	TokenEnv  string            `json:"tokenEnv,omitempty"`
	BasicEnv  string            `json:"basicEnv,omitempty"`
	Schemes   []TableScheme     `json:"schemes,omitempty"`
	Success   *SuccessTest      `json:"success,omitempty"`
	Security  [][]Credential    `json:"security,omitempty"` // of raw requests
	PageNames *PageNames        `json:"pageNames,omitempty"`
	Connector *TableConnector   `json:"connector,omitempty"`
	Denies    bool              `json:"denies,omitempty"` // the default policy denies some action
	Scopes    []Scope           `json:"scopes,omitempty"` // every call must satisfy each
	Blocked   string            `json:"blocked,omitempty"`
	Formerly  map[string]string `json:"formerly,omitempty"` // by key: the key that a renamed binding had
	Parts     []string          `json:"parts,omitempty"`    // those that any request may need, sorted
}

// A TableServer is the preferred server of an API or of one binding.
type TableServer struct {
	URL         string `json:"url,omitempty"`
	Placeholder bool   `json:"placeholder,omitempty"`
	Host        string `json:"host,omitempty"`   // set if it is not the API's
	Suffix      string `json:"suffix,omitempty"` // an escaped path to add to a base URL that replaces URL
}

// A TableScheme is a scheme without its description. In, Wire and Prefix place
// its secret in an operation that does not list it.
type TableScheme struct {
	Scheme
	Env    string   `json:"env,omitempty"`
	In     Location `json:"in,omitempty"`
	Wire   string   `json:"wire,omitempty"`
	Prefix string   `json:"prefix,omitempty"`
}

// A TableConnector is what a call needs of a [Connector].
type TableConnector struct {
	Values  map[string]TableValue `json:"values,omitempty"` // by [ConnectorValue.ID]
	Headers []Fill                `json:"headers,omitempty"`
	Fixed   bool                  `json:"fixed,omitempty"` // only loopback may replace the server
	Hosts   []string              `json:"hosts,omitempty"`
}

// A TableValue is a connector's value without its description.
type TableValue struct {
	ConnectorValue
	Env string `json:"env,omitempty"`
}

// A TableBinding is the entry of one binding.
type TableBinding struct {
	Key string `json:"-"` // see [Target.Key]

	ID          string `json:"id,omitempty"`
	Action      string `json:"action,omitempty"`
	Ref         string `json:"ref,omitempty"`
	OperationID string `json:"operationId,omitempty"`
	Method      string `json:"method,omitempty"`
	Path        string `json:"path,omitempty"`
	Template    string `json:"template,omitempty"` // escaped, and set only if it differs from Path

	Effect     Effect      `json:"effect,omitempty"`
	LikelyRead bool        `json:"likelyRead,omitempty"`
	Idempotent bool        `json:"idempotent,omitempty"`
	Confirm    bool        `json:"confirm,omitempty"`
	Privileges []string    `json:"privileges,omitempty"`
	Policy     TablePolicy `json:"policy,omitzero"`

	Inputs        []TableInput      `json:"inputs,omitempty"`
	Body          *TableBody        `json:"body,omitempty"`
	Headers       map[string]string `json:"headers,omitempty"`
	ReadOnly      []string          `json:"readOnly,omitempty"`
	Returned      []string          `json:"returned,omitempty"`
	DropsReadOnly bool              `json:"dropsReadOnly,omitempty"` // the input must be rewritten at depth

	Accept      string                 `json:"accept,omitempty"`
	Result      Encoding               `json:"result,omitempty"`
	Responses   map[string]TableSchema `json:"responses,omitempty"` // the successes, by status
	Redirects   []int                  `json:"redirects,omitempty"`
	ResultTypes []Kind                 `json:"resultTypes,omitempty"` // empty if the result may be any value
	Mixed       bool                   `json:"mixed,omitempty"`
	ResultForm  map[string]string      `json:"resultForm,omitempty"`
	Fields      []string               `json:"fields,omitempty"` // of the successes that are not JSON
	XML         *TableXML              `json:"xml,omitempty"`
	Failure     *PageFailure           `json:"failure,omitempty"`

	Server            *TableServer   `json:"server,omitempty"`
	Overlaps          []string       `json:"overlaps,omitempty"`    // the keys of the bindings whose paths this one can spell
	OverlapsAny       bool           `json:"overlapsAny,omitempty"` // there are too many to list
	Security          [][]Credential `json:"security,omitempty"`
	IdempotencyHeader string         `json:"idempotencyHeader,omitempty"`
	Retry             *Retry         `json:"retry,omitempty"`
	Paging            *TablePaging   `json:"paging,omitempty"`
	Stream            *Stream        `json:"stream,omitempty"` // without Item and Only
	Polling           *TablePolling  `json:"polling,omitempty"`
	Adaptation        *Adaptation    `json:"adaptation,omitempty"`

	Parts []string `json:"parts,omitempty"` // those that it needs besides the API's, sorted

	target Target
}

// A TablePolicy is what the default policy says of one binding.
type TablePolicy struct {
	Allow     bool `json:"allow,omitempty"`
	Confirmed bool `json:"confirmed,omitempty"`
	Deny      bool `json:"deny,omitempty"`
}

// A TableInput is one member of a call's input.
type TableInput struct {
	Name     string      `json:"name"`
	In       Location    `json:"in,omitempty"`
	Wire     *string     `json:"wire,omitempty"` // nil for InBody and InContentType; elsewhere "" is a name
	Required bool        `json:"required,omitempty"`
	Schema   TableSchema `json:"schema,omitzero"` // zero for InField and InBody, which the body's schema checks
	Serialization
	Slash    Slash `json:"slash,omitempty"`
	InQuotes bool  `json:"inQuotes,omitempty"`
}

// A TableBody is a request body.
type TableBody struct {
	ContentType string                   `json:"contentType,omitempty"`
	Encoding    Encoding                 `json:"encoding,omitempty"`
	Required    bool                     `json:"required,omitempty"`
	OrEmpty     bool                     `json:"orEmpty,omitempty"` // it is sent as {} if it is left out
	Flat        bool                     `json:"flat,omitempty"`
	OrMultipart bool                     `json:"orMultipart,omitempty"` // JSON, unless it holds a file
	Lines       bool                     `json:"lines,omitempty"`
	MergePatch  bool                     `json:"mergePatch,omitempty"`
	Schema      TableSchema              `json:"schema,omitzero"`
	Fields      map[string]Serialization `json:"fields,omitempty"`
	Files       []string                 `json:"files,omitempty"`
	NestedFiles [][]string               `json:"nestedFiles,omitempty"`
}

// A TablePaging is a binding's paging, with Declared in place of Inferred.
type TablePaging struct {
	Paging
	Declared bool `json:"declared,omitempty"`
}

// A PageFailure names the members by which a page without items shows that the call failed.
type PageFailure struct {
	Flags  []string `json:"flags"`  // false is a failure
	Errors []string `json:"errors"` // anything but an empty value is one
}

// A TableSchema is a schema in the runtimes' dialect of JSON Schema. It is
// encoded as its Value alone, so decoding one leaves the other fields empty.
type TableSchema struct {
	Value
	// Uses holds the keys of the [Table.Schemas] that it refers to directly, each once.
	Uses []string
	// Keywords holds the keywords in it at any depth, each once. A discriminator's own, such as "defaults", count.
	Keywords []string
}

// WithPolicy returns a copy of a table that [Graph.Table] derived, with p as its default policy.
func (t *Table) WithPolicy(p Policy) *Table {
	g, with := t.graph, *t
	with.API.Denies, with.Bindings = p.Denies(), slices.Clone(t.Bindings)
	with.API.Scopes = portableScopes(p.Scopes)
	with.API.Parts = with.API.NeededParts()
	for i, b := range t.Bindings {
		policy := TablePolicy{g.matchesAny(p.Allow, b.target), g.matchesAny(p.Confirmed, b.target), g.denies(p, b.target)}
		if policy != b.Policy {
			changed := *b
			changed.Policy = policy
			with.Bindings[i] = &changed
		}
	}
	return &with
}

// Parts returns the sorted names of the runtime's parts that the table needs, such as "codec/form".
func (t *Table) Parts() []string {
	parts := slices.Clone(t.API.Parts)
	for _, b := range t.Bindings {
		parts = append(parts, b.Parts...)
	}
	return sortedSet(parts)
}

// HasKeyword reports whether any of the table's schemas has a keyword.
func (t *Table) HasKeyword(keyword string) bool { return slices.Contains(t.keywords, keyword) }

// RequestSchemas returns the schemas that a call's input is checked against.
func (b *TableBinding) RequestSchemas() []TableSchema {
	schemas := make([]TableSchema, 0, len(b.Inputs)+1)
	for _, in := range b.Inputs {
		if in.Schema.Value != "" {
			schemas = append(schemas, in.Schema)
		}
	}
	if b.Body != nil {
		schemas = append(schemas, b.Body.Schema)
	}
	return schemas
}

// Outline returns b with only what tells whether a request reaches it and what
// the policy says of it. It stands for a binding that is never called.
func (b *TableBinding) Outline() *TableBinding {
	outline := &TableBinding{
		Key: b.Key, ID: b.ID, Action: b.Action, Ref: b.Ref, OperationID: b.OperationID, Method: b.Method, Path: b.Path, Template: b.Template,
		Effect: b.Effect, LikelyRead: b.LikelyRead, Idempotent: b.Idempotent, Confirm: b.Confirm, Privileges: b.Privileges, Policy: b.Policy,
		target: b.target,
	}
	for _, in := range b.Inputs {
		if in.Slash == KeepSlash {
			outline.Inputs = append(outline.Inputs, TableInput{Name: in.Name, In: in.In, Wire: in.Wire, Slash: in.Slash, Schema: TableSchema{Value: "{}"}})
		}
	}
	return outline
}

// JSON returns the whole table, with one entry to a line.
func (t *Table) JSON() []byte {
	size := 4 << 10 // a table can be too large to grow by copying
	for _, b := range t.Bindings {
		size += b.likelySize() + 3*len(b.ID) + 2*len(b.Key) + len(b.Path) // with its row in the index
	}
	for key, s := range t.Schemas {
		size += len(key) + len(s.Value) + len("\n'':,")
	}
	e := encoder{buf: make([]byte, 0, size)}
	t.encode(&e)
	return e.buf
}

// EncodeTo writes what [Table.JSON] returns, a piece at a time.
func (t *Table) EncodeTo(w io.Writer) error {
	e := encoder{out: w}
	t.encode(&e)
	e.flush()
	return e.err
}

func (t *Table) encode(e *encoder) {
	entry := func(i int, key string) {
		e.next(i)
		e.newLine()
		e.buf = append(AppendString(e.buf, key), ':')
	}
	e.buf = fmt.Appendf(e.buf, "{\"format\":%q,\n\"api\":%s,\n\"index\":{", t.Format(), t.API.JSON())
	for i, b := range t.Bindings {
		entry(i, b.Key)
		e.buf = b.appendIndex(e.buf)
	}
	e.buf = append(e.buf, "\n},\n\"bindings\":{"...)
	for i, b := range t.Bindings {
		entry(i, b.Key)
		e.buf = b.AppendJSON(e.buf)
	}
	e.buf = append(e.buf, "\n},\n\"schemas\":{"...)
	for i, key := range slices.Sorted(maps.Keys(t.Schemas)) {
		entry(i, key)
		e.buf = append(e.buf, t.Schemas[key].Value...)
	}
	e.buf = append(e.buf, "\n}}\n"...)
}

// JSON returns the table's "api".
func (a TableAPI) JSON() Value { return Value(appendEntry(nil, a)) }

// JSON returns b's entry in the table's "bindings".
func (b *TableBinding) JSON() Value { return Value(b.AppendJSON(make([]byte, 0, b.likelySize()))) }

// AppendJSON appends [TableBinding.JSON].
func (b *TableBinding) AppendJSON(buf []byte) []byte { return appendEntry(buf, b) }

// likelySize is a little more than the length of most entries.
func (b *TableBinding) likelySize() int {
	const perEntry, perInput = 416, 64
	size := perEntry + 3*len(b.ID) + len(b.Path)
	for i := range b.Inputs {
		size += perInput + 2*len(b.Inputs[i].Name) + len(b.Inputs[i].Schema.Value)
	}
	for _, s := range b.Responses {
		size += len(s.Value)
	}
	if b.Body != nil {
		size += perInput + len(b.Body.Schema.Value)
	}
	return size
}

// Index returns b's row in the table's "index".
func (b *TableBinding) Index() Value { return Value(b.appendIndex(nil)) }

// JSON returns the table's "pageNames".
func (n *PageNames) JSON() Value { return Value(appendEntry(nil, n)) }

func (b *TableBinding) appendIndex(buf []byte) []byte {
	separator := byte('[')
	for _, name := range b.target.names() {
		buf = AppendString(append(buf, separator), name)
		separator = ','
	}
	return append(buf, ']')
}

// invisible escapes the characters that [AppendString] does and encoding/json does not.
var invisible = strings.NewReplacer("\x7f", `\u007f`, "\u0085", `\u0085`, "\ufeff", `\ufeff`)

func appendEntry(buf []byte, entry any) []byte {
	start := len(buf)
	buf = AppendJSON(buf, entry)
	for _, first := range []byte("\x7f\xc2\xef") { // of the invisible ones
		if bytes.IndexByte(buf[start:], first) >= 0 {
			return append(buf[:start], invisible.Replace(string(buf[start:]))...)
		}
	}
	return buf
}

func sortedSet[T ~string](items []T) []T {
	slices.Sort(items)
	return slices.Compact(items)
}
