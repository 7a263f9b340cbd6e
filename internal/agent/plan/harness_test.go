package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/plan/plantest"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A fixture is a tracker, and a host for it with a home of its own.
type fixture struct {
	*plantest.Tracker
	t    *testing.T
	host Host
}

func allowAll(scopes ...ir.Scope) ir.Policy { return ir.Policy{Allow: []string{"*"}, Scopes: scopes} }

func start(t *testing.T, issues int64, policy ir.Policy) *fixture {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	f := &fixture{Tracker: plantest.Start(t, issues), t: t}
	f.connect(policy, loader.Options{})
	return f
}

func (f *fixture) connect(policy ir.Policy, opts loader.Options) {
	g, findings := loader.Load(f.t.Context(), f.Document, opts)
	if g == nil {
		f.t.Fatal(findings)
	}
	backend := agent.Local(agent.Connection{
		Open:    func() (*ir.Graph, *ir.Grant, error) { return g, g.Grant(policy), nil },
		Options: []tangram.Option{tangram.WithBaseURL(f.URL)},
	})
	f.host = Host{Backend: backend, BaseURL: backend.BaseURL}
}

// on returns a step on an issue.
func on(action string, id int64, fields string) string {
	return fmt.Sprintf(`{"action": "Issues.%s", "input": {"project": "p", "id": %d%s}}`, action, id, strings.TrimSuffix(", "+fields, ", "))
}

func update(id int64, fields string) string { return on("Update", id, fields) }

func (f *fixture) parse(steps ...string) *Plan {
	f.t.Helper()
	p, err := Parse([]byte(`{"steps": [` + strings.Join(steps, ",") + `]}`))
	f.want(err, "", "")
	return p
}

func (f *fixture) check(p *Plan) *Run {
	f.t.Helper()
	run, err := f.host.Check(f.t.Context(), p)
	f.want(err, "", "")
	return run
}

func (f *fixture) open(p *Plan) (*Run, *Local) {
	f.t.Helper()
	run := f.check(p)
	local, err := OpenLocal(f.t.Context(), run, nil)
	f.want(err, "", "")
	return run, local
}

func (f *fixture) show(p *Plan) *Review {
	f.t.Helper()
	run, local := f.open(p)
	defer local.Close()
	review, err := run.Review(f.t.Context(), local)
	f.want(err, "", "")
	f.want(local.SetShown(review), "", "")
	return review
}

// apply approves what was last shown of a plan.
func (f *fixture) apply(p *Plan) (*Outcome, error) {
	f.t.Helper()
	run, local := f.open(p)
	defer local.Close()
	shown, err := local.Shown()
	f.want(err, "", "")
	return run.Apply(f.t.Context(), local, Approval{Shown: shown, Approved: true})
}

func (f *fixture) finish(p *Plan) *Outcome {
	f.t.Helper()
	f.show(p)
	out, err := f.apply(p)
	f.want(err, "", "")
	return out
}

func (f *fixture) want(err error, code, says string) {
	f.t.Helper()
	if tangram.CodeOf(err) != code || err != nil && !strings.Contains(err.Error(), says) {
		f.t.Fatalf("want %q with %q, got %q: %v", code, says, tangram.CodeOf(err), err)
	}
}

// sent compares the mutations since the last time, without the start of their paths.
func (f *fixture) sent(want ...string) {
	f.t.Helper()
	got := f.Take()
	for i := range got {
		got[i] = strings.Replace(got[i], "/projects/p/issues", "", 1)
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("sent %q, want %q", got, want)
	}
}
