package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// firstGoal is past what loading most sources allocates. A collection before its end would mark a tree that is about to die.
	firstGoal     = 128 << 20
	leastHeadroom = 64 << 20
	leastHeap     = 4 << 20 // what the runtime takes a smaller one for
	// budget is the memory beyond which it is dearer than time.
	budget = 512 << 20
)

// paceGC lets the heap triple between collections, within a budget that gives way
// only to a heap that needs more. It leaves a user's own GOGC and GOMEMLIMIT alone.
//
// By default a heap may double, which collects too often while it is small, and too seldom once it is large.
func paceGC() {
	if os.Getenv("GOGC") == "" {
		setGC(0)
	}
}

// collectTree starts to free the tree of a large source that was loaded before the first collection. Only
// the graph is left to mark, which costs less than the fresh pages that the back ends would touch otherwise.
func collectTree() {
	const worthCollecting = 32 << 20
	if measure("/gc/cycles/total:gc-cycles") == 0 && measure("/gc/heap/allocs:bytes") > worthCollecting && os.Getenv("GOGC") == "" {
		startCollecting()
	}
}

// startCollecting does so once, since a collection that is under way is not yet counted.
var startCollecting = sync.OnceFunc(func() { go runtime.GC() })

func setGC(live int64) {
	debug.SetGCPercent(gcPercent(live))
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit(live))
	}
	// The next collection finds this object unreachable. Its pointer keeps it out of a shared block.
	runtime.AddCleanup(new(*byte), func(struct{}) { setGC(measure("/gc/heap/live:bytes")) }, struct{}{})
}

// measure reads one of the runtime's metrics. Unlike [runtime.ReadMemStats], it does not stop the program.
func measure(name string) int64 {
	samples := []metrics.Sample{{Name: name}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64())
}

func gcPercent(live int64) int {
	if live == 0 {
		return 100 * firstGoal / leastHeap
	}
	return int(100 * max(leastHeadroom, 2*live) / max(live, leastHeap))
}

func memoryLimit(live int64) int64 { return max(budget, live+live/2) }
