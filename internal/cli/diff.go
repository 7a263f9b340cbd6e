package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/diff"
)

func diffCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "sort the changes between two sources into breaking, widening and compatible",
		ArgsUsage: "OLD NEW",
		Description: `Each side is a source, a generated MCP or skill folder, or a tangram-gen.yaml.
Policies are compared too. git:REV:PATH reads a side from the current repository.

  tangram-gen diff v1.yaml v2.yaml
  tangram-gen diff git:main:openapi.yaml openapi.yaml --fail-on breaking
  tangram-gen diff git:main:skills/shop skills/shop --format markdown --fail-on widening`,
		Flags: sourceFlags(
			&cli.StringFlag{Name: "format", Value: "text", Usage: "the `FORMAT`: text, json or markdown"},
			&cli.StringSliceFlag{Name: "fail-on", Usage: "exit 1 if a change is of `CLASS`: breaking or widening"},
		),
		Action: con.diff,
	}
}

func (con *program) diff(c *cli.Context) error {
	args, err := console.Arguments(c, "OLD", "NEW")
	if err != nil {
		return err
	}
	render, known := map[string]func([]diff.Change) string{"text": diff.Text, "json": diff.Text, "markdown": diff.Markdown}[c.String("format")]
	if !known {
		return console.InvalidArguments("--format is text, json or markdown, not %q", c.String("format"))
	}
	con.Envelopes = con.Envelopes || c.String("format") == "json"
	failing, err := failingClasses(c)
	if err != nil {
		return err
	}
	if c.IsSet("config") {
		return console.InvalidArguments("diff takes configurations as OLD and NEW, such as git:main:tangram-gen.yaml tangram-gen.yaml")
	}
	var sides [2]map[string]diff.Side
	for i, arg := range args {
		if sides[i], err = con.openSides(c, arg); err != nil {
			return err
		}
	}
	if (sides[0][""].Graph == nil) != (sides[1][""].Graph == nil) {
		return console.InvalidArguments("a configuration can only be compared with another, such as git:main:tangram-gen.yaml")
	}
	changes := diff.CompareNamed(sides[0], sides[1])
	counts := map[diff.Class]int{}
	for _, class := range diff.Classes {
		counts[class] = len(diff.Of(changes, class))
	}
	err = con.Succeed(map[string]any{"changes": changes, "counts": counts}, func(w io.Writer) { console.Printf(w, "%s", render(changes)) })
	if err == nil && slices.ContainsFunc(failing, func(class diff.Class) bool { return counts[class] > 0 }) {
		return console.ExitStatus(1)
	}
	return err
}

func failingClasses(c *cli.Context) ([]diff.Class, error) {
	var classes []diff.Class
	for _, list := range c.StringSlice("fail-on") {
		for name := range strings.SplitSeq(list, ",") {
			if class := diff.Class(name); class != diff.Breaking && class != diff.Widening {
				return nil, console.InvalidArguments("--fail-on is breaking or widening, not %q", name)
			}
			classes = append(classes, diff.Class(name))
		}
	}
	return classes, nil
}
