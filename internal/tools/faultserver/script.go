package faultserver

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
)

// A Request is one line to a driver: a call to make.
type Request struct {
	ID        int               `json:"id"`
	Ref       string            `json:"ref"`
	Input     json.RawMessage   `json:"input"`
	Headers   map[string]string `json:"headers"`
	TimeoutMs int               `json:"timeoutMs"`
	Items     bool              `json:"items"`
	Take      int               `json:"take"`
}

// An Outcome is one line from a driver: how a call ended.
type Outcome struct {
	ID              int             `json:"id"`
	Result          json.RawMessage `json:"result"`
	Error           string          `json:"error"` // api, transport or decode
	Status          int             `json:"status"`
	MayHaveHappened bool            `json:"mayHaveHappened"`
	Message         string          `json:"message"`
}

// An action is a binding of the table, and what a runtime may do with it.
type action struct {
	ref                         string
	mutates, irreversible       bool
	idempotent, declaresAHeader bool
}

var actions = []action{
	{ref: "Notes.Get", idempotent: true},
	{ref: "Notes.Put", mutates: true, idempotent: true},
	{ref: "Notes.Patch", mutates: true},
	{ref: "Notes.Delete", mutates: true, irreversible: true, idempotent: true},
	{ref: "Notes.Send", mutates: true, irreversible: true},
	{ref: "Notes.Revoke", mutates: true, irreversible: true},
	{ref: "Notes.Pay", mutates: true, irreversible: true, declaresAHeader: true},
}

// A fault spoils a plain call.
type fault struct {
	name    string
	kind    string // of the error
	status  int
	passing bool // a retry may mend it
	unknown bool // the caller cannot tell whether the server acted
}

var faults = []fault{
	{"reset", "transport", 0, true, true},
	{"truncated", "transport", 0, true, true},
	{"status", "api", 429, true, false},
	{"status", "api", 500, true, true},
	{"status", "api", 503, true, true},
	{"status", "api", 400, false, false},
	{"oversized", "transport", 0, false, true},
	{"bomb", "transport", 0, false, true},
	{"garbled", "decode", 0, false, false},
	{"redirect", "api", 307, false, false},
}

var stall = fault{"stall", "transport", 0, false, true}

// A walk is a faulty run of pages or events.
type walk struct {
	name, ref, items, kind string
	take, arrivals         int
}

var walks = []walk{
	{name: "looping cursor", ref: "Pages.Cursor", items: `[1,2]`, kind: "decode", arrivals: 2},
	{name: "busy page", ref: "Pages.Cursor", items: `[1,2]`, arrivals: 3},
	{name: "foreign link", ref: "Pages.Link", items: `[1]`, kind: "transport", arrivals: 1},
	{name: "split events", ref: "Streams.Chat", items: `["é","😀"]`, arrivals: 1},
	{name: "error event", ref: "Streams.Chat", items: `[1]`, kind: "api", arrivals: 1},
	{name: "abandoned events", ref: "Streams.Chat", items: `[1,2]`, take: 2, arrivals: 1},
	{name: "cut lines", ref: "Streams.Lines", items: `[1]`, kind: "transport", arrivals: 1},
	{name: "endless line", ref: "Streams.Lines", items: `[1]`, kind: "transport", arrivals: 1},
}

// A scene is one faulty call, and how it must end.
type scene struct {
	Request
	action
	fault
	times    int // how many arrivals the fault spoils
	want     Outcome
	arrivals int // 0: not fixed
}

const (
	retries = 2
	forever = 99
	answer  = `{"id":"n1"}`
)

func script(seed uint64, calls int) []*scene {
	random := rand.New(rand.NewPCG(seed, 0))
	scenes := make([]*scene, calls)
	for i := range scenes {
		s := &scene{Request: Request{
			ID: i, Input: []byte(`{}`), Headers: map[string]string{sceneHeader: strconv.Itoa(i)}, TimeoutMs: 60_000,
		}}
		a := actions[random.IntN(len(actions))]
		switch roll := random.IntN(100); {
		case roll < 2:
			s.TimeoutMs = 300
			s.spoil(a, stall, forever)
		case roll < 22:
			s.walk(walks[random.IntN(len(walks))])
		default:
			s.spoil(a, faults[random.IntN(len(faults))], []int{1, retries, forever}[random.IntN(3)])
		}
		if a.irreversible && random.IntN(2) == 0 { // tempts an HTTP library to send it again
			s.Headers["Idempotency-Key"] = fmt.Sprint("key-", i)
		}
		scenes[i] = s
	}
	return scenes
}

func (s *scene) spoil(a action, f fault, times int) {
	s.action, s.fault, s.times = a, f, times
	s.Ref, s.Input, s.arrivals = a.ref, []byte(`{"id":"n1"}`), 1
	if a.ref == "Notes.Send" && times > 1 || a.ref == "Notes.Put" {
		s.Input = []byte(`{"id":"n1","text":"a body"}`)
	}
	s.want = Outcome{Error: f.kind, Status: f.status, MayHaveHappened: a.mutates && f.unknown}
	if f.passing && (f.status == 429 || a.declaresAHeader || a.idempotent && (!a.irreversible || !f.unknown)) {
		if s.arrivals = min(times, retries) + 1; times <= retries {
			s.want = Outcome{Result: []byte(answer)}
		}
	}
	if f.name == "stall" || f.name == "reset" && !a.mutates { // it may never leave, or a library may repeat it
		s.arrivals = 0
	}
}

func (s *scene) walk(w walk) {
	s.name, s.Ref, s.Items, s.Take, s.arrivals = w.name, w.ref, true, w.take, w.arrivals
	s.irreversible, s.want = w.ref == "Streams.Chat", Outcome{Result: []byte(w.items), Error: w.kind}
	if w.kind == "api" {
		s.want.Status = 200
	}
}
