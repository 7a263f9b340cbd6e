package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
)

func TestApplyTakesOverAPlanFromAFolderInCodeMode(t *testing.T) {
	home, tracker := t.TempDir(), agenttest.NewTracker(t, 1)
	t.Setenv("TANGRAM_HOME", home)
	dir := generateMCPFolder(t, tracker.Document, "--mcp-mode", "code", "--allow", "Issues.Update")
	if got := mcpToolNames(t, dir); got != "describe_action run_script search_actions" {
		t.Errorf("the tools are %s", got)
	}
	call := func(arguments string) agenttest.Answer {
		return agenttest.ParseAnswer(mcpSession(t, []string{dir, "--backend", tracker.URL}, "run_script "+arguments)[1].Content[0].Text)
	}
	waiting := call(`{"steps":[{"action":"Issues.Update","input":{"id":1,"state":"closed"}}]}`)
	if waiting.Error.Code != "confirmation_required" || !strings.Contains(waiting.Error.Message, waiting.Plan.ID+".json") || tracker.Open() != 1 {
		t.Fatalf("a client that cannot ask got %s", waiting.Text)
	}
	mustExecute(t, "apply", tracker.Document, filepath.Join(home, "plans", waiting.Plan.ID+".json"), "--backend", tracker.URL, "--permit", "Issues.Update")
	done := call(`{"apply":"` + waiting.Plan.ID + `"}`)
	if sent, _ := tracker.Take(); sent != "PUT /issues/1" || done.Plan.Done != 1 || done.Plan.Sent != 0 {
		t.Errorf("sent %q, and then got %s", sent, done.Text)
	}
}
