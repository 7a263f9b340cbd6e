package tangram

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

// TestPlainCall is compiled with the core's files and no others.
func TestPlainCall(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, r.Method+" "+r.RequestURI+" "+string(body))
	}))
	defer server.Close()
	text := []byte(`{"format":"1","api":{"server":{"url":"` + server.URL + `"}},"bindings":{"Notes.Put":{
		"ref":"Notes.Put","method":"PUT","path":"/notes/{id}","effect":"Reversible",
		"inputs":[{"name":"id","in":"path","style":"simple"},{"name":"v","in":"query","style":"form"},{"name":"text","in":"field"}],
		"body":{"encoding":"json","flat":true,"schema":{"properties":{"text":{"type":"string"}}}}}}}`)
	table := &Table{open: func(t *Table) error { return t.split(text) }}
	e, err := table.entry("Notes.Put")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		input string
		allow []Action
		want  string
	}{
		{`{"id":"a b","v":2,"text":"hi"}`, []Action{"*"}, `PUT /notes/a%20b?v=2 {"text":"hi"}`},
		{`{"id":"a","text":1}`, []Action{"*"}, CodeInvalidInput},
		{`{"id":"a"}`, nil, CodePolicyDenied},
	} {
		input, _ := parseJSON([]byte(test.input), 8)
		limits := Limits{URLBytes: 1000, HeaderBytes: 1000, RequestBytes: 1000, ResponseBytes: 1000}
		options := &config{stack: new(stack), transport: HTTPTransport(), limits: limits, policy: &Policy{Allow: test.allow}}
		c := &call{operation: operation{options, table, e}, input: input.(*object)}
		var body []byte
		err := run(t.Context(), c, func(resp *Response) (err error) {
			body, err = readBody(c, resp)
			return err
		})
		if got := string(body) + CodeOf(err); got != test.want {
			t.Errorf("%s: got %s, %v; want %s", test.input, got, err, test.want)
		}
	}
}
