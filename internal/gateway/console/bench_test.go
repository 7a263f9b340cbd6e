package console

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store/storetest"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/internal/tools/postgrestest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// BenchmarkPages times each page over HTTP, with a million lines of 30 days in the audit log. There are 7 connections
// to GitHub's API, 350 grants of 199 actions, and 50 approvals, of which every tenth is a plan of 50 steps.
func BenchmarkPages(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmarkPages(b, b.TempDir()+"/store.db") })
	b.Run("postgres", func(b *testing.B) { benchmarkPages(b, postgrestest.Start(b).URL("postgres")) })
}

func benchmarkPages(b *testing.B, location string) {
	s := newSite(b, location, nil)
	grant, approval := "grant_agent7_api3", s.fill()
	storetest.Exec(b, location, "UPDATE grants SET id = 'grant_' || subject || '_' || connection") // as the lines name them
	storetest.FillAudit(b, location, 1_000_000, 30*day)
	b.Cleanup(must(s.Start(b.Context())))
	v := s.visitor()
	v.want(200, "GET "+s.SignInURL(), "")
	for _, page := range [][2]string{
		{"inbox", "/"}, {"plan", "/approvals/" + approval}, {"activity", "/activity"}, {"activity of all time", "/activity?period=all"},
		{"activity, filtered", "/activity?period=all&subject=agent7&connection=api3&action=Things.Do5&outcome=failed"},
		{"activity, far back", "/activity?period=all&cursor=1000"},
		{"grants", "/grants"}, {"grant", "/grants/" + grant}, {"connections", "/connections"}, {"catalog", "/catalog?q=create+an+issue"},
	} {
		v.want(200, "GET "+page[1], "") // Start may not have read everything yet
		b.Run(page[0], func(b *testing.B) {
			for b.Loop() {
				v.want(200, "GET "+page[1], "")
			}
		})
	}
}

// fill returns the ID of a plan's approval.
func (s *site) fill() (approval string) {
	graph, _ := loader.Load(s.Context(), testenv.Document(s, "github"), loader.Options{})
	rules := ir.Rules{}
	for i := range 199 {
		name := fmt.Sprint("Things.Do", i)
		rules[name] = ir.Rule{Action: name, Method: "GET", Path: "/things", Effect: ir.Stateless, Decision: ir.Allowed}
	}
	for i := range 7 {
		must(0, upstream.Add(s.Context(), s.store, &store.Connection{Name: fmt.Sprint("api", i)}, graph, false))
	}
	review := &plan.Review{Actions: []plan.Action{{Ref: "Things.Do1"}}}
	for i := range 50 {
		field := plan.Field{Name: "title", Before: []byte(`"old"`), After: []byte(`"new"`)}
		review.Actions[0].Steps = append(review.Actions[0].Steps, i+1)
		review.Steps = append(review.Steps, plan.StepReview{Step: i + 1, Read: true, Fields: []plan.Field{field, field}})
	}
	for i := range 50 {
		subject := fmt.Sprint("agent", i)
		for j := range 7 {
			g := store.Grant{Subject: subject, Connection: fmt.Sprint("api", j), Terms: store.Terms{Grant: ir.Grant{Rules: rules}}}
			must(s.store.AddGrant(s.Context(), &g))
		}
		request := store.Request{Connection: "api0", Action: "Things.Do1", Input: []byte(`{"id":1,"body":"` + strings.Repeat("text ", 100) + `"}`)}
		if i%10 == 9 {
			request.Plan = &store.PlanRequest{ID: "plan", Connections: []string{"api0"}, Review: review}
		}
		approval = must(s.store.AskApproval(s.Context(), subject, "digest", request, time.Hour)).ID
	}
	return approval
}
