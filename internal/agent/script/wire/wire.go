// Package wire is the protocol between a script's host and its engine: lines of JSON on the
// engine's standard input and output. The engine says [Hello], and the host sends a [Start].
// Then the engine sends each [Message], and the host answers each that is a [Call] with a [Reply].
package wire

import (
	"encoding/json"
	"time"
)

const (
	// Command is the hidden argument that makes tangram-gateway an engine.
	Command = "__script-engine"
	// Hello is an engine's first line. Its number changes with the protocol.
	Hello = "tangram-script 1"
	// MaxCallsAtOnce is how many calls an engine may have unanswered.
	MaxCallsAtOnce = 8
	// MaxMessageBytes bounds a line from the engine, and so a call's input.
	MaxMessageBytes = 16 << 20
)

// A Start is the script to run.
type Start struct {
	Code        string        `json:"code"`
	Plan        bool          `json:"plan"`
	Compute     time.Duration `json:"compute"`
	MemoryBytes int           `json:"memoryBytes"`
}

// A Message has one of its members.
type Message struct {
	Call    *Call    `json:"call,omitempty"`
	Handled int      `json:"handled,omitempty"` // the id of a reply, once the script has done all that it led to
	Log     *string  `json:"log,omitempty"`
	Return  *Return  `json:"return,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

// A Call is a call of a function under the script's api.
type Call struct {
	ID       int             `json:"id"`
	Line     int             `json:"line"`
	Names    []string        `json:"names"` // that lead to the function, such as "books", "list"
	Ref      string          `json:"ref"`   // for api.call and api.all
	Input    json.RawMessage `json:"input"`
	Holes    []Hole          `json:"holes"`
	MaxItems int             `json:"maxItems"`
}

// A Hole is a place in an input whose value comes from earlier steps of a plan. The input has null there.
// Holes travel beside the input, so that no data which a script has read can pass for one.
type Hole struct {
	At    []string `json:"at"`    // the keys and indexes that lead to it; none for the whole input
	Value *Source  `json:"value"` // the whole value, or nil for
	Text  []Piece  `json:"text"`  // a string of these
}

// A Source is a place in the result of a step.
type Source struct {
	Step int      `json:"step"`
	Path []string `json:"path"` // keys and indexes; none for the whole result
}

// A Piece of a string is literal text, or else the value at a source.
type Piece struct {
	Text  string  `json:"text"`
	Value *Source `json:"value"`
}

// A Reply answers a call with a value, a step or an error.
type Reply struct {
	ID    int             `json:"id"`
	Value json.RawMessage `json:"value,omitempty"`
	Items bool            `json:"items,omitempty"` // the value is a list of every page's items
	Step  *int            `json:"step,omitempty"`  // the call was recorded
	Error any             `json:"error,omitempty"` // its members become those of the thrown error
}

// A Return ends a script that succeeded.
type Return struct {
	Value json.RawMessage `json:"value"`
}

// A Failure ends any other.
type Failure struct {
	Message string `json:"message"`
	Line    int    `json:"line"`  // 0 if it is not known
	Call    int    `json:"call"`  // the call whose error went uncaught, or 0
	Bound   string `json:"bound"` // the one that was passed, or ""
}

// The bounds that an engine reports.
const (
	BoundCompute = "compute"
	BoundMemory  = "memory"
	BoundMessage = "message"
	BoundStack   = "stack"
)
