package parallel

import (
	"slices"
	"testing"
)

func TestForDoesEachPieceOnce(t *testing.T) {
	for _, n := range []int{0, 1, 32, 33, 1000} {
		calls := make([]int, n)
		For(n, func(i int) { calls[i]++ })
		if slices.ContainsFunc(calls, func(count int) bool { return count != 1 }) {
			t.Errorf("calls for %d pieces = %v", n, calls)
		}
	}
}
