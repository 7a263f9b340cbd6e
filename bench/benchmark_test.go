package main

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// scripted returns a candidate for one cost for each run, and logs its turns.
func scripted(name string, turns *[]string, costs ...cost) candidate {
	return candidate{name, func() (cost, error) {
		*turns = append(*turns, name)
		next := costs[0]
		costs = costs[1:]
		return next, nil
	}}
}

func TestReport(t *testing.T) {
	var turns []string
	c := benchmark{"sample", func(*workspace) []candidate {
		return []candidate{
			scripted("ours", &turns, cost{9, 80e6}, cost{.25, 90e6}, cost{.2, 100e6}),
			scripted("theirs", &turns, cost{1, 100e6}, cost{1, 100e6}, cost{2, 1500e6}),
		}
	}, []goal{{seconds, "ours", "theirs", 1. / 3}, {memory, "ours", "theirs", 2. / 3}, {seconds, "ours", "", .3}, {size, "ours", "", 1000}}}
	o, err := c.measure(&workspace{}, schedule{rounds: 3})
	if err != nil {
		t.Fatal(err)
	}
	if want := strings.Fields("ours theirs theirs ours ours theirs"); !slices.Equal(turns, want) {
		t.Errorf("turns = %v, want %v", turns, want)
	}
	const want = `sample (median of 3)
  ours     250 ms   90 MB
  theirs   1 s      100 MB
  met     ours: 4.0 times as fast as theirs; at least 3
  MISSED  peak memory of ours: 0.90 times that of theirs; at most 0.667
  met     time of ours: 250 ms; at most 300 ms
  MISSED  size of ours: 0 B; at most 1 KB
`
	if got := o.report(true); got != want {
		t.Errorf("report:\n%s\nwant:\n%s", got, want)
	}
}

func TestFailuresStopABenchmark(t *testing.T) {
	broken := candidate{"ours", func() (cost, error) { return cost{}, errors.New("no such file") }}
	for want, c := range map[string]benchmark{
		"ours: no such file": {setUp: func(*workspace) []candidate { return []candidate{broken} }},
		`with "nobody"`:      {setUp: func(*workspace) []candidate { return []candidate{broken} }, goals: []goal{{seconds, "ours", "nobody", 1}}},
		"unknown command": {setUp: func(w *workspace) []candidate {
			w.run(t.TempDir(), "go", "no-such-command")
			w.run(t.TempDir(), "go", "version")
			return []candidate{broken}
		}},
	} {
		if _, err := c.measure(&workspace{ctx: t.Context()}, schedule{rounds: 1}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want one with %q", err, want)
		}
	}
}

func TestChoose(t *testing.T) {
	if chosen, err := choose(benchmarks(), "^typescript/"); err != nil || len(chosen) != 2 {
		t.Errorf("chose %d benchmarks, %v; want 2", len(chosen), err)
	}
	if _, err := choose(benchmarks(), "cobol"); err == nil || !strings.Contains(err.Error(), "go/stripe") {
		t.Errorf("error = %v, want one that lists the benchmarks", err)
	}
}
