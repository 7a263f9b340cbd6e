package notify

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A message has nothing that an agent wrote: no argument, URL, header or file's name.
type message struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Text      string    `json:"text"`
	Data      waiting   `json:"data"`
}

type waiting struct {
	ID         string    `json:"id"`
	Link       string    `json:"link,omitempty"`
	Subject    string    `json:"subject"`
	Connection string    `json:"connection"`
	Action     string    `json:"action,omitempty"`
	Steps      int       `json:"steps,omitempty"`
	Effect     ir.Effect `json:"effect"`
	ExpiresAt  time.Time `json:"expiresAt"`
}

// messageOf links to the approval's page if there is a console.
func messageOf(a store.Approval, console string) []byte {
	data := waiting{ID: a.ID, Subject: a.Subject, Connection: a.Connection, Action: a.Action, Effect: a.Effect, ExpiresAt: a.ExpiresAt}
	what, next := "call "+plain(a.Action), "To decide, run: tangram-gateway approval list"
	if a.Plan != nil {
		data.Action, data.Steps = "", len(a.Plan.Review.Steps)
		what = fmt.Sprintf("apply a %d-step plan", data.Steps)
	}
	if console != "" {
		data.Link = console + "/approvals/" + a.ID
		next = "Decide at " + data.Link
	}
	text := fmt.Sprintf("%s asks to %s on %s.", plain(a.Subject), what, plain(a.Connection))
	if a.Effect == ir.Irreversible {
		text += " This cannot be undone."
	}
	return ir.Marshal(message{"approval.requested", a.CreatedAt, text + " " + next, data})
}

// plain leaves of a name what no chat tool takes for markup, a mention, an emoji or a URL.
// A name may come from a vendor's document, or from a user of an identity provider.
func plain(name string) string {
	const longest = 100
	name = strings.ReplaceAll(name, "@", " at ")
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' && r != '-' })
	letters := []rune(strings.TrimLeft(strings.Join(words, " "), ".- "))
	return string(letters[:min(len(letters), longest)])
}
