package servers

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// A server that answers with what it is sent shows that typed values survive XML.
func TestXMLRoundTrips(t *testing.T) {
	testenv.NeedAll(t)
	begin(t)
	var sent atomic.Value
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/xml")
		body, _ := io.ReadAll(r.Body)
		if r.Method == http.MethodPut {
			sent.Store(string(body))
		} else if r.URL.Path == "/rules" {
			body = []byte(`{"Statement": []}`)
		} else {
			w.WriteHeader(http.StatusConflict)
			body = []byte("<Problem><code>7</code><reason>asleep</reason></Problem>")
		}
		_, _ = w.Write(body)
	}))
	defer echo.Close()
	document := readFile(t, filepath.Join(testenv.Root(t), "runtime/conformance/tables/zoo.yaml"))
	s := &server{name: "zoo", url: echo.URL, document: document, jobs: []job{{
		name: "round trip",
		check: func(h *plain, saw any) {
			h.same(sent.Swap(""), `<?xml version="1.0" encoding="UTF-8"?><animal xmlns="urn:zoo" id="7"><name> a &amp; b </name>`+
				`<v:name xmlns:v="urn:vet">Leo</v:name><tags><tag>big</tag></tags><meal unit="kg">meat</meal><counts><legs>4</legs></counts></animal>`)
			h.same(saw, object{
				"id": 7, "name": " a & b ", "vetName": "Leo", "tags": []string{"big"},
				"meals": []object{{"unit": "kg", "food": "meat"}}, "counts": object{"legs": 4},
			})
		},
	}, {
		name:  "typed error",
		check: func(h *plain, saw any) { h.same(saw, object{"code": 7, "reasons": []string{"asleep"}}) },
	}, {
		name:  "other JSON",
		check: func(h *plain, saw any) { h.same(saw, true) },
	}}}
	s.runJobs(t, nil, typed...)
}
