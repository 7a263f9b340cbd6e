package heap

import "testing"

func TestPercent(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct {
		name          string
		live, scanned uint64
		want          int
	}{
		{"before the first collection", 0, 0, 1600},
		{"a small heap", 32 * mb, 20 * mb, 200},
		{"all pointers", 500 * mb, 500 * mb, 100},
		{"mostly text", 1000 * mb, 200 * mb, 20},
	} {
		if got := percent(c.live, c.scanned); got != c.want {
			t.Errorf("%s: percent = %d, want %d", c.name, got, c.want)
		}
	}
}
