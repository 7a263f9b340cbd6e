// Package probe holds a live server against its document, and writes an overlay that repairs the document.
//
//	crawl.go    choose the reads, and say why the others were not tried
//	inputs.go   fill their inputs from earlier answers
//	send.go     make one read, politely and within bounds
//	paging.go   find out how a list continues
//	check.go    hold an answer's status and media type against the graph
//	compare.go  hold its body against a schema
//	shape.go    describe what the document does not; names.go keeps data out of that
//	places.go   find where a part of the graph is written, and who uses it
//	repair.go   change a copy of the document; fork.go spares its requests
//	overlay.go  write the changes as an overlay
package probe

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// Options say what to probe, and how hard.
type Options struct {
	Connection agent.Connection
	// Source is what findings name where they have no better place.
	Source string
	// Tracer is nil unless the source is a bare document. Only such a one can be repaired.
	Tracer *loader.Tracer
	// Servers are the URLs of the only hosts that are read from.
	Servers []string

	Rate    float64       // requests a second
	Samples int           // sets of ids for each read
	MaxTime time.Duration // for all the reads
	Repair  bool          // fill [Report.Repairs]
	// Progress, if set, is told of each read before it is made.
	Progress func(done, total int, ref string)
}

// A Report is what a probe saw. It holds no value from the server's data.
type Report struct {
	// Clean means that the run ended, some read succeeded, and no answer had a mismatch.
	Clean    bool      `json:"clean"`
	Findings []Finding `json:"findings"`
	Requests int       `json:"requests"`
	// Checked are the reads of which a success was held against the document. Unchecked are all the others.
	Checked   []string    `json:"checked"`
	Unchecked []Unchecked `json:"unchecked"`
	// Incomplete says why the run proves nothing, or ended early.
	Incomplete string `json:"incomplete,omitempty"`

	// Repairs are an overlay's actions, and Unrepaired is what they leave.
	Repairs    []tree.Node `json:"-"`
	Unrepaired []Finding   `json:"unrepaired,omitempty"`
	// Withheld is the error that more repairs would have caused in the document.
	Withheld string `json:"withheld,omitempty"`
}

// A Finding is one mismatch, however many answers showed it. Its path is the route of the first.
type Finding struct {
	ir.Finding
	// Pointer is the JSON pointer of its place in the file, or in the document that an overlay has changed.
	Pointer string `json:"pointer,omitempty"`
}

// An Unchecked is a read that a report says nothing of, or not all.
type Unchecked struct {
	Action string `json:"action"`
	Route  string `json:"route"`
	Reason string `json:"reason"`
}

// Run makes the reads that the connection's grant allows, and compares their answers with the graph.
func Run(ctx context.Context, opts Options) (*Report, error) {
	c, err := newCrawler(ctx, opts)
	if err != nil {
		return nil, err
	}
	report := c.crawl(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if c.isShutOut() {
		return report, nil // its answers are not the operations'
	}
	g, origins := c.access.Graph, &openapi.Origins{}
	if opts.Tracer != nil {
		if g, origins, err = opts.Tracer.Trace(ctx, nil); err != nil {
			return nil, err
		}
	}
	found := check(g, origins, opts.Source, c.answers)
	report.Findings = found.findings()
	report.Clean = len(report.Findings) == 0 && report.Incomplete == ""
	if opts.Repair && opts.Tracer != nil {
		repairAll(ctx, opts, found, c.answers, report)
	}
	return report, nil
}

// repairAll checks the same answers against the repaired document, since one repair may uncover
// the need for another. That also proves that the overlay applies.
func repairAll(ctx context.Context, opts Options, found *checker, answers []*answer, report *Report) {
	const mostRounds = 4
	report.Unrepaired = report.Findings
	for range mostRounds {
		actions := found.repair()
		if len(actions) == 0 {
			break
		}
		actions = slices.Concat(report.Repairs, actions)
		file, findings := tree.Parse("the repairs", []byte(overlayOf(actions).JSON()))
		g, origins, err := opts.Tracer.Trace(ctx, file)
		if err := cmp.Or(findings.Err(), err); err != nil {
			report.Withheld = err.Error()
			break
		}
		found, report.Repairs = check(g, origins, opts.Source, answers), actions
		report.Unrepaired = found.findings()
	}
}
