package gateway

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
)

func safeguardFlags() []cli.Flag {
	const category = "Budgets, past which a call needs approval; a PERIOD is minute, hour, day, week or month:"
	return []cli.Flag{
		&cli.StringFlag{Name: "expires", Usage: "end the grant after a `TIME` such as 12h or 30d, or at one such as 2030-01-31T18:00:00Z"},
		&cli.BoolFlag{Name: "second-approver", Usage: "demand that someone other than the subject approves"},
		&cli.StringSliceFlag{Category: category, Name: "max-mutations", Usage: "at most `N/PERIOD` mutations"},
		&cli.StringSliceFlag{Category: category, Name: "max-bytes", Usage: "at most `SIZE/PERIOD` of inputs, files and responses, such as 50MiB/day"},
		&cli.StringSliceFlag{Category: category, Name: "max-sum", Usage: "cap the sum of an input of mutations, as `INPUT=N/PERIOD`"},
	}
}

func safeguardsOf(s *session) (given store.Safeguards, err error) {
	given.SecondApprover = s.Bool("second-approver")
	if s.IsSet("expires") {
		if given.ExpiresAt, err = expiryOf(s.String("expires")); err != nil {
			return given, console.InvalidArguments("--expires %v", err)
		}
	}
	for _, measure := range []store.Measure{store.Mutations, store.Bytes, store.Sum} {
		for _, text := range s.StringSlice("max-" + string(measure)) {
			b, ok := budgetOf(measure, text)
			if !ok {
				return given, console.InvalidArguments("--max-%s is written as %s, per minute, hour, day, week or month, and not as %.100q", measure, budgetExamples[measure], text)
			} else if slices.ContainsFunc(given.Budgets, func(other store.Budget) bool { return other.Meter == b.Meter }) {
				return given, console.InvalidArguments("--max-%s caps the same thing twice per %s; give one cap", measure, b.Per)
			}
			given.Budgets = append(given.Budgets, b)
		}
	}
	return given, nil
}

func expiryOf(text string) (time.Time, error) {
	var after span
	end, err := time.Parse(time.RFC3339, text)
	if after.Set(text) == nil {
		end, err = time.Now().Add(time.Duration(after)), nil
	}
	if err != nil {
		return end, errors.New("takes a time such as 12h or 30d, or one such as 2030-01-31T18:00:00Z")
	} else if !end.After(time.Now()) {
		return end, errors.New("must be in the future")
	}
	return end.UTC().Truncate(time.Millisecond), nil
}

var budgetExamples = map[store.Measure]string{store.Mutations: "100/day", store.Bytes: "50MiB/day", store.Sum: "amount=20000/day"}

func budgetOf(measure store.Measure, text string) (b store.Budget, ok bool) {
	if measure == store.Sum {
		if b.Input, text, ok = strings.Cut(text, "="); !ok || b.Input == "" {
			return b, false
		}
	}
	number, period, _ := strings.Cut(text, "/")
	if size, err := humanize.ParseBytes(number); measure == store.Bytes && err == nil && !strings.Contains(number, ",") {
		number = fmt.Sprint(size)
	}
	limit, err := store.ParseAmount(number)
	b.Measure, b.Per, b.Max = measure, store.Period(period), limit
	return b, err == nil && b.Per.Duration() > 0 && (measure == store.Sum || !strings.Contains(limit.String(), "."))
}

// A listedGrant is a grant with what has become of it.
type listedGrant struct {
	store.Grant
	Spending []store.Balance  `json:"spending,omitempty"`
	Pushed   *store.PushState `json:"pushed,omitempty"`
}

func (s *session) withSpending(grants []store.Grant) ([]listedGrant, error) {
	spending, err := s.store.Spending(s.ctx, s.Args().First())
	listed := make([]listedGrant, len(grants))
	for i, g := range grants {
		if listed[i].Grant = g; g.RevokedAt.IsZero() {
			listed[i].Spending = spending.Balances(&g)
		}
	}
	return listed, err
}

func (g listedGrant) printSafeguards(w io.Writer) {
	lines := consent.SafeguardSentences(g.Safeguards)
	for _, b := range g.Spending {
		lines = append(lines, fmt.Sprintf("It has spent %v of its %v.", b.Spent, b.Budget))
	}
	if len(lines) > 0 && g.RevokedAt.IsZero() {
		console.Printf(w, "\n%s:\n  %s\n", g.ID, strings.Join(lines, "\n  "))
	}
}
