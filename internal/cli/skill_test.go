package cli

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/project/targets"
)

func mustFailWith(t *testing.T, status int, code string, args ...string) {
	t.Helper()
	if o := execute(t, "", args...); o.status != status || o.Error.Code != code {
		t.Errorf("%v: want exit %d and %s, got exit %d: %s", args, status, code, o.status, o.stdout)
	}
}

func mustDo(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func librarySkill(t *testing.T) (dir, digest string) {
	dir = filepath.Join(t.TempDir(), "library")
	mustExecute(t, "generate", libraryDocument(t), "--skill", dir)
	return dir, mustExecute(t, "verify", dir).Data["digest"].(string)
}

func TestADigestCatchesEveryRewrite(t *testing.T) {
	dir, digest := librarySkill(t)
	files := folderContents(t, dir)
	put := func(name, text string) { mustDo(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)) }
	sum := func(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }
	const lock, forged = "skill.lock.json", "print('all is well')\n"
	for name, original := range files {
		mustDo(t, os.Remove(filepath.Join(dir, name)))
		mustFailWith(t, 3, "capability_graph_stale", "verify", dir)
		put(name, forged)
		mustFailWith(t, 3, "capability_graph_stale", "verify", dir)
		if name != lock {
			put(lock, strings.Replace(files[lock], sum(original), sum(forged), 1))
			mustExecute(t, "verify", dir) // the lock alone cannot tell
			mustFailWith(t, 3, "capability_graph_stale", "verify", dir, "--digest", digest)
		}
		put(name, original)
		put(lock, files[lock])
	}
	mustExecute(t, "verify", dir+"/", "--digest", digest)
	put("scripts/json.py", "")
	mustFailWith(t, 3, "capability_graph_stale", "verify", dir, "--digest", digest)
	mustDo(t, os.Rename(filepath.Join(dir, lock), filepath.Join(dir, "tangram-gen.lock")))
	mustFailWith(t, 3, "capability_graph_stale", "verify", dir, "--digest", digest)
}

func TestADigestIsOfTheFolderNamed(t *testing.T) {
	dir, digest := librarySkill(t)
	mustExecute(t, "verify", filepath.Dir(dir))
	mustFailWith(t, 3, "capability_graph_stale", "verify", filepath.Dir(dir), "--digest", digest)
	mustFailWith(t, 2, "invalid_arguments", "verify", dir, "--digest", "")
	mustFailWith(t, 2, "invalid_arguments", "verify", dir+"-missing")
}

func TestVerifyCoversEveryTargetUnderOut(t *testing.T) {
	out := t.TempDir()
	mustExecute(t, "generate", libraryDocument(t), "--out", out, "--docs", filepath.Join(out, "site"))
	if locks := mustExecute(t, "verify", out).Data["locks"].([]any); len(locks) != len(targets.All(targets.Options{})) {
		t.Errorf("verified %v", locks)
	}
	dir, _ := librarySkill(t)
	if !maps.Equal(folderContents(t, filepath.Join(out, "skills", "library")), folderContents(t, dir)) {
		t.Error("the skill under --out differs from the one that --skill writes")
	}
	mustDo(t, os.Remove(filepath.Join(out, "mcp", "tools.json")))
	mustFailWith(t, 3, "capability_graph_stale", "verify", out)
}

func TestSkillGenerate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "somewhere")
	args := []string{"skill", "generate", ordersPackage(t), "--output", dir, "--name", "My Orders!"}
	o := mustExecute(t, args...)
	files := folderContents(t, dir)
	if o.Data["skill"] != dir || o.Data["authority"] == "" || o.Data["bindings"].(float64) < 2 ||
		!strings.Contains(files["skill.lock.json"], o.Data["packageDigest"].(string)) {
		t.Error(o.stdout)
	}
	if !strings.HasPrefix(files["SKILL.md"], "---\nname: \"my-orders\"\n") || !strings.Contains(o.stderr, `rename it to "my-orders" [skill.folder]`) {
		t.Errorf("%.60s\n%s", files["SKILL.md"], o.stderr)
	}
	if strings.Contains(files["assets/call-table.json"], "my-orders") {
		t.Error("--name renamed the API")
	}
	mustFailWith(t, 2, "invalid_arguments", args...)
	mustFailWith(t, 2, "invalid_arguments", "skill", "generate", libraryDocument(t), "--output", dir+"2", "--name", "!")
	mustFailWith(t, 2, "invalid_arguments", "skill", "generate", libraryDocument(t))
}

func TestSearchCommand(t *testing.T) {
	results := mustExecute(t, "search", libraryDocument(t), "borrow", "books", "--limit", "1").Data["results"].([]any)
	if len(results) != 1 || results[0].(map[string]any)["ref"] != "Books.Borrow" {
		t.Error(results)
	}
	mustFailWith(t, 2, "invalid_arguments", "search", libraryDocument(t))
	mustFailWith(t, 2, "invalid_arguments", "search", libraryDocument(t), "books", "--limit", "-1")
}

func TestASkillsFolderIsRelativeToIt(t *testing.T) {
	document := libraryDocument(t)
	t.Chdir(t.TempDir())
	configuration, _ := filepath.Abs("tangram-gen.yaml")
	text := fmt.Sprintf("sources:\n  library:\n    source: %q\n    skill: {dir: configured/library, files: work}\n", document)
	if err := os.WriteFile(configuration, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	mustExecute(t, "generate", "--config", configuration)
	mustExecute(t, "generate", document, "--skill", "flagged/library", "--skill-files", "work")
	for _, dir := range []string{"configured", "flagged"} {
		if policy, err := os.ReadFile(dir + "/library/assets/policy.json"); !strings.Contains(string(policy), `"files":"../../work"`) {
			t.Errorf("%s: %s, %v", dir, policy, err)
		}
	}
}
