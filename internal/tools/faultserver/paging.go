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

// A style is one way in which servers page, and the part of a document that describes it.
type style struct {
	method, inputs, result, headers string
	by                              string // "cursor", "offset", "page", "id", or "" where there is no way on
	// write returns the body and sets the headers.
	write func(p part, h http.Header) any
}

// A part is what a server knows as it answers for one page.
type part struct {
	items  []row
	next   string // "" on the last page
	url    string // of the next page
	total  any    // nil if the server gives none
	number int
}

type row struct {
	ID    string `json:"id"`
	Views int    `json:"views,omitempty"` // changes between requests
}

type object = map[string]any

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func setIf(h http.Header, name string, value any) {
	if value != nil {
		h.Set(name, fmt.Sprint(value))
	}
}

// styles are keyed by their path. In their schemas, L is the list, S a string, I an integer and B a boolean.
var styles = map[string]style{
	"nested": {"get", "cursor: S, limit: I", "{properties: {data: L, context: {properties: {at: {properties: {next_cursor: S}}}}}}", "", "cursor",
		func(p part, _ http.Header) any {
			return object{"data": p.items, "context": object{"at": object{"next_cursor": orNull(p.next)}}}
		}},
	"undeclared": {"get", "cursor: S, limit: I", "{properties: {ok: B}}", "", "cursor",
		func(p part, _ http.Header) any {
			return object{"ok": true, "rows": p.items, "response_metadata": object{"next_cursor": p.next}, "total": p.total}
		}},
	"held": {"get", "offset: {type: string, description: A token.}, limit: I", "{properties: {data: L}}", "", "cursor",
		func(p part, _ http.Header) any {
			if p.next == "" {
				return object{"data": p.items, "next_page": nil}
			}
			return object{"data": p.items, "next_page": object{"offset": p.next, "uri": p.url}}
		}},
	"scan": {"post", "ExclusiveStartKey: {type: object}, limit: I", "{properties: {Items: L, LastEvaluatedKey: {type: object}}}", "", "cursor",
		func(p part, _ http.Header) any {
			if p.next == "" {
				return object{"Items": p.items}
			}
			return object{"Items": p.items, "LastEvaluatedKey": object{"at": p.next}}
		}},
	"continued": {"get", "continuation: S, limit: I", "L", "X-Continuation: {}", "cursor",
		func(p part, h http.Header) any { setIf(h, "X-Continuation", orNull(p.next)); return p.items }},
	"url": {"get", "limit: I", "{properties: {count: I, next: S, previous: S, results: L}}", "", "cursor",
		func(p part, _ http.Header) any {
			return object{"results": p.items, "next": orNull(p.url), "count": p.total}
		}},
	"link": {"get", "limit: I", "L", "Link: {}", "cursor",
		func(p part, h http.Header) any {
			setIf(h, "X-Total-Count", p.total)
			if p.url != "" {
				h.Set("Link", "<"+p.url+">; rel=next")
			}
			return p.items
		}},
	"header": {"get", "_token: S, limit: I", "{properties: {data: L}}", "", "cursor",
		func(p part, h http.Header) any { setIf(h, "Next-Page", orNull(p.url)); return object{"data": p.items} }},
	"after": {"get", "starting_after: S, limit: I", "{properties: {data: L, has_more: B}}", "", "id",
		func(p part, _ http.Header) any { return object{"data": p.items, "has_more": p.next != ""} }},
	"offset": {"get", "offset: S, limit: I", "{properties: {items: L, total: I}}", "", "offset",
		func(p part, _ http.Header) any { return object{"items": p.items, "total": p.total} }},
	"start": {"get", "startAt: I, limit: I", "{properties: {startAt: I, values: L, total: I, isLast: B}}", "", "offset",
		func(p part, _ http.Header) any {
			return object{"values": p.items, "total": p.total, "isLast": p.next == ""}
		}},
	"search": {"post", "offset: I, limit: I", "L", "", "offset", func(p part, _ http.Header) any { return p.items }},
	"page": {"get", "page: {type: integer, default: 1}, limit: I", "L", "", "page",
		func(p part, h http.Header) any { setIf(h, "X-Total-Count", p.total); return p.items }},
	"anypage": {"get", "page: I, limit: I", "L", "", "page",
		func(p part, h http.Header) any { setIf(h, "X-Total-Count", p.total); return p.items }},
	"zeropage": {"get", "page: {type: integer, default: 0}, limit: I", "{properties: {content: L}}", "", "page",
		func(p part, _ http.Header) any { return object{"content": p.items, "page": p.number, "total": p.total} }},
	"flagged": {"get", "limit: I", "{properties: {rows: L}}", "", "",
		func(p part, _ http.Header) any { return object{"rows": p.items, "has_more": p.next != ""} }},
}

