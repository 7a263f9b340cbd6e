package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// Text returns the review in plain words, grouped by action. No value is shortened, since what is left out
// is not approved. Values are written as JSON on one line, so none can pass for our own words.
func (r *Review) Text() string { return r.write(len(r.Steps), len(r.Actions), 0) }

// A Summary is a review cut to a size that suits an agent.
type Summary struct {
	Steps         int    `json:"steps"`
	Done          int    `json:"done,omitempty"`
	NeedsApproval bool   `json:"needsApproval"`
	WithoutUndo   int    `json:"withoutUndo,omitempty"`
	Text          string `json:"text"`
	Abridged      bool   `json:"abridged,omitempty"`
}

// Summary returns the review in under 2.5 KB of JSON.
func (r *Review) Summary() Summary {
	const room, valueBytes = 2200, 100
	s := Summary{Steps: r.Done + len(r.Steps), Done: r.Done, NeedsApproval: r.NeedsApproval, WithoutUndo: r.withoutUndo(), Text: r.Text()}
	for _, most := range [][2]int{{3, 8}, {1, 8}, {0, 8}, {0, 2}, {0, 0}} {
		if len(ir.Marshal(s.Text)) > room {
			s.Text, s.Abridged = r.write(most[0], most[1], valueBytes), true
		}
	}
	return s
}

func (r *Review) withoutUndo() int { return r.count(func(s StepReview) bool { return s.NoUndo != "" }) }

func (r *Review) count(counts func(StepReview) bool) (n int) {
	for _, s := range r.Steps {
		if counts(s) {
			n++
		}
	}
	return n
}

// A writer shortens each value to limit bytes, if that is positive.
type writer struct {
	strings.Builder
	limit int
}

// line writes one line, whatever its arguments hold.
func (w *writer) line(format string, args ...any) {
	w.WriteString(strings.ReplaceAll(describe.EscapeInvisible(fmt.Sprintf(format, args...)), "\n", `\n`) + "\n")
}

func (r *Review) write(stepsEach, actions, valueBytes int) string {
	w := &writer{limit: valueBytes}
	w.line("%s", r.headline())
	for _, a := range r.Actions[:min(actions, len(r.Actions))] {
		w.line("")
		w.line("%s (%s), %s%s", a.Ref, a.Effect, count(len(a.Steps)), strings.TrimSuffix(": "+describe.Shorten(a.Summary, 200), ": "))
		w.line("%s", strings.TrimSuffix(a.Route+" at "+a.BaseURL, " at "))
		for _, f := range a.Pinned {
			w.line("The policy sets %s to %s.", label(f.Name), w.after(f))
		}
		for _, number := range a.Steps[:min(stepsEach, len(a.Steps))] {
			w.step(r.Steps[number-1-r.Done])
		}
		if more := len(a.Steps) - stepsEach; more > 0 && stepsEach > 0 {
			w.line("  and %d more", more)
		}
	}
	if more := len(r.Actions) - actions; more > 0 {
		w.line("")
		w.line("Actions not shown: %d", more)
	}
	return w.String()
}

func (r *Review) headline() string {
	if len(r.Steps) == 0 {
		return "The plan has nothing to send."
	}
	text := "A plan of " + count(r.Done+len(r.Steps))
	if r.Done+len(r.Steps) > 1 {
		text += ", sent in the order of their numbers"
	}
	text += "."
	if r.Done > 0 {
		text += fmt.Sprintf(" Done already: %d.", r.Done)
	}
	if n := r.withoutUndo(); n > 0 {
		text += fmt.Sprintf(" Without an undo: %d.", n)
	}
	if n := r.count(StepReview.overwrites); n > 0 {
		text += fmt.Sprintf(" Overwriting a later change: %d.", n)
	}
	return text
}

func (w *writer) step(s StepReview) {
	where := make([]string, len(s.Where))
	for i, f := range s.Where {
		where[i] = " " + label(f.Name) + " " + w.after(f)
	}
	w.line("  %d.%s", s.Step, strings.Join(where, ","))
	for _, f := range s.Fields {
		switch name := label(f.Name); {
		case !s.Read || s.Missing || f.At == nil:
			w.line("     %s: %s", name, w.after(f))
		case f.SetBy > 0:
			w.line("     %s: (as step %d sets it) -> %s", name, f.SetBy, w.after(f))
		default:
			w.line("     %s: %s -> %s", name, cmp.Or(w.value(f.Before), "(not shown by the read)"), w.after(f))
		}
	}
	for _, f := range s.Omits {
		w.line("     %s: %s -> (left out, so it may be cleared)", label(f.Name), w.value(f.Before))
	}
	for _, f := range s.Deletes {
		w.line("     %s: %s -> (deleted)", label(f.Name), w.value(f.Before))
	}
	for _, u := range s.Uploads {
		w.line("     Uploads %s, of %d bytes.", ir.ValueOf(u.Name), u.Bytes)
	}
	if s.BrokenRules != "" {
		w.line("     Needs approval because %s.", s.BrokenRules)
	}
	if s.Missing {
		w.line("     Note: what it changes does not exist now.")
	}
	for _, note := range s.Notes {
		w.line("     Note: %s.", note)
	}
	if s.NoUndo != "" {
		w.line("     No undo: %s.", s.NoUndo)
	}
}

func (w *writer) after(f Field) string {
	if f.After != nil && f.From != "" {
		return w.value(f.After) + ", filled with " + w.cut(f.From)
	}
	return cmp.Or(w.value(f.After), w.cut(f.From))
}

func (w *writer) value(value json.RawMessage) string {
	if value == nil {
		return ""
	}
	return w.cut(string(ir.Marshal(value)))
}

func (w *writer) cut(text string) string {
	if w.limit == 0 || len(text) <= w.limit {
		return text
	}
	return strings.ToValidUTF8(text[:w.limit], "") + "…"
}

var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.$@-]+$`) })

// label quotes a name that is not plainly one.
func label(name string) string {
	if plainName().MatchString(name) {
		return name
	}
	return string(ir.ValueOf(name))
}

func count(steps int) string {
	if steps == 1 {
		return "1 step"
	}
	return fmt.Sprintf("%d steps", steps)
}
