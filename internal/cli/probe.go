package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/probe"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func probeCommand(con *program) *cli.Command {
	const category = "Probing:"
	flags := agentFlags(
		&cli.StringFlag{Category: category, Name: "fix", Usage: "write an OpenAPI overlay that repairs the document to `FILE`"},
		&cli.Float64Flag{Category: category, Name: "rate", Value: 5, Usage: "send at most `N` requests a second"},
		&cli.IntFlag{Category: category, Name: "samples", Value: 3, Usage: "try each read with up to `N` sets of ids"},
		console.SecondsFlag(category, "max-time", 900, "make no more reads after `SECONDS`"),
	)
	return &cli.Command{
		Name:      "probe",
		Usage:     "hold a live server against its document, and repair the document",
		ArgsUsage: "SOURCE",
		Description: `Makes the reads that the policy allows, and never a mutation. It finds ids in
earlier answers, and pins fill inputs. Exits 1 if an answer differs from the
document, and 3 if no read could be checked or the run ended early.

  tangram-gen probe openapi.yaml --backend http://localhost:8000
  tangram-gen probe openapi.yaml --backend http://localhost:8000 --fix fixes.yaml
  tangram-gen generate openapi.yaml --overlay fixes.yaml --go ./shop`,
		Flags: slices.DeleteFunc(flags, func(f cli.Flag) bool {
			return slices.Contains([]string{"files", "check-response", "error-bodies"}, f.Names()[0])
		}),
		Action: con.probe,
	}
}

func (con *program) probe(c *cli.Context) error {
	opts, err := probeOptions(c)
	if err != nil {
		return err
	}
	layer, err := con.openAgent(c, c.Args().First())
	if err != nil {
		return err
	}
	defer layer.close()
	api := layer.apis[0]
	opts.Connection, opts.Source, opts.Tracer = api.Connection, api.path, api.tracer
	opts.Servers = append(opts.Servers, api.backend)
	fix, err := openFix(c, api)
	if err != nil {
		return err
	}
	show, done := con.Steps()
	opts.Progress = func(finished, total int, ref string) { show(fmt.Sprintf("%d of %d reads: %s", finished, total, ref)) }
	report, err := probe.Run(c.Context, opts)
	done()
	if err != nil {
		return err
	}
	// A run that ended early would replace the repairs of a whole one with fewer.
	if fix != nil && report.Incomplete == "" {
		if err := fix.Write(report.Repairs); err != nil {
			return agent.Errorf(agent.CodeOutputFailed, "%v", err)
		}
		return con.printProbe(c, report, c.String("fix"))
	}
	return con.printProbe(c, report, "")
}

func probeOptions(c *cli.Context) (probe.Options, error) {
	opts := probe.Options{Rate: c.Float64("rate"), Samples: c.Int("samples"), MaxTime: console.Seconds(c, "max-time"), Repair: c.IsSet("fix")}
	for _, override := range c.StringSlice("server") {
		_, address, _ := strings.Cut(override, "=")
		opts.Servers = append(opts.Servers, address)
	}
	_, err := console.Arguments(c, "SOURCE")
	switch {
	case err != nil:
	case !c.IsSet("backend"):
		err = console.InvalidArguments("probe makes many requests, so name its server: add --backend URL")
	case math.IsNaN(opts.Rate) || math.IsInf(opts.Rate, 0) || opts.Rate <= 0:
		err = console.InvalidArguments("--rate is a positive number of requests a second, not %v", opts.Rate)
	case opts.Samples < 1 || opts.Samples > 1000:
		err = console.InvalidArguments("--samples is from 1 to 1000, not %d", opts.Samples)
	}
	return opts, err
}

// openFix returns nil without --fix.
func openFix(c *cli.Context, api *served) (*probe.Fix, error) {
	switch path := c.String("fix"); {
	case !c.IsSet("fix"):
		return nil, nil
	case api.tracer == nil:
		return nil, console.InvalidArguments("--fix writes an overlay, which only an OpenAPI or Swagger document takes; probe the document itself")
	case path == "" || path == "-" || path == c.String("sarif") || path == c.String("audit-path"):
		return nil, console.InvalidArguments("--fix needs a file of its own")
	}
	fix, err := probe.OpenFix(c.String("fix"), api.tracer.Overlays())
	if err != nil {
		return nil, console.InvalidArguments("%v", err)
	}
	return fix, nil
}

func (con *program) printProbe(c *cli.Context, report *probe.Report, overlay string) error {
	var findings ir.Findings
	for _, f := range report.Findings {
		findings = append(findings, f.Finding)
	}
	con.Report(findings, c.Bool("verbose"))
	data := struct {
		*probe.Report
		Overlay string `json:"overlay,omitempty"`
	}{report, overlay}
	var failure *agent.Error
	if report.Incomplete != "" && len(findings) == 0 {
		failure = agent.Errorf(tangram.CodeUpstreamFailed, "%s", report.Incomplete)
		if con.Envelopes {
			return cmp.Or[error](con.Envelope(data, failure), console.ExitStatus(3))
		}
	}
	err := con.Succeed(data, func(w io.Writer) {
		printUnchecked(w, report.Unchecked, c.Bool("verbose"))
		printProbeSummary(w, report, overlay)
	})
	switch {
	case failure != nil:
		return failure
	case err == nil && len(findings) > 0:
		return console.ExitStatus(1)
	}
	return err
}

func printUnchecked(w io.Writer, unchecked []probe.Unchecked, all bool) {
	const mostShown = 3
	var reasons []string
	actions := map[string][]string{}
	for _, u := range unchecked {
		if actions[u.Reason] == nil {
			reasons = append(reasons, u.Reason)
		}
		actions[u.Reason] = append(actions[u.Reason], u.Action)
	}
	for _, reason := range reasons {
		names := actions[reason]
		if !all && len(names) > mostShown+1 {
			names = append(names[:mostShown], fmt.Sprintf("and %d more", len(names)-mostShown))
		}
		console.Printf(w, "Not checked: %s\n  %s\n", strings.Join(names, ", "), reason)
	}
}

func printProbeSummary(w io.Writer, report *probe.Report, overlay string) {
	verdict := map[int]string{0: "No mismatch", 1: "1 mismatch"}[len(report.Findings)]
	console.Printf(w, "%s in %d of %s, with %s\n", cmp.Or(verdict, fmt.Sprintf("%d mismatches", len(report.Findings))),
		len(report.Checked), console.Count(len(report.Checked)+len(report.Unchecked), "read"), console.Count(report.Requests, "request"))
	if report.Incomplete != "" && len(report.Findings) > 0 {
		console.Printf(w, "The run is not complete, so it writes no overlay: %s\n", report.Incomplete)
	}
	if overlay == "" {
		return
	}
	console.Printf(w, "Wrote %s; apply it with --overlay\n", overlay)
	if report.Withheld != "" {
		console.Printf(w, "Some repairs are left out, since the document would not load with them: %s\n", report.Withheld)
	}
	for _, f := range report.Unrepaired {
		console.Printf(w, "Not repaired: %s: %s\n", f.Position, f.Message)
	}
}
