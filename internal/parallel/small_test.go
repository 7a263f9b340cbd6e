package parallel

import (
	"runtime"
	"slices"
	"testing"
)

func TestForDoesEachPieceOnce(t *testing.T) {
	for _, n := range []int{0, 1, 32, 33, 1000} {
		calls := make([]int, n)
		For(n, func(i int) { calls[i]++ })
		if slices.ContainsFunc(calls, func(count int) bool { return count != 1 }) {
			t.Errorf("calls for %d pieces = %v", n, calls)
		}
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for name, call := range map[string]func(){
		"Start": func() {
			begun := make(chan struct{})
			wait := Start(func() int { close(begun); panic("fault") })
			<-begun
			wait()
		},
		"For": func() {
			second := make(chan struct{})
			For(64, func(i int) { // whoever takes the first batch leaves the second to the other
				switch i {
				case 0:
					<-second
				case 63:
					close(second)
					panic("fault")
				}
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if cause := recover(); cause != "fault" {
					t.Errorf("recovered %v", cause)
				}
			}()
			call()
		})
	}
}
