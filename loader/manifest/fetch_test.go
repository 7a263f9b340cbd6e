package manifest_test

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tangram-gen/tangram-gen/loader/manifest"
)

// A registry publishes one Pkl package, whose manifest.pkl is not ours.
type registry struct {
	uri, checksum string // the uri lacks its scheme and version
	requests      atomic.Int32
	options       manifest.Options
}

func publish(t *testing.T, name string) *registry {
	t.Helper()
	r := &registry{options: options(t)}
	content := zipOf(t, entry{"manifest.pkl", `TANGRAM_OS_GROUP_NAME = "from the registry"`})
	var metadata []byte
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		if strings.HasSuffix(request.URL.Path, ".zip") {
			_, _ = w.Write(content)
		} else {
			_, _ = w.Write(metadata)
		}
	}))
	t.Cleanup(server.Close)
	r.uri = server.Listener.Addr().String() + "/" + name
	metadata = fmt.Appendf(nil, `{"name": %q, "packageUri": "package://%s@1.0.0", "version": "1.0.0", "dependencies": {},
		"packageZipUrl": "%s/a.zip", "packageZipChecksums": {"sha256": "%x"}}`, name, r.uri, server.URL, sha256.Sum256(content))
	r.checksum = fmt.Sprintf("%x", sha256.Sum256(metadata))

	ca := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	r.options.Pkl = wrapper(t, fmt.Sprintf(`[ "$1" = download-package ] && set -- "$@" --ca-certificates %q`, ca))
	return r
}

// user writes a package that takes its description from the dependency.
func (r *registry) user(t *testing.T, checksum string) string {
	t.Helper()
	return notesWith(t,
		"manifests/PklProject", fmt.Sprintf(`amends "pkl:Project" dependencies { ["dep"] { uri = "package://%s@1.0.0" } }`, r.uri),
		"manifests/PklProject.deps.json", fmt.Sprintf(`{"schemaVersion": 1, "resolvedDependencies": {"package://%s@1":
			{"type": "remote", "uri": "projectpackage://%[1]s@1.0.0", "checksums": {"sha256": %q}}}}`, r.uri, checksum),
		"manifests/app.pkl", `manifestSpecVersion = "v1" group = "a" name = "b" version = "1" appType = "App"
			description = import("@dep/manifest.pkl").TANGRAM_OS_GROUP_NAME`,
		"manifests/api/resources.pkl", "types = List()",
		"manifests/api/spec.pkl", `backend { serviceName = "b"; port = 1 }`)
}

func TestPinnedSchema(t *testing.T) {
	r := publish(t, "tangram-app-manifest")
	pinned, other := r.user(t, r.checksum), r.user(t, strings.Repeat("0", 64))
	for _, step := range []struct {
		name, dir      string
		fetch, builtIn bool
		requests       int32
	}{
		{"offline", pinned, false, true, 0},
		{"fetching", pinned, true, false, 2},
		{"cached", pinned, false, false, 0},
		{"fetching again", pinned, true, false, 0},
		{"cached with another checksum", other, false, true, 0},
	} {
		r.options.Fetch = step.fetch
		pkg, findings := manifest.Load(t.Context(), step.dir, r.options)
		if pkg == nil {
			t.Fatalf("%s: %v", step.name, findings.Err())
		}
		ours, noted := pkg.Graph.Package.Description == "ai.tangram-os", strings.Contains(fmt.Sprint(findings), "pkl.builtin_schema")
		if requests := r.requests.Swap(0); ours != step.builtIn || noted != step.builtIn || requests != step.requests {
			t.Errorf("%s: our schema %v, noted %v, %d requests", step.name, ours, noted, requests)
		}
	}
}

func TestOtherRemoteDependency(t *testing.T) {
	r := publish(t, "helpers")
	dir := r.user(t, r.checksum)
	wantText(t, failure(t, dir, r.options), "not in Pkl's cache")
	if n := r.requests.Load(); n != 0 {
		t.Errorf("%d requests without Fetch", n)
	}
	r.options.Fetch = true
	wantText(t, failure(t, r.user(t, strings.Repeat("0", 64)), r.options), "could not be fetched")
	if pkg, findings := manifest.Load(t.Context(), dir, r.options); pkg == nil {
		t.Error(findings.Err())
	}
}
