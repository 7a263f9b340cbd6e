package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/loader/manifest/manifesttest"
)

// Every difference that this test allows is in docs/guides/from-tangram.md.
func TestAgreesWithTangram(t *testing.T) {
	r := startRival(t)
	dirs, graphs := map[string]string{}, map[string]string{}
	for _, c := range manifesttest.Cases(t) {
		dirs[c.Name], graphs[c.Name] = c.Write(t), filepath.Join(t.TempDir(), "graph.json")
	}
	for _, c := range manifesttest.Cases(t) {
		t.Run(c.Name, func(t *testing.T) { r.comparePackage(t, c, dirs[c.Name], graphs[c.Name]) })
	}
	t.Run("calls", func(t *testing.T) { r.compareCalls(t, dirs, graphs) })
	t.Run("arguments", func(t *testing.T) { r.compareArguments(t, dirs["tracking"], graphs["tracking"]) })
	t.Run("skill", func(t *testing.T) { r.compareSkill(t, graphs["notes"]) })
	t.Run("connections", func(t *testing.T) { r.compareConnections(t, dirs) })
}

func (r *rival) comparePackage(t *testing.T, c manifesttest.Case, dir, graph string) {
	var deliberate []string
	if _, verdict := r.sdk(t, "", "validate", dir); strings.Contains(verdict, `"valid":false`) {
		deliberate = []string{"status"}
	}
	valid := r.compare(t, "", []string{"validate", dir}, deliberate...).status == 0
	build := []string{"build", dir, "--output", graph}
	switch {
	case c.Name == "mail" || c.Name == "extensions": // Tangram ignores their adapters, which format 1 cannot hold
		r.compare(t, "", build, "--output")
		return
	case c.Format1Error != "":
		r.compare(t, "", build, "status", "envelope", "--output")
		return
	case !valid:
		r.compare(t, "", build)
		return
	}
	r.compare(t, "", build)
	if err := os.WriteFile(graph, []byte(r.ours["--output"].(string)), 0o600); err != nil {
		t.Fatal(err)
	}
	var ofPackage, ofGraph []string
	if c.Name == "metrics" || c.Name == "headers" { // they have required secrets
		ofGraph = []string{"envelope.data.capabilityReport.blockedActions"}
		ofPackage = []string{"envelope.data.capabilityReport"}
	}
	r.compare(t, "", []string{"inspect", dir, "--tools"}, ofPackage...)
	r.compare(t, "", []string{"inspect", graph}, ofGraph...)
	actions := r.compare(t, "", []string{"actions", graph, "--local"})
	for _, action := range actions.Data["actions"].([]any) {
		if ref := action.(map[string]any)["ref"].(string); ofGraph == nil {
			r.compare(t, "", []string{"inspect", graph, "--action", ref})
		}
	}
}

// Each call is made on the package, and on the graph that we built from it.
func (r *rival) compareCalls(t *testing.T, dirs, graphs map[string]string) {
	const permit = " --allow-mutation --confirm"
	declaredAccept, connectorHeader := []string{"requests.0.accept"}, []string{"requests.0.version"}
	for _, c := range []struct {
		pkg, args, input string
		status           int
		reply            string
		deliberate       []string // on both
		onPackage        []string
	}{
		{pkg: "notes", args: "Call", input: `{"id": "a b?é"}`, reply: `{"n": 12345678901234567890, "é": [null, 1.5]}`},
		{pkg: "notes", args: "com.example/notes#Note.Call@call", input: `{"id": "1"}`, status: 204},
		{pkg: "notes", args: "Note.Call", input: `{"id": "1"}`, status: 404, reply: `{}`},
		{pkg: "notes", args: "Note.Call", input: `{"id": "1"}`, status: 302},
		{pkg: "notes", args: "Note.Call", input: `{"id": "1"}`, reply: `{`},
		{pkg: "notes", args: "Note.Call", input: `{"id": 1}`},
		{pkg: "notes", args: "Note.Call", input: `{"id": "1", "more": 1}`},
		{pkg: "notes", args: "Note.Call", input: `{"id": "a/b"}`},
		{pkg: "notes", args: "Note.Call", input: `{"id": ""}`, deliberate: []string{"status", "envelope", "requests", "--audit-path"}},
		{pkg: "untyped", args: "Read", input: `{"id": 1.5}`, reply: `1`},
		{pkg: "untyped", args: "Read", input: `{"id": 1.0}`, reply: `1`, deliberate: []string{"--audit-path.arguments_hash", "requests.0.route"}},
		{pkg: "tracking", args: "Run.Tag", input: `{"body": {}}`},
		{pkg: "tracking", args: "Run.Tag --allow-mutation", input: `{"body": {"ids": ["é"], "other": 1}}`, reply: `{}`, onPackage: declaredAccept},
		{pkg: "tracking", args: "Run.Delete --allow-mutation", input: `{"body": {}}`},
		{pkg: "tracking", args: "Run.Delete --confirm", input: `{"body": {}}`},
		{pkg: "tracking", args: "Run.Execute --confirm", input: `{"run_id": null}`, reply: `{}`, onPackage: declaredAccept},
		{pkg: "tracking", args: "Peek", input: `{"run_id": "r"}`, reply: `[]`, deliberate: []string{"status", "envelope", "--audit-path"}, onPackage: declaredAccept},
		{pkg: "tracking", args: "Peek", input: `{"run_id": "r"}`, status: 503, deliberate: []string{"requests"}},
		{pkg: "scheduler", args: "Call", input: `{"id": "1"}`},
		{pkg: "forge", args: "List", input: `{"page": 2, "repo": "r", "labels": ["a b", "c,d"], "If-None-Match": "x"}`, reply: `[]`, onPackage: connectorHeader},
		{pkg: "forge", args: "Create" + permit, input: `{"repo": "r", "title": "t", "body": null}`, reply: `{}`, onPackage: connectorHeader},
		{pkg: "sheets", args: "Create" + permit, input: `{"path_range": "A1:B2", "body_range": "q", "body_range_2": "b", "values": [[1]]}`, onPackage: []string{"requests.0.version", "requests.0.headers"}},
		{pkg: "wiki", args: "List", input: `{"query_body": true, "body_body": {"text": "页"}}`, reply: `{}`, onPackage: connectorHeader},
		{pkg: "wiki", args: "Create" + permit, input: `{"body": {"properties": {}}}`, reply: `{}`, onPackage: connectorHeader},
		{pkg: "clashes", args: "Create" + permit, input: `{"id": "1", "body": {"id": "1", "body": "text"}}`},
		{pkg: "metrics", args: "List", input: `{"repo": "r", "page": 1}`, deliberate: []string{"--audit-path"}},
	} {
		r.answerWith(max(c.status, 200), c.reply)
		rest := append(strings.Fields(c.args), "--backend", r.url+"/base", "--audit-path", filepath.Join(t.TempDir(), "audit"))
		r.compare(t, c.input, append([]string{"call", graphs[c.pkg]}, rest...), c.deliberate...)
		if c.pkg != "notes" || c.reply != "" { // its graph has shown the rest
			r.compare(t, c.input, append([]string{"call", dirs[c.pkg]}, rest...), slices.Concat(c.deliberate, c.onPackage)...)
		}
	}
}

