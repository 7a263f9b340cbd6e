package golang

import (
	"bytes"
	"go/build/constraint"
	"go/format"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

func TestAnyTextIsAnInertAndStableComment(t *testing.T) {
	pieces := []string{
		"\n", "\n", "\n\n", "\r", " ", "  ", "\t", "word", "Title Words", ".", ":", "- ", "\n- ", "}", "{", "]", "• ", "* ", "1. ", "10) ", "# ", "#", "```", "`", "'",
		"*/", "//", "go:generate x", "go:build x", "+build", "Deprecated:", "[a]", ": https://a.test", "\x00", "\ufeff",
		"\xff", "<p>", "</li>", "<li>", "<pre>", "&#10;", strings.Repeat("long ", 19),
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		var text string
		for range random.IntN(14) {
			text += pieces[random.IntN(len(pieces))]
		}
		f := (&generator{pkg: "p"}).newFile()
		doc := func() *comment { return f.doc().say("T is ", inert(text), ".").quote(model.Text(text)) }
		f.declare(doc().say("The end."), "type T struct {\n")
		f.row(f.doc().quote(model.Text(text)), row{name: "F", rest: "int"})
		f.endRows("}\n")
		f.declare(doc().quote(model.Text(text)), "type U int\n")
		source := f.finish("p.go").Data
		if again, _ := format.Source(source); !bytes.Equal(source, again) {
			t.Fatalf("%q: gofmt turns\n%s\ninto\n%s", text, source, again)
		}
		for line := range strings.Lines(string(source)) {
			line = strings.TrimSpace(line)
			said := strings.TrimLeft(line, "/ \t")
			if constraint.IsPlusBuild(line) || strings.HasPrefix(said, "go:") || strings.HasPrefix(said, "Deprecated:") {
				t.Fatalf("%q: a tool would act on %q", text, line)
			}
		}
	}
}
