package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	leastHeadroom = 64 << 20
	ampleHeadroom = 128 << 20
	leastHeap     = 4 << 20 // what the runtime takes a smaller one for
)

// paceGC sets how far the heap grows between collections, unless the user has set GOGC.
//
// By default a heap may double. That collects too often while it is small. Once it is large,
// doubling saves little time, since a page that is touched for the first time is costly too.
func paceGC() {
	if os.Getenv("GOGC") == "" {
		setGC(0)
	}
}

func setGC(live uint64) {
	debug.SetGCPercent(gcPercent(live))
	// The next collection finds this object unreachable. Its pointer keeps it out of a shared block.
	runtime.AddCleanup(new(*byte), func(struct{}) {
		samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(samples)
		setGC(samples[0].Value.Uint64())
	}, struct{}{})
}

// gcPercent keeps the time spent collecting in proportion to a heap's size, by a headroom of at least a third.
func gcPercent(live uint64) int {
	headroom := max(leastHeadroom, min(2*live, ampleHeadroom), live/3)
	return int(100 * headroom / max(live, leastHeap))
}
