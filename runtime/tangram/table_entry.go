package tangram

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// An Effect says what a call may do to the system behind the API.
type Effect string

// The effects.
const (
	Stateless    Effect = "Stateless"
	Reversible   Effect = "Reversible"
	Irreversible Effect = "Irreversible"
)

// A Binding describes one HTTP operation that carries out an action.
type Binding struct {
	Key               string   `json:"-"` // what Invoke takes
	ID                string   `json:"id"`
	ActionID          string   `json:"action"`
	Action            Action   `json:"ref"` // Resource.Action
	OperationID       string   `json:"operationId"`
	Method            string   `json:"method"`
	Path              string   `json:"path"`
	Effect            Effect   `json:"effect"`
	Idempotent        bool     `json:"idempotent"`
	NeedsConfirmation bool     `json:"confirm"`
	Privileges        []string `json:"privileges"`
	Paged             bool     `json:"-"` // it declares how to get the next page
	Streamed          bool     `json:"-"` // it can answer with a stream of events

	source string // the API's short name
	names  [6]string
}

// An entry is all that the table says of a binding. Here and below, a field without a tag has the name of its key.
type entry struct {
	Binding
	ResultTypes   []string // none: any
	ResultForm    map[string]string
	XML           json.RawMessage // which its codec reads
	Mixed         bool
	Failure       *failureMarkers
	Overlaps      []string // the keys of the bindings whose paths its arguments can spell
	OverlapsAny   bool     // there are too many to list
	Template      string
	LikelyRead    bool
	Policy        grant
	Inputs        []*inputSpec
	Body          *bodySpec
	ReadOnly      []string
	Returned      []string
	Headers       map[string]string
	DropsReadOnly bool
	Accept        string
	Result        Kind
	Responses     map[string]*schema
	Redirects     []int
	Server        *server
	Security      [][]credential
	KeyHeader     string `json:"idempotencyHeader"`
	Retry         retrySpec
	Paging        *pagingSpec
	Polling       json.RawMessage // its part reads it
	Stream        *streamSpec
	Adaptation    adaptation

	declared *entry // the one in the table, of which this may be a changed copy; nil for a raw request or a poll
	byName   map[string]*inputSpec
	template template
	// checkRaw takes the place of validation in an entry that is made for one raw request.
	checkRaw    func(*call) (arguments, error)
	routeDenied bool // a route in the policy's Deny names that request
}

func parseEntry(data []byte, api *api) (*entry, error) {
	e := new(entry)
	if err := json.Unmarshal(data, e); err != nil {
		return nil, err
	}
	e.source, e.declared = api.Name, e
	e.names = [...]string{e.ID, e.ActionID, e.OperationID, string(e.Action), "", e.Method + " " + e.Path}
	e.Inputs = slices.DeleteFunc(e.Inputs, func(in *inputSpec) bool { return in == nil })
	e.byName = make(map[string]*inputSpec, len(e.Inputs))
	for _, in := range e.Inputs {
		in.Wire = cmp.Or(in.Wire, in.Name)
		if in.In == inHeader {
			in.Wire = http.CanonicalHeaderKey(in.Wire)
		}
		e.byName[in.Name] = in
	}
	e.KeyHeader = http.CanonicalHeaderKey(e.KeyHeader)
	e.Paged, e.Streamed = e.Paging != nil && e.Paging.Kind != "unknown", e.Stream != nil
	e.template = parseTemplate(cmp.Or(e.Template, e.Path))
	if e.Server == nil {
		e.Server = &api.Server
	} else {
		e.Server.parse()
	}
	return e, nil
}

// describe returns a copy that the caller is free to change.
func (e *entry) describe() Binding {
	b := e.Binding
	b.Privileges = slices.Clone(b.Privileges)
	return b
}

func (e *entry) isRaw() bool { return e.checkRaw != nil }

// The places that an input or a credential goes to.
const (
	inPath        = "path"
	inQuery       = "query"
	inQueryString = "querystring"
	inHeader      = "header"
	inCookie      = "cookie"
	inField       = "field"
	inBody        = "body"
	inContentType = "contentType"
)

type inputSpec struct {
	serialization
	Name     string
	In       string
	Wire     string
	Required bool
	Schema   *schema
	Slash    string
	InQuotes bool
}

type serialization struct {
	Style          string
	Explode        bool
	AllowReserved  bool
	ContentType    string
	ItemDelimiters string
}

