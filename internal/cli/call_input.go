package cli

import (
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/cli/inputs"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// gatherInput returns the JSON input with the words put into it, or nil for no input. The binding is nil for a raw request.
func (s *sending) gatherInput(g *ir.Graph, b *ir.Binding) (input *tree.Node, err error) {
	if len(s.words) == 0 {
		return s.readInput(s.c)
	}
	opts := inputs.Options{Graph: g, Binding: b, Stdin: s.Stdin, Lenient: s.c.Bool("no-validate")}
	if s.c.IsSet("input-json") || s.hasRedirectedInput() {
		opts.Base, err = s.readInput(s.c)
		if s.c.String("input-json") == "-" {
			opts.Stdin = nil
		}
	}
	if err != nil {
		return nil, err
	}
	if opts.Base != nil && !opts.Base.Is(tree.Object) {
		return nil, console.InvalidArguments("words add to a JSON object, and the input is not one; leave out one or the other")
	}
	input, s.uploads, err = inputs.Build(s.words, opts)
	if err != nil {
		return nil, agent.Errorf(tangram.CodeInvalidInput, "not sent: %v", err)
	}
	return input, nil
}

// hasRedirectedInput reports whether standard input is a file that was opened for this call. A pipe may
// be a loop's, or may never end, so beside words it is read only when asked for.
func (s *sending) hasRedirectedInput() bool {
	file, ok := s.Stdin.(*os.File)
	if !ok || slices.ContainsFunc(s.words, inputs.Word.ReadsStdin) {
		return false
	}
	info, err := file.Stat()
	if err != nil {
		return false
	}
	if info.Mode()&fs.ModeNamedPipe != 0 {
		s.Say("standard input is not read beside words; to read it, add --input-json -, and to silence this, add </dev/null")
	}
	at, err := file.Seek(0, io.SeekCurrent)
	return err == nil && at == 0 && info.Mode().IsRegular()
}
