package agent_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func hostGuard(t testing.TB) agent.Guard {
	g := agenttest.NewVault(t).Graph
	target, err := g.Lookup("Hosts.Get")
	if err != nil {
		t.Fatal(err)
	}
	return agent.Target{Access: agent.Access{API: agent.NewAPI(g), Grant: g.Grant(ir.Policy{})}, Target: target}.Guard()
}

// However a body is cut into pieces, the same comes of it, and JSON stays JSON.
func FuzzFilter(f *testing.F) {
	for _, body := range []string{
		`{"pin":"a\"b\\","door":-1.5e3,"name":"é","x":[{"api_key":["k"]}]}`,
		`{"a":"{\"password\":\"p\"}","b":"pg://u:p@h","parent":{"\u0070in":"1"}}`,
		"data: {\"pin\":\ndata: \"1\"}\n\n: \"\n[\"", `{"password":"cut \`,
		`[{"value":["a","b"],"x":{"value":"c"},"name":"password"},{"value":"d"},{"value":"e`,
	} {
		for size := range 4 {
			f.Add([]byte(body), uint8(size))
		}
	}
	guard := hostGuard(f)
	f.Fuzz(func(t *testing.T, body []byte, size uint8) {
		whole := &tangram.Result{Kind: tangram.KindJSON, Body: body}
		guard.HideResult(whole)
		var pieces bytes.Buffer
		filter := guard.Filter(&pieces, http.Header{}, false)
		for piece := range slices.Chunk(body, int(size)+1) {
			if _, err := filter.Write(piece); err != nil {
				return // it nests too deeply
			}
		}
		if err := filter.Close(); err != nil || !bytes.Equal(pieces.Bytes(), whole.Body) || json.Valid(body) && !json.Valid(whole.Body) {
			t.Errorf("%q gives %q whole and %q in pieces (%v)", body, whole.Body, &pieces, err)
		}
	})
}

func TestAnEventIsNotHeldBack(t *testing.T) {
	var sent strings.Builder
	filter := hostGuard(t).Filter(&sent, http.Header{"Content-Type": {"text/event-stream"}}, false)
	if _, err := filter.Write([]byte("data: {\"pin\":\"1\"}\n\n")); err != nil || sent.String() != "data: {\"pin\":\"[hidden]\"}\n\n" {
		t.Errorf("got %q, %v", &sent, err)
	}
}

func BenchmarkHideResult(b *testing.B) {
	const item = `{"id":12345,"name":"a host","url":"https://vault.test/hosts/12345","tags":["a","b"],"owner":{"login":"me","admin":false}},`
	guard, body := hostGuard(b), []byte("["+strings.Repeat(item, 100)+"{}]")
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		guard.HideResult(&tangram.Result{Kind: tangram.KindJSON, Body: body})
	}
}
