package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/internal/diff"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

func diffCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "sort the changes between two sources into breaking, widening and compatible",
		ArgsUsage: "OLD NEW",
		Description: `Each side is a source, or a generated MCP or skill folder, whose policy is
compared too. git:REV:PATH reads either from the current repository.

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

func (con *console) diff(c *cli.Context) error {
	args, err := arguments(c, "OLD", "NEW")
	if err != nil {
		return err
	}
	render, known := map[string]func([]diff.Change) string{"text": diff.Text, "json": diff.Text, "markdown": diff.Markdown}[c.String("format")]
	if !known {
		return invalidArguments("--format is text, json or markdown, not %q", c.String("format"))
	}
	con.Envelopes = con.Envelopes || c.String("format") == "json"
	failing, err := failingClasses(c)
	if err != nil {
		return err
	}
	var sides [2]diff.Side
	for i, arg := range args {
		if sides[i], err = con.openSide(c, arg); err != nil {
			return err
		}
	}
	changes := diff.Compare(sides[0], sides[1])
	counts := map[diff.Class]int{}
	for _, class := range diff.Classes {
		counts[class] = len(diff.Of(changes, class))
	}
	err = con.succeed(map[string]any{"changes": changes, "counts": counts}, func(w io.Writer) { printf(w, "%s", render(changes)) })
	if err == nil && slices.ContainsFunc(failing, func(class diff.Class) bool { return counts[class] > 0 }) {
		return exitStatus(1)
	}
	return err
}

func failingClasses(c *cli.Context) ([]diff.Class, error) {
	var classes []diff.Class
	for _, list := range c.StringSlice("fail-on") {
		for name := range strings.SplitSeq(list, ",") {
			if class := diff.Class(name); class != diff.Breaking && class != diff.Widening {
				return nil, invalidArguments("--fail-on is breaking or widening, not %q", name)
			}
			classes = append(classes, diff.Class(name))
		}
	}
	return classes, nil
}

func (con *console) openSide(c *cli.Context, arg string) (diff.Side, error) {
	if c.IsSet("config") {
		return diff.Side{}, invalidArguments("diff reads no configuration; compare the sources, or the folders generated from them")
	}
	opts, err := con.loaderOptions(c)
	if err != nil {
		return diff.Side{}, err
	}
	path, scratch := arg, ""
	if name, inGit := strings.CutPrefix(arg, "git:"); inGit {
		if scratch, err = os.MkdirTemp("", "tangram-gen-diff"); err != nil {
			return diff.Side{}, err
		}
		defer os.RemoveAll(scratch)
		if path, opts.RefRoot, err = diff.Checkout(c.Context, name, opts.RefRoot, scratch); err != nil {
			return diff.Side{}, invalidArguments("%v", err)
		}
	}
	if side, generated, err := generatedSide(path); generated {
		return side, err
	}
	source := loader.Open(c.Context, path, opts)
	if source.Graph != nil {
		return diff.Side{Graph: source.Graph}, nil
	}
	for i, f := range source.Findings {
		if inside, ok := strings.CutPrefix(f.File, scratch+string(filepath.Separator)); ok && scratch != "" {
			revision, _, _ := strings.Cut(arg[len("git:"):], ":")
			source.Findings[i].File = "git:" + revision + ":" + filepath.ToSlash(inside)
		}
	}
	con.report(withSeverity(source.Findings, ir.Error), c.Bool("verbose"))
	return diff.Side{}, sourceFailure(source)
}

// generatedSide reads a folder that holds a graph and a policy, if path is one.
func generatedSide(path string) (side diff.Side, generated bool, err error) {
	if !mcp.IsFolder(path) {
		return side, false, nil
	}
	folder, err := mcp.Open(path)
	if err == nil {
		side.Graph, err = folder.Graph()
		side.Grant = folder.Grants.Of
	}
	if err != nil {
		return side, true, &failure{Code: codeFolderStale, Message: err.Error()}
	}
	return side, true, nil
}
