package typescript_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen/typescript"
	"github.com/tangram-gen/tangram-gen/ir"
)

const teamsAPI = "../../runtime/conformance/tables/teams.yaml"

// TestScopes has one client that is generated with pins, a rule and a hidden field, and one without.
func TestScopes(t *testing.T) {
	dir := webProject(t, "scopes")
	save(t, filepath.Join(dir, "package.json"), `{"type": "module"}`)
	save(t, filepath.Join(dir, "tsconfig.json"), strings.ReplaceAll(read(t, runtimeDir+"/tsconfig.json"), `"src"`, `"."`))
	policy := ir.Policy{Allow: []string{"*"}, Confirmed: []string{"*"}, Scopes: []ir.Scope{{
		Pin:      map[string]ir.Value{"owner": `"acme"`, "repo": `"site"`},
		Unpinned: []string{"Refunds.*"},
		Rules:    []ir.InputRule{{Actions: []string{"Refunds.Create"}, Inputs: map[string]ir.Value{"amount": `{"maximum":50}`}}},
		Hide:     []string{"email"},
	}}}
	generateInto(t, filepath.Join(dir, "pinned"), teamsAPI, typescript.Options{Bare: true, With: typescript.OptionalModules(), Policy: policy})
	generateInto(t, filepath.Join(dir, "plain"), teamsAPI, typescript.Options{Bare: true, With: []string{"query"}})
	run(t, dir, "tsc", "-p", ".")

	t.Run("calls", func(t *testing.T) {
		if out := run(t, dir, "node", "--test", "--test-reporter=tap", "scopes.test.mjs"); strings.Contains(out, "# pass 0") {
			t.Errorf("no test ran:\n%s", out)
		}
	})
	t.Run("the reference lacks pinned parameters", func(t *testing.T) {
		for name, want := range map[string]bool{"plain": true, "pinned": false} {
			if got := strings.Contains(read(t, filepath.Join(dir, name, "reference.md")), "repo: "); got != want {
				t.Errorf("%s gives repo in an example: %v", name, got)
			}
		}
	})
	t.Run("only their users bundle them", func(t *testing.T) {
		for entry, want := range map[string][2]bool{
			`export { createCore } from "./plain/core.ts";`:        {false, false},
			`export { createCore, rules } from "./plain/core.ts";`: {false, true},
			`export { createClient } from "./plain/index.ts";`:     {true, false},
			`export { createCore } from "./pinned/core.ts";`:       {true, true},
		} {
			must(t, os.WriteFile(filepath.Join(dir, "entry.mjs"), []byte(entry), 0o644))
			bundle := run(t, dir, "esbuild", "entry.mjs", "--bundle", "--minify", "--format=esm")
			if got := [2]bool{strings.Contains(bundle, "is pinned to"), strings.Contains(bundle, "a rule says")}; got != want {
				t.Errorf("%s holds pins and rules: %v, want %v", entry, got, want)
			}
		}
	})
}
