// Package parallel spreads independent pieces of work over the cores. A panic in one is the caller's.
package parallel

import (
	"runtime"
	"sync/atomic"
)

// Map returns what work makes of each input, in the inputs' order.
func Map[In, Out any](inputs []In, work func(In) Out) []Out {
	outputs, _ := TryMap(inputs, func(input In) (Out, error) { return work(input), nil })
	return outputs
}

// Each calls work for the inputs until one fails, and returns the earliest input's error.
func Each[In any](inputs []In, work func(In) error) error {
	_, err := TryMap(inputs, func(input In) (struct{}, error) { return struct{}{}, work(input) })
	return err
}

// TryMap is [Map] for work that fails as that of [Each] does.
func TryMap[In, Out any](inputs []In, work func(In) (Out, error)) ([]Out, error) {
	outputs, errs := make([]Out, len(inputs)), make([]error, len(inputs))
	var next atomic.Int64
	// A goroutine for each input would grow a new stack each time.
	spread(len(inputs), func() {
		for i := int(next.Add(1)) - 1; i < len(inputs); i = int(next.Add(1)) - 1 {
			outputs[i], errs[i] = work(inputs[i])
			if errs[i] != nil {
				next.Store(int64(len(inputs)))
			}
		}
	})
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

// spread runs drain on this goroutine and on others, as many in all as there are cores, or at most n.
func spread(n int, drain func()) {
	var helpers []func() struct{}
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		helpers = append(helpers, Start(func() (done struct{}) { drain(); return done }))
	}
	drain()
	for _, wait := range helpers {
		wait()
	}
}
