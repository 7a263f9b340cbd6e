package main

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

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
