package cli

import (
	"io"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/typescript"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/project"
	"github.com/tangram-gen/tangram-gen/internal/project/targets"
	"github.com/tangram-gen/tangram-gen/ir"
)

func generateCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "generate",
		Usage:     "write typed clients",
		ArgsUsage: "[SOURCE]",
		Description: `Touches only the files that changed, and never one that it did not write.
A policy given here becomes the client's default. Without SOURCE it reads
tangram-gen.yaml.

  tangram-gen generate openapi.yaml --go ./shop
  tangram-gen generate ./orders --go ./client --permit Order.Create
  tangram-gen generate --check
  //go:generate go tool tangram-gen generate openapi.yaml --go shop`,
		Flags: sourceFlags(slices.Concat(targetFlags(), console.AgentPolicyFlags(), []cli.Flag{
			&cli.BoolFlag{Name: "force", Usage: "move edited files that are in the way to a backup folder, instead of stopping"},
			&cli.BoolFlag{Name: "check", Usage: "write nothing; list the files that are not up to date, and exit 1 if there are any"},
			&cli.BoolFlag{Name: "no-cache", Usage: "load and generate even if an earlier run shows that nothing has changed"},
			&cli.BoolFlag{Name: "watch", Usage: "generate again whenever an input changes"},
		})...),
		Action: con.generate,
	}
}

const targetCategory = "What to write:"

func folderFlags() (flags []cli.Flag) {
	for _, t := range targets.All(targets.Options{}) {
		flags = append(flags, &cli.StringFlag{Category: targetCategory, Name: t.Name(), Usage: t.Usage()})
	}
	return flags
}

func targetFlags() []cli.Flag {
	const category = targetCategory
	return slices.Concat(folderFlags(), skillFlags(category), signInFlags(category), []cli.Flag{
		&cli.StringFlag{Category: category, Name: "out", Usage: "write every target but --docs, each in a folder of its own under `DIR`"},
		console.Choice(cli.StringFlag{Category: category, Name: "runtime", Value: "copy", Usage: "`copy` the runtime beside each client, or import the installed one"}, "copy", "import"),
		&cli.BoolFlag{Category: category, Name: "bare", Usage: "write a Python or TypeScript client as sources alone, for a folder of an existing project"},
		&cli.StringFlag{Category: category, Name: "go-module", Usage: "the Go client's import `PATH`", DefaultText: "from the enclosing go.mod"},
		console.Choices(cli.StringSliceFlag{Category: category, Name: "with", Usage: "add the optional `MODULES` zod or query to a TypeScript client"}, typescript.OptionalModules()...),
		modeFlag(category, "mcp-mode"),
	})
}

func modeFlag(category, name string) cli.Flag {
	const usage = "offer scripts, a tool for each action, or a catalog to search: `MODE` is code, tools, catalog or auto"
	return console.Choice(cli.StringFlag{Category: category, Name: name, Value: "auto", Usage: usage}, "code", "tools", "catalog", "auto")
}

func jobsOf(c *cli.Context) (jobs []gen.Job) {
	for _, t := range targets.All(targets.Options{
		GoModule: c.String("go-module"), With: console.Chosen(c, "with"), MCPMode: c.String("mcp-mode"),
		SkillBackends: c.StringSlice("skill-backend"), SkillFiles: c.String("skill-files"),
	}) {
		r := gen.Request{
			Dir: c.String(t.Name()), Name: c.String("name"), Policy: console.PolicyOf(c),
			ImportRuntime: c.String("runtime") == "import", Bare: c.Bool("bare"), Profile: flaggedProfile(c),
		}
		_, isExtra := t.(gen.Extra)
		if r.Dir == "" && c.String("out") != "" && !isExtra {
			r.Dir, r.UnderOut = filepath.Join(c.String("out"), t.Name()), true
		}
		if r.Dir != "" {
			jobs = append(jobs, gen.Job{Target: t, Request: r})
		}
	}
	return jobs
}

func (con *program) generate(c *cli.Context) error {
	once := con.generateFromFlags
	if usesConfiguration(c) {
		once = con.generateFromConfiguration
	}
	if !c.Bool("watch") {
		return con.generateUnlessCached(c, once)
	}
	if c.Bool("check") || c.IsSet("sarif") || c.Args().First() == "-" {
		return console.InvalidArguments("--watch goes with neither --check, --sarif nor standard input; leave one out")
	}
	return project.Watch(c.Context, func() ([]string, error) {
		inputs, err := once(c)
		if inputs == nil {
			return nil, err // about the arguments, which no edit fixes
		}
		if err != nil && c.Err() == nil {
			con.Fail(err)
		}
		return inputs, nil
	})
}

