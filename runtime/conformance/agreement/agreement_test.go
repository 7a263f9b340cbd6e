// Package agreement draws schemas and values, and demands the same verdict and
// the same request from the three runtimes.
package agreement

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"math/rand/v2"
	"mime"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of the draw")
	documents = flag.Int("documents", 500, "how many documents to draw, each with six inputs")
)

type call struct {
	Table json.RawMessage `json:"table"`
	Ref   string          `json:"ref"`
	Input json.RawMessage `json:"input"`
}

// An answer is a refusal or a request.
type answer struct {
	Error       string
	Failures    []struct{ Path, Code string }
	Method, URL string
	Headers     map[string]string
	Body        string
}

// comparable removes what is each runtime's own: the multipart boundary and its name.
func (a answer) comparable() answer {
	if _, parameters, _ := mime.ParseMediaType(a.Headers["content-type"]); parameters["boundary"] != "" {
		a.Body = strings.ReplaceAll(a.Body, parameters["boundary"], "BOUNDARY")
		a.Headers["content-type"] = strings.ReplaceAll(a.Headers["content-type"], parameters["boundary"], "BOUNDARY")
	}
	for _, own := range []string{"user-agent", "accept-encoding", "content-length"} {
		delete(a.Headers, own)
	}
	return a
}

func (a *answer) RoundTrip(r *http.Request) (*http.Response, error) {
	a.Method, a.URL, a.Headers = r.Method, r.URL.String(), map[string]string{}
	for name := range r.Header {
		a.Headers[strings.ToLower(name)] = r.Header.Get(name)
	}
	if r.Body != nil {
		body, _ := io.ReadAll(r.Body)
		a.Body = string(body)
	}
	return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody, Request: r}, nil
}

func answerOfGo(t *testing.T, c call) (a answer) {
	client := tangram.NewClient(tangram.NewTable(string(c.Table)), tangram.WithBaseURL("http://127.0.0.1:1"),
		tangram.WithPolicy(tangram.AllowAll()), tangram.WithHTTPClient(&http.Client{Transport: &a}))
	_, err := client.Call(t.Context(), c.Ref, c.Input)
	if refusal, ok := errtype.As[*tangram.InputError](err); ok {
		for _, f := range refusal.Failures {
			a.Failures = append(a.Failures, struct{ Path, Code string }{f.Path, f.Code})
		}
	} else if tangram.CodeOf(err) == tangram.CodePolicyDenied {
		a.Error = tangram.CodePolicyDenied
	} else if err != nil {
		t.Fatalf("%s: %v", c.Input, err)
	}
	return a.comparable()
}

func draw(t *testing.T) []call {
	d := drawer{rand.New(rand.NewPCG(*seed, 0))}
	var calls []call
	for range *documents {
		document, input := d.operation()
		text, _ := json.Marshal(document)
		g, findings := loader.Load(t.Context(), "-", loader.Options{Stdin: bytes.NewReader(text)})
		if g == nil {
			t.Fatalf("%s: %v", text, findings)
		}
		for range 6 {
			value, _ := json.Marshal(input())
			calls = append(calls, call{g.Table(ir.Policy{}).JSON(), "op", value})
		}
	}
	return calls
}

// compileTypeScript returns the folder of the compiled runtime.
func compileTypeScript(t *testing.T, runtimes string) string {
	compiled := t.TempDir()
	testenv.Run(t, runtimes, nil, testenv.Tool(t, "tsc"), "-p", "typescript", "--outDir", compiled)
	if err := os.WriteFile(filepath.Join(compiled, "package.json"), []byte(`{"type": "module"}`), 0o644); err != nil {
		t.Fatal(err)
	}
	return compiled
}

func TestTheRuntimesAgree(t *testing.T) {
	calls := draw(t)
	var want []answer
	sent := 0
	for _, c := range calls {
		want = append(want, answerOfGo(t, c))
		if want[len(want)-1].Method != "" {
			sent++
		}
	}
	if sent < len(calls)/4 || sent > 3*len(calls)/4 {
		t.Errorf("the draw is lopsided: %d of %d calls were sent", sent, len(calls))
	}
	compareWithOthers(t, calls, want)
}

// compareWithOthers demands of Python and TypeScript the answers that Go gave.
func compareWithOthers(t *testing.T, calls []call, want []answer) {
	runtimes := filepath.Join(testenv.Root(t), "runtime")
	compiled := compileTypeScript(t, runtimes)
	var lines bytes.Buffer
	for _, c := range calls {
		if err := json.NewEncoder(&lines).Encode(c); err != nil {
			t.Fatal(err)
		}
	}
	for name, driver := range map[string]*exec.Cmd{
		"python":     exec.Command(testenv.Tool(t, "python3"), "-B", filepath.Join(runtimes, "python", "tests", "driver.py")),
		"typescript": exec.Command(testenv.Tool(t, "node"), filepath.Join(runtimes, "typescript", "test", "driver.mjs")),
	} {
		t.Run(name, func(t *testing.T) {
			driver.Stdin, driver.Stderr = bytes.NewReader(lines.Bytes()), os.Stderr
			driver.Env = append(os.Environ(), "TANGRAM_RUNTIME_DIST="+compiled)
			output, err := driver.Output()
			if err != nil {
				t.Fatal(err)
			}
			compare(t, calls, want, json.NewDecoder(bytes.NewReader(output)))
		})
	}
}

func compare(t *testing.T, calls []call, want []answer, answers *json.Decoder) {
	differences := 0
	for i, c := range calls {
		var got answer
		if err := answers.Decode(&got); err != nil {
			t.Fatalf("answer %d: %v", i, err)
		}
		got = got.comparable()
		if !reflect.DeepEqual(got, want[i]) {
			differences++
			if differences <= 5 {
				_, entry, _ := strings.Cut(string(c.Table), `"inputs":`)
				t.Errorf("input %s\n got %+v\n  Go %+v\n for %s", c.Input, got, want[i], entry)
			}
		}
	}
	if differences > 0 {
		t.Errorf("%d of %d calls differ", differences, len(calls))
	}
}
