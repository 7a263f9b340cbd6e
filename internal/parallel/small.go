package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls work with each number below n. It is for many small pieces of work, which
// it hands out in batches. One batch is not worth waking another core.
func For(n int, work func(i int)) {
	const batch = 32
	var next atomic.Int64
	drain := func() {
		for end := int(next.Add(batch)); end-batch < n; end = int(next.Add(batch)) {
			for i := end - batch; i < min(end, n); i++ {
				work(i)
			}
		}
	}
	var helpers sync.WaitGroup
	for range min((n-1)/batch, runtime.GOMAXPROCS(0)-1) {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
}
