package signin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestATokenBelongsToItsURLAndItsFirst(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	for _, step := range []struct{ url, first, wantKept, next string }{
		{"https://a.test", "one", "", "two"},
		{"https://a.test", "one", "two", "three"},
		{"https://b.test", "one", "", "one"},
		{"https://a.test", "other", "", "other"},
		{"https://a.test", "one", "three", "three"},
	} {
		err := KeepRefreshToken(t.Context(), step.url, step.first, func(kept string) string {
			if kept != step.wantKept {
				t.Errorf("%+v: kept %q", step, kept)
			}
			return step.next
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestWithoutAFolderOnlyARotationFails(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TANGRAM_HOME", file)
	if err := KeepRefreshToken(t.Context(), "https://a.test", "one", func(string) string { return "one" }); err != nil {
		t.Errorf("a token that stays: %v", err)
	}
	err := KeepRefreshToken(t.Context(), "https://a.test", "one", func(string) string { return "two" })
	if err == nil || !strings.Contains(err.Error(), "TANGRAM_HOME") {
		t.Errorf("a token that is replaced: %v", err)
	}
}
