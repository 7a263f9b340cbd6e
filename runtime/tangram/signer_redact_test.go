package tangram

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	echoedSecret = "Hq4n/Zr8+Wp3=="
	echoTable    = `{"format":"1","api":{"name":"echo"},"index":{"E.Get":["","","","E.Get","","GET /"]},
		"bindings":{"E.Get":{"ref":"E.Get","method":"GET","path":"/","effect":"Stateless","stream":{"kind":"jsonl"}}}}`
)

func TestAnswersAreRedactedOnlyOnRequest(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Location", "/?key="+url.QueryEscape(echoedSecret))
		_, _ = fmt.Fprintf(w, "{\"heard\":%q}\n", echoedSecret)
	}))
	defer server.Close()
	plain := NewClient(NewTable(echoTable), WithBaseURL(server.URL), WithToken(echoedSecret))
	for client, want := range map[*Client]string{plain: echoedSecret, plain.With(WithRedactedAnswers()): redacted} {
		var saved bytes.Buffer
		called, callErr := client.Call(t.Context(), "E.Get", nil)
		items, itemsErr := client.Collect(t.Context(), "E.Get", nil, 5)
		if _, err := client.Download(t.Context(), "E.Get", nil, &saved); err != nil || callErr != nil || itemsErr != nil {
			t.Fatal(err, callErr, itemsErr)
		}
		location, _ := url.QueryUnescape(called.Header.Get("Location"))
		for _, text := range []string{string(called.Body), string(items.Body), saved.String(), location} {
			if !strings.Contains(text, want) {
				t.Errorf("%q lacks %q", text, want)
			}
		}
	}
}

func TestEverySpellingIsFoundAcrossReads(t *testing.T) {
	wrapped := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("-", 51) + echoedSecret + "---"))
	wide := func(text string) string { return strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	word := strings.Repeat("a", 5000)
	for text, want := range map[string]string{
		`"Hq4n\/Zr8\u002bWp3%3d&#61;"`:       `"[redacted]"`,
		wide("<" + echoedSecret + ">"):       wide("<[redacted]>"),
		wrapped[:76] + "\r\n" + wrapped[76:]: wrapped[:68] + redacted + wrapped[86:],
		word + "Hq4n%2FZr8+Wp3==" + word:     word + redacted + word,
	} {
		for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			got, err := io.ReadAll(newRedactedBody(io.NopCloser(source), newRedactor([]string{echoedSecret}, minSecretInAnswer)))
			if string(got) != want || err != nil {
				t.Errorf("%.100q gives %.100q, %v", text, got, err)
			}
		}
	}
}

func TestRedactionDoesNotHoldBackAnEvent(t *testing.T) {
	const event = "data: Hq4n\n\n"
	source := io.MultiReader(strings.NewReader(event), iotest.ErrReader(io.ErrNoProgress))
	got := make([]byte, 64)
	n, err := newRedactedBody(io.NopCloser(source), newRedactor([]string{echoedSecret}, minSecretInAnswer)).Read(got)
	if string(got[:n]) != event || err != nil {
		t.Errorf("the first read gives %q, %v", got[:n], err)
	}
}

func TestAGatewaysClientTakesNoCredential(t *testing.T) {
	table, viaGateway := NewTable(echoTable), WithGatewayAt("127.0.0.1:1", "t")
	for _, credential := range []Option{WithToken("mine"), WithBasicAuth("u", "p"), WithHeader("Authorization", "mine")} {
		if err := NewClient(table, viaGateway).With(credential).With().Err(); CodeOf(err) != CodeInvalidArguments {
			t.Errorf("after the gateway: %v", err)
		}
		if err := NewClient(table, credential).With(viaGateway).Err(); err != nil {
			t.Errorf("before the gateway: %v", err)
		}
	}
}

func FuzzRedactor(f *testing.F) {
	f.Add(`a\u00`, `%zz&#x;`)
	f.Add("\\", "\r\n&amp;")
	f.Fuzz(func(t *testing.T, before, after string) {
		got := newRedactor([]string{echoedSecret}, minSecretInError).Replace(before + " " + url.QueryEscape(echoedSecret) + after)
		if !strings.Contains(got, redacted) || strings.Contains(got, url.QueryEscape(echoedSecret)) {
			t.Errorf("got %q", got)
		}
	})
}
