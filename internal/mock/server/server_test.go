package server

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A shop is a running mock, with a client and the last call that it read.
type shop struct {
	*testing.T
	url    string
	client *tangram.Client
	last   atomic.Pointer[wire.Call]
}

func loadShop(t *testing.T, options loader.Options) *ir.Graph {
	t.Helper()
	g, findings := loader.Load(t.Context(), "testdata/shop.yaml", options)
	if g == nil {
		t.Fatal(findings.Err())
	}
	return g
}

func startShop(t *testing.T, options Options) *shop {
	t.Helper()
	s, g := &shop{T: t}, loadShop(t, loader.Options{KeepSamples: true})
	options.Observe = func(call *wire.Call, _ *wire.Answer) { s.last.Store(call) }
	handler, err := New(g, options)
	if err != nil {
		t.Fatal(err)
	}
	service := httptest.NewServer(handler)
	t.Cleanup(service.Close)
	s.url = service.URL
	s.client = tangram.NewClient(tangram.NewTable(string(g.Table(ir.Policy{Allow: []string{"*"}, Confirmed: []string{"*"}}).JSON())),
		tangram.WithBaseURL(s.url), tangram.WithResponseCheck(), tangram.WithFiles(fstest.MapFS{"a.txt": {Data: []byte("scanned")}}))
	return s
}

type response struct {
	status int // 0 if there was none
	header http.Header
	body   string
}

// send takes "METHOD /path", a body, and headers as "Name: value".
func (s *shop) send(route, body string, headers ...string) response {
	s.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.Fatal(err)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	request.Close = true // a connection that is used again is tried again
	answer, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return response{body: err.Error()}
	}
	defer func() { _ = answer.Body.Close() }()
	text, _ := io.ReadAll(answer.Body)
	return response{answer.StatusCode, answer.Header, string(text)}
}

func TestARequestIsReadBackIntoItsInput(t *testing.T) {
	const cart = `"email": "a&b=c é+", "lines": [{"sku": "007", "count": 2}, {"sku": "x[1]"}], "tags": ["only"]`
	s := startShop(t, Options{})
	for _, c := range [][2]string{
		{"styles", `{"simple": [1, 2], "label": {"x": 1, "y": true}, "matrix": [3, 4], "rest": "a/b c/%", "each": [5], "commas": [6, 7], "pipes": [8, 9],
			"spaces": [1, 0], "spread": {"x": 2}, "deep": {` + cart + `}, "json": {"y": false}, "either": 12, "X-Point": {"x": 3}, "crumb": 4}`},
		{"form", `{` + cart + `}`},
		{"xml", `{` + cart + `}`},
		{"upload", `{"scan": {"file": "a.txt"}, "at": {"x": 1}, "pages": 3}`},
		{"start", `{"X-Target": "Start"}`},
		{"stop", `{"X-Target": "Stop"}`},
		{"quote", `{"name": "a/b"}`},
		{"history", `{"name": "a"}`},
		{"export", `{"name": "a.b"}`},
		{"latest", `{}`},
	} {
		if _, err := s.client.Call(t.Context(), c[0], json.RawMessage(c[1])); err != nil {
			t.Errorf("%s: %v", c[0], err)
			continue
		}
		want, _ := fake.Decode(c[1])
		call := s.last.Load()
		if got, _ := fake.Decode(ir.Marshal(call.Input)); call.Binding.OperationID != c[0] || !reflect.DeepEqual(got, want) {
			t.Errorf("%s was read as %s %s", c[0], call.Binding.OperationID, ir.Marshal(call.Input))
		} else if file, ok := call.Input["scan"].(*wire.File); c[0] == "upload" && (!ok || string(file.Data) != "scanned") {
			t.Errorf("the upload is %v", call.Input["scan"])
		}
	}
}

func TestAnswers(t *testing.T) {
	const estimate, valid, asJSON = "POST /estimate", `{"count": 1}`, "Content-Type: application/json"
	s := startShop(t, Options{})
	for _, c := range []struct {
		route, body, header string
		status              int
		want                string
	}{
		{estimate, valid, "", 200, `{"price":1}`},
		{"POST /v1/estimate/", "\ufeff" + valid, "", 200, `{"price":1}`},
		{estimate, valid, "Prefer: example=dear", 200, `{"price":99}`},
		{estimate, valid, `Prefer: code=200, example="wrong"`, 200, `{"price":"free"}`},
		{estimate, valid, "Prefer: example=table", 200, "price\n5\n"},
		{estimate, valid, "Accept: text/csv", 200, "price\n5\n"},
		{estimate, valid, "Prefer: example=none", 404, "it has wrong, cheap, dear"},
		{estimate, valid, "Prefer: code=404", 404, `{"error":{"message":"Sold out"}}`},
		{estimate + "?__code=422", valid, "", 422, `{"error":{"message":"Unprocessable Entity","status":422}}`},
		{estimate, valid, "Prefer: code=418", 404, "it has 200, 404, 422"},
		{estimate, valid, "Prefer: code=100", 400, "from 200 to 599"},
		{estimate, `{"count": 0}`, "", 422, `{"error":{"message":"invalid request: $.count must be at least 1","status":422}}`},
		{estimate, "", "", 422, "$.count is required"},
		{estimate, `{"count": `, "", 422, "it is not JSON"},
		{estimate, `[]`, "", 422, "must be an object"},
		{estimate, strings.Repeat("[", 50_000), "", 422, "it is not JSON"},
		{estimate, valid, "Content-Type: application/x-www-form-urlencoded", 422, "send application/json"},
		{"POST /form", "a", "Content-Type: text/plain", 415, "send application/x-www-form-urlencoded"},
		{estimate, strings.Repeat(" ", wire.MaxBody+1), "", 413, "limit"},
		{"POST /form", "lines[0][count]=many", "Content-Type: application/x-www-form-urlencoded", 400, `"path":"$.lines[0].count"`},
		{"POST /xml", "<Cart>", "Content-Type: application/xml", 400, "cannot be read"},
		{"POST /upload", "--b\r\n", "Content-Type: multipart/form-data; boundary=b", 400, "cannot be read"},
		{"GET /estimate", "", "", 405, "takes POST"},
		{"GET /nothing", "", "", 404, "no operation"},
		{"HEAD /status", "", "", 200, ""},
		{"GET /quote/a.csv", "", "", 200, "id,name\r\n"},
		{"GET /status", "", "Host: shop.test", 403, "loopback"},
		{"GET /status", "", "Origin: https://localhost.shop.test", 403, "loopback"},
		{"GET /status", "", "Origin: null", 403, "loopback"},
	} {
		headers := []string{asJSON}
		if c.header != "" {
			headers = append(headers, c.header)
		}
		if got := s.send(c.route, c.body, headers...); got.status != c.status || !strings.Contains(got.body, c.want) {
			t.Errorf("%s %.20s %s: %d %s, want %d with %s", c.route, c.body, c.header, got.status, got.body, c.status, c.want)
		}
	}
	if got := s.send(estimate, valid, asJSON).header.Get("X-Remaining"); got != "42" {
		t.Errorf("the declared header is %q", got)
	}
	if got := s.send(estimate, "{}", asJSON).header.Get(ReasonsHeader); got != `[{"path":"$.count","code":"required","message":"is required"}]` {
		t.Errorf("the reasons are %s", got)
	}
}

