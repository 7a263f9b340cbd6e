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

func contests() []contest {
	return slices.Concat(
		generating(),
		growth(),
		[]contest{firstListing},
		calls(),
		startUp(),
		[]contest{oneActionBundles()},
		building(),
	)
}

func main() {
	only := flag.String("only", "", "hold only the contests whose name matches `REGEXP`")
	runs := flag.Int("runs", 5, "run each entrant at least `N` times")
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
	chosen, err := choose(contests(), only)
	if err != nil {
		return err
	}
	l, err := openLab(ctx, smoke)
	if err != nil {
		return err
	}
	defer l.close()

	// Quick contests get more rounds, since noise is a larger part of them.
	length := schedule{rounds: runs, atLeast: time.Duration(runs) * 2 * time.Second}
	if smoke {
		length = schedule{rounds: 1}
	}
	var failures []error
	for _, c := range chosen {
		outcome, err := c.hold(l, length)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", c.name, err))
			continue
		}
		fmt.Println(outcome.report(!smoke))
	}
	return errors.Join(failures...)
}

func choose(all []contest, only string) (chosen []contest, err error) {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return nil, fmt.Errorf("-only: %w", err)
	}
	var names []string
	for _, c := range all {
		if names = append(names, c.name); pattern.MatchString(c.name) {
			chosen = append(chosen, c)
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("-only %q matches none of %q", only, names)
	}
	return chosen, nil
}
