package tangram_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
	"github.com/tangram-gen/tangram-gen/runtime/tangram/tangramtest"
)

// feed returns a client of the feed API on a loopback server.
func feed(handler http.HandlerFunc, opts ...tangram.Option) (*tangram.Client, func()) {
	text, err := os.ReadFile("../conformance/tables/feed.json")
	if err != nil {
		panic(err)
	}
	c := tangram.NewClient(tangram.NewTable(string(text)), tangram.WithPolicy(tangram.AllowAll()))
	if handler == nil {
		return c.With(opts...), func() {}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		handler(w, r)
	}))
	return c.With(tangram.WithBaseURL(server.URL)).With(opts...), server.Close
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestAGibibyteEachWayInLittleMemory(t *testing.T) {
	size := int64(1 << 30)
	if testing.Short() {
		size = 128 << 20
	}
	zeros := func() io.Reader {
		return io.LimitReader(readerFunc(func(p []byte) (int, error) { return len(p), nil }), size)
	}
	c, stop := feed(func(w http.ResponseWriter, r *http.Request) {
		if n, _ := io.Copy(io.Discard, r.Body); r.Method == http.MethodGet || n < size {
			_, _ = io.Copy(w, zeros())
		}
	})
	defer stop()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	upErr := c.Invoke(t.Context(), "Files.Parts", map[string]any{"photo": tangram.File{Body: zeros()}}, new(string), nil)
	result, err := c.Download(t.Context(), "Notes.Once", nil, io.Discard)
	runtime.ReadMemStats(&after)
	if upErr != nil || err != nil || result.Written != size || after.TotalAlloc-before.TotalAlloc > 20<<20 {
		t.Errorf("got %v, %v, %v", upErr, result, err)
	}
	t.Logf("allocated %d KB", (after.TotalAlloc-before.TotalAlloc)>>10)
}

type next = func(*http.Request) (*http.Response, error)

// offline answers in place of the network, so that a test can run on a fake clock.
func offline(answer next) tangram.Option {
	return tangram.WithMiddleware(func(req *http.Request, _ next) (*http.Response, error) { return answer(req) })
}

func TestTheTimeoutBoundsSilenceNotLength(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		drip := func(ctx context.Context, lines int, end time.Duration) io.Reader {
			return readerFunc(func(p []byte) (int, error) {
				wait, text, err := 50*time.Second, "1\n", error(nil)
				lines--
				if lines < 0 {
					wait, text, err = end, "", io.EOF
				}
				select {
				case <-time.After(wait):
					return copy(p, text), err
				case <-ctx.Done():
					return 0, ctx.Err()
				}
			})
		}
		c, _ := feed(nil, offline(func(req *http.Request) (*http.Response, error) {
			if req.Body != nil {
				_, _ = io.Copy(io.Discard, req.Body)
				return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, req.Context().Err()
			}
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(drip(req.Context(), 5, time.Hour))}, req.Context().Err()
		}))
		if err := c.Invoke(t.Context(), "Files.Put", map[string]any{"body": tangram.File{Body: drip(t.Context(), 5, 0)}}, nil, nil); err != nil {
			t.Error(err)
		}
		count := 0
		var last error
		for n, err := range tangram.Events[int](t.Context(), c, "Streams.Lines", nil, nil) {
			count, last = count+n, err
			time.Sleep(time.Hour) // a slow reader is not a silent server
		}
		if count != 5 || !errors.Is(last, context.DeadlineExceeded) {
			t.Errorf("got %d events, then %v", count, last)
		}
	})
}

func TestWaitsDoubleInsideOneDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waits []time.Duration
		c, _ := feed(nil, tangram.WithRetries(100), tangram.WithTrace(func(_ context.Context, trace tangram.Trace) {
			for _, stage := range trace.Stages {
				if stage.Name == "wait" {
					waits = append(waits, stage.Duration)
				}
			}
		}), offline(func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusServiceUnavailable, Body: http.NoBody}, nil
		}))
		start := time.Now()
		if _, err := c.Call(t.Context(), "Pages.Link", nil); !errors.As(err, new(*tangram.APIError)) || time.Since(start) > time.Minute || len(waits) < 9 {
			t.Errorf("got %v after %v", err, waits)
		}
		for i, wait := range waits {
			if most := min(500*time.Millisecond<<i, 8*time.Second); wait > most || wait < most*3/4 {
				t.Errorf("wait %d is %v", i, wait)
			}
		}
	})
}

func TestAnUploadIsRetriedOnlyIfItCanSeek(t *testing.T) {
	bodies := make(chan string, 10)
	c, stop := feed(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		w.WriteHeader(http.StatusServiceUnavailable)
	}, tangram.WithRetries(1), tangram.WithBackoff(1, 1))
	defer stop()
	seeker := strings.NewReader("xab")
	_, _ = seeker.ReadByte()
	for _, body := range []io.Reader{seeker, bytes.NewBufferString("cd")} {
		_ = c.Invoke(t.Context(), "Files.Put", map[string]any{"body": tangram.File{Body: body}}, nil, nil)
	}
	if len(bodies) != 3 || <-bodies+<-bodies+<-bodies != "ababcd" {
		t.Error("the wrong bodies were sent")
	}
}

