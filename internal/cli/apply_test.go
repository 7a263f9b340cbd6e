//go:build unix

package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/internal/agent/plan/plantest"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/scripttest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A planner runs commands on a tracker of three issues, with a home of its own.
type planner struct {
	*plantest.Tracker
	t    *testing.T
	file string // of the plan
}

const closeAll = `for (const issue of await api.call("Issues.List", {project: "p"})) {
	await api.issues.update({project: "p", id: issue.id, title: "[old] " + issue.title, state: "closed"})
}`

// recordPlan runs a script with --plan.
func recordPlan(t *testing.T, code string) (planner, outcome) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	scripttest.OnPath(t)
	p := planner{plantest.Start(t, 3), t, filepath.Join(t.TempDir(), "plan.json")}
	o := execute(t, code, "script", p.Document, "-", "--backend", p.URL, "--allow", "*", "--deny", "Issues.Delete", "--plan", p.file)
	p.wantSent(0)
	return p, o
}

func (p planner) args(flags ...string) []string {
	return append([]string{"apply", p.Document, p.file, "--backend", p.URL}, flags...)
}

// apply confirms every step in advance.
func (p planner) apply(code string, flags ...string) outcome {
	p.t.Helper()
	o := execute(p.t, "", p.args(append(flags, "--permit", "*")...)...)
	if o.Error.Code != code || (o.status == 0) != (code == "") {
		p.t.Fatalf("want %q, got exit %d: %s%s", code, o.status, o.stdout, o.stderr)
	}
	return o
}

func (p planner) wantSent(n int) []string {
	p.t.Helper()
	sent := p.Take()
	if len(sent) != n {
		p.t.Fatalf("want %d mutations, got %q", n, sent)
	}
	return sent
}

func (p planner) edit(old, with string) {
	text, err := os.ReadFile(p.file)
	if err != nil || !bytes.Contains(text, []byte(old)) || os.WriteFile(p.file, bytes.ReplaceAll(text, []byte(old), []byte(with)), 0o600) != nil {
		p.t.Fatalf("%v: %s", err, text)
	}
}

func TestAPlanIsRecordedAppliedAndUndone(t *testing.T) {
	p, recorded := recordPlan(t, closeAll+`
const made = await api.issues.create({project: "p", title: "summary"})
await api.issues.update({project: "p", id: made.id, title: `+"`${made.id}`"+`})`)
	if !strings.Contains(recorded.stdout, `title: \"issue 2\" -> \"[old] issue 2\"`) {
		t.Fatalf("%s%s", recorded.stdout, recorded.stderr)
	}
	before := p.State()
	if o := execute(t, "y\n", p.args("--allow", "*")...); o.Error.Code != tangram.CodeConfirmationRequired {
		t.Errorf("without a terminal: %s", o.stdout)
	}
	p.apply(tangram.CodePolicyDenied, "--deny", "Issues.Create")
	p.wantSent(0)

	applied := p.apply("")
	if sent := p.wantSent(5); sent[4] != `PATCH /projects/p/issues/9007199254740993 {"title":"9007199254740993"}` || !strings.Contains(applied.stdout, `"reason":"it creates something","steps":"4"`) {
		t.Errorf("%q\n%s", sent, applied.stdout)
	}
	p.edit(",", " ,\r\n") // the same plan
	p.apply("")
	p.wantSent(0)

	p.file = applied.Data["undo"].(string)
	if p.apply(""); !strings.HasPrefix(p.State(), strings.TrimSuffix(before, "}")) {
		t.Errorf("after the undo: %s", p.State())
	}
}

func TestAChangedPlanOrFieldIsStale(t *testing.T) {
	p, _ := recordPlan(t, closeAll)
	p.edit("[old]", "[new]")
	p.apply(plan.CodeStale)
	p.wantSent(0)
	p.apply("", "--show")
	p.Set(2, `{"title": "someone's"}`)
	if o := p.apply(plan.CodeStale); o.Data["done"] != 1.0 || o.Data["stoppedAt"] != 2.0 || o.Data["undoSteps"] != 1.0 {
		t.Error(o.stdout)
	}
	p.wantSent(1)
	if o := p.apply("", "--show"); !strings.Contains(o.stdout, `"before":"someone's"`) {
		t.Error(o.stdout)
	}
	p.apply("")
	p.wantSent(2)
}

func TestNoPlanIsWrittenOfADeniedStepOrOverAnotherFile(t *testing.T) {
	p, o := recordPlan(t, closeAll+`try { await api.issues.delete({project: "p", id: 1}) } catch {}`)
	if _, err := os.Stat(p.file); err == nil || o.Error.Code != tangram.CodePolicyDenied {
		t.Error(o.stdout)
	}
	if o := execute(t, closeAll, "script", p.Document, "-", "--backend", p.URL, "--plan", p.Document); !strings.Contains(o.Error.Message, "not an earlier plan") {
		t.Error(o.stdout)
	}
}

