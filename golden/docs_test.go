package golden

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/internal/project/targets"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestStaticReferenceInChromium(t *testing.T) {
	dir, target := t.TempDir(), targets.Named("docs", targets.Options{})
	for name, document := range map[string]string{"tricky": trickyAPI, "github": testenv.Document(t, "github")} {
		graph, _ := load(t, document, name)
		output, err := target.Generate(graph, gen.Request{})
		if err != nil {
			t.Fatal(err)
		}
		page := output.Files[len(output.Files)-1]
		again, _ := target.Generate(graph, gen.Request{})
		if !bytes.Equal(page.Data, again.Files[len(again.Files)-1].Data) || bytes.Contains(page.Data, []byte("hunter2")) {
			t.Errorf("%s: two runs differ, or the page has a secret", name)
		}
		write(t, filepath.Join(dir, name), page)
	}
	playwright := filepath.Join(filepath.Dir(testenv.Tool(t, "playwright-core")), "../playwright-core")
	execute(t, ".", testenv.Tool(t, "node"), "testdata/reference/browser.mjs", playwright, testenv.Tool(t, "chromium"), dir)
}
