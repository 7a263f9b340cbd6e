package cli

import (
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir/search"
)

func searchCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "search",
		Usage:     "find the actions that do something, best first",
		ArgsUsage: "SOURCE QUERY...",
		Description: `  tangram-gen search openapi.yaml "cancel an order"
  tangram-gen search openapi.yaml --limit 3 refund`,
		Flags:  sourceFlags(&cli.IntFlag{Name: "limit", Value: 10, Usage: "list at most `N` actions, or all with 0"}),
		Action: con.search,
	}
}

func (con *program) search(c *cli.Context) error {
	query := strings.Join(c.Args().Tail(), " ")
	switch {
	case !c.Args().Present():
		return console.InvalidArguments("SOURCE is missing; see `%s --help`", c.Command.HelpName)
	case strings.TrimSpace(query) == "":
		return console.InvalidArguments(`QUERY is missing; say what you want to do, such as "list orders"`)
	case c.Int("limit") < 0:
		return console.InvalidArguments("--limit is a whole number from 0, not %d", c.Int("limit"))
	}
	source, err := con.load(c, c.Args().First(), onlyErrors)
	if err != nil {
		return err
	}
	hits := search.Build(source.Graph).Search(query, c.Int("limit"))
	return con.Succeed(map[string]any{"results": hits}, func(w io.Writer) { printHits(w, hits) })
}

func printHits(w io.Writer, hits []search.Hit) {
	if len(hits) == 0 {
		console.Printf(w, "No action matches; try other words, or list them all with `tangram-gen actions`.\n")
		return
	}
	console.Table(w, "ACTION\tEFFECT\tROUTE\tSUMMARY", hits, func(h search.Hit) []string {
		if h.NeededBy != "" {
			h.Summary = "(for " + h.NeededBy + ") " + h.Summary
		}
		return []string{h.Ref, string(h.Effect), h.Method + " " + h.Path, oneLine(h.Summary)}
	})
}
