package agreement

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// An xmlDrawer draws documents from the names that the table zoo.json has, and some that it lacks.
type xmlDrawer struct{ *rand.Rand }

func (d xmlDrawer) oneOf(choices string) string {
	all := strings.Split(choices, "|")
	return all[d.IntN(len(all))]
}

func (d xmlDrawer) text(more string) (text string) {
	for range d.IntN(3) {
		text += d.oneOf("a|7|-0.50|+1e2|true| |\t|\r\n|\r|é|😀|>|]]|&amp;|&lt;|&quot;|&#10;|&#13;|&#x1F600;" + more)
	}
	return text
}

func (d xmlDrawer) element(name string, depth int) string {
	start := "<" + name
	for _, attribute := range []string{"id", "unit", "sizes", "v:code", "other"} {
		if quote := d.oneOf(`"|'`); d.IntN(6) == 0 {
			start += d.oneOf(" |\n|\t ") + attribute + d.oneOf("=| = ") + quote + d.text("") + quote
		}
	}
	start += d.oneOf(`||||| xmlns="urn:zoo"| xmlns:v="urn:vet"| xmlns="urn:vet"| xsi:nil="true"| `)
	inside := d.text("|<![CDATA[<&\r\n]]>|<!-- c -->|<?p i?>")
	if depth > 0 && d.IntN(4) > 0 {
		inside = ""
		for range d.IntN(5) {
			child := d.oneOf("name|v:name|NAME|tame|weight|born|tags|tag|meal|meals|counts|key|value|cage|story|parent|x|Keepers|member|Age|Shift|Cat|lives")
			inside += d.element(child, depth-1-d.IntN(2)) + d.oneOf("||||\n |t")
		}
	}
	if inside == "" && d.IntN(2) == 0 {
		return start + "/>"
	}
	return start + ">" + inside + "</" + name + d.oneOf(">|>| >")
}

// document damages one in three, at one place.
func (d xmlDrawer) document(root string) string {
	text := []rune(d.element(d.oneOf(root+"|"+root+"|"+root+"|other"), 3))
	if at := 1 + d.IntN(len(text)-1); d.IntN(3) == 0 {
		text = []rune(string(text[:at]) + d.oneOf("<|&|\x01|</x>|<x>|]]>|&#1;|&x;|<!x>") + string(text[min(len(text), at+d.IntN(2)):]))
	}
	return d.oneOf(`|<?xml version="1.0"?>|`+"\n|<!-- c -->|<!DOCTYPE a>") + string(text) + d.oneOf("|\n|<!-- c -->")
}

// Go's answers become vectors for the others. So encoding/xml, expat and TypeScript's own parser must agree.
func TestTheRuntimesReadXMLAlike(t *testing.T) {
	runtimes, dir := filepath.Join(testenv.Root(t), "runtime"), t.TempDir()
	compiled := compileTypeScript(t, runtimes)
	table, err := os.ReadFile("../tables/zoo.json")
	if err != nil {
		t.Fatal(err)
	}
	vectors, _ := json.Marshal(map[string]any{
		"table": "zoo.table", "options": map[string]any{"policy": map[string]any{"allow": []string{"*"}, "confirmed": []string{"*"}}},
		"calls": drawXMLVectors(t, tangram.NewTable(string(table))),
	})
	for name, data := range map[string][]byte{"zoo.table": table, "drawn.json": vectors} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	env := []string{"TANGRAM_EXTRA_VECTORS=" + filepath.Join(dir, "drawn.json"), "TANGRAM_RUNTIME_DIST=" + compiled}
	for passed, command := range map[string][]string{
		fmt.Sprint(*documents, " passed"): {testenv.Tool(t, "pytest"), "-q", "-p", "no:cacheprovider", "python/tests/test_conformance.py", "-k", "drawn"},
		fmt.Sprint("pass ", *documents+1): {testenv.Tool(t, "node"), "--test-name-pattern=drawn", "typescript/test/conformance.test.mjs"},
	} {
		if output := testenv.Run(t, runtimes, env, command[0], command[1:]...); !strings.Contains(output, passed) {
			t.Errorf("%s does not say %q:\n%s", command[0], passed, output)
		}
	}
}

func drawXMLVectors(t *testing.T, table *tangram.Table) (vectors []map[string]any) {
	d, read := xmlDrawer{rand.New(rand.NewPCG(*seed, 0))}, 0
	for i := range *documents {
		c := [][4]string{
			{"Zoo.Get", "/animal", "animal", "{}"}, {"Zoo.Get", "/animal", "animal", "{}"},
			{"Zoo.Keepers", "/keepers", "KeepersResult", "{}"}, {"Zoo.Pets", "/pets", "pets", `{"body":[]}`},
		}[i%4]
		body := d.document(c[2])
		answer := tangram.WithMiddleware(func(*http.Request, func(*http.Request) (*http.Response, error)) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/xml"}}, Body: io.NopCloser(strings.NewReader(body))}, nil
		})
		vector := map[string]any{
			"name": fmt.Sprintf("drawn %d %q", i, body), "ref": c[0], "input": json.RawMessage(c[3]),
			"requests":  []any{map[string]any{"url": "https://zoo.test" + c[1]}},
			"responses": []any{map[string]any{"status": 200, "headers": map[string]string{"Content-Type": "text/xml"}, "body": body}},
		}
		result, err := tangram.NewClient(table, answer, tangram.WithPolicy(tangram.AllowAll())).Call(t.Context(), c[0], json.RawMessage(c[3]))
		if err == nil {
			vector["result"], read = result, read+1
		} else {
			vector["error"] = map[string]string{"code": tangram.CodeOf(err)}
		}
		vectors = append(vectors, vector)
	}
	if read < len(vectors)/4 || read > 3*len(vectors)/4 {
		t.Errorf("the draw is lopsided: %d of %d documents were read", read, len(vectors))
	}
	return vectors
}