func (r *rival) compareArguments(t *testing.T, dir, graph string) {
	replacer := strings.NewReplacer("DIR", dir, "GRAPH", graph, "URL", r.url, "JUNK", tempFile(t, "junk.json", `{"formatVersion": "1"}`))
	for _, line := range []string{
		"unknown", "build", "inspect GRAPH --unknown", "inspect GRAPH.none", "inspect JUNK", "actions DIR",
		"inspect DIR --action Run.Tag", "inspect GRAPH --format json", "inspect GRAPH --tools --action Peek", "inspect GRAPH --action None",
		"inspect GRAPH --package-digest sha256:00", "call GRAPH Peek --backend URL --package-digest sha256:00",
		"call GRAPH None --backend URL", "call GRAPH com.example/notes#Run.None --backend URL", "call GRAPH Run.Get --backend URL",
		"call GRAPH Peek --backend URL --input-json []", "call GRAPH Peek --backend URL --input-json {", "call GRAPH Peek --backend nowhere",
		"call GRAPH Peek --backend URL --connected", "call GRAPH Peek --connected", "connect GRAPH", "connect GRAPH --token t", "disconnect GRAPH",
	} {
		args := strings.Fields(line)
		for i := range args {
			args[i] = replacer.Replace(args[i])
		}
		r.compare(t, `{"run_id": "r"}`, args)
	}
	r.compare(t, "", []string{"--version"}, "envelope.data.version")
}

// We call the graph in a skill of Tangram's as its own runner does, and check its lock too.
func (r *rival) compareSkill(t *testing.T, graph string) {
	skill, id := filepath.Join(t.TempDir(), "notes"), "com.example/notes#Note.Call"
	if status, stdout := r.sdk(t, "", "skill", "generate", graph, "--output", skill); status != 0 {
		t.Fatal(stdout)
	}
	r.answerWith(200, `{"text": "hello"}`)
	call := func() outcome {
		return r.compareWith(t, `{"id": "1"}`, []string{"runner", skill, "call", id, "--backend", r.url}, []string{"call", skill, id, "--backend", r.url})
	}
	if o := call(); o.status != 0 {
		t.Error(o.stdout)
	}
	if err := os.WriteFile(filepath.Join(skill, "references", "capability-graph.json"), []byte(folderContents(t, skill)["references/capability-graph.json"]+" "), 0o600); err != nil {
		t.Fatal(err)
	}
	if o := call(); o.Error.Code != "capability_graph_stale" {
		t.Error(o.stdout)
	}
}

// Each program calls with the token that the other has stored.
func (r *rival) compareConnections(t *testing.T, dirs map[string]string) {
	dir := dirs["clashes"]
	call := []string{"call", dir, "Create", "--allow-mutation", "--confirm", "--connected", "--endpoint"}
	const input = `{"id": "1", "body": {}}`
	r.answerWith(200, `{}`)
	r.compare(t, input, append(call, r.url))
	r.compare(t, " ", []string{"connect", dir, "--token", "-"})
	stored := r.compare(t, "ours-1234\n", []string{"connect", dir, "--token", "-", "--tenant", "t1"})
	if o := r.compare(t, input, append(call, r.url)); o.status != 0 {
		t.Error(o.stdout)
	}
	r.sdk(t, "", "connect", dir, "--token", "theirs-1234", "--tenant", "t2")
	if o := r.compare(t, input, append(call, r.url)); o.status != 0 {
		t.Error(o.stdout)
	}
	r.compare(t, `{"repo": "r", "page": 1}`, []string{"call", dirs["forge"], "List", "--connected", "--endpoint", r.url})
	if _, stdout := r.sdk(t, "", "disconnect", dir); !strings.Contains(stdout, `"removed":true`) {
		t.Errorf("%s was not removed: %s", stored.Data["connection"], stdout)
	}
	r.compare(t, "", []string{"disconnect", dir})
}
