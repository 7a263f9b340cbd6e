package manifest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func TestTemplates(t *testing.T) {
	for template, want := range map[string]string{
		`a {{secrets.k}} }} b`:                            `[{"text":"a "},{"value":"secrets.k"},{"text":" }} b"}]`,
		`{{ secrets.k ~ ':' | b64encode }}`:               `[{"value":"secrets.k"},{"base64":[{"text":":"}]}]`,
		`{{ ("}}\"" + secrets['k']) | b64encode() }}`:     `[{"base64":[{"text":"}}\""},{"value":"secrets.k"}]}]`,
		`{{secrets.k|b64encode|b64encode}}`:               `[{"base64":[{"base64":[{"value":"secrets.k"}]}]}]`,
		`{{}}`:                                            "ends too soon",
		`{{`:                                              "never closed",
		`{{ (secrets.k }}`:                                "ends too soon",
		`{{ secrets.k secrets.k }}`:                       "unexpected secrets.k",
		`{{ secrets.k | upper }}`:                         "unexpected upper",
		`{{ secrets.other }}`:                             "uses secrets.other",
		`{% if secrets.k %}a{% endif %}`:                  "statement",
		"{{" + strings.Repeat("(", 10_000) + "'a'" + "}}": "too long",
	} {
		c := connector{declared: map[string]ir.ConnectorValue{"secrets.k": {Name: "k", Secret: true}}}
		if err := c.addHeader("A", &tree.Node{Kind: tree.String, Text: template}); err != nil {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%.50s: got %v, want %s", template, err, want)
			}
		} else if got, _ := json.Marshal(c.Headers[0].Parts); string(got) != want {
			t.Errorf("%.50s: got %s, want %s", template, got, want)
		}
	}
}
