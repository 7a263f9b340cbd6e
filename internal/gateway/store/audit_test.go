package store

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store/storetest"
	"github.com/tangram-gen/tangram-gen/internal/tools/postgrestest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func opened(t testing.TB, location string) *Store {
	s := must(Open(t.Context(), location))
	t.Cleanup(func() { s.Close() })
	return s
}

func TestAuditQueries(t *testing.T) {
	storetest.EachSlow(t, map[string]func(*testing.T, string){"agree with a scan": testQueriesAgreeWithAScan, "follow changes": testQueriesFollowChanges})
}

func testQueriesAgreeWithAScan(t *testing.T, location string) {
	ctx, writer := t.Context(), opened(t, location)
	storetest.FillAudit(t, location, blockLines+500, 48*time.Hour)
	must(0, writer.IndexAudit(ctx))
	s := opened(t, location) // which reads the stored block
	lines := must(all(ctx, s, scanEntry, selectEntries+"ORDER BY number DESC"))
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		like, q := lines[random.IntN(len(lines))], AuditQuery{}
		for _, narrow := range []func(){
			func() { q.Subject = like.Subject }, func() { q.Connection = like.Connection }, func() { q.Action = like.Action }, func() { q.Outcome = like.Outcome },
			func() { q.Since = lines[random.IntN(len(lines))].Time }, func() { q.Until = like.Time.Add(time.Hour) },
		} {
			if random.IntN(2) == 0 {
				narrow()
			}
		}
		var want, got []int64
		var wanted, counted Counts
		for _, e := range lines {
			if (q.Subject == "" || e.Subject == q.Subject) && (q.Connection == "" || e.Connection == q.Connection) && (q.Action == "" || e.Action == q.Action) &&
				(q.Outcome == "" || e.Outcome == q.Outcome) && !e.Time.Before(q.Since) && (q.Until.IsZero() || e.Time.Before(q.Until)) {
				want = append(want, e.Number)
				wanted.add(e.Outcome)
			}
		}
		for _, b := range must(s.CountAudit(ctx, q, 7)) {
			counted = Counts{counted.Calls + b.Calls, counted.Refusals + b.Refusals, counted.Failures + b.Failures}
		}
		for range 3 {
			for _, e := range must(s.AuditPage(ctx, q, 20)) {
				got, q.Before = append(got, e.Number), e.Number
			}
		}
		if !slices.Equal(got, want[:min(len(want), 60)]) || counted != wanted {
			t.Errorf("%+v: %d lines and %v, want %d and %v", q, len(got), counted, len(want), wanted)
		}
	}
	exported := 0
	for e, err := range s.AuditEntries(ctx, AuditQuery{}) {
		if exported++; err != nil || e.Number != lines[exported-1].Number {
			t.Fatalf("line %d of the export is %d: %v", exported, e.Number, err)
		}
	}
	uses, health := must(s.GrantUses(ctx)), must(s.ConnectionHealth(ctx, time.Time{}))["api1"]
	got := fmt.Sprintln(exported, uses["grant_agent0_api0"]["Things.Do0"].Calls, uses["grant_agent1_api1"]["Things.Do1"].Calls, health.Counts, health.FailureCode)
	if want := "4596 0 1 {657 60 19} upstream_failed\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func testQueriesFollowChanges(t *testing.T, location string) {
	ctx, s, other := t.Context(), opened(t, location), opened(t, location)
	expect := func(when string, q AuditQuery, want int) {
		t.Helper()
		for _, reader := range []*Store{s, opened(t, location)} {
			if got := len(must(reader.AuditPage(ctx, q, 10))); got != want {
				t.Errorf("%s: %d lines, want %d", when, got, want)
			}
		}
	}
	line := func(subject, outcome string) Line { return Line{subject, "shop", `{"outcome":"` + outcome + `"}`} }
	must(0, other.Audit(ctx, line("first", "success")))
	ticket := must(other.Begin(ctx, Claim{Line: func(Ticket) Line { return line("slow", "unknown") }}))
	storetest.FillAudit(t, location, blockLines, time.Second)
	storetest.Exec(t, location, "DELETE FROM audit WHERE number = 7")
	expect("under way", AuditQuery{Outcome: Unknown}, 1)

	must(0, other.Finish(ctx, ticket, line("slow", "error"), nil))
	expect("ended", AuditQuery{Subject: "slow", Outcome: Failed}, 1)
	overriding := map[bool]string{true: "OVERRIDING SYSTEM VALUE"}[s.postgres]
	storetest.Exec(t, location, fmt.Sprintf("INSERT INTO audit %s VALUES (7, %d, 'late', 'shop', '{}')", overriding, now()))
	expect("committed late", AuditQuery{Subject: "late"}, 1)

	must(0, other.Prune(ctx, Retention{Audit: time.Microsecond}))
	must(0, other.Audit(ctx, line("new", "success")))
	expect("pruned", AuditQuery{}, 1)
	expect("pruned, by subject", AuditQuery{Subject: "new"}, 1)
}

// BenchmarkAMillionLines times each query that a page of the console makes.
func BenchmarkAMillionLines(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmarkAMillionLines(b, filepath.Join(b.TempDir(), "store.db")) })
	b.Run("postgres", func(b *testing.B) { benchmarkAMillionLines(b, postgrestest.Start(b).URL("postgres")) })
}

func benchmarkAMillionLines(b *testing.B, location string) {
	ctx, s := b.Context(), opened(b, location)
	storetest.FillAudit(b, location, 1_000_000, 90*day)
	began := time.Now()
	must(0, s.IndexAudit(ctx))
	b.Logf("the first summary took %v", time.Since(began))
	rare := AuditQuery{Subject: "agent3", Connection: "api5", Action: "Things.Do7", Outcome: Succeeded}
	for _, query := range []struct {
		name string
		run  func()
	}{
		{"start", func() { must(0, opened(b, location).IndexAudit(ctx)) }},
		{"page", func() { must(s.AuditPage(ctx, AuditQuery{}, 100)) }},
		{"rare page", func() { must(s.AuditPage(ctx, rare, 100)) }},
		{"chart", func() { must(s.CountAudit(ctx, AuditQuery{}, 90)) }},
		{"uses", func() { must(s.GrantUses(ctx)) }},
		{"health", func() { must(s.ConnectionHealth(ctx, time.Now().Add(-day))) }},
	} {
		b.Run(query.name, func(b *testing.B) {
			for b.Loop() {
				query.run()
			}
		})
	}
}
