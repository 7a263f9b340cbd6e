package cli

import "testing"

func TestGCPercent(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct {
		name          string
		live, scanned uint64
		want          int
	}{
		{"before the first collection", 0, 0, 1600},
		{"a small heap", 32 * mb, 20 * mb, 200},
		{"all pointers", 500 * mb, 500 * mb, 100},
		{"read late, among new garbage", 500 * mb, 900 * mb, 100},
		{"mostly text", 500 * mb, 100 * mb, 40},
		{"nearly large", 800 * mb, 200 * mb, 28},
		{"large", 2000 * mb, 200 * mb, 10},
	} {
		if got := gcPercent(c.live, c.scanned); got != c.want {
			t.Errorf("%s: percent = %d, want %d", c.name, got, c.want)
		}
	}
}