func TestFiftyAppliesAtOnceSendEachStepOnce(t *testing.T) {
	testenv.NeedAll(t)
	p, _ := recordPlan(t, closeAll)
	var all sync.WaitGroup
	for range 50 {
		command := exec.CommandContext(t.Context(), testenv.Program(t), p.args("--permit", "*")...)
		all.Go(func() {
			if printed, err := command.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, printed)
			}
		})
	}
	all.Wait()
	p.wantSent(3)
}

func TestAKilledApplyResumes(t *testing.T) {
	p, _ := recordPlan(t, closeAll)
	arrived, killed := make(chan struct{}), make(chan struct{})
	p.After(func(mutation string) {
		if strings.Contains(mutation, "/issues/2 ") {
			close(arrived)
			<-killed
		}
	})
	command := exec.CommandContext(t.Context(), testenv.Program(t), p.args("--permit", "*")...)
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = command.Wait(); close(killed) }()
	select {
	case <-arrived:
		_ = command.Process.Kill()
	case <-killed:
	}
	<-killed
	p.After(nil)
	p.wantSent(2)

	if o := p.apply(plan.CodeUnknown); o.Data["stoppedAt"] != 2.0 || !strings.Contains(o.Error.Message, "--mark-done 2") {
		t.Error(o.stdout)
	}
	p.wantSent(0)
	if o := p.apply("", "--mark-done", "2"); o.Data["undoSteps"] != 3.0 {
		t.Error(o.stdout)
	}
	p.wantSent(1)
}

func TestApplyAsksOnceAtATerminal(t *testing.T) {
	p, _ := recordPlan(t, closeAll)
	for _, c := range []struct {
		answer, says string
		sent         int
	}{{"n", "declined", 0}, {"y", "Done: 3 of 3 steps", 3}} {
		command := exec.CommandContext(t.Context(), testenv.Program(t), p.args("--allow", "*")...)
		terminal, err := pty.Start(command)
		if err != nil {
			t.Fatal(err)
		}
		screen := bufio.NewReader(terminal)
		question, _ := screen.ReadString('?')
		_, _ = fmt.Fprintln(terminal, c.answer)
		rest, _ := io.ReadAll(screen) // it ends in an error when the program does
		_, _ = command.Wait(), terminal.Close()
		if !strings.Contains(question, `state: "open" -> "closed"`) || !strings.Contains(string(rest), c.says) {
			t.Errorf("%s%s", question, rest)
		}
		p.wantSent(c.sent)
	}
}

func TestAPlanIsReadHoweverItWasSaved(t *testing.T) {
	const text = `{"steps": [{"action": "Issues.Update", "input": {"project": "p", "id": 1, "title": "é"}},]} // by hand`
	utf16 := []byte{0xff, 0xfe}
	for _, r := range text {
		utf16 = append(utf16, byte(r), 0)
	}
	t.Setenv("TANGRAM_HOME", t.TempDir())
	p := planner{Tracker: plantest.Start(t, 1), t: t}
	for _, saved := range []string{string(utf16), text, "\ufeff" + text + "\r\n"} {
		p.file = tempFile(t, "plan.json", saved)
		p.apply("")
	}
	if sent := p.Take(); !slices.Equal(sent, []string{`PATCH /projects/p/issues/1 {"title":"é"}`}) {
		t.Error(sent)
	}
}

func TestAnUndoFileStopsAtALaterChange(t *testing.T) {
	p, _ := recordPlan(t, closeAll)
	undo := filepath.Join(t.TempDir(), "undo.json")
	p.apply("", "--undo", undo)
	p.wantSent(3)
	p.Set(2, `{"title": "someone's"}`)
	p.file = undo
	for range 2 {
		wantText(t, p.apply(plan.CodeStale).Error.Message, "title has changed since the plan that this undoes was applied")
	}
	p.wantSent(1)
	wantText(t, p.apply("", "--show").stdout, "this overwrites a later change to title")
	p.apply("")
	p.wantSent(2)
}

func TestAPlanIsAppliedAsTheProfileThatItWasShownFor(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	scripttest.OnPath(t)
	server := newAccountServer(t)
	document, file := accountDocument(t, server.url, server.url, keyScheme), filepath.Join(t.TempDir(), "plan.json")
	as := func(profile string, args ...string) outcome {
		return execute(t, `await api.call("listNotes"); await api.call("createNote")`, append(args, "--profile", profile, "--permit", "*")...)
	}
	for _, profile := range []string{"work", "home"} {
		mustConnect(t, profile+"-key\n", document, "--profile", profile)
	}
	server.take()
	as("work", "script", document, "-", "--plan", file)
	wantText(t, server.take(), "work-key")
	wantText(t, as("home", "apply", document, file).Error.Code, plan.CodeStale)
	wantText(t, as("none", "apply", document, file).Error.Message, "--profile none")
	wantText(t, server.take(), "")
	wantText(t, as("work", "apply", document, file).stdout, `"sent":1`)
	wantText(t, server.take(), "work-key")
	wantText(t, as("home", "apply", document, file).stdout, `"sent":0`)
	wantText(t, server.take(), "")
}
