package state_test

import (
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/app/state"
)

func TestOneFillsTheCacheAndAnotherSaysThatItWaits(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	waiting := make(chan struct{})
	progress := func(string) func() { close(waiting); return func() {} }
	var other sync.WaitGroup
	var theirs string
	ours, err := state.Cached(t.Context(), "tool", nil, progress, func(string) error {
		other.Go(func() {
			theirs, _ = state.Cached(t.Context(), "tool", nil, progress, func(string) error { t.Error("filled twice"); return nil })
		})
		<-waiting
		return nil
	})
	other.Wait()
	if err != nil || theirs != ours {
		t.Errorf("got %q and %q, %v", ours, theirs, err)
	}
}
