package cli

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/project"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/internal/project/scaffold"
	"github.com/tangram-gen/tangram-gen/loader"
)

func initCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "write tangram-gen.yaml and a go:generate line, or a Tangram package",
		ArgsUsage: "SOURCE",
		Description: `The flags go into the configuration. It never replaces a file.

  tangram-gen init openapi.yaml
  tangram-gen init openapi.yaml --go internal/shop --permit Orders.Create
  tangram-gen init openapi.yaml --package ./shop --group com.example`,
		Flags: slices.Concat(folderFlags(), console.ReadingFlags(), console.AgentPolicyFlags(), []cli.Flag{
			&cli.StringFlag{Name: "package", Usage: "instead, make a Tangram package of the document in `DIR`"},
			&cli.StringFlag{Name: "group", Value: "com.example", Usage: "the package's `GROUP`"},
			&cli.BoolFlag{Name: "verbose", Usage: "list every finding"},
		}),
		Action: con.init,
	}
}

func schemaCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:        "schema",
		Usage:       "print the JSON Schema of tangram-gen.yaml, for editors",
		Description: "  tangram-gen schema > tangram-gen.schema.json",
		Action: func(*cli.Context) error {
			_, err := con.Stdout.Write(config.Schema())
			return err
		},
	}
}

func (con *program) init(c *cli.Context) error {
	opts, err := con.LoaderOptions(c)
	if err != nil {
		return err
	}
	write := con.initConfiguration
	if c.IsSet("package") {
		write = con.initPackage
	}
	start, err := write(c, opts)
	if err != nil {
		return con.failure(c, err)
	}
	return con.Succeed(start, func(w io.Writer) {
		console.Printf(w, "Wrote %s\nNext: %s\n", strings.Join(start.Written, " and "), start.Next)
	})
}

func (con *program) initConfiguration(c *cli.Context, opts loader.Options) (start project.Start, err error) {
	if existing := config.Find("."); existing != "" {
		return start, console.InvalidArguments("%s exists; add the source to it", existing)
	}
	if c.Args().First() == "-" {
		return start, console.InvalidArguments("a configuration cannot read standard input; save the source, and name its file")
	}
	given := console.PolicyOf(c) // without a skill's scopes, which stay in the skill
	path, source, err := con.loadPinned(c, opts)
	if err != nil {
		return start, err
	}
	if err := con.ReviewPolicy(console.PolicyOf(c), source.Graph); err != nil {
		return start, err
	}
	settings := scaffold.Settings{Source: path, Options: opts, Policy: given, Folders: map[string]string{}}
	for _, flag := range folderFlags() {
		if name := flag.Names()[0]; c.String(name) != "" {
			settings.Folders[name] = filepath.ToSlash(c.String(name))
		}
	}
	return project.Init(source.Graph, settings)
}

func (con *program) initPackage(c *cli.Context, opts loader.Options) (start project.Start, err error) {
	if flag := console.FirstSet(c, slices.Concat(folderFlags(), console.AgentPolicyFlags())); flag != "" {
		return start, console.InvalidArguments("--%s is for a configuration; make the package first, then run init on that", flag)
	}
	opts.KeepDocument = true
	_, source, err := con.loadPinned(c, opts)
	if err != nil {
		return start, err
	}
	return project.InitPackage(source, opts, c.String("package"), c.String("group"))
}

// loadPinned loads the command's argument, and returns it with its pin if it is a URL.
func (con *program) loadPinned(c *cli.Context, opts loader.Options) (string, *loader.Source, error) {
	done := con.Progress("Fetching the source")
	path, err := loader.Pin(c.Context, c.Args().First(), opts)
	done()
	if err != nil {
		return "", nil, &agent.Error{Code: console.CodeSourceInvalid, Message: err.Error()}
	}
	source, err := con.loadWith(c, path, opts, onlyErrors)
	return path, source, err
}
