package fake

import (
	"encoding/json"
	"math/big"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// usualRange returns where a number of that name mostly lies.
func usualRange(name string) (low, high int64) {
	switch last := lastWord(name); last {
	case "id":
		return 1000, 999_999
	case "at", "created", "updated", "timestamp", "time", "date", "expires":
		return epoch, epoch + year
	case "year":
		return 1990, 2025
	case "month", "day", "hour":
		return 1, 12
	case "lat", "latitude", "lng", "lon", "longitude":
		return -80, 80
	case "port":
		return 1024, 9999
	case "amount", "price", "balance", "size", "bytes":
		return 100, 9999
	}
	return 1, 99
}

func lastWord(name string) string {
	if all := words.Split(name); len(all) > 0 {
		return all[len(all)-1]
	}
	return ""
}

// number returns a multiple of a step within the bounds. It counts in fractions, since bounds have any number of digits.
func (m *maker) number(s *ir.Schema, name string) json.Number {
	c := constraintsOf(s)
	step := rational(c.MultipleOf)
	switch {
	case step != nil && step.Sign() > 0 && s.Kind == ir.Integer:
		step.SetInt(step.Num())
	case step != nil && step.Sign() > 0:
	case s.Kind == ir.Integer:
		step = big.NewRat(1, 1)
	default:
		step = big.NewRat(1, 4) // which every language's floats hold exactly
	}
	low, high := stepsWithin(c, step)
	for n := 0; n < 40 && s.Kind == ir.Number && c.MultipleOf == "" && low != nil && high != nil && low.Cmp(high) > 0; n++ {
		low, high = stepsWithin(c, step.Quo(step, big.NewRat(10, 1)))
	}
	from, to := usualRange(name)
	count := floor(new(big.Rat).Quo(big.NewRat(4*from+m.rand.Int64N(4*(to-from)), 4), step))
	switch {
	case low != nil && high != nil && low.Cmp(high) <= 0 && (count.Cmp(low) < 0 || count.Cmp(high) > 0):
		width := new(big.Int).Sub(high, low)
		count.Add(low, count.Mod(count, width.Add(width, big.NewInt(1))))
	case low != nil && count.Cmp(low) < 0:
		count.Add(low, big.NewInt(m.rand.Int64N(100)))
	case high != nil && count.Cmp(high) > 0:
		count.Sub(high, big.NewInt(m.rand.Int64N(100)))
	}
	value := new(big.Rat).Mul(new(big.Rat).SetInt(count), step)
	digits, _ := value.FloatPrec()
	return json.Number(value.FloatString(digits))
}

// stepsWithin returns the least and the greatest number of steps that the bounds admit. Nil is no bound.
func stepsWithin(c *ir.Constraints, step *big.Rat) (low, high *big.Int) {
	// The least count over x is the negative of the greatest under -x.
	greatest := func(sign int64, inclusive, exclusive json.Number) (limit *big.Int) {
		for i, written := range []json.Number{inclusive, exclusive} {
			if bound := rational(written); bound != nil {
				bound.Quo(bound.Mul(bound, big.NewRat(sign, 1)), step)
				count := floor(bound)
				if i == 1 && bound.IsInt() {
					count.Sub(count, big.NewInt(1))
				}
				if limit == nil || count.Cmp(limit) < 0 {
					limit = count
				}
			}
		}
		return limit
	}
	if low = greatest(-1, c.Minimum, c.ExclusiveMinimum); low != nil {
		low.Neg(low)
	}
	return low, greatest(1, c.Maximum, c.ExclusiveMaximum)
}

// rational returns nil for no number, and for one whose exponent would take long to spell out.
func rational(n json.Number) *big.Rat {
	if _, exponent, _ := strings.Cut(strings.ToLower(string(n)), "e"); len(exponent) > len("-308") {
		return nil
	}
	value, _ := new(big.Rat).SetString(string(n))
	return value
}

func floor(r *big.Rat) *big.Int { return new(big.Int).Div(r.Num(), r.Denom()) }

// boolean keeps a thing from seeming gone or broken.
func (m *maker) boolean(name string) bool {
	switch last := lastWord(name); {
	case slices.Contains([]string{"ok", "success", "successful", "active", "enabled", "valid", "done"}, last):
		return true
	case m.Request, slices.Contains([]string{"deleted", "archived", "disabled", "locked", "error", "failed", "truncated", "more"}, last):
		return m.retry && m.rand.IntN(2) == 0
	}
	return m.rand.IntN(2) == 0
}
