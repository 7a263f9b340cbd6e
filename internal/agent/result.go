package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Result is the outcome of a call as every surface shows it.
type Result struct {
	Truncated   *Truncation     `json:"truncated,omitempty"` // first, where a reader cannot miss it
	BindingID   string          `json:"bindingId,omitempty"`
	More        *bool           `json:"more,omitempty"`      // whether there may be items after these
	Total       int64           `json:"total,omitempty"`     // how many there are in all, if the API says so
	StoppedBy   *Error          `json:"stoppedBy,omitempty"` // what kept the rest of them from coming
	Cursor      string          `json:"cursor,omitempty"`    // a gateway's, for the next page
	Location    string          `json:"location,omitempty"`  // of what an answer without a body points to
	Note        string          `json:"note,omitempty"`
	Encoding    string          `json:"encoding,omitempty"`
	ContentType string          `json:"contentType,omitempty"`
	Value       json.RawMessage `json:"result"`

	Answer *tangram.Result `json:"-"` // what it was made from
}

// A Truncation says what was left out of a result.
type Truncation struct {
	LimitBytes int      `json:"limitBytes"`
	FullBytes  int      `json:"fullBytes"`
	Cuts       []string `json:"cuts"`
	Advice     string   `json:"advice"`
}

// NewResult returns the whole of an answer. It leaves BindingID and Cursor to the protocols that have them.
func NewResult(answer *tangram.Result) *Result {
	value, _ := answer.MarshalJSON() // never fails
	r := &Result{Total: answer.Total, Value: bytes.TrimSpace(value), Answer: answer}
	if answer.More {
		r.More = &answer.More
	}
	switch answer.Kind {
	case tangram.KindEmpty:
		r.Location = answer.Header.Get("Location")
	case tangram.KindBinary:
		r.Encoding, r.ContentType = "base64", answer.Header.Get("Content-Type")
	}
	return r
}

func (r *Result) selectFields(fields selection) {
	var missing, seen []string
	r.Value, missing, seen = fields.apply(r.Value)
	if len(missing) > 0 && len(seen) > 0 {
		r.Note = fmt.Sprintf("The result has no %s. Its fields include: %s",
			describe.Shorten(strings.Join(missing, ", "), 150), describe.Shorten(strings.Join(seen, ", "), 500))
	}
}

const (
	// MinResultBytes is the smallest limit that leaves a result room beside the list of its cuts.
	MinResultBytes = 2000
	cutListBytes   = 600
)

// cut makes the JSON of all of r fit the surface's limit.
func (r *Result) cut(s Surface) {
	r.ContentType = describe.Shorten(r.ContentType, 100)
	if e := r.StoppedBy; e != nil {
		e.Message, e.Failures = describe.Shorten(e.Message, 300), nil
	}
	value := ir.Marshal(r.Value) // without spaces
	r.Value = nil
	if len(ir.Marshal(r))-len("null")+len(value) <= s.MaxBytes {
		r.Value = value
		return
	}
	r.Truncated = &Truncation{LimitBytes: s.MaxBytes, FullBytes: len(value),
		Advice: "The call succeeded. To see the rest of a read, ask for less: " + s.Fields + ", a filter or a smaller page. Do not repeat a write."}
	if r.Encoding != "" {
		r.Truncated.Cuts = []string{"$: left out, since part of a file is of no use; a server with a folder for files takes " + s.SaveAs}
		return
	}
	var c cutter
	r.Value = c.fit(value, "$", s.MaxBytes-len(ir.Marshal(r))-cutListBytes)
	room := cutListBytes - len(`"and 1000000000 more"`)
	for i, cut := range c.cuts {
		line := cut.String()
		room -= len(ir.Marshal(line)) + len(",")
		if room < 0 {
			r.Truncated.Cuts = append(r.Truncated.Cuts, fmt.Sprintf("and %d more", len(c.cuts)-i))
			break
		}
		r.Truncated.Cuts = append(r.Truncated.Cuts, line)
	}
}

// A selection is the fields that a caller wants. A path names the same field of a list's
// items whether they come in their page or are collected, and with or without the way to them.
type selection struct {
	paths     []string
	items     ir.Path // where a page has its items
	collected bool
}

// apply keeps the selected fields of a value. It also returns the paths that it did not find, and the keys that it saw.
// If it finds none it keeps everything, since a write cannot be repeated for its result.
func (s selection) apply(value json.RawMessage) (kept json.RawMessage, missing, seen []string) {
	p := newProjector()
	var wanted []field
	for _, path := range s.paths {
		plain := strings.Trim(strings.NewReplacer("[]", "", "[*]", "", "$.", "").Replace(path), ".")
		if s.collected && len(s.items) > 0 && plain == s.items.String() {
			return value, nil, nil
		}
		wanted = append(wanted, field{path, plain})
		if other := (field{path, s.otherSpelling(plain)}); other.rest != "" && has(value, other.rest) {
			wanted = append(wanted, other)
		}
	}
	kept = p.keep(value, wanted)
	missing = slices.DeleteFunc(slices.Clone(s.paths), func(path string) bool { return p.found[path] })
	if len(missing) == len(s.paths) {
		kept = value
	}
	return kept, missing, slices.Sorted(maps.Keys(p.seen))
}

// otherSpelling returns the path of the same field in the other form of a list, or "".
func (s selection) otherSpelling(path string) string {
	if len(s.items) == 0 {
		return ""
	}
	if !s.collected {
		return s.items.String() + "." + path
	}
	if rest, found := strings.CutPrefix(path, s.items.String()+"."); found {
		return rest
	}
	return ""
}

