package main

import (
	"fmt"
	"slices"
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
