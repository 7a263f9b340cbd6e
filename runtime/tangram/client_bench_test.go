package tangram

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

type cannedHTTP struct{}

func (cannedHTTP) RoundTrip(*http.Request) (*http.Response, error) {
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(`{"id":"n1","text":"hi"}`))}, nil
}

// BenchmarkInvoke measures the whole call path, without a network.
func BenchmarkInvoke(b *testing.B) {
	const shared = `"path":"/notes/{id}","effect":"Stateless","result":"json","security":[[{"scheme":"token","in":"header","wire":"Authorization","prefix":"Bearer "}]],
		"inputs":[{"name":"id","in":"path","style":"simple","schema":{"type":"string"}},`
	c := NewClient(NewTable(`{"format":"1","api":{"server":{"url":"https://notes.test"},"schemes":[{"name":"token","kind":"bearer","token":true}]},"bindings":{
		"Get":{"method":"GET",`+shared+`{"name":"text","in":"query","style":"form","schema":{"type":"string"}}]},
		"Put":{"method":"PUT",`+shared+`{"name":"text","in":"field"}],"body":{"encoding":"json","flat":true,"schema":{"properties":{"text":{"type":"string"}}}}}}}`),
		WithToken("t0ken"), WithHTTPClient(&http.Client{Transport: cannedHTTP{}}))
	type note struct {
		ID   string `json:"id"`
		Text string `json:"text"`
	}
	for _, key := range []string{"Get", "Put"} {
		b.Run(key, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := c.Invoke(b.Context(), key, &note{"n1", "hi"}, new(note), nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
