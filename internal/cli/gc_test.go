package cli

import "testing"

func TestGCPercent(t *testing.T) {
	for megabytes, want := range map[uint64]int{0: 1600, 16: 400, 48: 200, 128: 100, 256: 50, 2000: 33} {
		if got := gcPercent(megabytes << 20); got != want {
			t.Errorf("with %d MB live, percent = %d, want %d", megabytes, got, want)
		}
	}
}