func TestGarbageGetsAnAnswer(t *testing.T) {
	pieces := strings.Fields("deep lines tags each commas spread json x count [ ] [] [0] [-1] [99999999999] = = & & , | % %2C + ; { } \" 1 true null")
	s, random := startShop(t, Options{}), rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var text string
		for range random.IntN(20) {
			text += pieces[random.IntN(len(pieces))]
		}
		for _, got := range []response{
			s.send("GET /styles/1/.x=1/;matrix=1/a?"+text, "", "X-Point: "+text, "Cookie: crumb="+text),
			s.send("POST /form", text, "Content-Type: application/x-www-form-urlencoded"),
		} {
			if got.status != http.StatusNoContent && got.status != http.StatusBadRequest {
				t.Fatalf("%s: %v", text, got)
			}
		}
	}
}

func TestPagesOnLoopbackMayCall(t *testing.T) {
	const origin = "http://localhost:3000"
	s := startShop(t, Options{})
	asked := s.send("OPTIONS /estimate", "", "Origin: "+origin, "Access-Control-Request-Method: POST", "Access-Control-Request-Headers: authorization, prefer")
	if asked.status != 204 || asked.header.Get(allowOrigin) != origin || asked.header.Get("Access-Control-Allow-Headers") != "authorization, prefer" {
		t.Errorf("the preflight got %v", asked)
	}
	got := s.send("POST /estimate", `{"count": 1}`, "Origin: "+origin)
	if got.header.Get(allowOrigin) != origin || !strings.Contains(got.header.Get("Access-Control-Expose-Headers"), "X-Remaining") {
		t.Errorf("the call got %v", got)
	}
}

func TestListsAndStreamsEnd(t *testing.T) {
	s := startShop(t, Options{})
	for ref, want := range map[string]int{"search": 1, "events": streamLength} {
		count := 0
		for _, err := range s.client.Items(t.Context(), ref, nil) {
			if count++; err != nil {
				t.Fatalf("%s: %v", ref, err)
			}
		}
		if count != want {
			t.Errorf("%s has %d items, want %d", ref, count, want)
		}
	}
}

func TestTheSeedAloneDecidesAnAnswer(t *testing.T) {
	first, second, other := startShop(t, Options{Seed: 7}), startShop(t, Options{Seed: 7}), startShop(t, Options{Seed: 8})
	second.send("GET /events", "")
	want := first.send("GET /status", "").body
	if got := second.send("GET /status", "").body; got != want || !strings.Contains(want, "@example.com") {
		t.Errorf("one seed gave %s and %s", want, got)
	}
	if other.send("GET /status", "").body == want {
		t.Errorf("another seed also gave %s", want)
	}
}

func TestFaults(t *testing.T) {
	faults, err := ParseFaults("rate-limit=0.2,error=20%,502=0.2,drop=0.2,delay=0.5:1ms")
	if err != nil {
		t.Fatal(err)
	}
	first, second, seen := startShop(t, Options{Faults: faults}), startShop(t, Options{Faults: faults}), map[int]bool{}
	for range 40 {
		second.send("GET /search", "")
		got := first.send("GET /status", "")
		if again := second.send("GET /status", ""); again.status != got.status || got.status == 429 && got.header.Get("Retry-After") == "" {
			t.Errorf("one call got %v and %v", got, again)
		}
		seen[got.status] = true
	}
	if want := map[int]bool{0: true, 200: true, 429: true, 502: true, 503: true}; !reflect.DeepEqual(seen, want) {
		t.Errorf("statuses = %v, want %v", seen, want)
	}
	for _, bad := range []string{"slow", "error=2", "error=NaN", "200=0.1", "delay=-1s", "delay=2:1s", "error=0.6,drop=0.6"} {
		if _, err := ParseFaults(bad); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func TestSamplesAreNeverStored(t *testing.T) {
	with, without := loadShop(t, loader.Options{KeepSamples: true}), loadShop(t, loader.Options{})
	if string(ir.Marshal(with)) != string(ir.Marshal(without)) {
		t.Error("samples change the stored graph")
	}
}
