package consent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// oneLine keeps the text of an app or a source from passing for a line of ours.
func oneLine(text string) string { return describe.Shorten(text, 200) }

// Summary says what the draft would let a subject do. It lists every mutation, and only the first reads and denials.
func (d *Draft) Summary(subject string, u *upstream.Upstream) string {
	const maxReads, maxDenied = 10, 20
	var reads, changes, asked, denied, revealed []string
	for t := range u.Graph.Targets() {
		rule, listed := d.Terms.Rules[t.Key()]
		if !listed {
			continue
		}
		if rule.Reveal {
			revealed = append(revealed, oneLine(rule.Action))
		}
		switch line := ruleLine(t, rule); {
		case rule.Decision == ir.Denied:
			denied = append(denied, oneLine(rule.Action))
		case rule.Decision == ir.ConfirmationRequired:
			asked = append(asked, line)
		case rule.Effect == ir.Stateless:
			reads = append(reads, line)
		default:
			changes = append(changes, line)
		}
	}
	if len(reads) > maxReads+1 {
		reads = append(reads[:maxReads], fmt.Sprintf("and %d more", len(reads)-maxReads))
	}
	if len(denied) > maxDenied+1 { // as under --only
		denied = append(denied[:maxDenied], fmt.Sprintf("and %d more", len(denied)-maxDenied))
	}
	for _, route := range d.Terms.Routes {
		switch line := "any raw request that matches " + route.Method + " " + oneLine(route.Path); {
		case upstream.IsRead(route.Method):
			reads = append(reads, line)
		case route.Confirmed:
			changes = append(changes, line)
		default:
			asked = append(asked, line)
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s may use the connection %s, which belongs to %s.\n", subject, u.Name, u.Owner)
	section(&text, "It may read, without asking", reads)
	section(&text, "It may change things, without asking", changes)
	section(&text, "It may do these, each time that you approve", asked)
	section(&text, "It may see the secrets in the results of these", revealed)
	section(&text, "It may read the events of these types", d.Terms.Events)
	section(&text, "It is denied", denied)
	section(&text, "Its calls are held to these limits", u.Graph.ScopeSentences(d.Terms.Scopes))
	section(&text, "These may reach beyond the pins, unless a rule or --deny stops them", d.secondPlaces(u.Graph))
	section(&text, "Past these budgets, each call needs your approval", d.budgetLines(u.Graph))
	if len(changes)+len(asked) == 0 {
		text.WriteString("It can change nothing.\n")
	}
	if d.Terms.Folder != "" {
		fmt.Fprintf(&text, "It may upload any file under %s.\n", d.Terms.Folder)
	}
	if d.Terms.Rate.Calls > 0 {
		fmt.Fprintf(&text, "Its calls are limited to %v.\n", d.Terms.Rate)
	}
	for _, sentence := range SafeguardSentences(d.Terms.Safeguards) {
		text.WriteString(sentence + "\n")
	}
	return text.String()
}

func section(text *strings.Builder, heading string, lines []string) {
	if len(lines) > 0 {
		text.WriteString(heading + ":\n")
	}
	for _, line := range lines {
		text.WriteString("  " + describe.Shorten(line, 1000) + "\n")
	}
}

func ruleLine(t ir.Target, rule ir.Rule) string {
	line := oneLine(rule.Action)
	if summary := describe.Of(t, 0).Summary; summary != "" {
		line += ": " + oneLine(summary)
	}
	if rule.Effect == ir.Irreversible {
		line += " (cannot be undone)"
	}
	if rule.Reason != "" {
		line += fmt.Sprintf(". The app says: %q", oneLine(rule.Reason))
	}
	return line
}

func overBudgetLine(a store.Approval) string {
	if a.OverBudget == nil {
		return ""
	}
	return "It is over budget: " + a.OverBudget.Text + ".\n"
}

// Question says what an approval would let happen, with every argument, however long.
func Question(a store.Approval) string {
	if a.Plan != nil {
		return describe.EscapeInvisible(a.Subject+" asks to apply a plan on "+strings.Join(a.Plan.Connections, " and ")+".\n"+overBudgetLine(a)) + a.Plan.Review.Text()
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s asks to call %s on %s", a.Subject, oneLine(a.Action), a.Connection)
	if a.Summary != "" {
		text.WriteString(": " + strings.TrimSuffix(oneLine(a.Summary), "."))
	}
	text.WriteString(".")
	if a.Effect == ir.Irreversible {
		text.WriteString(" This cannot be undone.")
	}
	fmt.Fprintf(&text, "\n  %s %s\n", a.Method, a.URL)
	if a.BrokenRules != "" {
		fmt.Fprintf(&text, "  It is asked because %s.\n", describe.Shorten(a.BrokenRules, 1000))
	}
	if a.OverBudget != nil {
		text.WriteString("  " + overBudgetLine(a))
	}
	if a.Cursor != "" {
		text.WriteString("  It asks for a later page of this call.\n")
	}
	if a.MaxItems > 0 {
		fmt.Fprintf(&text, "  It is sent again for each later page, until it has given %d items.\n", a.MaxItems)
	}
	for _, name := range slices.Sorted(maps.Keys(a.Headers)) {
		fmt.Fprintf(&text, "  %s: %q\n", name, a.Headers[name])
	}
	var input bytes.Buffer
	_ = json.Indent(&input, a.Input, "  ", "  ") // the store has read it as JSON
	fmt.Fprintf(&text, "  %s\n", input.String())
	for _, f := range a.Files {
		fmt.Fprintf(&text, "  with the file %q, of %d bytes, %s", f.Name, f.Bytes, f.Digest)
		if f.ContentType != "" {
			fmt.Fprintf(&text, ", as %q", f.ContentType)
		}
		text.WriteString("\n")
	}
	return describe.EscapeInvisible(text.String())
}
