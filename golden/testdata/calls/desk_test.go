package calls

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"example.test/clients/awkward/tangram"
	"example.test/clients/desk"
	"example.test/clients/server"
)

func deskThatFails(t *testing.T, status int, body string) *desk.Client {
	return desk.NewClient(tangram.WithBaseURL(server.New(t, status, "application/json", body).URL), tangram.WithRetries(0))
}

func TestTheManualsErrors(t *testing.T) {
	ctx, c := t.Context(), deskThatFails(t, 404, `{"title":"No such ticket"}`)
	var printed string

	_, err := c.Tickets.Get(ctx, desk.TicketsGetParams{ID: 7})
	if problem := desk.TicketsGetFailure(err).Status404; problem != nil {
		printed = fmt.Sprintln(tangram.StatusOf(err), problem.Title)
	}

	equal(t, printed, "404 No such ticket\n")
}

// filled returns the fields of a struct that are set, as JSON.
func filled(t *testing.T, bodies any) (text string) {
	v := reflect.ValueOf(bodies)
	for i := range v.NumField() {
		if !v.Field(i).IsNil() {
			data, err := json.Marshal(v.Field(i).Interface())
			check(t, err)
			text += v.Type().Field(i).Name + " " + string(data)
		}
	}
	return text
}

func TestAnErrorBodyIsUnderTheClosestStatusIfItFits(t *testing.T) {
	for _, test := range []struct {
		status     int
		body, want string
	}{
		{404, `{"title":"gone","new":1}`, `Status404 {"title":"gone","new":1}`},
		{409, `{"login":"ann"}`, `Status409 {"login":"ann"}`},
		{422, `["a","b"]`, `Status422 ["a","b"]`},
		{403, `"no"`, `Status4XX "no"`},
		{500, `{"code":3}`, `Default {"code":3}`},
		{404, `{"message":"from a proxy"}`, ""},
		{404, `"what 4XX declares"`, ""},
		{403, `{"code":3}`, ""},
		{409, `true`, ""},
		{422, `["a",1]`, ""},
		{404, `null`, ""},
		{404, ``, ""},
		{502, `<html>Bad Gateway</html>`, ""},
	} {
		_, err := deskThatFails(t, test.status, test.body).Tickets.Get(t.Context(), desk.TicketsGetParams{ID: 1})
		err = fmt.Errorf("wrapped: %w", err)
		equal(t, filled(t, desk.TicketsGetFailure(err)), test.want)
		equal(t, tangram.StatusOf(err), test.status)
	}
}

func TestAnErrorBodyMayBeXML(t *testing.T) {
	s := server.New(t, 410, "application/xml", `<Problem><title>gone</title></Problem>`)
	_, err := desk.NewClient(tangram.WithBaseURL(s.URL)).Tickets.Get(t.Context(), desk.TicketsGetParams{ID: 1})
	equal(t, filled(t, desk.TicketsGetFailure(err)), `Status410 {"title":"gone"}`)
}

func TestAnErrorBodyBelongsToItsOwnMethod(t *testing.T) {
	c, seen := deskThatFails(t, 404, `{"title":"gone"}`), 0
	for _, err := range c.Tickets.ListAll(t.Context()) {
		seen++
		equal(t, desk.TicketsListFailure(err).Status404.GetTitle(), "gone")
		equal(t, filled(t, desk.TicketsGetFailure(err)), "")
	}
	for _, err := range c.Tickets.Watch(t.Context()) {
		seen++
		equal(t, desk.TicketsWatchFailure(err).Status404.GetTitle(), "gone")
	}
	equal(t, seen, 2)
	equal(t, filled(t, desk.TicketsGetFailure(nil)), "")
	made := &tangram.APIError{Status: 404, Body: []byte(`{"title":"by a test"}`)}
	equal(t, desk.TicketsGetFailure(made).Status404.GetTitle(), "by a test")
}

func TestGettersAreSafeOnNil(t *testing.T) {
	for _, ticket := range []*desk.Ticket{nil, {}, {Assignee: tangram.Null[desk.Person]()}} {
		equal(t, ticket.GetParent().GetParent().GetAuthor().GetLogin(), "")
		equal(t, ticket.GetAssignee(), nil)
		equal(t, ticket.GetOwner().GetPerson().GetLogin(), "")
		equal(t, ticket.GetOwner().GetInteger(), 0)
		equal(t, ticket.GetDue().IsZero(), true)
		equal(t, len(ticket.GetLabels()), 0)
	}
}

func TestGettersGiveWhatWasSent(t *testing.T) {
	var ticket desk.Ticket
	check(t, json.Unmarshal([]byte(`{"title":"a","get_title":true,"parent":{"author":{"login":"b"}},"assignee":{"login":"c"},
		"owner":4,"due":"2030-01-02T00:00:00Z","votes":5,"labels":["d"]}`), &ticket))
	got := fmt.Sprintln(ticket.GetTitleValue(), ticket.GetGetTitle(), ticket.GetParent().GetAuthor().GetLogin(), ticket.GetAssignee().GetLogin(),
		ticket.GetOwner().GetInteger(), ticket.GetDue().Year(), ticket.GetVotes(), ticket.GetLabels())
	equal(t, got, "a true b c 4 2030 5 [d]\n")
}

func TestWithKeepsTheTypedMethods(t *testing.T) {
	first, second := server.JSON(t, `{"title":"first"}`), server.JSON(t, `{"title":"second"}`)
	c := desk.NewClient(tangram.WithBaseURL(first.URL))
	for want, c := range map[string]*desk.Client{"first": c, "second": c.With(tangram.WithBaseURL(second.URL)).With()} {
		ticket, err := c.Tickets.Get(t.Context(), desk.TicketsGetParams{ID: 1})
		check(t, err)
		equal(t, ticket.Title, want)
	}
}
