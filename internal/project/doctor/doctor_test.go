//go:build unix

package doctor

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	for script, want := range map[string]Status{
		"": Missing, "echo Python 3.10.0rc1": OK, "echo Python 3.9.18": TooOld, "echo Python 2.7.18 >&2": TooOld, "echo 3.12; exit 1": Broken,
	} {
		dir := t.TempDir()
		t.Setenv("PATH", dir)
		if script != "" {
			if err := os.WriteFile(filepath.Join(dir, "python"), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		if r := Programs[1].Check(t.Context()); r.Status != want || (r.Remedy == "") != (want == OK) {
			t.Errorf("%q: %+v", script, r)
		}
	}
}

func TestInstallTakesOnlyThePinnedBytes(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	t.Setenv("PATH", t.TempDir())
	const program = "#!/bin/sh\necho Pkl " + PklVersion + "\n"
	routes := http.NewServeMux()
	routes.HandleFunc("/"+PklVersion+"/pkl-linux-amd64", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, program) })
	server := httptest.NewServer(routes)
	defer server.Close()

	pinned, _ := ReleaseFor("linux/amd64")
	for release, want := range map[Release]string{pinned: "not the pinned " + pinned.SHA256, {File: "gone"}: "404"} {
		err := release.Install(t.Context(), server.URL)
		if left, _ := os.ReadDir(filepath.Dir(PklPath())); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("%v, leaving %v", err, left)
		}
	}
	if r := Programs[0].Check(t.Context()); !r.Fixable() {
		t.Errorf("%+v", r)
	}
	if err := (Release{pinned.File, fmt.Sprintf("%x", sha256.Sum256([]byte(program)))}).Install(t.Context(), server.URL+"/"); err != nil {
		t.Fatal(err)
	}
	if r := Programs[0].Check(t.Context()); r.Status != OK || r.Version != PklVersion {
		t.Errorf("%+v", r)
	}
	if _, err := ReleaseFor("windows/amd64"); err == nil {
		t.Error("a platform without a checksum has a release")
	}
}
