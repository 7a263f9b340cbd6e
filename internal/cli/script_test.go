package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/scripttest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestAScriptIsHeldToThePolicyAndAudited(t *testing.T) {
	scripttest.OnPath(t)
	t.Setenv("TANGRAM_LIBRARY_TOKEN", server.Card)
	url, requests := countingServer(t, server.New())
	audit := filepath.Join(t.TempDir(), "audit")
	const borrow = "\ufeff// from Windows\r\nreturn (await api.books.borrow({days: 7})).title"
	args := []string{"script", libraryDocument(t), "-", "--backend", url, "--pin", "id=b2", "--audit-path", audit}
	for flag, remedy := range map[string]string{"--confirmed": "needs --allow", "--allow": "with --confirmed"} {
		if o := execute(t, borrow, append(args, flag, "Books.Borrow")...); o.status != 3 || o.Error.Line != 2 || !strings.Contains(o.Error.Message, remedy) {
			t.Errorf("%s: exit %d, %s", flag, o.status, o.stdout)
		}
	}
	if o := execute(t, borrow, append(args, "--permit", "Books.Borrow")...); o.Data["result"] != "Middlemarch" || requests.Load() != 1 {
		t.Errorf("after %d requests: %s", requests.Load(), o.stdout)
	}
	if lines, _ := os.ReadFile(audit); strings.Count(string(lines), "@borrowBook") != 3 {
		t.Errorf("the audit log has\n%s", lines)
	}
}

func TestScriptRefusesBadArguments(t *testing.T) {
	source := libraryDocument(t)
	for want, args := range map[string][]string{
		"FILE is missing":          {source},
		"absent.js":                {source, "absent.js"},
		"is empty":                 {source, "-"},
		"cannot hold both":         {"-", "-"},
		"--script-calls is from":   {source, "-", "--script-calls", "0"},
		"--script-timeout is from": {source, "-", "--script-timeout", "NaN"},
	} {
		if o := execute(t, "", append([]string{"script"}, args...)...); o.status != 2 || !strings.Contains(o.Error.Message, want) {
			t.Errorf("%v: exit %d, %s", args, o.status, o.stdout)
		}
	}
}

func TestTheEngineIsFoundOrNamed(t *testing.T) {
	dir := t.TempDir()
	install := func(from string) string {
		data, err := os.ReadFile(from)
		if err != nil {
			t.Fatal(err)
		}
		to := filepath.Join(dir, filepath.Base(from))
		if err := os.WriteFile(to, data, 0o755); err != nil {
			t.Fatal(err)
		}
		return to
	}
	check := func(program, path, want string) {
		t.Helper()
		cmd := exec.Command(program, "script", libraryDocument(t), "-")
		cmd.Env, cmd.Stdin = append(os.Environ(), "PATH="+path), strings.NewReader("return 6 * 7")
		if out, err := cmd.Output(); !strings.Contains(string(out), want) {
			t.Errorf("got %s, %v; want %s", out, err, want)
		}
	}
	const works = `"result":42`
	alone, gateway := install(testenv.Program(t)), scripttest.Program(t)
	check(alone, "", "go install ./cmd/tangram-gateway")
	check(alone, filepath.Dir(gateway), works)
	check(testenv.Program(t), "", "go get -tool")
	check(testenv.Program(t), os.Getenv("PATH"), works) // as a tool of this module
	install(gateway)
	check(alone, "", works)
}

func TestAServerOutlivesRunawayScripts(t *testing.T) {
	scripttest.OnPath(t)
	cases := [][2]string{
		{`for (;;) {}`, "time limit"},
		{`const a = []; for (;;) a.push("x".repeat(1e6))`, "of memory"},
		{`const f = () => 1 + f(); f()`, "stack overflow"},
		{`for (;;) console.log("x")`, "bytes of logs"},
		{`return "x".repeat(1e5)`, "output passed the limit"},
		{`return require("fs")`, "no modules, files, network, environment"},
		{`return 6 * 7`, `"result":42`},
	}
	var calls []string
	for _, c := range cases {
		calls = append(calls, fmt.Sprintf(`run_script {"code":%q}`, c[0]))
	}
	results := mcpSession(t, []string{libraryDocument(t), "--mode", "code", "--script-compute", "2", "--script-memory", "8"}, calls...)
	for i, c := range cases {
		if text := results[i+1].Content[0].Text; !strings.Contains(text, c[1]) || strings.Contains(text, "script_failed") == (i == len(cases)-1) {
			t.Errorf("%s: got %.500s", c[0], text)
		}
	}
}
