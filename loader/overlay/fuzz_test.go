package overlay

import (
	"encoding/json"
	"testing"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// FuzzApply checks that an overlay is refused with a position, or leaves a document that is still JSON.
func FuzzApply(f *testing.F) {
	for _, action := range []string{
		`{target: $.a, update: {b: 1, y: [4]}}`, `{target: "$.l[?@.k==1]", remove: true}`, `{target: $..k, update: 3}`,
		`{target: $.a, copy: $}`, `{target: "$.m[*][-1]", remove: true}`, `{target: $, remove: true}`, `{target: "$..[0:2]", copy: $.z}`,
	} {
		f.Add("overlay: 1.1.0\nactions:\n- " + action + "\n- " + action)
	}
	f.Fuzz(func(t *testing.T, text string) {
		overlay, _ := tree.Parse("o.yaml", []byte(text))
		if overlay == nil {
			return
		}
		document := parse(t, "d.json", sample)
		findings := Apply(document, overlay)
		for _, finding := range findings {
			if finding.Message == "" || finding.Line == 0 {
				t.Fatalf("a finding lacks its message or its place: %+v", finding)
			}
		}
		if result := document.Root.JSON(); findings.Err() == nil && !json.Valid([]byte(result)) {
			t.Fatalf("the document became %s", result)
		}
	})
}
