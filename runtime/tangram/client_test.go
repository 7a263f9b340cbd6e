package tangram_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

type (
	orderID struct {
		ID string `json:"id"`
	}
	order struct {
		ID   string `json:"id"`
		Note string `json:"note"`
	}
)

func shopText() string {
	data, err := os.ReadFile("../conformance/tables/shop.json")
	if err != nil {
		panic(err)
	}
	return string(data)
}

func shopTable() *tangram.Table { return tangram.NewTable(shopText()) }

func serve(t testing.TB, handler http.HandlerFunc, opts ...tangram.Option) (*tangram.Client, *httptest.Server) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return tangram.NewClient(shopTable(), tangram.WithBaseURL(server.URL), tangram.WithPolicy(tangram.AllowAll()), tangram.WithBackoff(1, 1)).With(opts...), server
}

func TestConcurrentCallsKeepTheirOwnOptions(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"id":%q,"note":%q}`, r.URL.Path, r.Header.Get("X-A")+r.Header.Get("X-N")+r.Header.Get("Authorization"))
	}, tangram.WithHeader("X-A", "a"), tangram.WithResponseCheck())
	var wg sync.WaitGroup
	for i := range 32 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			n := fmt.Sprint(i)
			var got order
			err := c.Invoke(t.Context(), "Orders.Get", &orderID{n}, &got, []tangram.Option{tangram.WithHeader("X-N", n), tangram.WithToken(n)})
			if want := (order{"/orders/" + n, "a" + n + "Bearer " + n}); err != nil || got != want {
				t.Errorf("got %v, %v; want %v", got, err, want)
			}
		}()
	}
	wg.Wait()
}

func TestStringResults(t *testing.T) {
	for _, test := range []struct{ key, contentType, body, want string }{
		{"Files.Readme", "text/plain", `"a"`, `"a"`},
		{"Files.Readme", "application/json", `{"a":1}`, `{"a":1}`},
		{"Orders.Export", "application/json", `"a\n"`, "a\n"},
		{"Files.Readme", "text/plain", "", "untouched"},
	} {
		c, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", test.contentType)
			_, _ = fmt.Fprint(w, test.body)
		})
		got := "untouched"
		if err := c.Invoke(t.Context(), test.key, nil, &got, nil); err != nil || got != test.want {
			t.Errorf("%v: got %q, %v", test, got, err)
		}
	}
}

func TestFilesStreamPastTheLimits(t *testing.T) {
	content := strings.Repeat("0123456789", 10_000)
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, name := io.Reader(r.Body), r.Header.Get("Content-Type")
		if file, header, err := r.FormFile("photo"); err == nil {
			body, name = file, header.Filename
		}
		data, _ := io.ReadAll(body)
		_, _ = fmt.Fprintf(w, "%s %v %s", name, r.ContentLength > 0, data)
	}, tangram.WithLimits(tangram.Limits{RequestBytes: 500, ResponseBytes: 500}))
	file := func(body io.Reader) tangram.File {
		return tangram.File{Name: `é".png`, ContentType: "image/png", Body: body}
	}
	for _, test := range []struct {
		key  string
		body any
		want string
	}{
		{"Bodies.Binary", file(strings.NewReader(content)), "image/png true "},
		{"Bodies.Binary", file(io.NewSectionReader(strings.NewReader(content), 0, 100_000)), "image/png true "},
		{"Bodies.Parts", map[string]any{"a": 1, "photo": file(strings.NewReader(content))}, "é%22.png true "},
		{"Bodies.Parts", map[string]any{"photo": file(io.MultiReader(strings.NewReader(content)))}, "é%22.png false "},
	} {
		var stream io.ReadCloser
		if err := c.Invoke(t.Context(), test.key, map[string]any{"body": test.body}, &stream, nil); err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(stream); err != nil || string(got) != test.want+content || stream.Close() != nil {
			t.Errorf("got %.40q (%d bytes), %v; want %q", got, len(got), err, test.want)
		}
	}
	for key, body := range map[string]any{"Bodies.Binary": file(nil), "Bodies.Json": []any{file(strings.NewReader(""))}} {
		if err := c.Invoke(t.Context(), key, map[string]any{"body": body}, nil, nil); tangram.CodeOf(err) != tangram.CodeInvalidInput {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestTimeoutAndCancellation(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	_, err := c.Call(t.Context(), "Files.Readme", nil, tangram.WithTimeout(20*time.Millisecond))
	if !errors.Is(err, context.DeadlineExceeded) || !errors.As(err, new(*tangram.TransportError)) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var stream io.ReadCloser
	if err := c.Invoke(ctx, "Files.Archive", nil, &stream, nil); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = stream.Close() }()
	cancel()
	if _, err := io.ReadAll(stream); !errors.Is(err, context.Canceled) || tangram.CodeOf(err) != tangram.CodeUpstreamFailed {
		t.Errorf("got %v", err)
	}
}

func TestAPIError(t *testing.T) {
	seen := 0
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Shop-Request-Id", "r1")
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprintf(w, `{"note":%q}`, r.Header.Get("Authorization"))
	}, tangram.WithBasicAuth("me", "s3cret"), tangram.OnResponse(func(status int, _ http.Header) { seen = status }))
	_, err := c.Call(t.Context(), "Auth.Either", nil)
	var api *tangram.APIError
	var base *tangram.Error
	var body order
	if !errors.As(err, &api) || !errors.As(fmt.Errorf("wrapped: %w", err), &base) || api.Decode(&body) != nil {
		t.Fatalf("got %v", err)
	}
	if seen != 403 || api.RequestID != "r1" || body.Note != "Basic [redacted]" || base.Action != "Auth.Either" {
		t.Errorf("got %d, %#v, %v", seen, api, body)
	}
}

