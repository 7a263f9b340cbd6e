package store

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
	"time"
)

func TestNoWindowPassesACap(t *testing.T) {
	random, period := rand.New(rand.NewPCG(3, 4)), time.Hour.Microseconds()
	budget := Budget{Meter{Sum, "amount", "hour"}, AmountOf(100)}
	l, admitted, at := ledger{}, map[int64]int64{}, now()
	within := func(span int64) (sum int64) {
		for when, amount := range admitted {
			if when >= at-span {
				sum += amount
			}
		}
		return sum
	}
	for range 1000 {
		at += 1 + random.Int64N(period/20)
		amount := random.Int64N(20)
		if (*Overrun)(nil).with(Charge{Budget: budget, Amount: AmountOf(amount)}, l.total(budget.Meter, at)) == nil {
			l[slotOf(budget.Meter, at)], admitted[at] = l[slotOf(budget.Meter, at)].Plus(AmountOf(amount)), amount
		} else if within(period+period/60)+amount <= 100 {
			t.Fatalf("%d was refused after %d", amount, within(period+period/60))
		}
		if within(period) > 100 || len(l) > 62 {
			t.Fatalf("%d within an hour, in %d slots", within(period), len(l))
		}
	}
}

// An older replica reads terms, or a list of one. It must fail, and not ignore a safeguard.
func TestOlderReplicasCannotReadSafeguards(t *testing.T) {
	for _, s := range []Safeguards{{ExpiresAt: time.Now()}, {SecondApprover: true}, {Budgets: []Budget{{Meter{Mutations, "", "day"}, AmountOf(1)}}}} {
		text := encodeTerms(Terms{Safeguards: s})
		var old, current Terms
		if json.Unmarshal(text, &old) == nil || json.Unmarshal(text, &[1]*Terms{&old}) == nil {
			t.Errorf("an older replica reads %s", text)
		}
		if err := (termsColumn{&current}).Scan(text); err != nil || !current.HasSafeguards() {
			t.Errorf("%s was read as %+v: %v", text, current, err)
		}
	}
}
