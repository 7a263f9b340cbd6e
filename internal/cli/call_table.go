package cli

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/cli/listing"
	"github.com/tangram-gen/tangram-gen/ir"
)

func tableFlags() []cli.Flag {
	return []cli.Flag{
		console.Choice(cli.StringFlag{Name: "format", Usage: "the `FORMAT` of a list: table or json", DefaultText: "table on a terminal, else json"}, "table", "json"),
		&cli.StringSliceFlag{Name: "columns", Usage: "print a list as a table of these `FIELDS`, such as id,owner.name"},
	}
}

// chooseFormat prints text, also to a pipe, if a table is asked for.
func (con *program) chooseFormat(c *cli.Context) error {
	switch {
	case !c.IsSet("columns") && c.String("format") != "table":
		return nil
	case c.Bool("json") || c.String("format") == "json" || c.Bool("raw-response") || c.IsSet("output"):
		return console.InvalidArguments("--columns and --format table print a table; leave out --json, --format json, --raw-response and --output")
	case slices.Contains(columnsOf(c), ""):
		return console.InvalidArguments("--columns has an empty name; give fields with commas between, such as id,owner.name")
	}
	con.Envelopes = false
	return nil
}

func columnsOf(c *cli.Context) []string {
	fields := console.Chosen(c, "columns")
	for i, field := range fields {
		fields[i] = strings.TrimSpace(field)
	}
	return fields
}

// printJSON prints a list as a table, and any other result indented.
func (s *sending) printJSON(w io.Writer, body []byte) {
	var paging *ir.Paging
	if s.request == nil {
		paging = cmp.Or(s.target.Binding.Paging, s.target.Binding.UnknownPaging)
	}
	var list *listing.List
	if s.c.String("format") != "json" {
		list = listing.Find(body, paging)
	}
	if list != nil {
		list.Print(w, columnsOf(s.c), s.Width())
		return
	}
	if s.c.IsSet("columns") {
		s.Say("the result is not a list, so --columns does not apply")
	}
	console.PrintJSON(w, body)
}
