package ir

import (
	"slices"
	"strconv"
	"strings"
)

// Polling says how to wait for the work that a call of a binding only starts.
//
// The work goes on if the first answer is a 202, or has a state at Started, or offers an
// eager monitor, or Always is set. Any other first answer is the result.
type Polling struct {
	Always  bool `json:"always,omitempty"`
	Started Path `json:"started,omitempty"`
	// AtOnce means that a first answer is the result even so, if its state is a success.
	AtOnce bool `json:"atOnce,omitempty"`
	// Monitors are the ways to follow the work. The first whose URL is known is taken.
	Monitors []Monitor `json:"monitors"`

	// The states, as [FoldState] writes them. Without Running, any other state is one
	// of work that goes on. With it, any other is an error.
	Success []string `json:"success,omitempty"`
	Failure []string `json:"failure,omitempty"`
	Running []string `json:"running,omitempty"`
	// Error is where a status has the server's error. With ErrorFails, one beside a success makes it a failure.
	Error      Path `json:"error,omitempty"`
	ErrorFails bool `json:"errorFails,omitempty"`

	IntervalMs int64 `json:"intervalMs,omitempty"` // between polls, in place of a backoff
	TimeoutMs  int64 `json:"timeoutMs,omitempty"`  // in place of the default deadline

	// Result is the type of what the work produces. Nil means that it produces nothing.
	Result *Result `json:"result,omitempty"`
}

// A Monitor is a URL whose answer, a status, says how the work is going.
type Monitor struct {
	Link
	Eager bool `json:"eager,omitempty"` // its URL alone shows that the work goes on
	// States are where a status may have its state. The first that holds one counts.
	States []Path `json:"states,omitempty"`
	// ByCode means that the work goes on while the answer is a 202, and that any other needs no state.
	ByCode bool `json:"byCode,omitempty"`

	// Results are where to fetch the result. If none is known, it is the last status, or is in that at ResultPath.
	Results    []Link `json:"results,omitempty"`
	ResultPath Path   `json:"resultPath,omitempty"`
	Apart      bool   `json:"apart,omitempty"` // a status with a state is never the result
}

// A Link gives a URL to GET, in one of three ways. Its paths start with one of the Of constants.
type Link struct {
	URL Path `json:"url,omitempty"` // leads to the URL
	Own bool `json:"own,omitempty"` // it is that of the call
	// Template is an escaped path and query below the base URL, in which {0} stands for the first of Values.
	Template string `json:"template,omitempty"`
	Values   []Path `json:"values,omitempty"`
}

// What a link's path can start with. A header's name follows in lower case.
const (
	OfInput        = "input"
	OfHeader       = "header"   // of the first answer
	OfResponse     = "response" // the body of the first answer
	OfStatus       = "status"   // the body of the last status, for a result
	OfStatusHeader = "statusHeader"
)

// FoldState makes InProgress, in_progress and "In progress" the same state.
func FoldState(state string) string { return stateMarks.Replace(strings.ToLower(state)) }

var stateMarks = strings.NewReplacer("_", "", "-", "", " ", "")

// EscapedPath returns the path that b sends, as a [Link]'s template has one.
func (b *Binding) EscapedPath() string { return escapeTemplate(b.sentPath()) }

// A TablePolling is a binding's polling, with its result as the call table describes one.
type TablePolling struct {
	Polling
	Result      Encoding               `json:"result,omitempty"`
	Accept      string                 `json:"accept,omitempty"` // of the request for the result
	ResultTypes []Kind                 `json:"resultTypes,omitempty"`
	Responses   map[string]TableSchema `json:"responses,omitempty"`
}

func (tb *tableBuilder) polling(p *Polling) *TablePolling {
	if p == nil {
		return nil
	}
	entry := &TablePolling{Polling: *p}
	entry.Polling.Result = nil
	if p.Result != nil {
		entry.Result, entry.Accept = p.Result.Encoding, orJSON(p.Result.Accept)
	}
	if s := p.resultSchema(); s != nil {
		entry.ResultTypes, entry.Responses = tb.g.jsonTypes(s), map[string]TableSchema{"2XX": tb.schema(s)}
	}
	return entry
}

// resultSchema returns nil unless there is polling, and its result is JSON.
func (p *Polling) resultSchema() *Schema {
	if p == nil || p.Result == nil {
		return nil
	}
	return p.Result.Schema
}

func (c *checker) polling(b *Binding) {
	p := b.Polling
	if p == nil {
		return
	}
	c.require(len(p.Monitors) > 0, "nothing says what to poll")
	c.require(p.IntervalMs >= 0 && p.TimeoutMs >= 0, "a time is negative")
	if p.Result != nil {
		oneOf(c, "encoding", p.Result.Encoding, JSON, Text, Binary)
		c.require((p.Result.Schema != nil) == (p.Result.Encoding == JSON), "a result has a schema exactly if it is JSON")
	}
	for _, m := range p.Monitors {
		c.require(m.ByCode || len(m.States) > 0 && len(p.Success) > 0, "nothing says when the work is done")
		for _, link := range append(slices.Clip(m.Results), m.Link) {
			c.link(link)
		}
	}
}

func (c *checker) link(l Link) {
	c.require(len(l.URL) > 0 || l.Own || strings.HasPrefix(l.Template, "/") && !HasDotSegment(l.Template),
		"a link needs a url, own, or a template that starts with / and has no . or .. segment")
	for _, name := range SplitTemplate(l.Template) {
		i, err := strconv.Atoi(name)
		c.require(name == "" || err == nil && i >= 0 && i < len(l.Values), "the link has no value for {%s}", name)
	}
}
