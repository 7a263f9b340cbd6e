package gateway

import (
	"bytes"
	"compress/gzip"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
)

// The program of commit 88b52ce wrote the fixture: a connection to the library, a grant for "agent",
// a loan under the idempotency key "k" and one GitHub delivery. Its keys protect nothing else.
func TestAReleasedStoreOpens(t *testing.T) {
	s := &site{T: t, dir: t.TempDir()}
	packed := must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("testdata/88b52ce/store.db.gz")))))
	s.store = s.write("store.db", string(must(io.ReadAll(packed))))
	s.env = []string{"TANGRAM_GATEWAY_STORE=" + s.store, "TANGRAM_GATEWAY_KEYS=" + s.path("keys"), "CARD=card", "HOOK=hook-secret"}
	s.contains(s.run("token", "agent").Error.Message, "is missing")
	s.write("keys", string(must(os.ReadFile("testdata/88b52ce/keys.json"))))
	s.contains(s.ok("audit").text, "Books.Borrow")

	r := s.serve("--listen", "127.0.0.1:0", "--keep-audit", "0", "--keep-events", "0", "--keep-calls", "0")
	s.contains(invoke(r.address, s.ok("token", "agent").Data.Token, loan("b1", `,"idempotencyKey":"k"`)).text, "Kept answer")
	s.grantLoans("agent", "--permit", "--max-mutations", "0/day")
	s.ok("approval", "deny", invoke(r.address, s.ok("token", "agent").Data.Token, loan("b2", "")).Error.Approval, "--reason", "no")
	s.contains(s.ok("audit", "--outcome", "decision").text, "grant.replaced", "approval.denied")
	s.contains(s.ok("audit", "--outcome", "ok", "--action", "Books.Borrow").text, `"replayed":true`)
	const body = `{"n":1}`
	mac := hmac.New(sha256.New, []byte("hook-secret"))
	mac.Write([]byte(body))
	post(r.address+"/v1/hooks/library", body, "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)), "X-GitHub-Delivery", "second")

	opened := must(store.Open(t.Context(), s.store))
	defer opened.Close()
	if events := must(opened.Events(t.Context(), "library", 0, 10)); len(events) != 2 || events[0].Repeat || !events[1].Repeat {
		t.Errorf("want the old event and its repeat, got %+v", events)
	}
}