func TestTransportErrorHoldsNoKey(t *testing.T) {
	c, server := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, tangram.WithCredential("queryKey", "s3cret"))
	for _, client := range []*http.Client{nil, server.Client()} {
		_, err := c.Call(t.Context(), "Styles.Query", nil, tangram.WithHTTPClient(client))
		if tangram.CodeOf(err) != tangram.CodeUpstreamFailed {
			t.Errorf("got %v", err)
		}
		for ; err != nil; err = errors.Unwrap(err) {
			if strings.Contains(err.Error(), "s3cret") {
				t.Errorf("leaked in %v", err)
			}
		}
	}
}

func TestMutatingGetIsNeverSentTwice(t *testing.T) {
	var arrived atomic.Int32
	_, server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/export" && r.ContentLength == 0 {
			arrived.Add(1)
			panic(http.ErrAbortHandler)
		}
	})
	table := tangram.NewTable(strings.Replace(shopText(), `"/export","effect":"Stateless"`, `"/export","effect":"Irreversible"`, 1))
	c := tangram.NewClient(table, tangram.WithBaseURL(server.URL), tangram.WithPolicy(tangram.AllowAll()))
	if _, err := c.Call(t.Context(), "Files.Readme", nil); err != nil { // leaves a connection to reuse
		t.Fatal(err)
	}
	if _, err := c.Call(t.Context(), "Orders.Export", nil); err == nil || arrived.Load() != 1 {
		t.Errorf("arrived %d times, error %v", arrived.Load(), err)
	}
}

func TestRedirectToAnotherOriginWithAPrivateCA(t *testing.T) {
	cdn := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, "zip", r.Header.Get("Authorization"), r.Header.Get("Referer"))
	}))
	defer cdn.Close()
	roots := x509.NewCertPool()
	roots.AddCert(cdn.Certificate())
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, cdn.URL, http.StatusFound) },
		tangram.WithToken("t0ken"), tangram.WithTLSConfig(&tls.Config{RootCAs: roots}), tangram.WithProxy(false))
	for _, client := range []*http.Client{nil, cdn.Client()} {
		if result, err := c.Call(t.Context(), "Files.Archive", nil, tangram.WithHTTPClient(client)); err != nil || string(result.Body) != "zip" {
			t.Errorf("got %v, %v", result, err)
		}
	}
	if _, err := c.Call(t.Context(), "Files.Archive", nil, tangram.WithoutPrivateRedirects()); !errors.As(err, new(*tangram.APIError)) {
		t.Errorf("got %v", err)
	}
}

func TestConfirmSeesTheCall(t *testing.T) {
	away := errors.New("nobody is there")
	policy := tangram.Policy{Allow: []tangram.Action{"Orders.Delete"}, Confirm: func(_ context.Context, call tangram.Call) (bool, error) {
		return true, fmt.Errorf("%s %s: %w", call.Action, call.Input(), away)
	}}
	c, _ := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("sent") }, tangram.WithPolicy(policy))
	if decision, err := c.Decide("Orders.Delete"); decision != tangram.ConfirmationRequired {
		t.Errorf("got %v, %v", decision, err)
	}
	err := c.Invoke(t.Context(), "Orders.Delete", &orderID{"1"}, nil, nil)
	if !errors.Is(err, away) || !strings.Contains(err.Error(), `Orders.Delete {"id":"1"}`) {
		t.Errorf("got %v", err)
	}
}

func TestDamagedTables(t *testing.T) {
	text := shopText()
	for _, damaged := range []string{"", text[:500], strings.Replace(text, `"1"`, `"99"`, 1), strings.Replace(text, `"Order":`, `"Other":`, 1)} {
		_, err := tangram.NewClient(tangram.NewTable(damaged)).Call(t.Context(), "Orders.Create", []byte(`{"pin":"1"}`))
		if tangram.CodeOf(err) != tangram.CodeGraphInvalid {
			t.Errorf("%.20q: got %v", damaged, err)
		}
	}
}
