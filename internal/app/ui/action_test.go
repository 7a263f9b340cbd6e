package ui

import (
	"crypto/sha256"
	"testing"
	"time"
)

func TestEachQuestionTakesOneAnswer(t *testing.T) {
	var q confirmations
	call, other := sha256.Sum256([]byte("call")), sha256.Sum256([]byte("other"))
	q.ask(call)
	q.ask(call) // as after a double click
	if q.answer(other) {
		t.Error("a call that nobody was asked about is open")
	}
	for i, want := range []bool{true, true, false} {
		if got := q.answer(call); got != want {
			t.Errorf("answer %d to two questions counts: %v, want %v", i+1, got, want)
		}
	}
	q.pending = []pendingCall{{call, time.Now().Add(-confirmationTimeout - time.Second)}}
	if q.answer(call) {
		t.Error("an expired question is open")
	}
}
