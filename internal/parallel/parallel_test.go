package parallel

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
)

func count(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i)
	}
	return numbers
}

func TestMapKeepsOrder(t *testing.T) {
	for _, n := range []int{0, 1, 1000} {
		var want []string
		for i := range n {
			want = append(want, strconv.Itoa(i))
		}
		if got := Map(count(n), strconv.Itoa); !slices.Equal(got, want) {
			t.Errorf("Map of %d inputs = %v", n, got)
		}
	}
}

func TestEachReturnsTheEarliestError(t *testing.T) {
	for range 100 {
		err := Each(count(1000), func(i int) error {
			if i >= 500 {
				return fmt.Errorf("input %d", i)
			}
			return nil
		})
		if err == nil || err.Error() != "input 500" {
			t.Fatalf("error = %v, want that of input 500", err)
		}
	}
}
