package main

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A contest is one job, done by us and by others.
type contest struct {
	name  string
	setUp func(*lab) []entrant
	goals []goal
}

// An entrant does the job once for each call of run.
type entrant struct {
	name string
	run  func() (cost, error)
}

// A cost is what one run took. A measure that does not apply is zero.
type cost [measures]float64

// A measure is one part of a cost.
type measure int

const (
	seconds measure = iota
	memory          // peak resident bytes
	size            // bytes of what was built
	measures
)

// A goal bounds an entrant's median: as a multiple of a rival's or, without one, outright.
type goal struct {
	measure        measure
	entrant, rival string
	atMost         float64
}

// A schedule says when a contest has gone on for long enough.
type schedule struct {
	rounds  int
	atLeast time.Duration
}

// An outcome is all the runs of a contest.
type outcome struct {
	contest
	entrants []string
	runs     map[string][]cost
}

// hold runs the entrants in turns, so that a drift in the machine's speed
// reaches them all. Each round is opened by the next entrant.
func (c contest) hold(l *lab, s schedule) (outcome, error) {
	defer l.clear()
	entrants, o := c.setUp(l), outcome{contest: c, runs: map[string][]cost{}}
	if l.err != nil {
		return o, l.err
	}
	for _, e := range entrants {
		o.entrants = append(o.entrants, e.name)
	}
	if err := o.checkGoals(); err != nil {
		return o, err
	}
	for round, start := 0, time.Now(); round < max(s.rounds, 1) || time.Since(start) < s.atLeast; round++ {
		for i := range entrants {
			e := entrants[(round+i)%len(entrants)]
			spent, err := e.run()
			if err != nil {
				return o, fmt.Errorf("%s: %w", e.name, err)
			}
			o.runs[e.name] = append(o.runs[e.name], spent)
		}
		if o.runs[entrants[0].name][0][seconds] == 0 {
			break // only times vary
		}
	}
	return o, nil
}

func (o outcome) checkGoals() error {
	for _, g := range o.goals {
		if !slices.Contains(o.entrants, g.entrant) || g.rival != "" && !slices.Contains(o.entrants, g.rival) {
			return fmt.Errorf("a goal compares %q with %q, but the entrants are %q", g.entrant, g.rival, o.entrants)
		}
	}
	return nil
}

func (o outcome) median(entrant string, m measure) float64 {
	var values []float64
	for _, spent := range o.runs[entrant] {
		values = append(values, spent[m])
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// reached is the figure that g bounds.
func (o outcome) reached(g goal) float64 {
	if g.rival == "" {
		return o.median(g.entrant, g.measure)
	}
	return o.median(g.entrant, g.measure) / o.median(g.rival, g.measure)
}

var measureNames = [measures]string{"time", "peak memory", "size"}

// report lists each entrant's medians and then the goals, which are judged only if the inputs were the real ones.
func (o outcome) report(judge bool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s (median of %d)\n", o.name, len(o.runs[o.entrants[0]]))
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, name := range o.entrants {
		row := "  " + name
		for m := range measures {
			if value := o.median(name, m); value != 0 {
				row += "\t" + m.format(value)
			}
		}
		_, _ = fmt.Fprintln(table, row)
	}
	_ = table.Flush() // a Builder takes everything
	for _, g := range o.goals {
		fmt.Fprintf(&text, "  %s%s\n", o.verdict(g, judge), o.describe(g))
	}
	return text.String()
}

func (o outcome) verdict(g goal, judge bool) string {
	switch reached := o.reached(g); {
	case !judge:
		return ""
	case reached > 0 && reached <= g.atMost:
		return "met     "
	default:
		return "MISSED  "
	}
}

func (o outcome) describe(g goal) string {
	subject, reached := measureNames[g.measure]+" of "+g.entrant, o.reached(g)
	switch {
	case g.rival == "":
		return fmt.Sprintf("%s: %s; at most %s", subject, g.measure.format(reached), g.measure.format(g.atMost))
	case g.measure == seconds && g.atMost < 1:
		return fmt.Sprintf("%s: %.1f times as fast as %s; at least %.3g", g.entrant, 1/reached, g.rival, 1/g.atMost)
	default:
		return fmt.Sprintf("%s: %.2f times that of %s; at most %.3g", subject, reached, g.rival, g.atMost)
	}
}

// format gives three digits, in decimal units.
func (m measure) format(value float64) string {
	units := []string{"B", "KB", "MB", "GB"}
	if m == seconds {
		value, units = value*1e6, []string{"µs", "ms", "s"}
	}
	for value >= 999.5 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", value, units[0])
}
