package cli

import (
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/app/store"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/project"
	"github.com/tangram-gen/tangram-gen/ir/diff"
)

func diffCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "sort the changes between two sources into breaking, widening and compatible",
		ArgsUsage: "OLD NEW",
		Description: `Each side is a source, a generated MCP or skill folder, or a tangram-gen.yaml.
Policies are compared too. git:REV:PATH reads a side from the current repository.
The class go lists what would stop a program that uses the Go client from compiling.

  tangram-gen diff v1.yaml v2.yaml
  tangram-gen diff git:main:openapi.yaml openapi.yaml --fail-on breaking
  tangram-gen diff git:main:skills/shop skills/shop --format markdown --fail-on widening`,
		Flags: sourceFlags(
			console.Choice(cli.StringFlag{Name: "format", Value: "text", Usage: "the `FORMAT`: text, json or markdown"}, "text", "json", "markdown"),
			console.Choices(cli.StringSliceFlag{Name: "fail-on", Usage: "exit 1 if a change is of `CLASS`: breaking, widening or go"}, "breaking", "widening", "go"),
		),
		Action: con.diff,
	}
}

func (con *program) diff(c *cli.Context) error {
	con.Envelopes = con.Envelopes || c.String("format") == "json"
	if c.IsSet("config") {
		return console.InvalidArguments("diff takes configurations as OLD and NEW, such as git:main:tangram-gen.yaml tangram-gen.yaml")
	}
	opts, err := con.LoaderOptions(c)
	paths := c.Args().Slice()
	for i, path := range paths {
		if err == nil && !strings.HasPrefix(path, project.GitPrefix) {
			paths[i], err = store.Resolve(c.Context, path)
		}
	}
	if err != nil {
		return con.failure(c, err)
	}
	changes, err := project.Diff(c.Context, paths[0], paths[1], opts, con)
	if err != nil {
		return con.failure(c, err)
	}
	render := project.ChangesText
	if c.String("format") == "markdown" {
		render = project.ChangesMarkdown
	}
	counts := map[diff.Class]int{}
	for _, class := range diff.Classes {
		counts[class] = len(diff.Of(changes, class))
	}
	err = con.Succeed(map[string]any{"changes": changes, "counts": counts}, func(w io.Writer) { console.Printf(w, "%s", render(changes)) })
	for _, class := range console.Chosen(c, "fail-on") {
		if err == nil && counts[diff.Class(class)] > 0 {
			return console.ExitStatus(1)
		}
	}
	return err
}
