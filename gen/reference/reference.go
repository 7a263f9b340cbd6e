// Package reference describes a client for its readers: each method with an example.
// A back end fills a [Client], from which come its reference.md and its column of the static reference.
package reference

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A Target is a back end whose output is a client.
type Target interface {
	gen.Target
	// Reference describes the client that Generate returns for the same arguments.
	// An empty Dir stands for a folder outside any project.
	Reference(*ir.Graph, gen.Request) (*Client, error)
}

// A Client is one language's view of an API.
type Client struct {
	Language string // as prose has it: "TypeScript"
	Syntax   string // as a Markdown fence has it: "ts"
	Package  string
	API      *model.API

	Setup string // the code that every example follows
	Note  string // Markdown: what else the examples assume

	// ResourceName returns the Name of what Resource does, without its cost.
	ResourceName func(*model.Resource) string
	// Resource describes one of API's resources. It is safe for concurrent use.
	Resource func(*model.Resource) Resource
}

// A Resource is a [model.Resource] as one language spells it.
type Resource struct {
	Name    string
	Methods []Method // one for each of [model.Resource.Methods]
}

// A Method is a [model.Method] as one language spells it.
type Method struct {
	Action string  // the constant by which a policy names it
	Inputs []Input // one for each of its Params
	Calls  []Call  // one for each of its [Forms]
}

// An Input is a parameter of a method.
type Input struct{ Name, Type string }

// A Call is one way to call a method.
type Call struct {
	Name string
	Type string // of the JSON result, or of each item; empty if there is none
	Code string // an example, without a last line end
}

// A Form is a way to call a method.
type Form uint8

// The forms.
const (
	Plain  Form = iota
	All         // the items of every page
	Stream      // the items of a stream
	Wait        // what a long-running operation produces
)

// Forms returns the ways to call m. The first has the method's own name.
func Forms(m *model.Method) []Form {
	forms := make([]Form, 0, 4)
	if m.OnlyStreams() {
		forms = append(forms, Stream)
	} else {
		forms = append(forms, Plain)
	}
	if m.All != nil {
		forms = append(forms, All)
	}
	if m.Stream != nil && !m.OnlyStreams() {
		forms = append(forms, Stream)
	}
	if m.Wait != nil {
		forms = append(forms, Wait)
	}
	return forms
}

// Iterator returns what yields the form's items, or nil if it returns one result.
func (f Form) Iterator(m *model.Method) *model.Iterator {
	switch f {
	case All:
		return m.All
	case Stream:
		return m.Stream
	default:
		return nil
	}
}

// Title heads the form's example.
func (f Form) Title() string {
	return [...]string{Plain: "Call", All: "Every page", Stream: "Stream", Wait: "Wait for the end"}[f]
}

// Noun names what the form gives.
func (f Form) Noun() string {
	return [...]string{Plain: "result", All: "item", Stream: "event", Wait: "final result"}[f]
}

// Yields reports whether the form is an iterator.
func (f Form) Yields() bool { return f == All || f == Stream }

// Result returns what the form reads, unless it yields. It is nil if there is no body.
func (f Form) Result(m *model.Method) *ir.Result {
	if f == Wait {
		return m.Binding.Polling.Result
	}
	return m.Binding.Result
}

// Gives returns the type of the form's JSON result or of its items, or nil.
func (f Form) Gives(m *model.Method) *model.Type {
	if it := f.Iterator(m); it != nil {
		return it.Item
	}
	if f == Wait {
		return m.Wait.Result
	}
	return m.Result
}

// Outcome says in a sentence what a call gives, where typeName stands for the type of [Form.Gives].
func (f Form) Outcome(m *model.Method, typeName string) string {
	switch r := f.Result(m); {
	case f == All:
		return "Yields each " + typeName + " of every page."
	case f == Stream:
		return "Yields each " + typeName + " of the stream."
	case r == nil:
		return "Returns nothing."
	case r.Encoding == ir.Text:
		return "Returns text."
	case f.Gives(m) == nil:
		return "Returns a download."
	case r.Mixed:
		return "Returns " + typeName + ", or a document."
	case r.Optional:
		return "Returns " + typeName + ", if the response has a body."
	}
	return "Returns " + typeName + "."
}

// LocalURL is the base URL in examples for an API whose document names no server.
const LocalURL = "http://localhost:8080"

// NeedsBaseURL reports whether some method has no server that can be called.
func NeedsBaseURL(g *ir.Graph) bool {
	for t := range g.Targets() {
		if model.NeedsBaseURL(t.Binding.Servers, g.Servers) {
			return true
		}
	}
	return false
}

// Showcase returns the first example of a method, for a README.
func (c *Client) Showcase(s *model.Showcase) string {
	return c.Resource(s.Resource).Methods[slices.Index(s.Resource.Methods(), s.Method)].Calls[0].Code
}
