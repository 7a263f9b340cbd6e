package ir

import (
	"cmp"
	"slices"
	"strings"
)

// A Binding is one HTTP operation that carries out an action.
type Binding struct {
	ID string `json:"id"` // see BindingID
	// OperationID is the source's, which may repeat, or else the route.
	OperationID string `json:"operationId"`
	Method      string `json:"method"` // upper case
	Path        string `json:"path"`   // as the source writes it
	// Template is what is sent, where that is not Path: without a "#fragment",
	// with "{name}" for "{+name}". It may end in a literal "?query".
	Template    string `json:"template,omitempty"`
	Summary     string `json:"summary,omitempty"`
	Description string `json:"description,omitempty"`
	DocsURL     string `json:"docsUrl,omitempty"`
	Deprecated  bool   `json:"deprecated,omitempty"`

	Inputs    []*Input    `json:"inputs,omitempty"` // the one flat object that a call takes
	Body      *Body       `json:"body,omitempty"`
	Responses []*Response `json:"responses,omitempty"` // successes and errors
	// Result is the type of a typed call's result. Nil means that no success has a body.
	Result *Result `json:"result,omitempty"`
	Paging *Paging `json:"paging,omitempty"`
	// UnknownPaging describes a list that may come in parts, where nothing says how to get the next.
	UnknownPaging *Paging `json:"unknownPaging,omitempty"`
	Stream        *Stream `json:"stream,omitempty"`
	// Polling is set if a call may only start the work.
	Polling *Polling `json:"polling,omitempty"`
	// Links are those of its successes.
	Links []OperationLink `json:"links,omitempty"`

	// Headers are sent with every call: an Accept or a Content-Type that the source pins to one value.
	Headers map[string]string `json:"headers,omitempty"`
	// ReadOnly and Returned name properties that a read of the same resource has and the flattened
	// body lacks: those that the read marks readOnly, and the others. Neither is sent.
	ReadOnly []string `json:"readOnly,omitempty"`
	Returned []string `json:"returned,omitempty"`

	// IdempotencyHeader carries the key by which the server recognises a repeated call.
	IdempotencyHeader string `json:"idempotencyHeader,omitempty"`
	Retry             *Retry `json:"retry,omitempty"`

	Adaptation *Adaptation `json:"adaptation,omitempty"`

	Servers []Server `json:"servers,omitempty"` // replace the graph's
	// Security lists alternatives, each a set of credentials sent together.
	Security [][]Credential `json:"security,omitempty"`

	whole   *Binding // set in a view: see [Graph.Narrowed]
	outside bool     // likewise
}

// BindingID returns the id of an action's binding to an operation.
func BindingID(actionID, operationID string) string { return actionID + "@" + operationID }

// Route returns "METHOD /path/{template}".
func (b *Binding) Route() string { return b.Method + " " + b.Path }

func (b *Binding) sentPath() string { return cmp.Or(b.Template, b.Path) }

// Input returns the input with the given name, or nil.
func (b *Binding) Input(name string) *Input {
	for _, in := range b.Inputs {
		if in.Name == name {
			return in
		}
	}
	return nil
}