// generateFromFlags returns what it has read, also if it fails.
func (con *program) generateFromFlags(c *cli.Context) (inputs []string, err error) {
	if !c.Args().Present() {
		return nil, console.InvalidArguments("SOURCE is missing, and there is no tangram-gen.yaml here; name one, or start with `tangram-gen init SOURCE`")
	}
	if _, err := console.Arguments(c, "SOURCE"); err != nil {
		return nil, err
	}
	if err := console.ReadPolicy(c); err != nil { // again, since --watch follows its file
		return c.StringSlice("policy"), err
	}
	path := c.Args().First()
	if len(jobsOf(c)) == 0 {
		return nil, console.InvalidArguments("say what to write: give a folder to %s or --out", targets.Names("--"))
	}
	if c.IsSet("with") && c.String("typescript")+c.String("out") == "" {
		return nil, console.InvalidArguments("--with adds to a TypeScript client; give a folder to --typescript")
	}
	if flaggedProfile(c) != "" && c.String("skill")+c.String("mcp")+c.String("out") == "" {
		return nil, console.InvalidArguments("only a skill or an MCP folder can use a stored sign-in; give a folder to --skill or --mcp")
	}
	project.Prepare(jobsOf(c))
	opts, err := con.LoaderOptions(c)
	if err != nil {
		return nil, err
	}
	opts.TreeDone = collectTree // while the search for secrets leaves a core idle
	source, err := con.loadWith(c, path, opts, allFindings)
	if source == nil {
		return nil, err
	}
	inputs = slices.Concat([]string{path}, c.StringSlice("overlay"), c.StringSlice("policy"), source.Referenced)
	if err != nil {
		return inputs, err
	}
	if err := con.ReviewPolicy(console.PolicyOf(c), source.Graph); err != nil {
		return inputs, err
	}
	run := project.Generate(path, source.Graph, jobsOf(c), con) // with the source's own scopes by now
	return inputs, con.writeOrCheck(c, run, source.Findings)
}

// generateFromConfiguration returns what it has read, also if it fails.
func (con *program) generateFromConfiguration(c *cli.Context) (inputs []string, err error) {
	p, err := con.openProject(c, c.Args().Slice(), allFindings, slices.Concat(console.ReadingFlags(), targetFlags(), console.AgentPolicyFlags()))
	switch {
	case p == nil:
		return nil, err
	case err != nil:
		return p.Inputs, err
	case p.Findings.Has(ir.Error):
		return p.Inputs, console.FindingsFailure(p.Findings)
	}
	run, err := p.Generate(con)
	if err != nil {
		return p.Inputs, con.failure(c, err)
	}
	return p.Inputs, con.writeOrCheck(c, run, p.Findings)
}

func (con *program) writeOrCheck(c *cli.Context, run *project.Generation, findings ir.Findings) error {
	collectTree()
	result := generated{Actions: run.Actions, Findings: findings}
	if con.Transcript != nil {
		result.Messages = *con.Transcript
	}
	var report gen.Report
	var drift ir.Findings
	var err error
	if c.Bool("check") {
		report, drift, err = run.Check(c.Context)
	} else {
		report, err = run.Write(c.Context, c.Bool("force"))
	}
	if err != nil {
		return con.failure(c, err)
	}
	con.Report(drift, c.Bool("verbose"))
	if con.cache != nil && len(drift) == 0 {
		con.cache.Keep(run, report, result)
	}
	return con.showGenerated(c, report, result)
}

func (con *program) showGenerated(c *cli.Context, report gen.Report, result generated) error {
	data := map[string]any{"changes": report.Changes, "unchanged": report.Unchanged, "locks": report.Locks, "findings": console.Listed(result.Findings)}
	if c.Bool("check") {
		return con.showChecked(report, data)
	}
	for _, change := range report.Changes {
		if change.Backup != "" {
			con.Say("moved %s to %s", change.Path, change.Backup)
		}
	}
	return con.Succeed(data, func(w io.Writer) {
		if console.IsTerminal(con.Stdout) || c.Bool("watch") {
			console.Printf(w, "%s: %s changed, %d unchanged\n", console.Count(result.Actions, "action"), console.Count(len(report.Changes), "file"), report.Unchanged)
		}
	})
}

func (con *program) showChecked(report gen.Report, data map[string]any) error {
	data["upToDate"] = report.Clean()
	err := con.Succeed(data, func(w io.Writer) {
		if !report.Clean() {
			console.Printf(w, "Not up to date: %s\n", console.Count(len(report.Changes), "file"))
		} else if console.IsTerminal(con.Stdout) {
			console.Printf(w, "Up to date: %s\n", console.Count(report.Unchanged, "file"))
		}
	})
	if err == nil && !report.Clean() {
		return console.ExitStatus(1)
	}
	return err
}
