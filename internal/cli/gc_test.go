package cli

import "testing"

func TestGCPacing(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct {
		name        string
		live, limit int64
		percent     int
	}{
		{"before the first collection", 0, budget, 3200},
		{"a small heap", 16 * mb, budget, 400},
		{"within the budget", 300 * mb, budget, 200},
		{"beyond it", 1000 * mb, 1500 * mb, 200},
	} {
		if percent, limit := gcPercent(c.live), memoryLimit(c.live); percent != c.percent || limit != c.limit {
			t.Errorf("%s: got %d%% within %d bytes, want %d%% within %d", c.name, percent, limit, c.percent, c.limit)
		}
	}
}
