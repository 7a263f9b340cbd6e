package home

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestPath(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, c := range []struct{ own, user, want string }{
		{dir, "other", filepath.Join(dir, "a", "b")},
		{"near", "", filepath.Join(dir, "near", "a", "b")},
		{"", dir, filepath.Join(dir, ".tangram", "a", "b")},
		{"", "", ""},
	} {
		t.Setenv("TANGRAM_HOME", c.own)
		t.Setenv("HOME", c.user)
		t.Setenv("USERPROFILE", c.user)
		got, err := Path("a", "b")
		if advises := err != nil && strings.Contains(err.Error(), "set TANGRAM_HOME"); got != c.want || advises != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
