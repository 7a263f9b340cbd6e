package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	shared "github.com/tangram-gen/tangram-gen/internal/console"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// sourceFlags are those of every command that reads a SOURCE.
func sourceFlags(own ...cli.Flag) []cli.Flag {
	const category = "Findings:"
	return slices.Concat(own, readingFlags(), shared.FindingsFlags(category), []cli.Flag{
		&cli.StringFlag{Category: readingCategory, Name: "config", Usage: "take the settings from the configuration `FILE`, and SOURCE as a name in it"},
		&cli.BoolFlag{Category: category, Name: "strict", Usage: "fail on warnings"},
		&cli.BoolFlag{Category: category, Name: "verbose", Usage: "list every finding"},
	})
}

const readingCategory = "Reading the source:"

// readingFlags are the sourceFlags that a configuration replaces.
func readingFlags() []cli.Flag {
	const category = readingCategory
	return []cli.Flag{
		&cli.StringSliceFlag{Category: category, Name: "overlay", Usage: "apply the OpenAPI overlay in `FILE`"},
		&cli.StringFlag{Category: category, Name: "name", Usage: "the API's `NAME` in packages, ids and credential variables"},
		&cli.StringSliceFlag{Category: category, Name: "include", Usage: "keep only the actions that match `PATTERN`"},
		&cli.StringSliceFlag{Category: category, Name: "exclude", Usage: "leave out the actions that match `PATTERN`"},
		&cli.StringSliceFlag{Category: category, Name: "effect", Usage: "override inferred effects: `PATTERN=EFFECT`, with Stateless, Reversible or Irreversible"},
		&cli.StringSliceFlag{Category: category, Name: "credential-param", Usage: "treat the parameter or field `NAME` as a credential, not an input"},
		&cli.StringFlag{Category: category, Name: "ref-root", Usage: "let file references reach anywhere under `DIR`"},
		&cli.BoolFlag{Category: category, Name: "remote-refs", Usage: "fetch references to URLs"},
		&cli.BoolFlag{Category: category, Name: "fetch-pkl", Usage: "let Pkl download the dependencies that a package pins"},
	}
}

func (con *console) loaderOptions(c *cli.Context) (loader.Options, error) {
	opts := loader.Options{
		Name:             c.String("name"),
		Overlays:         c.StringSlice("overlay"),
		Include:          c.StringSlice("include"),
		Exclude:          c.StringSlice("exclude"),
		CredentialParams: c.StringSlice("credential-param"),
		Strict:           c.Bool("strict"),
		RefRoot:          c.String("ref-root"),
		RemoteRefs:       c.Bool("remote-refs"),
		FetchPkl:         c.Bool("fetch-pkl"),
		Stdin:            con.stdin,
	}
	for _, rule := range c.StringSlice("effect") {
		at := strings.LastIndexByte(rule, '=')
		effect, ok := ir.ParseEffect(rule[at+1:])
		if at < 1 || !ok {
			return opts, invalidArguments("--effect %q is not PATTERN=Stateless, PATTERN=Reversible or PATTERN=Irreversible", rule)
		}
		opts.Effects = append(opts.Effects, loader.EffectRule{Pattern: rule[:at], Effect: effect})
	}
	return opts, nil
}

// A verbosity says which findings a command prints.
type verbosity bool

const (
	allFindings verbosity = true
	onlyErrors  verbosity = false // for commands that use a source and do not judge it
)

// load reads a source and reports its findings. With an invalid source it
// returns both the source and the failure.
func (con *console) load(c *cli.Context, path string, v verbosity) (*loader.Source, error) {
	opts, err := con.loaderOptions(c)
	if err != nil {
		return nil, err
	}
	return con.loadWith(c, path, opts, v)
}

func (con *console) loadWith(c *cli.Context, path string, opts loader.Options, v verbosity) (*loader.Source, error) {
	if c.IsSet("config") {
		return con.loadConfigured(c, path, v)
	}
	source := con.open(c, path, opts)
	con.reportAs(c, source.Findings, v)
	if source.Graph == nil {
		return source, sourceFailure(source)
	}
	return source, nil
}

func (con *console) open(c *cli.Context, path string, opts loader.Options) *loader.Source {
	doing := "Reading " + filepath.Base(path)
	switch {
	case path == "-": // a person may be typing
		return loader.Open(c.Context, path, opts)
	case loader.IsURL(path):
		doing = "Fetching the source"
	}
	defer con.Progress(doing)()
	return loader.Open(c.Context, path, opts)
}

func (con *console) reportAs(c *cli.Context, findings ir.Findings, v verbosity) {
	if v == onlyErrors && !c.Bool("verbose") {
		findings = withSeverity(findings, ir.Error)
	}
	con.report(findings, c.Bool("verbose"))
}

// loadArgument loads the command's one argument.
func (con *console) loadArgument(c *cli.Context, v verbosity) (*loader.Source, error) {
	args, err := arguments(c, "SOURCE")
	if err != nil {
		return nil, err
	}
	return con.load(c, args[0], v)
}

func sourceFailure(source *loader.Source) *failure {
	errs := withSeverity(source.Findings, ir.Error)
	f := &failure{Code: codeSourceInvalid, Message: errs[:min(len(errs), mostShown[ir.Error])].Err().Error(), Shown: true}
	switch {
	case source.Kind == loader.Missing || slices.ContainsFunc(errs, isAboutArguments):
		f.Code = tangram.CodeInvalidArguments
	case errs[0].Code == loader.CodeStaleSkill:
		f.Code = codeFolderStale
	case source.Kind == loader.Package:
		f.Code = codeManifestInvalid
	case source.Kind == loader.GraphFile:
		f.Code = codeGraphInvalid
	}
	return f
}

func isAboutArguments(f ir.Finding) bool {
	return slices.Contains([]string{loader.CodeOption, "layout.package_root"}, f.Code)
}