func TestOneRefreshServesEveryWaitingCall(t *testing.T) {
	var refreshes atomic.Int32
	var stored tangram.Token
	c, stop := feed(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/refresh" {
			_, _ = fmt.Fprintf(w, `{"access_token":"new-%d","refresh_token":"rotated","expires_in":"3600"}`, refreshes.Add(1))
		} else if r.Header.Get("Authorization") != "Bearer new-1" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}, tangram.WithOAuth(tangram.OAuth{
		Token:   tangram.Token{Access: "revoked", Refresh: "first"},
		OnToken: func(_ context.Context, token tangram.Token) error { stored = token; return nil },
	}))
	defer stop()
	var calls sync.WaitGroup
	for range 50 {
		calls.Go(func() {
			if _, err := c.Call(t.Context(), "Auth.Write", nil); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	if refreshes.Load() != 1 || stored.Refresh != "rotated" || time.Until(stored.Expiry) < time.Minute {
		t.Errorf("%d refreshes gave %v", refreshes.Load(), stored)
	}
}

func TestARecordedResponseIsBounded(t *testing.T) {
	endless := io.NopCloser(readerFunc(func(p []byte) (int, error) { return len(p), nil }))
	c, _ := feed(nil, tangram.WithTransport(tangramtest.NewRecorder()), offline(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: endless}, nil
	}))
	if _, err := c.Call(t.Context(), "Notes.Once", nil); !strings.Contains(fmt.Sprint(err), "too large to record") {
		t.Errorf("got %v", err)
	}
}

func TestATokenIsRenewedBeforeItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hosts := ""
		c, _ := feed(nil, tangram.WithOAuth(tangram.OAuth{ClientID: "app"}), offline(func(req *http.Request) (*http.Response, error) {
			hosts += req.Host[:1]
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"access_token":"a","expires_in":100}`))}, nil
		}))
		for range 3 {
			_, _ = c.Call(t.Context(), "Auth.Read", nil)
			time.Sleep(40 * time.Second)
		}
		if hosts != "iaaia" { // id.feed.test and api.feed.test
			t.Errorf("went to %s", hosts)
		}
	})
}

func TestUntypedFilesStayInTheirFolder(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(os.Mkdir(dir+"/in", 0o700), os.WriteFile(dir+"/in/a.txt", []byte("inside"), 0o600),
		os.WriteFile(dir+"/b.txt", []byte("outside"), 0o600), os.Symlink("../b.txt", dir+"/in/link"))
	root, rootErr := os.OpenRoot(dir + "/in")
	if err != nil || rootErr != nil {
		t.Fatal(err, rootErr)
	}
	defer func() { _ = root.Close() }()
	c, stop := feed(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }, tangram.WithFiles(root.FS()))
	defer stop()
	for name, want := range map[string]string{"./a.txt": "inside", "../b.txt": "", dir + "/b.txt": "", "link": "", ".": "", "none": ""} {
		var got strings.Builder
		_, err := c.Download(t.Context(), "Files.Put", fmt.Appendf(nil, `{"body":{"file":%q}}`, name), &got)
		if got.String() != want || want == "" && tangram.CodeOf(err) != tangram.CodeInvalidInput {
			t.Errorf("%s: got %q, %v", name, &got, err)
		}
	}
}

func TestCurlSendsWhatTheCallWould(t *testing.T) {
	const text = `@a.txt;type=x "it's" \ $(echo no) ` + "`echo no`\n"
	seen := make(chan string, 2)
	c, stop := feed(func(_ http.ResponseWriter, r *http.Request) {
		var content io.Reader = r.Body
		if photo, _, err := r.FormFile("photo"); err == nil {
			content = photo
		}
		body, _ := io.ReadAll(content)
		seen <- fmt.Sprint(r.Method, r.RequestURI, r.Header["X-A"], r.FormValue("text"), string(body))
	}, tangram.WithHeader("X-A", "'$A"), tangram.WithFiles(fstest.MapFS{"a.txt": {Data: []byte("file")}}))
	defer stop()
	dir := t.TempDir()
	_ = os.WriteFile(dir+"/a.txt", []byte("file"), 0o600)
	for ref, input := range map[string]string{
		"Notes.Send":  fmt.Sprintf(`{"id":%q,"text":%[1]q}`, text),
		"Files.Parts": fmt.Sprintf(`{"photo":{"file":"a.txt"},"text":%q}`, text),
		"Files.Put":   `{"body":{"file":"a.txt"}}`,
	} {
		preview, err := c.DryRun(t.Context(), ref, []byte(input))
		if _, callErr := c.Call(t.Context(), ref, []byte(input)); err != nil || callErr != nil {
			t.Fatal(err, callErr)
		}
		curl := exec.Command("sh", "-c", preview.Curl()+" --noproxy '*'")
		curl.Dir = dir
		if out, err := curl.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		if ours, curls := <-seen, <-seen; ours != curls {
			t.Errorf("%s sent\n%s\nand the call\n%s", preview.Curl(), curls, ours)
		}
	}
}

func TestRecordAndReplay(t *testing.T) {
	const shared = "../conformance/tables/feed.recording.json"
	var arrivals atomic.Int32
	recorder := tangramtest.NewRecorder()
	c, stop := feed(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "session=1")
		switch arrivals.Add(1) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2:
			w.Header().Set("Link", "</link?page=2&api_key=s3cret>; rel=next")
			_, _ = fmt.Fprintf(w, "[%q]", r.Header.Get("Authorization"))
		default:
			_, _ = fmt.Fprint(w, "[2]")
		}
	}, tangram.WithBackoff(1, 1))
	_, err := c.Collect(t.Context(), "Pages.Link", []byte(`{"tag":"a"}`), 9,
		tangram.WithTransport(recorder), tangram.WithToken("t0ken"), tangram.WithCredential("key", "s3cret"))
	stop()
	path := filepath.Join(t.TempDir(), "calls.json")
	err = errors.Join(err, recorder.Save(path))
	got, _ := os.ReadFile(path)
	if want, _ := os.ReadFile(shared); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("got %v and\n%s", err, got)
	}
	replay, err := tangramtest.Replay(path)
	if err != nil {
		t.Fatal(err)
	}
	c = c.With(tangram.WithTransport(replay))
	if result, err := c.Collect(t.Context(), "Pages.Link", []byte(`{"tag":"a"}`), 9); err != nil || string(result.Body) != `["Bearer [redacted]",2]` {
		t.Errorf("got %v, %v", result, err)
	}
	if _, err := c.Call(t.Context(), "Pages.Link", []byte(`{"tag":"a"}`)); !strings.Contains(fmt.Sprint(err), "no response left") {
		t.Errorf("got %v", err)
	}
}

func TestTransportsSeeNoReadOnlyProperty(t *testing.T) {
	fake := tangramtest.NewFake()
	fake.Reply("*", 204, "")
	c := tangram.NewClient(shopTable(), tangram.WithTransport(fake), tangram.WithPolicy(tangram.AllowAll()))
	_, err := c.Call(t.Context(), "Orders.Create", []byte(`{"id":"1","pin":"2","lines":[{"n":3,"total":4}],"body":{"id":"5","x":6}}`))
	if want := `{"pin":"2","lines":[{"n":3}],"body":{"x":6}}`; err != nil || string(fake.Calls()[0].Input()) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestTypedCallsAreCheckedToo(t *testing.T) {
	fake := tangramtest.NewFake().Strict()
	c, _ := feed(nil, tangram.WithTransport(fake))
	var preview tangram.Preview
	for _, test := range []struct {
		reply, want string
		option      tangram.Option
	}{
		{`{"id":"1","ok":false}`, "says that the call failed", nil},
		{`{}`, "$.id is required", nil},
		{`{"id":"1"}`, "fails a check: EOF", tangram.WithCheck("Notes.*", func(*tangram.Result) error { return io.EOF })},
		{`{"id":"1"}`, `"Note.*" matches no action`, tangram.WithCheck("Note.*", func(*tangram.Result) error { return nil })},
		{`{"id":"1"}`, "dry run", tangram.WithDryRun(&preview)},
	} {
		fake.Reply("*", 200, test.reply)
		if err := c.Invoke(t.Context(), "Notes.Get", &orderID{"1"}, nil, []tangram.Option{test.option}); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
	if preview.URL != "https://api.feed.test/v1/notes/1" || len(fake.Calls()) != 3 {
		t.Errorf("got %v after %d calls", preview, len(fake.Calls()))
	}
}

func TestAHandlerCanRehearseRetries(t *testing.T) {
	fake := tangramtest.NewFake()
	fake.Handle("*", func(_ context.Context, call tangram.Call) (*tangram.Response, error) {
		if call.Attempt == 1 {
			return nil, &net.OpError{Op: "read", Err: io.EOF}
		}
		return &tangram.Response{Status: 204}, nil
	})
	c, _ := feed(nil, tangram.WithTransport(fake), tangram.WithBackoff(1, 1))
	_, err := c.Call(t.Context(), "Notes.Pay", []byte(`{"id":"1"}`))
	if calls := fake.Calls(); err != nil || len(calls) != 2 || calls[1].Header().Get("X-Request-Key") == "" {
		t.Errorf("got %v after %d calls", err, len(calls))
	}
}
