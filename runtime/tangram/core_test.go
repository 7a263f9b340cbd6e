package tangram

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestCoreIsSmallAndWorksAlone(t *testing.T) {
	const maxLines = 4000
	outside := regexp.MustCompile(`^(codec|signer|pager|transport|keyword|feature)_|_test\.go$`)
	names, _ := filepath.Glob("*.go")
	dir, lines := t.TempDir(), 0
	put := func(name string, text []byte, err error) {
		if err := errors.Join(err, os.WriteFile(filepath.Join(dir, name), text, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range names {
		if !outside.MatchString(name) {
			text, err := os.ReadFile(name)
			put(name, text, err)
			lines += bytes.Count(text, []byte("\n"))
		}
	}
	if lines > maxLines {
		t.Errorf("the core has %d lines, over the limit of %d", lines, maxLines)
	}
	text, err := os.ReadFile("testdata/core_alone_test.go")
	put("core_alone_test.go", text, err)
	put("go.mod", []byte("module core.test\n\ngo 1.24\n"), nil)
	cmd := exec.CommandContext(t.Context(), "go", "test", "-trimpath", "-v", ".")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
	if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS: TestPlainCall")) {
		t.Errorf("without parts and features: %v\n%s", err, out)
	}
}

// answerWith stands in for the network.
func answerWith(body string, see func(*http.Request)) Option {
	return WithMiddleware(func(req *http.Request, _ func(*http.Request) (*http.Response, error)) (*http.Response, error) {
		see(req)
		header := http.Header{"Content-Type": {"application/json"}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(body))}, nil
	})
}

// tableOf returns a table whose one binding, Notes.Get, has more keys.
func tableOf(apiKeys, bindingKeys string) string {
	return `{"format":"1","api":{"server":{"url":"https://notes.test"}` + apiKeys + `},"index":{"Notes.Get":["","","","Notes.Get","",""]},
		"bindings":{"Notes.Get":{"ref":"Notes.Get","method":"GET","path":"/notes","effect":"Stateless"` + bindingKeys + `}}}`
}

type echoSigner struct{}

func (echoSigner) sign(r *request, secret string) error {
	r.header.Set("X-Signed", secret+" "+r.method+" "+r.url.String())
	return nil
}

func TestASignerTakesThePlaceOfItsSecret(t *testing.T) {
	table := NewTableWith(tableOf(`,"schemes":[{"name":"key","kind":"key","token":true,"signer":"echo"}]`,
		`,"security":[[{"scheme":"key","in":"header","wire":"X-Key"}]]`), Part{"signer/echo", echoSigner{}})
	var sent http.Header
	c := NewClient(table, WithToken("hush-hush"), WithQuery("a", "1"), answerWith("{}", func(req *http.Request) { sent = req.Header }))
	if _, err := c.Call(t.Context(), "Notes.Get", nil); err != nil || sent.Get("X-Key") != "" || sent.Get("X-Signed") != "hush-hush GET https://notes.test/notes?a=1" {
		t.Errorf("sent %v, %v", sent, err)
	}
	if p, err := c.DryRun(t.Context(), "Notes.Get", nil); err != nil || !strings.HasPrefix(p.Header["X-Signed"], "[redacted] GET") {
		t.Errorf("a dry run gives %+v, %v", p, err)
	}
}

func TestAMissingPartSendsNothing(t *testing.T) {
	for part, keys := range map[string]string{"pager/cursor": `,"paging":{"kind":"cursor"}`, "codec/events": `,"stream":{"kind":"sse"}`} {
		c := NewClient(NewTableWith(tableOf("", keys)), answerWith("[]", func(*http.Request) { t.Errorf("sent without %s", part) }))
		if _, err := c.Collect(t.Context(), "Notes.Get", nil, 1); CodeOf(err) != CodeUnsupportedRequirement || !strings.Contains(err.Error(), part) {
			t.Errorf("without %s: got %v", part, err)
		}
	}
}

func TestOptionsBringTheirOwnCodecs(t *testing.T) {
	for _, mediaType := range []string{formType, "multipart/form-data"} {
		var sent string
		c := NewClient(NewTableWith(tableOf("", "")), WithPolicy(AllowAll()), answerWith("{}", func(req *http.Request) { sent = req.Header.Get("Content-Type") }))
		_, err := c.Do(t.Context(), Request{Method: http.MethodPut, Path: "/other", Body: map[string]int{"a": 1}, ContentType: mediaType})
		if err != nil || !strings.HasPrefix(sent, mediaType) {
			t.Errorf("%s: sent %q, %v", mediaType, sent, err)
		}
	}
}

func TestLongMailTextStaysWhole(t *testing.T) {
	text := strings.Repeat("é", 70_000)
	body := `{"payload":{"mimeType":"text/plain","body":{"data":"` + base64.URLEncoding.EncodeToString([]byte(text)) + `"}}}`
	c := NewClient(NewTable(tableOf("", `,"adaptation":{"mailText":true}`)), answerWith(body, func(*http.Request) {}))
	result, err := c.Call(t.Context(), "Notes.Get", nil)
	if err != nil {
		t.Fatal(err)
	}
	var message struct{ Decoded struct{ Text string } }
	if err := json.Unmarshal(result.Body, &message); err != nil || message.Decoded.Text != text {
		t.Errorf("got %d of %d bytes, %v", len(message.Decoded.Text), len(text), err)
	}
}

func TestWhatIsNotLinkedFailsTheCall(t *testing.T) {
	sendsNothing := answerWith("{}", func(*http.Request) { t.Error("a request was sent") })
	scoped := NewTableWith(tableOf(`,"scopes":[{"hide":["secret"]}]`, ""))
	for _, opt := range []Option{nil, WithScopes([]byte(`[{"hide":["other"]}]`))} {
		if err := NewClient(scoped, sendsNothing, opt).Invoke(t.Context(), "Notes.Get", nil, nil, nil); CodeOf(err) != CodeGraphInvalid {
			t.Errorf("scopes without their part: %v", err)
		}
	}
	for _, schema := range []string{`{"pattern":"^a"}`, `{"not":{"pattern":"^b"}}`, `{"anyOf":[{"not":{"pattern":"^b"}},{"type":"null"}]}`} {
		fresh := func() *Client {
			return NewClient(NewTableWith(tableOf("", `,"inputs":[{"name":"q","in":"query","schema":`+schema+`}]`)), sendsNothing)
		}
		if err := fresh().InvokeLean(t.Context(), "Notes.Get", map[string]string{"q": "b"}, nil, nil); CodeOf(err) != CodeUnsupportedRequirement {
			t.Errorf("%s by InvokeLean: %v", schema, err)
		}
		if err := fresh().Invoke(t.Context(), "Notes.Get", map[string]string{"q": "b"}, nil, nil); CodeOf(err) != CodeInvalidInput {
			t.Errorf("%s by Invoke: %v", schema, err)
		}
		if _, err := fresh().Call(t.Context(), "Notes.Get", []byte(`{"q":"b"}`)); CodeOf(err) != CodeInvalidInput {
			t.Errorf("%s by name: %v", schema, err)
		}
	}
}
