package tangram_test

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// answering returns a client whose every call gets the same answer.
func answering(t *testing.T, status int, header http.Header, body string) *tangram.Client {
	table, err := os.ReadFile("../conformance/tables/answers.json")
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for name, values := range header {
			w.Header()[name] = values
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return tangram.NewClient(tangram.NewTable(string(table)), tangram.WithBaseURL(server.URL), tangram.WithPolicy(tangram.AllowAll()), tangram.WithRetries(0))
}

func labelled(contentType string) http.Header { return http.Header{"Content-Type": {contentType}} }

func TestTypedResultsHoldSurprises(t *testing.T) {
	type booking struct {
		Code string `json:"code"`
		Days int64  `json:"days"`
	}
	type mixed = tangram.Mixed[*booking]
	const jsonType = "application/json"
	for _, c := range []struct {
		key, contentType, body string
		want                   any
	}{
		{"Desk.Any", "text/csv", "a,b\n", json.RawMessage(`"a,b\n"`)},
		{"Desk.Any", "image/png", "\x89PNG", json.RawMessage(`"iVBORw=="`)},
		{"Desk.Any", "text/plain", `{"a":1}`, json.RawMessage(`{"a":1}`)},
		{"Desk.Any", jsonType, "1\n2\n", json.RawMessage(`"1\n2\n"`)},
		{"Desk.String", jsonType, `"a"`, "a"},
		{"Desk.String", jsonType, "See you", "See you"},
		{"Desk.String", jsonType, "1.50", tangram.Ptr("1.50")},
		{"Desk.String", jsonType, `{"a":1}`, `{"a":1}`},
		{"Desk.String", "text/plain", "null", "null"},
		{"Desk.String", jsonType, "\x89PNG", "iVBORw=="},
		{"Desk.Text", jsonType, `"a" and "b"`, `"a" and "b"`},
		{"Desk.Text", jsonType, `"a"`, "a"},
		{"Desk.Number", "text/plain", "17\n", int64(17)},
		{"Desk.Number", jsonType, `"9007199254740993"`, int64(9007199254740993)},
		{"Desk.Boolean", "text/plain", "true", true},
		{"Desk.Object", "application/x-unknown", "\xef\xbb\xbf" + `{"days":2}`, booking{Days: 2}},
		{"Desk.Form", "application/x-www-form-urlencoded", "code=007&days=3", &booking{"007", 3}},
		{"Desk.Mixed", jsonType, `{"days":3}`, mixed{Kind: tangram.KindJSON, JSON: &booking{Days: 3}, ContentType: jsonType}},
		{"Desk.Mixed", "text/csv", "3\n", mixed{Kind: tangram.KindText, Body: []byte("3\n"), ContentType: "text/csv"}},
		{"Desk.Mixed", "application/pdf", "%PDF", mixed{Kind: tangram.KindBinary, Body: []byte("%PDF"), ContentType: "application/pdf"}},
	} {
		got := reflect.New(reflect.TypeOf(c.want))
		err := answering(t, 200, labelled(c.contentType), c.body).Invoke(t.Context(), c.key, nil, got.Interface(), nil)
		if err != nil || !reflect.DeepEqual(got.Elem().Interface(), c.want) {
			t.Errorf("%s, %q as %s: got %#v, %v", c.key, c.body, c.contentType, got.Elem().Interface(), err)
		}
	}
}

func TestAnAnswerThatFitsNoTypeIsInTheError(t *testing.T) {
	const page = "<h1>Sign in</h1>"
	var got *order
	err := answering(t, 200, labelled("text/html"), page).Invoke(t.Context(), "Desk.Object", nil, &got, nil)
	var e *tangram.DecodeError
	if !errors.As(err, &e) || string(e.Body) != page || !strings.Contains(e.Message, "is text/html") || got != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSeeOtherKeepsItsLocation(t *testing.T) {
	result, err := answering(t, 303, http.Header{"Location": {"/jobs/1"}}, "See other").Call(t.Context(), "Desk.Submit", nil)
	if err != nil || result.Status != 303 || result.Kind != tangram.KindEmpty || result.Header.Get("Location") != "/jobs/1" {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestServerErrorBodiesAreQuotedOnRequest(t *testing.T) {
	c := answering(t, 500, nil, "disk full")
	for want, opts := range map[string][]tangram.Option{
		"Desk.Any: HTTP 500 Internal Server Error":            {tangram.WithServerErrorBodies(), tangram.WithErrorBodies(false)},
		"Desk.Any: HTTP 500 Internal Server Error: disk full": {tangram.WithServerErrorBodies()},
	} {
		if _, err := c.Call(t.Context(), "Desk.Any", nil, opts...); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCompressedAnswers(t *testing.T) {
	text := strings.Repeat("one line of many\n", 100)
	rawDeflate := func(w io.Writer) io.WriteCloser {
		packer, _ := flate.NewWriter(w, flate.BestSpeed)
		return packer
	}
	for _, c := range []struct {
		name, encoding string
		open           func(io.Writer) io.WriteCloser
	}{
		{"gzip", "gzip", func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }},
		{"x-gzip", "x-gzip", func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }},
		{"zlib", "deflate", func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }},
		{"raw", "Deflate", rawDeflate},
	} {
		var packed bytes.Buffer
		packer := c.open(&packed)
		_, _ = io.WriteString(packer, text)
		_ = packer.Close()
		call := func(size int) (*tangram.Result, error) {
			header := http.Header{"Content-Type": {"text/plain"}, "Content-Encoding": {c.encoding}}
			return answering(t, 200, header, packed.String()[:size]).Call(t.Context(), "Desk.Text", nil)
		}
		if result, err := call(packed.Len()); err != nil || string(result.Body) != text {
			t.Errorf("%s: got %v", c.name, err)
		}
		if result, err := call(0); err != nil || result.Kind != tangram.KindEmpty {
			t.Errorf("%s, empty: got %v", c.name, err)
		}
		for _, size := range []int{1, packed.Len() / 2, packed.Len() - 3} {
			if _, err := call(size); !errors.As(err, new(*tangram.TransportError)) {
				t.Errorf("%s, cut after %d bytes: got %v", c.name, size, err)
			}
		}
	}
}
