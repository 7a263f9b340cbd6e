package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/internal/agent/script"
	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// An openPlan is a plan that has been checked, and whose journal this process holds until it is closed.
type openPlan struct {
	*plan.Local
	run *plan.Run
	con *program
	c   *cli.Context
}

func (l *agentLayer) planHost() plan.Host {
	host := plan.Host{Backend: l, BaseURL: l.baseURL}
	if files := l.apis[0].Files; files != nil {
		host.Files = files.FS()
	}
	for _, api := range l.apis {
		host.Account += api.account.profile + "\n"
	}
	return host
}

func (con *program) openPlan(c *cli.Context, layer *agentLayer, p *plan.Plan) (*openPlan, error) {
	run, err := layer.planHost().Check(c.Context, p)
	if err != nil {
		return nil, err
	}
	local, err := plan.OpenLocal(c.Context, run, func() { con.Say("waiting for another process that has this plan open") })
	return &openPlan{local, run, con, c}, err
}

func (p *openPlan) review() (*plan.Review, error) {
	defer p.con.Progress("reading what the plan would change")()
	return p.run.Review(p.c.Context, p.Local)
}

// explainPlan adds the remedy in the words of the command line. The step is the one at which the plan stopped.
func explainPlan(err error, step int) *agent.Error {
	e := agent.ErrorOf(err)
	switch {
	case e.MayHaveHappened:
		e.Message += fmt.Sprintf("; apply the plan with --mark-done %d if the step has happened, or with --resend %[1]d if not", step)
	case e.Code == plan.CodeStale:
		e.Message += "; `apply --show` shows a plan"
	}
	return e
}

// planScript runs a script whose mutations are recorded, and writes them to the file of --plan.
func (con *program) planScript(c *cli.Context, layer *agentLayer, s script.Script) error {
	catalog, err := layer.Catalog(c.Context)
	if err != nil {
		return err
	}
	recorder := plan.NewRecorder(catalog)
	s.Record = recorder.Record
	outcome, failure := newEngine().Run(c.Context, s)
	if failure != nil {
		return con.printOutcome(outcome, failure)
	}
	review, err := con.keepPlan(c, layer, recorder.Plan())
	if err != nil {
		return err
	}
	type file struct {
		File string `json:"file"`
		plan.Summary
	}
	data := struct {
		*script.Outcome
		Plan file `json:"plan"`
	}{outcome, file{c.String("plan"), review.Summary()}}
	if !con.Envelopes {
		if err := con.printOutcome(outcome, nil); err != nil {
			return err
		}
	}
	return con.Succeed(data, func(w io.Writer) {
		console.Printf(w, "\n%s\nNothing was changed. The plan is in %s, for `tangram-gen apply`.\n", review.Text(), data.Plan.File)
	})
}

// keepPlan writes a plan's file, and records what is shown of it.
func (con *program) keepPlan(c *cli.Context, layer *agentLayer, p *plan.Plan) (*plan.Review, error) {
	opened, err := con.openPlan(c, layer, p)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	review, err := opened.review()
	if err != nil {
		return nil, err
	}
	if err := opened.SetShown(review); err != nil {
		return nil, err
	}
	return review, writePlan(c.String("plan"), p)
}

func (con *program) readPlan(file string, sources []string) (*plan.Plan, error) {
	name, data, err := con.readArgument(file, sources)
	if err != nil {
		return nil, err
	}
	return parsePlan(name, data)
}

func parsePlan(name string, data []byte) (*plan.Plan, error) {
	parsed, findings := tree.ParseJSON(name, data)
	if findings.Has(ir.Error) {
		return nil, console.InvalidArguments("%v", findings.Err())
	}
	p, err := plan.Parse([]byte(parsed.Root.JSON()))
	if err != nil {
		return nil, agent.Errorf(tangram.CodeInvalidArguments, "%s: %v", name, err)
	}
	return p, nil
}

// writePlan keeps the file to its owner, since an input may be a password.
func writePlan(path string, p *plan.Plan) error {
	if err := atomicfile.Write(path, p.Encode(), 0o600); err != nil {
		return agent.Errorf(agent.CodeOutputFailed, "the plan cannot be written: %v", err)
	}
	return nil
}

// checkPlanTarget makes sure, before anything is done, that the file which a flag names is new, empty or
// another plan, and is none of the files to spare.
func checkPlanTarget(c *cli.Context, flag string, spare ...string) error {
	path := c.String(flag)
	if !c.IsSet(flag) {
		return nil
	} else if path == "" || path == "-" || os.IsPathSeparator(path[len(path)-1]) {
		return console.InvalidArguments("--%s names the file to write, such as %s.json", flag, flag)
	}
	info, err := os.Stat(filepath.Clean(path))
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil // writing reports any other fault
	}
	isSpared := slices.ContainsFunc(spare, func(other string) bool {
		its, err := os.Stat(other)
		return err == nil && os.SameFile(info, its)
	})
	if !isSpared && info.Mode().IsRegular() {
		data, _ := tree.ReadFile(path) // what cannot be read is no plan
		if _, err := parsePlan(path, data); err == nil {
			return nil
		}
	}
	return console.InvalidArguments("--%s would replace %s, which is not an earlier plan; name another file", flag, path)
}
