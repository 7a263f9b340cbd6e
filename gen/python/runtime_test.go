package python

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

// copyWith returns the sources, by module, of a client's copy for a table that names the given parts.
func copyWith(t *testing.T, parts ...string) map[string]string {
	t.Helper()
	copied, err := copyRuntime(&ir.Table{API: ir.TableAPI{Parts: parts}}, clientModules)
	if err != nil {
		t.Fatal(err)
	}
	sources := map[string]string{}
	for _, f := range copied.put(nil, "copy") {
		sources[strings.TrimSuffix(strings.TrimPrefix(f.Path, "copy/"), ".py")] = string(f.Data)
	}
	return sources
}

func optionalParts() []string {
	return strings.Fields("codec/events codec/mail pager/cursor pager/lastid pager/offset pager/page signer/connector")
}

func TestACopyHoldsOnlyThePartsThatItsTableNames(t *testing.T) {
	plain, full := copyWith(t), copyWith(t, optionalParts()...)
	for _, part := range optionalParts() {
		module := strings.ReplaceAll(part, "/", "_")
		if plain[module] != "" || full[module] == "" {
			t.Errorf("%s has %d bytes where it is not named, and %d where it is", part, len(plain[module]), len(full[module]))
		}
	}
}

func TestAPartThatTheRuntimeLacksIsAnError(t *testing.T) {
	_, err := copyRuntime(&ir.Table{API: ir.TableAPI{Parts: []string{"signer/unknown"}}}, clientModules)
	if err == nil || !strings.Contains(err.Error(), "tangram_runtime/signer/unknown.py") {
		t.Errorf("got %v, want the file to add", err)
	}
}

func TestJoinedModulesDefineEachNameOnce(t *testing.T) {
	definition := regexp.MustCompile(`(?m)^(?:(?:async )?def (\w+)|class (\w+)|([\w, ]+?)(?:: .+)? = )`)
	for module, source := range copyWith(t, optionalParts()...) {
		defined := map[string]bool{}
		for _, match := range definition.FindAllStringSubmatch(regexp.MustCompile(`(?m)^(@overload\n| ).*`).ReplaceAllString(source, ""), -1) {
			for name := range strings.SplitSeq(strings.Join(match[1:], ""), ", ") {
				if defined[name] {
					t.Errorf("%s.py defines %s twice: rename one", module, name)
				}
				defined[name] = true
			}
		}
	}
}

func TestACopyHasNoImportCircle(t *testing.T) {
	sources, relative := copyWith(t, optionalParts()...), regexp.MustCompile(`from \.(\w+) import`)
	var visit func(trail []string)
	visit = func(trail []string) {
		for _, match := range relative.FindAllStringSubmatch(sources[trail[len(trail)-1]], -1) {
			if sources[match[1]] == "" || slices.Contains(trail, match[1]) {
				t.Fatalf("%v imports %s, which is missing or closes a circle", trail, match[1])
			}
			visit(append(trail, match[1]))
		}
		sources[trail[len(trail)-1]] = "checked"
	}
	for module := range sources {
		visit([]string{module})
	}
}
