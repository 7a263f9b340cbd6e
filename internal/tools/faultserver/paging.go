package faultserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

const listsOfEachStyle = 40

// RunWalks sends driver through seeded lists of every paging style, with capped sizes, short and empty
// pages and wrong totals. Each iteration must give exactly the items, or some of the first and then an error.
func RunWalks(t testing.TB, driver *exec.Cmd) {
	t.Helper()
	r, paths := rand.New(rand.NewPCG(seed, 0)), slices.Sorted(maps.Keys(styles))
	var listings []*listing
	var scenarios []*scenario
	for id := range listsOfEachStyle * len(paths) {
		l := randomListing(r, paths[id%len(paths)])
		listings, scenarios = append(listings, l), append(scenarios, &scenario{Request: l.request(id)})
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		id, _ := strconv.Atoi(req.Header.Get("Listing"))
		listings[id].answer(w, positionIn(req))
	}))
	defer server.Close()
	d := start(t, driver)
	defer d.stop()
	d.write(Setup{
		Table: writeListsTable(t, paths), BaseURL: server.URL, Token: token, Credentials: map[string]string{"key": apiKey},
		BackoffMs: 1, Limits: map[string]int{"responseBytes": bodyLimit, "eventBytes": bodyLimit},
	})
	outcomes := d.send(scenarios)
	d.write(map[string]bool{"end": true})
	d.read(new(any))
	for id, l := range listings {
		if problem := l.check(outcomes[id]); problem != "" {
			t.Errorf("%+v: %s", *l, problem)
		}
	}
}

func (l *listing) request(id int) Request {
	input := "{}"
	if l.asked > 0 {
		input = fmt.Sprintf(`{"limit": %d}`, l.asked)
	}
	return Request{ID: id, Ref: l.path, Input: []byte(input), Headers: map[string]string{"Listing": strconv.Itoa(id)}, TimeoutMs: 60_000, Items: true}
}

func (l *listing) check(got Outcome) string {
	var rows []row
	_ = json.Unmarshal(got.Result, &rows) // a missing result has none
	for i, item := range rows {
		if item.ID != fmt.Sprint("r", i) {
			return fmt.Sprintf("item %d is %s", i, item.ID)
		}
	}
	switch {
	case got.Error == "" && len(rows) != l.rows:
		return fmt.Sprintf("it ended in silence after %d items", len(rows))
	case got.Error != "" && l.mustSucceed():
		return got.Message
	}
	return ""
}

// positionIn returns the one input of a request that says which page it wants.
func positionIn(req *http.Request) string {
	var body struct {
		Offset            json.Number
		ExclusiveStartKey struct{ At string }
	}
	_ = json.NewDecoder(req.Body).Decode(&body) // a GET has none
	position := cmp.Or(string(body.Offset), body.ExclusiveStartKey.At)
	for name := range req.URL.Query() {
		if name != "limit" && name != "api_key" {
			position = req.URL.Query().Get(name)
		}
	}
	return position
}

// writeListsTable lowers a document of the styles, so that the loader's part in paging is tested too.
func writeListsTable(t testing.TB, paths []string) string {
	document := "openapi: 3.1.0\ninfo: {title: Lists, version: '1'}\nsecurity: [{bearer: [], key: []}]\n" +
		"components: {securitySchemes: {bearer: {type: http, scheme: bearer}, key: {type: apiKey, in: query, name: api_key}}}\npaths:\n"
	for _, path := range paths {
		document += styles[path].describe(path)
	}
	source := filepath.Join(t.TempDir(), "lists.yaml")
	if err := os.WriteFile(source, []byte(document), 0o600); err != nil {
		t.Fatal(err)
	}
	g, findings := loader.Load(t.Context(), source, loader.Options{})
	if g == nil {
		t.Fatal(findings.Err())
	}
	if err := os.WriteFile(source+".json", g.Table(ir.Policy{}).JSON(), 0o600); err != nil {
		t.Fatal(err)
	}
	return source + ".json"
}

func (s style) describe(path string) string {
	inputs := "requestBody: {content: {application/json: {schema: {properties: {" + s.inputs + "}}}}}"
	if s.method == "get" {
		parameter := regexp.MustCompile(`(\w+): (\{.*?\}|[SI])`)
		inputs = "parameters: [" + parameter.ReplaceAllString(s.inputs, "{name: $1, in: query, schema: $2}") + "]"
	}
	text := fmt.Sprintf("  /%s: {%s: {operationId: %[1]s, %[3]s, responses: {200: {description: '', headers: {%s}, content: {application/json: {schema: %s}}}}}}\n",
		path, s.method, inputs, s.headers, s.result)
	types := strings.NewReplacer("L", "{type: array, items: {properties: {id: {type: string}}}}", "S", "{type: string}", "I", "{type: integer}", "B", "{type: boolean}")
	return regexp.MustCompile(`: [LSIB]\b`).ReplaceAllStringFunc(text, types.Replace)
}
