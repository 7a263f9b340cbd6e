// Package layout tests who may import whom, as docs/architecture.md lays it out.
package layout

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/tangram-gen/tangram-gen/"

// rules gives each folder of the product what it may import, besides itself and what
// [allowed] opens to many. "x/..." is a package and all below it. The deepest folder decides.
var rules = map[string]string{
	"cmd/tangram-gen":     "internal/cli",
	"cmd/tangram-gateway": "internal/cli/gateway",
	"runtime":             "",
	"ir":                  "",
	"loader":              "",
	"gen":                 "runtime",
	"gen/model":           "",
	"internal/cli":        "loader/... gen/... internal/...",
	"internal/project":    "loader/... gen/...",
	"internal/agent":      "gen/model",
	"internal/mcp":        "internal/agent/... internal/signin/...",
	"internal/gateway":    "internal/agent/... internal/signin/... internal/mcp loader/...",
	"internal/mock":       "loader/tree",
	"mock":                "loader internal/mock/...",
	"internal/signin":     "",
	"internal/probe":      "loader/... internal/agent",
	"internal/app":        "loader/... internal/agent/...",
}

// helpers import nothing of ours.
var helpers = []string{"internal/atomicfile", "internal/errtype", "internal/home", "internal/loopback", "internal/parallel", "internal/readlog", "internal/secretref", "internal/tlsfiles"}

func matches(patterns, pkg string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		folder, below := strings.CutSuffix(pattern, "/...")
		return pkg == folder || below && strings.HasPrefix(pkg, folder+"/")
	})
}

// isProduct reports whether pkg is for users. A package named "…test" supports tests.
func isProduct(pkg string) bool {
	return !matches("bench/... docs/... examples/... golden/... internal/tools/... runtime/conformance/...", pkg) &&
		(!strings.HasSuffix(pkg, "test") || matches("runtime/...", pkg))
}

// folderOf returns the key of pkg's rule, or "".
func folderOf(pkg string) (folder string) {
	for key := range rules {
		if matches(key+"/...", pkg) && len(key) > len(folder) {
			folder = key
		}
	}
	return folder
}

func allowed(pkg, imported string) bool {
	folder := folderOf(pkg)
	switch {
	case folder == "" || !isProduct(imported):
		return false
	case matches(folder+"/... "+rules[folder], imported):
		return true
	case matches("cmd/... runtime/...", pkg):
		return false
	}
	return matches("ir/...", imported) || slices.Contains(helpers, imported) || matches("internal/...", pkg) && matches("runtime/...", imported)
}

// list returns the lines of go list for one system.
func list(t *testing.T, system string, args ...string) []string {
	t.Helper()
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "GOOS="+system), t.Output()
	out, err := cmd.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list %s: %v", args, err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestImportsFollowTheLayout(t *testing.T) {
	for _, system := range []string{"linux", "windows"} {
		t.Run(system, func(t *testing.T) {
			for _, line := range list(t, system, "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...") {
				paths := strings.Fields(line)
				if pkg := strings.TrimPrefix(paths[0], module); isProduct(pkg) {
					checkImports(t, pkg, paths[1:])
				}
			}
		})
	}
}

func checkImports(t *testing.T, pkg string, imports []string) {
	if folderOf(pkg) == "" && !slices.Contains(helpers, pkg) {
		t.Errorf("%s has no rule; give it one here and in docs/architecture.md", pkg)
		return
	}
	for _, path := range imports {
		imported, ours := strings.CutPrefix(path, module)
		host, _, _ := strings.Cut(path, "/")
		if ours && !allowed(pkg, imported) || !ours && matches("runtime/tangram/...", pkg) && strings.Contains(host, ".") {
			t.Errorf("%s may not import %s", pkg, imported)
		}
	}
}

func TestTheRulesRefuse(t *testing.T) {
	for _, pair := range [][2]string{
		{"ir/search", "gen/model"}, {"runtime/tangram", "ir"}, {"runtime/tangram", "internal/parallel"}, {"gen/python", "runtime/tangram"},
		{"gen/model", "gen"}, {"cmd/tangram-gen", "ir"}, {"internal/gateway/consent", "gen/mcp"}, {"internal/app", "examples/todo"},
		{"internal/cli", "internal/tools/testenv"}, {"internal/cli", "loader/manifest/manifesttest"}, {"internal/home", "ir"},
	} {
		if allowed(pair[0], pair[1]) {
			t.Errorf("%s may import %s", pair[0], pair[1])
		}
	}
}

// A go:generate line compiles no database and no engine for scripts, and the gateway generates nothing.
func TestProgramsLinkOnlyWhatTheyNeed(t *testing.T) {
	isBackEnd := func(pkg string) bool { return strings.HasPrefix(pkg, "gen/") && pkg != "gen/model" }
	isHeavy := func(pkg string) bool {
		return matches("database/sql modernc.org/... github.com/jackc/... github.com/tdewolff/... internal/gateway/...", pkg)
	}
	for program, unwanted := range map[string]func(string) bool{"tangram-gen": isHeavy, "tangram-gateway": isBackEnd} {
		for _, path := range list(t, "linux", "-deps", module+"cmd/"+program) {
			if unwanted(strings.TrimPrefix(path, module)) {
				t.Errorf("%s links %s", program, path)
			}
		}
	}
}
