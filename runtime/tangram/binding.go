package tangram

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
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

// An entry is all that the table says of a binding.
type entry struct {
	Binding
	resultSpec
	overlapSpec
	Template      string             `json:"template"`
	LikelyRead    bool               `json:"likelyRead"`
	Policy        grant              `json:"policy"`
	Inputs        []*input           `json:"inputs"`
	Body          *bodySpec          `json:"body"`
	ReadOnly      []string           `json:"readOnly"`
	Returned      []string           `json:"returned"`
	Headers       map[string]string  `json:"headers"`
	DropsReadOnly bool               `json:"dropsReadOnly"`
	Accept        string             `json:"accept"`
	Result        Kind               `json:"result"`
	Responses     map[string]*schema `json:"responses"`
	Redirects     []int              `json:"redirects"`
	Server        *server            `json:"server"`
	Security      [][]credential     `json:"security"`
	KeyHeader     string             `json:"idempotencyHeader"`
	Retry         retrySpec          `json:"retry"`
	Paging        *pagingSpec        `json:"paging"`
	Stream        *streamSpec        `json:"stream"`
	Adaptation    adaptation         `json:"adaptation"`

	byName   map[string]*input
	template template
	raw      bool // made for one request of [Client.Do]
}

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

type input struct {
	serialization
	Name     string  `json:"name"`
	In       string  `json:"in"`
	Wire     string  `json:"wire"`
	Required bool    `json:"required"`
	Schema   *schema `json:"schema"`
	Slash    string  `json:"slash"`
	InQuotes bool    `json:"inQuotes"`
}

type serialization struct {
	Style          string `json:"style"`
	Explode        bool   `json:"explode"`
	AllowReserved  bool   `json:"allowReserved"`
	ContentType    string `json:"contentType"`
	ItemDelimiters string `json:"itemDelimiters"`
}

type bodySpec struct {
	ContentType string                   `json:"contentType"`
	Encoding    string                   `json:"encoding"`
	Required    bool                     `json:"required"`
	Schema      *schema                  `json:"schema"`
	Flat        bool                     `json:"flat"`
	Fields      map[string]serialization `json:"fields"`
	Files       []string                 `json:"files"`
	NestedFiles [][]string               `json:"nestedFiles"`
	OrMultipart bool                     `json:"orMultipart"`
	OrEmpty     bool                     `json:"orEmpty"`
	Lines       bool                     `json:"lines"`
	MergePatch  bool                     `json:"mergePatch"`
}

func parseEntry(data []byte, api *api) (*entry, error) {
	e := new(entry)
	if err := json.Unmarshal(data, e); err != nil {
		return nil, err
	}
	e.source = api.Name
	e.names = [...]string{e.ID, e.ActionID, e.OperationID, string(e.Action), "", e.Method + " " + e.Path}
	e.Inputs = slices.DeleteFunc(e.Inputs, func(in *input) bool { return in == nil })
	e.byName = make(map[string]*input, len(e.Inputs))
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
