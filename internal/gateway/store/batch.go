package store

import (
	"context"
	"runtime"
	"sync"
)

// A batcher lets concurrent callers share one trip to the database. A caller
// only ever joins a trip that has not begun, so it never gets a stale answer.
type batcher[T, R any] struct {
	flush func([]T) (R, error)

	mu      sync.Mutex
	next    *trip[T, R]
	running bool
}

type trip[T, R any] struct {
	items  []T
	done   chan struct{}
	result R
	err    error
}

func (b *batcher[T, R]) do(ctx context.Context, item T) (result R, err error) {
	b.mu.Lock()
	if b.next == nil {
		b.next = &trip[T, R]{done: make(chan struct{})}
	}
	joined := b.next
	joined.items = append(joined.items, item)
	if !b.running {
		b.running = true
		go b.run()
	}
	b.mu.Unlock()
	select {
	case <-joined.done:
		return joined.result, joined.err
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

func (b *batcher[T, R]) run() {
	for {
		// A new goroutine runs ahead of those that are ready, and would leave without them.
		// Unlike a pause, yielding does not hold up a lone caller.
		runtime.Gosched()
		b.mu.Lock()
		t := b.next
		b.next, b.running = nil, t != nil
		b.mu.Unlock()
		if t == nil {
			return
		}
		t.result, t.err = b.flush(t.items)
		close(t.done)
	}
}
