package skill

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

// forge returns a skill that is pinned to one owner, with a rule that denies and one that asks.
func forge(t *testing.T, backends ...string) folder {
	opts, create := permit("*"), []string{"Issues.Create"}
	opts.Backends = backends
	opts.Policy.Scopes = []ir.Scope{{Pin: map[string]ir.Value{"owner": `"acme"`}, Rules: []ir.InputRule{
		{Actions: create, Inputs: map[string]ir.Value{"title": `{"pattern":"^bug"}`}},
		{Actions: create, Inputs: map[string]ir.Value{"bounty": `{"maximum":50}`}, Otherwise: ir.OtherwiseConfirm},
	}}}
	return write(t, load(t, "testdata/forge.yaml"), opts)
}

func TestWhatIsOutsideOrPinnedIsNotShown(t *testing.T) {
	f := forge(t)
	shown := map[string]string{
		"search":     f.run("", "search", "list users").expect(t, 0, "").text,
		"inspect":    f.run("", "inspect").expect(t, 0, "").text,
		"a typo":     f.run("", "inspect", "Users.Lisp").expect(t, 2, "invalid_arguments").text,
		"SKILL.md":   f.read("SKILL.md"),
		"references": f.read("references/tools.md"),
	}
	for where, text := range shown {
		if strings.Contains(text, "Users.List") || strings.Contains(text, "users-actions") {
			t.Errorf("%s shows an action that is outside: %s", where, text)
		}
	}
	f.run("", "inspect", "Users.List").expect(t, 3, "policy_denied")
	tool := string(f.run("", "inspect", "Issues.Create").expect(t, 0, "").Data["tool"])
	if strings.Contains(tool, `"owner"`) || !strings.Contains(tool, `"pattern":"^bug"`) {
		t.Errorf("the tool is not narrowed: %s", tool)
	}
	if !strings.Contains(shown["SKILL.md"], scopePage) || !strings.Contains(f.read(scopePage), "bounty must be at most 50") {
		t.Errorf("the limits are not told: %s", f.read(scopePage))
	}
}

// scopedCalls are refused by the skill itself, wherever it sends calls.
var scopedCalls = []struct{ ref, input, code, says string }{
	{"Users.List", `{}`, "policy_denied", "outside the scope"},
	{"Issues.List", `{"owner":"other"}`, "policy_denied", `owner is pinned to "acme"; pinned inputs are filled in`},
	{"Issues.Create", `{"title":"bug","bounty":1,"body":{"Owner":"other"}}`, "policy_denied", "owner is pinned"},
	{"Issues.Create", `{"title":"idea","bounty":1}`, "policy_denied", "title must match"},
	{"Issues.Create", `{"title":"bug","bounty":51}`, "confirmation_required", "bounty must be at most 50; a skill cannot ask"},
}

func checkScopedCalls(t *testing.T, f folder) {
	for _, c := range scopedCalls {
		if got := f.run(c.input, "call", c.ref).expect(t, 3, c.code).Error.Message; !strings.Contains(got, c.says) {
			t.Errorf("%s: got %q, want %q in it", c.input, got, c.says)
		}
	}
}

func TestScopesAreEnforced(t *testing.T) {
	api := serve(t, "application/json", `[]`)
	f := forge(t, api.url+"/api")
	checkScopedCalls(t, f)
	f.run("", "call", "Issues.List", "--pin", "owner=other").expect(t, 2, "invalid_arguments")
	f.run("", "call", "Issues.List", "--backend", api.url+"/api/repos/other/files").expect(t, 3, "policy_denied")
	f.run("", "call", "Issues.List", "--backend", api.url+"/v1").expect(t, 0, "")
	f.run(`{"title":"bug","bounty":50}`, "call", "Issues.Create").expect(t, 0, "")
	want := "GET /v1/repos/acme/issues \n" + `POST /api/repos/acme/issues {"title":"bug","bounty":50}`
	if got := api.take(); got != want {
		t.Errorf("the server got %q, want %q", got, want)
	}
}

func TestScopesHoldThroughAGateway(t *testing.T) {
	var calls atomic.Int32
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), `"pins":[{"pin":{"owner":"acme"`) {
			t.Errorf("the gateway is not told the pins: %s", body)
		}
		w.Header().Set("Tangram-Upstream", "1")
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Link", `<https://api.forge.invalid/v1/repos/other/issues?page=2>; rel="next"`)
		_, _ = w.Write([]byte(`[{"id":1}]`))
	}))
	defer gateway.Close()
	f := forge(t)
	f.env = []string{"TANGRAM_GATEWAY=" + gateway.URL, "TANGRAM_GATEWAY_TOKEN=t0ken"}
	checkScopedCalls(t, f)
	f.run("", "call", "Issues.List", "--max-items", "5").expect(t, 3, "policy_denied")
	if got := calls.Load(); got != 1 {
		t.Errorf("the gateway got %d calls, want only the first page", got)
	}
}
