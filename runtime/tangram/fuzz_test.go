package tangram

import (
	"bytes"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

// FuzzStream demands the same events however the bytes arrive, and none over the limit.
func FuzzStream(f *testing.F) {
	for _, seed := range []string{
		"data: 1\n\n", "\xef\xbb\xbfevent: a\r\nid: 1\r\nretry: 007\r\ndata\r\ndata: é\r\n\r\n", "data: a\rdata: b\r\r: idle\n\ndata: c",
		"{\"a\":1}\n\n\x1e[2]\r\n", "id: a\x00\ndata:\n\n", "<!doctype html>", "data: " + strings.Repeat("x", 70),
	} {
		f.Add([]byte(seed), true)
		f.Add([]byte(seed), false)
	}
	const limit = 64
	f.Fuzz(func(t *testing.T, data []byte, serverSent bool) {
		read := func(body io.Reader) (events []event, ended bool) {
			spec := &streamSpec{Kind: "jsonl"}
			if serverSent {
				spec.Kind = "sse"
			}
			for next := spec.reader(body, "", limit); ; {
				e, err := next()
				if err != nil {
					return events, isEnd(err)
				}
				if len(e.data) > limit || len(events) > len(data) {
					t.Fatalf("event %d has %d bytes", len(events), len(e.data))
				}
				e.data = bytes.Clone(e.data)
				events = append(events, e)
			}
		}
		whole, wholeEnded := read(bytes.NewReader(data))
		pieces, piecesEnded := read(iotest.OneByteReader(bytes.NewReader(data)))
		if !reflect.DeepEqual(whole, pieces) || wholeEnded != piecesEnded {
			t.Fatalf("whole: %v, %v\nbyte by byte: %v, %v", whole, wholeEnded, pieces, piecesEnded)
		}
	})
}

// FuzzLink demands that a target comes from the header, and that no quoted text hides a link or makes one.
func FuzzLink(f *testing.F) {
	for _, seed := range []string{`<a>; rel=next`, `<a>; rel="prev next", <b>`, `<`, `<>;;rel`, `<a>; t="\"`, `>, <x>; rel=next`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if target := nextLink([]string{text}); !strings.Contains(text, target) {
			t.Fatalf("%q gave %q", text, target)
		}
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)
		header := `</first>; title="` + quoted + `"; rel=first, </2>; title="` + quoted + `"; rel="next"`
		if target := nextLink([]string{header}); target != "/2" {
			t.Fatalf("%q gave %q", header, target)
		}
	})
}

// FuzzPage demands that a page's items are parts of its body, and that it has none beside a fault.
func FuzzPage(f *testing.F) {
	for _, seed := range []string{`[1]`, `null`, `{"data":{"items":[{"id":1}]},"meta":{"next":{"href":"/a?b"},"total":"3"}}`, `{"a":[],"b":[]}`, `7`} {
		f.Add([]byte(seed), "2")
	}
	names := &pageNames{
		Items: nameList{"items", "data"}, Holders: nameList{"meta", "next"}, Next: nameList{"nexthref", "next"},
		More: nameList{"more"}, Total: nameList{"total"}, ID: nameList{"id"},
	}
	f.Fuzz(func(t *testing.T, body []byte, header string) {
		for _, items := range [][]string{nil, {"data", "items"}} {
			p := &walk{pagingSpec: pagingSpec{Kind: "cursor", Items: items}, names: names}
			pg, err := p.readPage(&Response{Header: http.Header{"X-Total": {header}, "Next": {header}}}, body)
			keys, _ := p.identities(pg)
			if err != nil && len(pg.items) > 0 || len(keys) != len(pg.items) {
				t.Fatalf("%q: %d items, %d identities, %v", body, len(pg.items), len(keys), err)
			}
			for _, item := range pg.items {
				if !bytes.Contains(body, item) {
					t.Fatalf("%q has the item %q", body, item)
				}
			}
		}
	})
}
