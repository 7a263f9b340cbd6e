package store

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Measure is what a budget counts.
type Measure string

// The measures.
const (
	Mutations Measure = "mutations"
	Bytes     Measure = "bytes" // of inputs, files and responses
	Sum       Measure = "sum"   // of one numeric input of mutations
)

// A Meter is what is counted, and over how long. Spending belongs to a subject's meter
// on a connection, and not to a grant, so that a new grant does not start it again.
type Meter struct {
	Measure Measure `json:"measure"`
	Input   string  `json:"input,omitempty"` // of a Sum
	Per     Period  `json:"per"`
}

// A Budget caps a meter. Past it a call needs approval.
type Budget struct {
	Meter
	Max Amount `json:"max"`
}

// A Period is the length of a window that ends now.
type Period string

var periods = map[Period]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": day, "week": 7 * day, "month": 30 * day}

const day = 24 * time.Hour

// Duration returns 0 for what is not a period.
func (p Period) Duration() time.Duration { return periods[p] }

// Of says an amount of the meter in words: "3 mutations", or "12.5 of amount".
func (m Meter) Of(a Amount) string {
	switch {
	case m.Measure == Sum:
		return a.String() + " of " + m.Input
	case a.String() == "1":
		return "1 " + strings.TrimSuffix(string(m.Measure), "s")
	}
	return a.String() + " " + string(m.Measure)
}

// String says the budget in words: "20000 of amount per day".
func (b Budget) String() string { return b.Of(b.Max) + " per " + string(b.Per) }

// WithBudgets returns held with each of the given budgets in the place of any of the same meter.
func WithBudgets(held []Budget, given ...Budget) []Budget {
	for _, b := range given {
		held = append(slices.DeleteFunc(slices.Clone(held), func(old Budget) bool { return old.Meter == b.Meter }), b)
	}
	return held
}

// An Amount is an exact decimal that is not negative. Its JSON is a string, and its zero value is 0.
type Amount struct{ value *big.Rat }

// AmountOf returns n, which must not be negative.
func AmountOf(n int64) Amount { return Amount{big.NewRat(n, 1)} }

var decimal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$`)
})

// ParseAmount reads a number as JSON writes one. It bounds the digits, since 1e999999999 would fill the memory.
func ParseAmount(text string) (a Amount, err error) {
	const maxBytes = 100
	if len(text) > maxBytes || !decimal().MatchString(text) {
		return a, fmt.Errorf("%.40q is not a number such as 20000 or 12.50", text)
	}
	err = a.UnmarshalText([]byte(text))
	return a, err
}

// UnmarshalText reads what MarshalText wrote.
func (a *Amount) UnmarshalText(text []byte) error {
	a.value = new(big.Rat)
	return a.value.UnmarshalText(text)
}

// MarshalText writes every digit.
func (a Amount) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// String returns every digit, with no exponent.
func (a Amount) String() string {
	digits, _ := a.rat().FloatPrec()
	return a.rat().FloatString(digits)
}

func (a Amount) rat() *big.Rat {
	if a.value == nil {
		return new(big.Rat)
	}
	return a.value
}

// Plus returns the sum.
func (a Amount) Plus(b Amount) Amount { return Amount{new(big.Rat).Add(a.rat(), b.rat())} }

// minus stops at 0.
func (a Amount) minus(b Amount) Amount {
	if b.Over(a) {
		return Amount{}
	}
	return Amount{new(big.Rat).Sub(a.rat(), b.rat())}
}

// Over reports whether a is more than b.
func (a Amount) Over(b Amount) bool { return a.rat().Cmp(b.rat()) > 0 }
