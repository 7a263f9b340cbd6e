package parallel

import (
	"sync"
	"sync/atomic"
)

// Start begins work on another core. The function that it returns waits for the result, and may be
// called again. If work panics, so does that function, on a goroutine whose callers can recover.
func Start[T any](work func() T) (wait func() T) {
	wait = sync.OnceValue(work)
	go func() {
		defer func() { _ = recover() }() // wait repeats it
		wait()
	}()
	return wait
}

// For calls work with each number below n. It is for many small pieces of work, which
// it hands out in batches. One batch is not worth waking another core. A panic is the caller's, as with [Start].
func For(n int, work func(i int)) {
	const batch = 32
	var next atomic.Int64
	spread((n+batch-1)/batch, func() {
		for end := int(next.Add(batch)); end-batch < n; end = int(next.Add(batch)) {
			for i := end - batch; i < min(end, n); i++ {
				work(i)
			}
		}
	})
}