func has(value json.RawMessage, path string) bool {
	p := newProjector()
	p.keep(value, []field{{path, path}})
	return p.found[path]
}

// A field is a path that was asked for, and what remains of it.
type field struct{ path, rest string }

type projector struct {
	found map[string]bool // by path
	seen  map[string]bool // the keys beside those that were asked for
}

func newProjector() *projector { return &projector{map[string]bool{}, map[string]bool{}} }

func (p *projector) keep(value json.RawMessage, wanted []field) json.RawMessage {
	kind := ir.FirstByte(value)
	if kind != '{' && kind != '[' {
		return value
	}
	var kept []ir.Member
	for _, m := range ir.Split(value) {
		inner, whole := wanted, false
		if kind == '{' {
			inner, whole = p.enter(m.Key, wanted)
		}
		if !whole && len(inner) > 0 {
			m.Value = p.keep(m.Value, inner)
		}
		if whole || len(inner) > 0 {
			kept = append(kept, m)
		}
	}
	return ir.Join(kind, kept)
}

// enter returns what is wanted inside a member, and whether all of it is. A key may itself hold dots.
func (p *projector) enter(key string, wanted []field) (inner []field, whole bool) {
	p.seen[key] = true
	for _, f := range wanted {
		if f.rest == key || f.path == key {
			p.found[f.path], whole = true, true
		} else if rest, ok := strings.CutPrefix(f.rest, key+"."); ok {
			inner = append(inner, field{f.path, rest})
		}
	}
	for _, f := range inner {
		p.found[f.path] = p.found[f.path] || whole
	}
	return inner, whole
}

// A cutter shortens JSON without breaking it. A list loses its last items, an
// object's largest members share what the small ones leave, a string loses its
// end, and a number is kept whole or not at all.
type cutter struct{ cuts []cut }

// A cut is one place that was shortened.
type cut struct {
	Path     string
	Kept, Of int
	Unit     string // items, members, characters or digits
}

func (c cut) String() string {
	path := describe.Shorten(c.Path, 100)
	switch c.Unit {
	case "digits":
		return path + ": a number too long to show, replaced by null"
	case "members":
		return fmt.Sprintf("%s: %d of %d members", path, c.Kept, c.Of)
	}
	return fmt.Sprintf("%s: the first %d of %d %s", path, c.Kept, c.Of, c.Unit)
}

func (c *cutter) note(path string, kept, of int, unit string) {
	if kept < of {
		c.cuts = append(c.cuts, cut{path, kept, of, unit})
	}
}

// fit returns value in at most room bytes, which are enough for null.
func (c *cutter) fit(value json.RawMessage, path string, room int) json.RawMessage {
	if len(value) <= room {
		return value
	}
	switch ir.FirstByte(value) {
	case '[':
		return c.list(ir.Split(value), path, room)
	case '{':
		return c.object(ir.Split(value), path, room)
	case '"':
		return c.text(value, path, room)
	}
	c.note(path, 0, len(value), "digits")
	return json.RawMessage("null")
}

// minValueBytes is the least room in which part of a value is worth showing.
const minValueBytes = 80

func (c *cutter) list(items []ir.Member, path string, room int) json.RawMessage {
	room -= len("[]")
	kept := 0
	for ; kept < len(items) && len(items[kept].Value) < room; kept++ {
		room -= len(items[kept].Value) + len(",")
	}
	partly := kept == 0 && room >= minValueBytes
	if partly {
		kept = 1
	}
	c.note(path, kept, len(items), "items")
	if partly {
		items[0].Value = c.fit(items[0].Value, path+"[0]", room)
	}
	return ir.Join('[', items[:kept])
}

func (c *cutter) object(members []ir.Member, path string, room int) json.RawMessage {
	room -= len("{}")
	all, spare := len(members), room
	share := max(minValueBytes, room/32) // a large map keeps some entries whole, not a scrap of each
	members = slices.DeleteFunc(members, func(m ir.Member) bool {
		label := len(ir.ValueOf(m.Key)) + len(":,")
		need := label + min(len(m.Value), share)
		if need > spare {
			return true
		}
		spare, room = spare-need, room-label
		return false
	})
	kept := len(members)
	c.note(path, kept, all, "members")
	bySize := make([]*ir.Member, kept)
	for i := range members {
		bySize[i] = &members[i]
	}
	slices.SortStableFunc(bySize, func(a, b *ir.Member) int { return cmp.Compare(len(a.Value), len(b.Value)) })
	for i, m := range bySize {
		m.Value = c.fit(m.Value, path+"."+m.Key, room/(kept-i))
		room -= len(m.Value)
	}
	return ir.Join('{', members)
}

func (c *cutter) text(value json.RawMessage, path string, room int) json.RawMessage {
	whole, _ := ir.Value(value).Text()
	start := func(n int) string { return strings.ToValidUTF8(whole[:n], "") }
	room -= len(`\u2026`) // for the ellipsis, however it is written
	n := sort.Search(min(len(whole), room), func(n int) bool { return len(ir.ValueOf(start(n+1))) > room })
	if n == len(whole) { // it was only written with more escapes than it needs
		return json.RawMessage(ir.ValueOf(whole))
	}
	c.note(path, utf8.RuneCountInString(start(n)), utf8.RuneCountInString(whole), "characters")
	return json.RawMessage(ir.ValueOf(start(n) + "…"))
}
