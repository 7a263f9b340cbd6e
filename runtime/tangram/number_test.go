package tangram

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestDecimalsAgreeWithRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() (decimal, *big.Rat) {
		whole := random.Int64N(1<<random.IntN(62)+1) * int64(random.IntN(3)-1)
		text := fmt.Sprintf("%d.%02de%d", whole, 25*random.IntN(4), random.IntN(13)-6)
		exact, _ := new(big.Rat).SetString(text)
		return parseDecimal(json.Number(text)), exact
	}
	for range 20_000 {
		a, exactA := draw()
		b, exactB := draw()
		written, _ := new(big.Rat).SetString(a.String())
		if written.Cmp(exactA) != 0 || a.isInteger() != exactA.IsInt() || a.compare(b) != exactA.Cmp(exactB) {
			t.Fatalf("%v and %v are read as %v and %v", exactA, exactB, a, b)
		}
		if b.sign != 0 && a.isMultipleOf(b) != new(big.Rat).Quo(exactA, exactB).IsInt() {
			t.Fatalf("%v is a multiple of %v: got %v", a, b, a.isMultipleOf(b))
		}
	}
}
