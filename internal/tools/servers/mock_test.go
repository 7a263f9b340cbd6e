package servers

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/mock"
)

// TestMockKeepsState creates, updates, reads, deletes and lists through each typed client, against the mock
// of a whole document with no options. The clients have only the actions that they call, to compile sooner.
func TestMockKeepsState(t *testing.T) {
	testenv.NeedAll(t)
	const issues = "* /repos/{owner}/{repo}/issues"
	for _, api := range []struct {
		name, document, title, text string
		actions                     []string
	}{
		{"github", "github", "title", "body", []string{issues, issues + "/{issue_number}", issues + "/{issue_number}/comments", issues + "/comments/{comment_id}"}},
		{"stripe", "stripe.com.json", "name", "description", []string{"* /v1/customers", "* /v1/customers/{customer}"}},
		{"gitea", "gitea.io.json", "name", "description", []string{"* /user/repos", "* /repos/{owner}/{repo}"}},
	} {
		t.Run(api.name, func(t *testing.T) {
			begin(t)
			g, findings := loader.Load(t.Context(), testenv.Document(t, api.document), loader.Options{KeepSamples: true})
			must(t, findings.Err())
			part, err := g.Select(api.actions, nil)
			must(t, err)
			document, err := part.Encode()
			must(t, err)
			w := newWorkspace(t, &server{name: "mock-" + api.name, document: document})
			writeFile(t, w.path("files/photo.png"), photo(api.name))
			for _, language := range typed {
				t.Run(language, func(t *testing.T) {
					seen := w.build(t, language)(t, "jobs", nil, mock.StartGraph(t, g, mock.Options{}).URL)
					for _, job := range []string{"update", "read"} {
						if item, _ := seen[job].(object); item[api.title] != "n1" || item[api.text] != "Café ☕" {
							t.Errorf("%s saw %.600v", job, fmt.Sprint(seen[job]))
						}
					}
					if refusal, _ := seen["deleted"].(failure); !strings.Contains(string(refusal), "404") {
						t.Errorf("a read of what was deleted saw %v", seen["deleted"])
					}
					if got := fmt.Sprint(seen["list"]); got != "[n0 n1 n3 n4 n5 n6]" {
						t.Errorf("the list is %s", got)
					}
				})
			}
		})
	}
}