// Successes returns the 2xx responses, or else the default one.
func (b *Binding) Successes() []*Response {
	for _, prefix := range []string{"2", "default"} {
		var found []*Response
		for _, r := range b.Responses {
			if strings.HasPrefix(r.Status, prefix) {
				found = append(found, r)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// A Location is the part of a request that a value goes to.
type Location string

// The locations.
const (
	InPath        Location = "path"
	InQuery       Location = "query"
	InQueryString Location = "querystring" // the whole query
	InHeader      Location = "header"
	InCookie      Location = "cookie"
	InField       Location = "field"       // one property of a flattened body
	InBody        Location = "body"        // the whole body
	InContentType Location = "contentType" // picks the body's media type
)

// An Input is one member of a call's input object.
type Input struct {
	Name string   `json:"name"`
	In   Location `json:"in"`
	Wire string   `json:"wire,omitempty"` // the parameter's or property's own name
	// Required is false for every field of an optional body, whose schema
	// demands them only once the body is sent. If it is false for the whole
	// of a required body, that is {} unless it is given.
	Required    bool    `json:"required,omitempty"`
	Description string  `json:"description,omitempty"`
	Deprecated  bool    `json:"deprecated,omitempty"`
	Schema      *Schema `json:"schema"`
	// Example is a value that may be sent: the parameter's own, its part of the body's, or its schema's.
	Example Value `json:"example,omitempty"`
	Serialization
	Slash Slash `json:"slash,omitempty"` // InPath only
	// InQuotes means that the path has the value between single quotes, so one in it is doubled.
	InQuotes bool `json:"inQuotes,omitempty"`
}

// Serialization says how a parameter, or a field of a form or multipart body, is written.
type Serialization struct {
	// Style is simple, label, matrix, form, spaceDelimited, pipeDelimited,
	// tabDelimited or deepObject; or json, for the value's JSON text.
	Style         string `json:"style,omitempty"`
	Explode       bool   `json:"explode,omitempty"`
	AllowReserved bool   `json:"allowReserved,omitempty"`
	ContentType   string `json:"contentType,omitempty"` // of a multipart part
	// ItemDelimiters joins the arrays inside an array: one character for each level, the outermost first.
	ItemDelimiters string `json:"itemDelimiters,omitempty"`
}

// Slash says what becomes of a "/" in a path value.
type Slash string

// The ways to treat a slash.
const (
	EscapeSlash Slash = ""
	RefuseSlash Slash = "refuse"
	KeepSlash   Slash = "keep"
)

// An Encoding is how a body is written or read.
type Encoding string

// The encodings. A response is never Form, Multipart or XML: a form or XML with a schema is read into JSON.
const (
	JSON      Encoding = "json"
	Form      Encoding = "form"
	Multipart Encoding = "multipart"
	XML       Encoding = "xml"
	Text      Encoding = "text"
	Binary    Encoding = "binary"
)

// A Body is a request body.
type Body struct {
	ContentType string   `json:"contentType"` // the default, where an InContentType input offers others
	Encoding    Encoding `json:"encoding"`
	Required    bool     `json:"required,omitempty"`
	Schema      *Schema  `json:"schema"`
	Flat        bool     `json:"flat,omitempty"` // its properties are InField inputs
	// Example is a whole body that may be sent. If the body is Flat, each member is an input's Wire.
	Example Value `json:"example,omitempty"`
	// Fields holds, by property, how Form and Multipart fields are written
	// where that is not the default.
	Fields map[string]Serialization `json:"fields,omitempty"`
	// Uploads are the paths at which a JSON body may hold files. With one it is sent as Multipart.
	Uploads [][]string `json:"uploads,omitempty"`
	// Lines means that a Binary body may also be a list, which is sent as JSON lines.
	Lines bool `json:"lines,omitempty"`
}

// A Response is one declared answer.
type Response struct {
	Status      string   `json:"status"` // "200", "2XX" or "default"
	Description string   `json:"description,omitempty"`
	ContentType string   `json:"contentType,omitempty"`
	Encoding    Encoding `json:"encoding,omitempty"` // empty: no body
	Schema      *Schema  `json:"schema,omitempty"`   // JSON only
	Secret      bool     `json:"secret,omitempty"`   // it is not JSON, and is declared to be or to hold a secret
	// Fields are the names of the properties, at any depth, that a success which is not JSON is declared to have.
	Fields []string `json:"fields,omitempty"`
	// Samples is nil unless the loader was asked for them.
	Samples *Samples `json:"-"`
}

// A Result is what the successful responses of a binding hold, taken together.
type Result struct {
	Encoding Encoding `json:"encoding"`
	Accept   string   `json:"accept"`
	Schema   *Schema  `json:"schema,omitempty"`   // JSON only; a union where successes differ
	Optional bool     `json:"optional,omitempty"` // another success has no body
	Example  Value    `json:"example,omitempty"`  // JSON only
	// Mixed means that a success may be text or bytes in place of the JSON, whose type cannot hold them.
	Mixed bool `json:"mixed,omitempty"`
}

func (in *Input) isBody() bool { return in.In == InField || in.In == InBody }

// IsMergePatch reports whether a null in the body removes a property.
func (b *Body) IsMergePatch() bool {
	return b.Encoding == JSON && strings.Contains(strings.ToLower(b.ContentType), "merge-patch")
}

// MaxFileDepth is how many properties may lead to a file in a body.
const MaxFileDepth = 3

// FilePaths returns the sorted paths of properties at which a body holds files.
// A path leads through the variants of a union and the items of an array.
func (g *Graph) FilePaths(body *Schema) [][]string {
	type visit struct {
		schema *Schema
		depth  int
	}
	known := map[visit][][]string{}
	var under func(s *Schema, depth int) [][]string
	under = func(s *Schema, depth int) [][]string {
		key := visit{g.Resolve(s), depth}
		paths, seen := known[key]
		if seen || depth > MaxFileDepth {
			return paths
		}
		for _, shape := range g.alternatives(s, true) {
			if shape.Format == "binary" && depth > 0 {
				paths = append(paths, nil)
			}
			for _, p := range shape.Properties {
				for _, rest := range under(p.Schema, depth+1) {
					paths = append(paths, append([]string{p.Name}, rest...))
				}
			}
		}
		slices.SortFunc(paths, slices.Compare)
		known[key] = slices.CompactFunc(paths, slices.Equal)
		return known[key]
	}
	return under(body, 0)
}

// Retry is what a source says about trying a call again. What it leaves out is the runtime's default.
type Retry struct {
	Disabled  bool     `json:"disabled,omitempty"`
	Statuses  []string `json:"statuses,omitempty"` // such as "429" and "5XX"
	InitialMs int64    `json:"initialMs,omitempty"`
	MaxMs     int64    `json:"maxMs,omitempty"`
}

// A Stream says how to read a binding's response item by item.
type Stream struct {
	Kind   StreamKind `json:"kind"`
	Accept string     `json:"accept,omitempty"`
	// Only means that the operation has no other way to answer.
	Only     bool       `json:"only,omitempty"`
	When     Path       `json:"when,omitempty"` // the boolean input that turns streaming on
	Data     StreamData `json:"data,omitempty"`
	Sentinel string     `json:"sentinel,omitempty"` // data that ends the stream and is no item
	Item     *Schema    `json:"item,omitempty"`

	// Unwrap is the member of an event's data that is the item, where the data is an envelope.
	Unwrap string `json:"unwrap,omitempty"`
	// ErrorEvent is the name of an event that fails a stream of whole events.
	ErrorEvent string `json:"errorEvent,omitempty"`
	// ErrorKey is the member by which an event's data reports a failure: with ErrorAlone, only if it has no other.
	ErrorKey   string `json:"errorKey,omitempty"`
	ErrorAlone bool   `json:"errorAlone,omitempty"`
}

// A StreamKind is how a stream's items are framed.
type StreamKind string

// The kinds of stream.
const (
	ServerSentEvents StreamKind = "sse"
	JSONLines        StreamKind = "jsonl"
)

// StreamData says what of an event is an item.
type StreamData string

// The things that an item can be.
const (
	JSONData  StreamData = ""          // the event's data, parsed
	TextData  StreamData = "text"      // the event's data
	TextEvent StreamData = "event"     // an object of event, id, retry and data
	JSONEvent StreamData = "jsonEvent" // the same, with its data parsed
)

// InputIndex returns [Binding.Input] for a caller that asks about many names.
func (b *Binding) InputIndex() func(name string) *Input {
	inputs := b.Inputs
	find := indexOf(inputs, func(in *Input) string { return in.Name })
	return func(name string) *Input {
		if i := find(name); i >= 0 {
			return inputs[i]
		}
		return nil
	}
}
