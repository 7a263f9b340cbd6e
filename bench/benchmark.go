package main

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A benchmark is one job, done by us and by others.
type benchmark struct {
	name  string
	setUp func(*workspace) []candidate
	goals []goal
}

// A candidate does the job once for each call of run.
type candidate struct {
	name string
	run  func() (cost, error)
}

// A cost is what one run took. A metric that does not apply is zero.
type cost [metrics]float64

// A metric is one part of a cost.
type metric int

const (
	seconds metric = iota
	memory         // peak resident bytes
	size           // bytes of what was built
	metrics
)

// A goal bounds a candidate's median: as a multiple of a baseline's or, without one, outright.
type goal struct {
	metric              metric
	candidate, baseline string
	atMost              float64
}

// A schedule says when a benchmark has gone on for long enough.
type schedule struct {
	rounds  int
	atLeast time.Duration
}

// A result is all the runs of a benchmark.
type result struct {
	benchmark
	candidates []string
	runs       map[string][]cost
}

// measure runs the candidates in turns, so that a drift in the machine's speed
// reaches them all. Each round is opened by the next candidate.
func (c benchmark) measure(w *workspace, s schedule) (result, error) {
	defer w.clear()
	candidates, o := c.setUp(w), result{benchmark: c, runs: map[string][]cost{}}
	if w.err != nil {
		return o, w.err
	}
	for _, e := range candidates {
		o.candidates = append(o.candidates, e.name)
	}
	if err := o.checkGoals(); err != nil {
		return o, err
	}
	for round, start := 0, time.Now(); round < max(s.rounds, 1) || time.Since(start) < s.atLeast; round++ {
		for i := range candidates {
			e := candidates[(round+i)%len(candidates)]
			spent, err := e.run()
			if err != nil {
				return o, fmt.Errorf("%s: %w", e.name, err)
			}
			o.runs[e.name] = append(o.runs[e.name], spent)
		}
		if o.runs[candidates[0].name][0][seconds] == 0 {
			break // only times vary
		}
	}
	return o, nil
}

func (o result) checkGoals() error {
	for _, g := range o.goals {
		if !slices.Contains(o.candidates, g.candidate) || g.baseline != "" && !slices.Contains(o.candidates, g.baseline) {
			return fmt.Errorf("a goal compares %q with %q, but the candidates are %q", g.candidate, g.baseline, o.candidates)
		}
	}
	return nil
}

func (o result) median(candidate string, m metric) float64 {
	var values []float64
	for _, spent := range o.runs[candidate] {
		values = append(values, spent[m])
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// actual is the figure that g bounds.
func (o result) actual(g goal) float64 {
	if g.baseline == "" {
		return o.median(g.candidate, g.metric)
	}
	return o.median(g.candidate, g.metric) / o.median(g.baseline, g.metric)
}

var metricNames = [metrics]string{"time", "peak memory", "size"}

// report lists each candidate's medians and then the goals, which are marked as met or missed only if the inputs were the real ones.
func (o result) report(compare bool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s (median of %d)\n", o.name, len(o.runs[o.candidates[0]]))
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, name := range o.candidates {
		row := "  " + name
		for m := range metrics {
			if value := o.median(name, m); value != 0 {
				row += "\t" + m.format(value)
			}
		}
		_, _ = fmt.Fprintln(table, row)
	}
	_ = table.Flush() // a Builder takes everything
	for _, g := range o.goals {
		fmt.Fprintf(&text, "  %s%s\n", o.verdict(g, compare), o.describe(g))
	}
	return text.String()
}

func (o result) verdict(g goal, compare bool) string {
	switch actual := o.actual(g); {
	case !compare:
		return ""
	case actual > 0 && actual <= g.atMost:
		return "met     "
	default:
		return "MISSED  "
	}
}

func (o result) describe(g goal) string {
	subject, actual := metricNames[g.metric]+" of "+g.candidate, o.actual(g)
	switch {
	case g.baseline == "":
		return fmt.Sprintf("%s: %s; at most %s", subject, g.metric.format(actual), g.metric.format(g.atMost))
	case g.metric == seconds && g.atMost < 1:
		return fmt.Sprintf("%s: %.1f times as fast as %s; at least %.3g", g.candidate, 1/actual, g.baseline, 1/g.atMost)
	default:
		return fmt.Sprintf("%s: %.2f times that of %s; at most %.3g", subject, actual, g.baseline, g.atMost)
	}
}

// format gives three digits, in decimal units.
func (m metric) format(value float64) string {
	units := []string{"B", "KB", "MB", "GB"}
	if m == seconds {
		value, units = value*1e6, []string{"µs", "ms", "s"}
	}
	for value >= 999.5 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", value, units[0])
}