// A listing is one server's list, and how it pages.
type listing struct {
	path      string
	rows      int
	asked     int   // the size in the input, or 0
	starts    []int // where each page begins, and then the end; a repeat is an empty page
	total     string
	base      int    // the first page's number
	pastEnd   string // for a page number: "", "null", "refuse" or "clamp"
	showsAll  bool   // without a page number it answers with everything
	irregular bool   // it has short or empty pages
	requests  int
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomListing(r *rand.Rand, path string) *listing {
	l := &listing{
		path: path, rows: pick(r, 0, 1, r.IntN(12), r.IntN(60), 30), asked: pick(r, 0, 2, 5, 10, 100), base: 1,
		total:   pick(r, "none", "right", "right", "page", "pages", "less", "more"),
		pastEnd: pick(r, "", "", "null", "refuse", "clamp"), showsAll: r.IntN(4) == 0, irregular: r.IntN(3) == 0,
	}
	if by := styles[path].by; by == "page" && path != "page" {
		l.base = r.IntN(2)
		l.showsAll = l.showsAll && l.base == 1
	}
	size := min(cmp.Or(l.asked, 100), pick(r, 1, 3, 7, 10, 100)) // the server's cap
	// Where pages are counted, only a true total tells an empty page from the end.
	mayBeEmpty := styles[path].by == "cursor" || l.total == "right" && path != "search"
	for at := 0; at < l.rows; at += size {
		l.starts = append(l.starts, at)
		if l.irregular {
			at -= r.IntN(size)
			if mayBeEmpty && r.IntN(5) == 0 {
				l.starts = append(l.starts, l.starts[len(l.starts)-1])
			}
		}
	}
	l.starts = append(l.starts, l.rows)
	return l
}

// mustSucceed reports whether an iteration has all that it needs, so that an error would be a fault.
func (l *listing) mustSucceed() bool {
	by := styles[l.path].by
	tells := l.total == "right" || l.total == "none" && (by != "page" || l.pastEnd == "" || l.pastEnd == "null")
	return by != "" && tells && (by == "cursor" || !l.irregular) && (l.path != "header" || len(l.starts) > 2)
}

// locate returns the range of rows that a request asks for, and the index of their page.
func (l *listing) locate(position string) (from, to, page int) {
	n, _ := strconv.Atoi(strings.Trim(position, "rc"))
	switch styles[l.path].by {
	case "page":
		page = max(n-l.base, 0)
		if position == "" && l.showsAll {
			return 0, l.rows, 0
		} else if l.pastEnd == "clamp" {
			page = max(min(page, len(l.starts)-2), 0)
		}
	case "offset", "id":
		if strings.HasPrefix(position, "r") {
			n++
		}
		page, _ = slices.BinarySearch(l.starts, n)
		return min(n, l.rows), l.starts[min(page+1, len(l.starts)-1)], page
	default:
		page = n
	}
	last := len(l.starts) - 1
	return l.starts[min(page, last)], l.starts[min(page+1, last)], page
}

func (l *listing) answer(w http.ResponseWriter, position string) {
	l.requests++
	from, to, page := l.locate(position)
	p := part{items: []row{}, number: page + l.base}
	for i := from; i < to; i++ {
		p.items = append(p.items, row{fmt.Sprint("r", i), l.requests})
	}
	if to < l.rows {
		p.next = fmt.Sprint("c", page+1)
		p.url = "/" + l.path + "?at=" + p.next
	}
	p.total = map[string]any{"right": l.rows, "page": to - from, "pages": len(l.starts) - 1, "less": l.rows / 2, "more": l.rows + 3}[l.total]
	if styles[l.path].by == "page" && from == l.rows && page > 0 {
		switch l.pastEnd {
		case "refuse":
			w.WriteHeader(http.StatusNotFound)
			return
		case "null":
			p.items = nil
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(styles[l.path].write(p, w.Header())) // the client reports a failure
}
