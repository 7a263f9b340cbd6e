package cli

import (
	"cmp"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/script"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func scriptCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "script",
		Usage:     "run JavaScript that makes many calls",
		ArgsUsage: "[NAME=]SOURCE... FILE",
		Description: `FILE ("-" for standard input) is the body of an async function, and what it
returns is the result. It has api.call(ref, input), api.all(ref, input) for
every item of a list, the TypeScript client's methods and console.log. It has
no credential, environment, file or network.

  echo 'return (await api.all("Orders.List")).length' | tangram-gen script openapi.yaml -
  tangram-gen script openapi.yaml tidy.js --allow Orders.Update
  tangram-gen script openapi.yaml tidy.js --allow Orders.Update --plan plan.json`,
		Flags: agentFlags(append(append(console.ScriptFlags(), rehearsalFlags()...),
			&cli.StringFlag{Category: console.ScriptCategory, Name: "plan", Usage: "send no mutation, and write them to `FILE` as a plan for apply"},
			&cli.IntFlag{Category: console.ScriptCategory, Name: "max-result-bytes", Value: script.Limits{}.WithDefaults().ResultBytes, Usage: "fail if a script returns more than `N` bytes of JSON"},
		)...),
		Action: con.script,
	}
}

// newEngine looks for the engine's program when the first script needs it, and again until it is found.
func newEngine() *script.Engine {
	var mu sync.Mutex
	var path string
	return script.NewEngine(func() (_ string, err error) {
		mu.Lock()
		defer mu.Unlock()
		if path == "" {
			path, err = script.FindProgram()
		}
		return path, err
	}, 0)
}

func (con *program) script(c *cli.Context) error {
	sources, file, err := sourcesAndFile(c)
	if err != nil {
		return err
	}
	limits, err := console.ScriptLimits(c)
	if err != nil {
		return err
	}
	if limits.ResultBytes = c.Int("max-result-bytes"); limits.ResultBytes < 1 {
		return console.InvalidArguments("--max-result-bytes is at least 1")
	}
	if c.IsSet("plan") && c.IsSet("rehearse") {
		return console.InvalidArguments("a plan from a rehearsal would hold the mock's ids; rehearse without --plan, and then plan under the policy")
	}
	if err := checkPlanTarget(c, "plan"); err != nil {
		return err
	}
	code, err := con.readScript(file, sources)
	if err != nil {
		return err
	}
	layer, err := con.openAgent(c, sources...)
	if err != nil {
		return err
	}
	defer layer.close()
	s := script.Script{Code: code, Backend: layer, Limits: limits, Remedy: scriptRemedy}
	if c.IsSet("plan") {
		return con.planScript(c, layer, s)
	}
	outcome, failure := newEngine().Run(c.Context, s)
	if failure == nil && layer.rehearsal != nil {
		layer.rehearsal.Complete()
	}
	return con.printOutcome(outcome, cmp.Or(failure, saveRehearsal(layer.rehearsal)))
}

// sourcesAndFile splits the arguments "SOURCE... FILE".
func sourcesAndFile(c *cli.Context) (sources []string, file string, err error) {
	args := c.Args().Slice()
	if len(args) < 2 {
		_, err = console.Arguments(c, "SOURCE", "FILE")
		return nil, "", err
	}
	return args[:len(args)-1], args[len(args)-1], nil
}

// readArgument reads the FILE that follows some sources, and returns what errors call it.
func (con *program) readArgument(file string, sources []string) (name string, data []byte, err error) {
	for _, source := range sources {
		if _, path := cutName(source); path == "-" && file == "-" {
			return "", nil, console.InvalidArguments("standard input cannot hold both SOURCE and FILE; name a file for one")
		}
	}
	var findings ir.Findings
	if file == "-" {
		file = "<stdin>"
		data, findings = tree.Read(file, con.Stdin)
	} else {
		data, findings = tree.ReadFile(file)
	}
	if findings.Has(ir.Error) {
		return "", nil, console.InvalidArguments("%v", findings.Err())
	}
	return file, data, nil
}

func (con *program) readScript(file string, sources []string) (string, error) {
	file, data, err := con.readArgument(file, sources)
	if err != nil {
		return "", err
	}
	code, findings := tree.Decode(file, data)
	if findings.Has(ir.Error) {
		return "", console.InvalidArguments("%v", findings.Err())
	}
	con.Report(findings, true)
	if strings.TrimSpace(code) == "" { // what should have supplied it has probably failed
		return "", console.InvalidArguments("%s is empty; give it the body of a function, such as: return api.call(REF, {})", file)
	}
	return code, nil
}

// printOutcome also prints what came before a failure.
func (con *program) printOutcome(outcome *script.Outcome, failure *agent.Error) error {
	if failure != nil && con.Envelopes {
		return cmp.Or[error](con.Envelope(outcome, failure), console.ExitStatus(3))
	}
	err := con.Succeed(outcome, func(w io.Writer) {
		for _, line := range outcome.Logs {
			console.Printf(w, "%s\n", line)
		}
		if outcome.Result != nil {
			console.PrintJSON(w, outcome.Result)
		}
		if len(outcome.Mutations) > 0 {
			console.Printf(w, "\n")
			console.Table(w, "SENT\tOUTCOME\tINPUT", outcome.Mutations, func(m script.Mutation) []string {
				return []string{m.Action, m.Outcome, string(m.Input)}
			})
		}
		if outcome.Note != "" {
			console.Printf(w, "%s\n", outcome.Note)
		}
	})
	if failure != nil {
		return failure
	}
	return err
}

// scriptRemedy says which flag would have let a script's call through, or returns "".
func scriptRemedy(err error) string {
	_, outOfScope := errtype.As[*tangram.ScopeError](err)
	_, byRuntime := errtype.As[*tangram.PolicyError](err)
	switch {
	case errors.Is(err, tangram.ErrNoBaseURL):
		return "give one with --backend URL"
	case outOfScope || !byRuntime || errors.Is(err, tangram.ErrOtherAction):
		return ""
	case tangram.CodeOf(err) == tangram.CodeConfirmationRequired:
		return "confirm it in advance with --confirmed, or review the changes with --plan"
	}
	return "it needs --allow if it changes things, and no --deny may match it, nor --only leave it out"
}