type bodySpec struct {
	ContentType string
	Encoding    string
	Required    bool
	Schema      *schema
	Flat        bool
	Fields      map[string]serialization
	Files       []string
	NestedFiles [][]string
	OrMultipart bool
	OrEmpty     bool
	Lines       bool
	MergePatch  bool

	codec encoder // if not the part that Encoding names
}

// A credential says where a scheme's secret goes.
type credential struct {
	Scheme string
	In     string
	Wire   string
	Prefix string
	Scopes []string
}

type scheme struct {
	Name       string
	Kind       string
	Token      bool
	Modifier   bool
	Env        string
	OtherEnv   string
	TokenURL   string
	RefreshURL string
	Signer     string          // the part that uses its secret, if that is not simply sent
	Signing    json.RawMessage // its part reads it
	In         string          // with Wire and Prefix, where its secret goes in an operation that does not list it
	Wire       string
	Prefix     string
}

type retrySpec struct {
	Disabled  bool
	Statuses  []string
	InitialMs int
	MaxMs     int
}

// pagingSpec is a binding's "paging" in the call table.
type pagingSpec struct {
	Kind, Header                             string
	Declared, Required, Echoes, StartUnknown bool
	UnderBase, Linked                        bool
	Items, Next, More, Last, Total, Pages    []string // paths in the body
	Input, Back, Size                        []string // paths in the input
	Positions                                [][]string
	Start, DefaultSize                       int64
}

// pageNames are the table's names for what a page may hold that its source leaves out.
type pageNames struct {
	Items, Aside, Holders, Next, More, Last, Total, Pages, Number, Failed, ID nameList

	Sizes []int // at which servers often cut a page
}

// A nameList holds names in lower case and without punctuation, the most telling first.
type nameList []string

type streamSpec struct {
	Kind     string
	Accept   string
	When     []string
	Data     string
	Sentinel string

	Unwrap     string
	ErrorEvent string
	ErrorKey   string
	ErrorAlone bool
}

// A connector says how a Tangram package's requests reach a vendor.
type connector struct {
	Values  map[string]connectorValue
	Headers []fill
	Fixed   bool
	Hosts   []string
}

// A connectorValue is a setting, or the secret of the scheme with its name.
type connectorValue struct {
	Name     string
	Secret   bool
	Env      string
	Required bool
	Default  string
}

// A fill is a header, or a variable of the path or the query, made of parts.
type fill struct {
	In    string
	Wire  string
	Parts []fillPart
}

type fillPart struct {
	Text, Value string
	Base64      []fillPart
}

// An adaptation is how one operation differs from the vendor's.
type adaptation struct {
	Variables []fill
	Defaults  []struct {
		Input string
		Value json.RawMessage
	}
	Mail        *mailAdapter
	MailText    bool
	View        *agentView
	Unsupported string
}

// A mailAdapter replaces a body of readable fields by one that holds an encoded message.
type mailAdapter struct {
	Target []string
	Copy   []struct{ From, To []string }
}

type agentView struct {
	DropKeys  []string
	TextKeys  []string
	TextField string
	DropEmpty bool
	MapKeys   []string
}

// A template is a path, and perhaps a query, with variables in it.
type template struct {
	path, query []templatePart
	dots        int // the dot segments in its own text
}

// A templatePart is escaped text and then, unless it is the last, a variable.
type templatePart struct{ literal, variable string }

func parseTemplate(text string) template {
	path, query, _ := strings.Cut(text, "?")
	if path != "" && path[0] != '/' {
		path = "/" + path
	}
	return template{parseTemplateParts(path), parseTemplateParts(query), countDotSegments(path)}
}

func parseTemplateParts(text string) []templatePart {
	var parts []templatePart
	for text != "" {
		literal, rest, _ := strings.Cut(text, "{")
		variable, rest, closed := strings.Cut(rest, "}")
		if !closed {
			literal, variable = text, ""
		}
		parts, text = append(parts, templatePart{literally.apply(literal), variable}), rest
	}
	return parts
}

// A successTest tells a failure from a success where both have a 2xx status.
type successTest struct {
	Path   []string
	Equals json.RawMessage
}

// failureMarkers are the members by which a page without items shows that the call failed.
type failureMarkers struct {
	Flags  []string
	Errors []string
}
