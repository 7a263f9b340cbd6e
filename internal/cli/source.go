package cli

import (
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/app/store"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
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
		return nil, console.InvalidArguments("%v", err)
	}
	source := con.open(c, path, opts)
	con.reportAs(c, source.Findings, v)
	if source.Graph == nil {
		return source, console.SourceFailure(source)
	}
	return source, nil
}

func (con *program) open(c *cli.Context, path string, opts loader.Options) *loader.Source {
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

func (con *program) reportAs(c *cli.Context, findings ir.Findings, v verbosity) {
	if v == onlyErrors && !c.Bool("verbose") {
		findings = console.WithSeverity(findings, ir.Error)
	}
	con.Report(findings, c.Bool("verbose"))
}

// loadArgument loads the command's one argument.
func (con *program) loadArgument(c *cli.Context, v verbosity) (*loader.Source, error) {
	args, err := console.Arguments(c, "SOURCE")
	if err != nil {
		return nil, err
	}
	return con.load(c, args[0], v)
}
