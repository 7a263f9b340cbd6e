package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	leastHeadroom = 64 << 20
	leastHeap     = 4 << 20 // what the runtime takes a smaller one for
	largeHeap     = 1 << 30 // beyond it, memory is dearer than time
)

// paceGC lets the heap grow, between collections, by twice what a collection has
// to scan or, once it is large, by just that. Only a small heap grows by more than
// the default. It leaves a user's own GOGC alone.
//
// By default a heap may double between collections. That collects too often
// while it is small, and too seldom once it is mostly generated text, which
// holds no pointers and so costs the collector nothing to keep.
func paceGC() {
	if os.Getenv("GOGC") == "" {
		adjustGC(struct{}{})
	}
}

func adjustGC(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	debug.SetGCPercent(gcPercent(samples[0].Value.Uint64(), samples[1].Value.Uint64()))
	// The next collection finds this object unreachable. Its pointer keeps it out of a shared block.
	runtime.AddCleanup(new(*byte), adjustGC, struct{}{})
}

func gcPercent(live, scanned uint64) int {
	scanned = min(scanned, live) // the figure also counts what was allocated since the collection
	generous := min(2*scanned, live, max(live, largeHeap)-live)
	return int(100 * max(generous, scanned, leastHeadroom) / max(live, leastHeap))
}
