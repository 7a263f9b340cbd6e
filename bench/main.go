// Command bench measures tangram-gen and its clients beside their peers. Run it
// from the repository's root, on an idle machine:
//
//	go run ./bench [-only REGEXP] [-runs N] [-smoke]
//
// docs/reference/performance.md has its figures and their method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"
)

func benchmarks() []benchmark {
	return slices.Concat(
		generating(),
		growth(),
		[]benchmark{firstListing},
		calls(),
		startUp(),
		mocking(),
		oneActionBundles(),
		building(),
	)
}

func main() {
	only := flag.String("only", "", "run only the benchmarks whose name matches `REGEXP`")
	runs := flag.Int("runs", 5, "run each candidate at least `N` times")
	smoke := flag.Bool("smoke", false, "only check that everything runs: once, on a small document")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *only, *runs, *smoke)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, only string, runs int, smoke bool) error {
	chosen, err := choose(benchmarks(), only)
	if err != nil {
		return err
	}
	w, err := openWorkspace(ctx, smoke)
	if err != nil {
		return err
	}
	defer w.close()

	// Quick benchmarks get more rounds, since noise is a larger part of them.
	length := schedule{rounds: runs, atLeast: time.Duration(runs) * 2 * time.Second}
	if smoke {
		length = schedule{rounds: 1}
	}
	var failures []error
	for _, c := range chosen {
		result, err := c.measure(w, length)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", c.name, err))
			continue
		}
		fmt.Println(result.report(!smoke))
	}
	return errors.Join(failures...)
}

func choose(all []benchmark, only string) (chosen []benchmark, err error) {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return nil, fmt.Errorf("-only: %w", err)
	}
	var names []string
	for _, c := range all {
		names = append(names, c.name)
		if pattern.MatchString(c.name) {
			chosen = append(chosen, c)
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("-only %q matches none of %q", only, names)
	}
	return chosen, nil
}
