package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// A rival runs a command in Tangram's SDK and in this program.
type rival struct {
	requests *json.Encoder
	answers  *json.Decoder
	url      string // of a backend that records what it gets
	ours     trace  // of the last comparison

	mu       sync.Mutex
	received []any
	status   int
	reply    string
}

func startRival(t *testing.T) *rival {
	testenv.NotQuick(t, "it runs Pkl hundreds of times")
	usePackages(t)
	t.Setenv("TANGRAM_INSTANCE", "local")
	sdk := exec.CommandContext(t.Context(), filepath.Join(filepath.Dir(testenv.Tool(t, "tangram-app")), "python"), "testdata/sdk.py")
	sdk.Stderr = os.Stderr
	stdin, inErr := sdk.StdinPipe()
	stdout, outErr := sdk.StdoutPipe()
	if err := errors.Join(inErr, outErr, sdk.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sdk.Wait() }) // the test's context has ended it
	r := &rival{requests: json.NewEncoder(stdin), answers: json.NewDecoder(stdout)}
	r.url, _ = countingServer(t, r)
	return r
}

// usePackages puts Pkl on PATH, and gives the test a store of its own.
func usePackages(t *testing.T) {
	ordersPackage(t)
	t.Setenv("TANGRAM_HOME", t.TempDir())
}

func (r *rival) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	query := strings.Split(req.URL.RawQuery, "&")
	slices.Sort(query)
	accept, version := req.Header.Get("Accept"), req.Header.Get("X-Version") // apart, since some calls differ in just these
	for _, name := range []string{"Accept", "X-Version", "User-Agent", "Accept-Encoding", "Connection"} {
		req.Header.Del(name)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.received = append(r.received, map[string]any{
		"route": req.Method + " " + req.URL.EscapedPath(), "query": strings.Join(query, "&"), "body": parsed(string(body)),
		"accept": accept, "version": version, "headers": fmt.Sprint(req.Header),
	})
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_, _ = io.WriteString(w, r.reply)
}

func (r *rival) answerWith(status int, reply string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status, r.reply = status, reply
}

func parsed(text string) (v any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&v) != nil {
		return text
	}
	return v
}

func (r *rival) sdk(t *testing.T, stdin string, args ...string) (status int, stdout string) {
	t.Helper()
	var answer struct {
		Status int
		Stdout string
	}
	if err := errors.Join(r.requests.Encode(map[string]any{"args": args, "stdin": stdin}), r.answers.Decode(&answer)); err != nil {
		t.Fatal(err)
	}
	return answer.Status, answer.Stdout
}

// A trace is all that one run of a command did.
type trace = map[string]any

// observe also takes the files that the command's flags named.
func (r *rival) observe(t *testing.T, status int, stdout string, args []string) trace {
	r.mu.Lock()
	defer r.mu.Unlock()
	seen := trace{"status": status, "envelope": parsed(stdout), "requests": r.received}
	r.received = nil
	for i, flag := range args {
		if flag != "--output" && flag != "--audit-path" {
			continue
		}
		data, err := os.ReadFile(args[i+1])
		if err = errors.Join(err, os.Remove(args[i+1])); err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Fatal(err)
		}
		seen[flag] = string(data)
		if flag == "--audit-path" {
			seen[flag] = parsed(string(data))
		}
	}
	return seen
}

// compare fails unless the two programs differ exactly in the given places, and returns what ours did.
func (r *rival) compare(t *testing.T, stdin string, args []string, deliberate ...string) outcome {
	t.Helper()
	return r.compareWith(t, stdin, args, args, deliberate...)
}

func (r *rival) compareWith(t *testing.T, stdin string, theirArgs, args []string, deliberate ...string) outcome {
	t.Helper()
	status, stdout := r.sdk(t, stdin, theirArgs...)
	theirs := r.observe(t, status, stdout, theirArgs)
	o := execute(t, stdin, args...)
	r.ours = r.observe(t, o.status, o.stdout, args)
	found := differences("", theirs, r.ours)
	expected := func(place string) func(string) bool {
		return func(d string) bool { return strings.HasPrefix(d, "."+place) }
	}
	for _, place := range deliberate {
		if !slices.ContainsFunc(found, expected(place)) {
			t.Errorf("%v %s: the programs now agree on %s", args, stdin, place)
		}
		found = slices.DeleteFunc(found, expected(place))
	}
	if len(found) > 0 {
		t.Errorf("%v %s:\n%s", args, stdin, strings.Join(found, "\n"))
	}
	return o
}

// differences lets our envelopes have more keys, other messages, and more findings that are not errors.
func differences(path string, theirs, ours any) (found []string) {
	switch want := theirs.(type) {
	case map[string]any:
		got, ok := ours.(map[string]any)
		if !ok || len(got) != len(want) && (!strings.HasPrefix(path, ".envelope") || strings.Contains(path, "Schema") || strings.Contains(path, "result")) {
			break
		}
		for key := range want {
			if _, has := got[key]; !has {
				found = append(found, path+"."+key+": we lack it")
			} else if key != "message" && key != "timestamp" && key != "createdAt" {
				found = append(found, differences(path+"."+key, want[key], got[key])...)
			}
		}
		return found
	case json.Number: // one fraction has many spellings
		if got, _ := ours.(json.Number); strings.ContainsAny(string(want), ".e") {
			theirs, _ = want.Float64()
			ours, _ = got.Float64()
		}
	case []any:
		got, _ := ours.([]any)
		for strings.HasSuffix(path, ".findings") && len(got) > len(want) && got[len(got)-1].(map[string]any)["severity"] != "error" {
			got = got[:len(got)-1]
		}
		if len(got) != len(want) || (got == nil) != (want == nil) {
			break
		}
		for i := range want {
			found = append(found, differences(fmt.Sprintf("%s.%d", path, i), want[i], got[i])...)
		}
		return found
	}
	if reflect.DeepEqual(theirs, ours) {
		return nil
	}
	return []string{fmt.Sprintf("%s: Tangram has %.400s and we have %.400s", path, fmt.Sprint(theirs), fmt.Sprint(ours))}
}
