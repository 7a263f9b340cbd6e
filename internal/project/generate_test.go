package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A stopper is a back end that stages a file and then stops in some way.
type stopper func() error

func (stopper) Name() string  { return "stopper" }
func (stopper) Usage() string { return "" }

func (s stopper) Generate(_ *ir.Graph, r gen.Request) (gen.Output, error) {
	file := r.Stage.Stream(gen.File{Path: "a/b"}, func(io.Writer) {})
	return r.Output(s, []gen.File{file}), s()
}

type silent struct{ Reporter }

func (silent) Progress(string) func() { return func() {} }

func TestAStoppedRunLeavesNothing(t *testing.T) {
	interrupted, interrupt := context.WithCancel(t.Context())
	for want, c := range map[string]struct {
		ctx  context.Context
		stop stopper
	}{
		"failed":      {t.Context(), func() error { return errors.New("failed") }},
		"faulty":      {t.Context(), func() error { return parallel.Each([]int{1, 2}, func(int) error { panic("faulty") }) }},
		"interrupted": {interrupted, func() error { interrupt(); <-t.Context().Done(); return nil }},
	} {
		dir := t.TempDir()
		jobs := []gen.Job{{Target: c.stop, Request: gen.Request{Dir: filepath.Join(dir, "new", "client")}}}
		got := func() (outcome any) {
			defer func() {
				if cause := recover(); cause != nil {
					outcome = cause
				}
			}()
			_, err := Generate("", new(ir.Graph), jobs, silent{}).Write(c.ctx, false)
			return err
		}()
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 || !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%s: got %v, and left %v (%v)", want, got, left, err)
		}
	}
}
