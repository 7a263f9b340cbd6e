package servers

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// A probing is what probe must make of a server.
type probing struct {
	postReads  string   // matches the paths whose POST only reads, if the probe is to accept such reads
	small      bool     // it is tested in every run
	checked    int      // the least number of reads
	mismatches []string // a part of each of some messages; none means that the document is right
	fields     []string // that the typed clients gain
}

type probeReport struct {
	Clean      bool
	Checked    []string
	Unchecked  []struct{ Route, Reason string }
	Findings   []struct{ Message, Pointer string }
	Unrepaired []struct{ Message string }
}

// readsOnly returns the URL of a proxy to the server, which fails the test on any request that is no read.
func (s *server) readsOnly(t *testing.T, postReads string) string {
	base, err := url.Parse(s.url)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: base.Scheme, Host: base.Host})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead && (r.Method != http.MethodPost || postReads == "" || !regexp.MustCompile(postReads).MatchString(r.URL.Path)) {
			t.Errorf("probe sent %s %s", r.Method, r.URL)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return front.URL + base.Path
}

// probe checks that the server's mismatches are found, and that the overlay repairs them for the probe and for clients.
func (s *server) probe(t *testing.T, credentials []string, want probing) {
	t.Run("probe", func(t *testing.T) {
		if !want.small {
			testenv.NeedAll(t)
		}
		w, backend := newWorkspace(t, &server{document: s.document}), s.readsOnly(t, want.postReads)
		run := func(flags ...string) probeReport {
			command := w.command(t, credentials, w.tangramGen("probe", append(flags, "--backend", backend, "--rate", "1000", fmt.Sprint("--accept-likely-reads=", want.postReads != ""))...)...)
			output, err := command.Output()
			var envelope struct{ Data probeReport }
			decodeInto(t, output, &envelope)
			if status := command.ProcessState.ExitCode(); status != min(1, len(envelope.Data.Findings)) {
				t.Fatalf("%v: %s", err, output)
			}
			return envelope.Data
		}
		first := run("--fix", "fixes.yaml")
		found := ""
		for _, f := range first.Findings {
			found += f.Message + "\n"
		}
		t.Logf("%d reads were checked, and %d not:\n%s", len(first.Checked), len(first.Unchecked), found)
		for _, mismatch := range want.mismatches {
			if !strings.Contains(found, mismatch) {
				t.Errorf("it did not find %q", mismatch)
			}
		}
		if len(first.Checked) < want.checked || first.Clean != (want.mismatches == nil) {
			t.Errorf("clean is %t, with %d reads checked", first.Clean, len(first.Checked))
		}
		if second := run("--overlay", "fixes.yaml"); !second.Clean || len(second.Checked) < len(first.Checked) {
			t.Errorf("with the overlay it checked %d reads, and found %v; it had left %v", len(second.Checked), second.Findings, first.Unrepaired)
		}
		w.gainsFields(t, want.fields)
	})
}

func (w *workspace) gainsFields(t *testing.T, fields []string) {
	if len(fields) == 0 {
		return
	}
	generate := func(dir string, flags ...string) {
		w.run(t, nil, w.tangramGen("generate", append(flags, "--go", dir+"/go", "--python", dir+"/python", "--typescript", dir+"/typescript", "--bare")...)...)
	}
	generate("before")
	generate("after", "--overlay", "fixes.yaml")
	for language, declaration := range map[string]string{"go": `json:"NAME[,"]`, "python": `(?m)^ +NAME: `, "typescript": `(?m)^ +(readonly )?NAME\?: `} {
		for _, field := range fields {
			pattern := regexp.MustCompile(strings.Replace(declaration, "NAME", field, 1))
			if countMatches(t, w.path("after/"+language), pattern) <= countMatches(t, w.path("before/"+language), pattern) {
				t.Errorf("the %s client did not gain %s", language, field)
			}
		}
	}
}

func countMatches(t *testing.T, dir string, pattern *regexp.Regexp) (n int) {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(path) != ".md" {
			n += len(pattern.FindAllIndex(readFile(t, path), -1))
		}
		return err
	}))
	return n
}

// ownToken returns the credential variable for the token that plain HTTP uses.
func (s *server) ownToken() []string { return withToken(s.auth[strings.LastIndex(s.auth, " ")+1:]) }
