package mcp

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
)

func wantText(t *testing.T, r reply, want string) {
	t.Helper()
	if r.text() != want {
		t.Errorf("got %s, want %s", r.text(), want)
	}
}

func TestMaxItemsFollowsLinks(t *testing.T) {
	s := newShop(t, toolset.Catalog, permitAll, Options{})
	lastStatus := http.StatusOK
	s.handler = func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "" {
			w.Header().Set("Link", `<?page=2>; rel="next"`)
			_, _ = io.WriteString(w, `[{"id":1,"note":"a"},{"id":2}]`)
			return
		}
		w.WriteHeader(lastStatus)
		_, _ = io.WriteString(w, `[{"id":3}]`)
	}
	list := func(more string) reply { return s.call(toolset.CallReadAction, `{"action":"Orders.List",`+more+`}`) }

	wantText(t, list(`"max_items":9,"result_fields":["id"]`), `{"result":[{"id":1},{"id":2},{"id":3}]}`)
	s.wantSent("GET /shop/orders", "GET /shop/orders?page=2")
	wantText(t, list(`"max_items":1`), `{"more":true,"result":[{"id":1,"note":"a"}]}`)
	s.wantSent("GET /shop/orders")

	for _, limit := range []string{"0", "1001", `"all"`} {
		wantError(t, list(`"max_items":`+limit), "invalid_arguments", "max_items")
	}
	wantError(t, s.call(toolset.CallWriteAction, `{"action":"Orders.Create","max_items":2}`), "invalid_arguments", "neither pages nor a stream")
	s.wantSent()

	s.mu.Lock()
	lastStatus = http.StatusForbidden
	s.mu.Unlock()
	wantParts(t, list(`"max_items":9`).text(), `{"more":true,"stoppedBy":{"code":"upstream_failed"`, `"status":403`, `{"id":2}]`)
}

func TestMaxItemsInToolsMode(t *testing.T) {
	s := serveDocument(t, "testdata/feed.yaml", toolset.Tools, ir.Policy{Allow: []string{"*"}}, Options{})
	s.handler = func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			_, _ = fmt.Fprintf(w, `{"next":"%sx","posts":[1,2]}`, r.URL.Query().Get("cursor"))
			return
		}
		w.Header().Set("Content-Type", "application/x-ndjson")
		_, _ = io.WriteString(w, strings.Repeat("{\"n\":1}\n", 3))
	}
	wantParts(t, string(ir.Marshal(s.defs.Tools)), `"max_items":{`, `"max_items_":{`)
	wantText(t, s.call("posts_watch", `{"max_items":2}`), `{"more":true,"result":[{"n":1},{"n":1}]}`)
	s.wantSent("GET /shop/posts/live")

	accept := func(asked reply) string {
		return fmt.Sprintf(`"requestState":%q,"inputResponses":{"confirm":{"action":"accept","content":{"allow":true}}},`, asked.RequestState)
	}
	const three = `{"max_items":2,"max_items_":3}`
	asked := s.call("posts_search", three)
	wantParts(t, asked.InputRequests[questionKey].Params.Message, "for each page, until 3 items")
	wantError(t, s.call("posts_search", `{"max_items":2,"max_items_":900}`, accept(asked)), "confirmation_required", "another call")
	s.wantSent()
	wantText(t, s.call("posts_search", three, accept(s.call("posts_search", three))), `{"more":true,"result":[1,2,1]}`)
	s.wantSent("POST /shop/posts/search?max_items=2", "POST /shop/posts/search?cursor=x&max_items=2")
}
