package code_test

import (
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/code"
)

func TestAStreamKeepsItsOrderAndAFreedBufferHoldsNothing(t *testing.T) {
	long := strings.Repeat("x", 200<<10)
	streamed := code.Stream(nil, gen.File{Path: "a"}, func(b *code.Buffer) {
		part := code.New()
		part.Add("3")
		b.Line(long)
		if b.Spill(); b.Len() > 0 {
			t.Error("a long text stayed in the buffer")
		}
		b.Add("1", "2")
		b.Take(part)
		b.Add("4")
	})
	b := code.New()
	b.Line(long)
	b.Spill()
	finished := b.Finish(nil, "b", "head ")
	if string(streamed.Data) != long+"\n1234" || string(finished.Data) != "head "+long+"\n" {
		t.Errorf("got %q and %q", strings.Trim(string(streamed.Data), "x"), strings.ReplaceAll(string(finished.Data), "x", ""))
	}
}
