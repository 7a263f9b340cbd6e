package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/app/store"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/project"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// sourceFlags are those of every command that reads a SOURCE.
func sourceFlags(own ...cli.Flag) []cli.Flag {
	const category = "Findings:"
	return slices.Concat(own, console.ReadingFlags(), console.FindingsFlags(category), []cli.Flag{
		&cli.StringFlag{Category: console.ReadingCategory, Name: "config", Usage: "take the settings from the configuration `FILE`, and SOURCE as a name in it"},
		&cli.BoolFlag{Category: category, Name: "strict", Usage: "fail on warnings"},
		&cli.BoolFlag{Category: category, Name: "verbose", Usage: "list every finding"},
	})
}

// A verbosity says which findings a command prints.
type verbosity bool

const (
	allFindings verbosity = true
	onlyErrors  verbosity = false // for commands that use a source and do not judge it
)

func (con *program) reportAs(c *cli.Context, findings ir.Findings, v verbosity) {
	if v == onlyErrors {
		con.ReportErrors(c, findings)
	} else {
		con.Report(findings, c.Bool("verbose"))
	}
}

// loadArgument loads the command's first argument.
func (con *program) loadArgument(c *cli.Context, v verbosity) (*loader.Source, error) {
	return con.load(c, c.Args().First(), v)
}

// load reads a source and reports its findings. With an invalid source it
// returns both the source and the failure.
func (con *program) load(c *cli.Context, path string, v verbosity) (*loader.Source, error) {
	opts, err := con.LoaderOptions(c)
	if err != nil {
		return nil, err
	}
	return con.loadWith(c, path, opts, v)
}

func (con *program) loadWith(c *cli.Context, path string, opts loader.Options, v verbosity) (*loader.Source, error) {
	if c.IsSet("config") {
		return con.loadConfigured(c, path, v)
	}
	path, err := store.Resolve(c.Context, path)
	if err != nil {
		return nil, con.failure(c, err)
	}
	opts.KeepSamples = mocks(c)
	source := project.OpenSource(c.Context, path, opts, con)
	con.reportAs(c, source.Findings, v)
	if source.Graph == nil {
		return source, console.SourceFailure(source)
	}
	return source, keepScopes(c, path, source)
}

// loadConfigured loads the source of that name. Its policy joins that of the command's flags.
func (con *program) loadConfigured(c *cli.Context, name string, v verbosity) (*loader.Source, error) {
	p, err := con.openProject(c, []string{name}, v, console.ReadingFlags())
	if err != nil {
		return nil, err
	}
	if p.Findings.Has(ir.Error) {
		return &loader.Source{Findings: p.Findings}, console.FindingsFailure(p.Findings)
	}
	s := p.Sources[0]
	addPolicy(c, s.Graph, s.Config.PolicyFor(nil))
	setConfiguredProfile(c, s.Config.ProfileFor(nil))
	return s.Source, keepScopes(c, name, s.Source)
}

// addPolicy adds to the command's policy: patterns for g alone, and where they match what is left of it.
func addPolicy(c *cli.Context, g *ir.Graph, policy ir.Policy) {
	lists := []*[]string{&policy.Allow, &policy.Confirmed, &policy.Deny, &policy.Reveal}
	for i := range policy.Only {
		lists = append(lists, &policy.Only[i])
	}
	for _, patterns := range lists {
		var own []string
		for _, pattern := range *patterns {
			pattern = g.Name + ":" + strings.TrimPrefix(pattern, g.Name+":")
			if g.CheckPatterns(pattern) == nil {
				own = append(own, pattern)
			}
		}
		*patterns = own
	}
	console.SetConfigured(c, policy)
}

// usesConfiguration reports whether a command that can do without SOURCE is to read a configuration.
func usesConfiguration(c *cli.Context) bool {
	return c.IsSet("config") || !c.Args().Present() && config.Find(".") != ""
}

// openProject loads the configuration and reports its findings. It refuses the
// flags that would seem to change what the configuration settles. Only then is the project nil.
func (con *program) openProject(c *cli.Context, names []string, v verbosity, settled []cli.Flag) (*project.Project, error) {
	path := cmp.Or(c.String("config"), config.Find("."), config.Name)
	if flag := console.FirstSet(c, settled); flag != "" {
		return nil, console.InvalidArguments("--%s does not go with %s; put the setting there, or name a SOURCE without --config", flag, path)
	}
	p, err := project.Open(c.Context, path, names, loader.Options{Strict: c.Bool("strict"), KeepSamples: mocks(c)}, con)
	if err == nil {
		con.reportAs(c, p.Findings, v)
	}
	return p, con.failure(c, err)
}

func digestFlag() cli.Flag {
	return &cli.StringFlag{Name: "package-digest", Usage: "fail unless the source's digest is `DIGEST`"}
}

func checkPackageDigest(c *cli.Context, g *ir.Graph) error {
	if want := c.String("package-digest"); want != "" && want != g.Package.Digest {
		return console.InvalidArguments("the source has changed: its digest is %s, not %s; review it, and update --package-digest", g.Package.Digest, want)
	}
	return nil
}

// lookup resolves a REF. As in Tangram, a short one that fails is a fault in the arguments.
func lookup(g *ir.Graph, ref string) (ir.Target, error) {
	t, err := g.Lookup(ref)
	missed, failed := errtype.As[*ir.LookupError](err)
	if !failed {
		return t, nil
	}
	f := console.InvalidArguments("%v", err)
	switch n := len(missed.Matches); {
	case n > 0 && missed.Matches[0].Action == missed.Matches[n-1].Action:
		f.Code = tangram.CodeAmbiguousAction
	case n == 0 && strings.Contains(ref, "#"):
		f.Code = tangram.CodeUnknownBinding
	}
	return t, f
}
