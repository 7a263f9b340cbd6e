package servers

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestEtcd(t *testing.T) {
	testenv.NeedAll(t)
	dir := begin(t)
	address, _ := freeAddress(t)
	peerAddress, _ := freeAddress(t)
	peer := "http://" + peerAddress
	s := &server{
		name: "etcd", url: "http://" + address, document: readFile(t, installed(t, "etcd/rpc.swagger.json")), jobs: etcdJobs,
		postReads: regexp.MustCompile(`/(list|leases|status)$`),
	}
	program{path: installed(t, "etcd/bin/etcd"), dir: dir}.serve(t, s.url+"/health",
		"--listen-client-urls", s.url, "--advertise-client-urls", s.url,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)

	h := s.plain(t, "")
	h.post("/v3/kv/put", object{"key": []byte("edited"), "value": []byte{0xff, 0}})
	for i := range 35 {
		h.post("/v3/kv/put", object{"key": fmt.Appendf(nil, "seed/%02d", i), "value": []byte{0xfb, 0xff, byte(i)}})
	}
	h.post("/v3/lease/grant", object{"ID": lease, "TTL": "86400"})
	for _, name := range []string{"root", username} { // etcd demands a root user
		h.post("/v3/auth/user/add", object{"name": name, "password": password})
		h.post("/v3/auth/user/grant", object{"user": name, "role": "root"})
	}
	h.post("/v3/auth/enable", object{})
	account := object{"name": username, "password": password}
	s.auth = fmt.Sprint(at(h.post("/v3/auth/authenticate", account), "token"))
	s.signIn = func(operator *user) []string {
		return withToken(at(operator.call("Auth.Authenticate", account), "token"))
	}
	s.probe(t, s.ownToken(), probing{postReads: s.postReads.String(), checked: 3})
	s.run(t)
}

// lease has more digits than a float holds.
const lease = "9007199254740993"

var (
	seedKeys   = object{"key": []byte("seed/"), "range_end": []byte("seed0")}
	seedWatch  = object{"create_request": with(seedKeys, object{"start_revision": "1"})}
	missingKey = object{"key": []byte("a"), "lease": "404"}
)

func storedKey(h *plain, key string) any {
	return at(h.post("/v3/kv/range", object{"key": []byte(key)}), "kvs", 0)
}

func fromBase64(t *testing.T, value any) []byte {
	t.Helper()
	data, err := base64.StdEncoding.DecodeString(fmt.Sprint(value))
	if err != nil {
		t.Fatalf("%s is not base64", brief(value))
	}
	return data
}

var etcdJobs = []job{{
	name: "create",
	do: func(u *user) any {
		put := u.call("Kv.Put", object{"key": []byte(u.name), "value": photo(u.name), "lease": lease})
		return at(put, "header", "revision")
	},
	check: func(h *plain, saw any) {
		h.same(saw, at(storedKey(h, h.user), "create_revision"))
		h.stored(storedKey(h, h.user), object{"value": photo(h.user), "lease": lease})
	},
}, {
	name: "edit", // in a transaction that succeeds only if the key is as it was read
	do: func(u *user) any {
		kv := at(u.call("Kv.Range", object{"key": []byte("edited")}), "kvs", 0)
		return at(u.call("Kv.Txn", object{
			"compare": []object{{"key": at(kv, "key"), "target": "MOD", "mod_revision": at(kv, "mod_revision")}},
			"success": []object{{"request_put": object{"key": at(kv, "key"), "value": []byte(u.name)}}},
		}), "succeeded")
	},
	check: func(h *plain, saw any) {
		h.same(saw, true)
		h.stored(storedKey(h, "edited"), object{"value": []byte(h.user)})
	},
}, {
	name:  "read",
	do:    func(u *user) any { return u.call("Kv.Range", object{"key": []byte(u.name)}) },
	check: func(h *plain, saw any) { h.same(saw, h.post("/v3/kv/range", object{"key": []byte(h.user)})) },
}, {
	name: "list by key", // no document says that the next page starts after the last key
	do: func(u *user) any {
		var keys []any
		for input, more := with(seedKeys, object{"limit": "10"}), true; more; {
			page := u.do(request{ref: "Kv.Range", input: input})
			keys, more = append(keys, pluck(at(page.Result, "kvs"), "key")...), at(page.Result, "more") == true
			input["key"] = append(fromBase64(u.t, keys[len(keys)-1]), 0)
		}
		return keys
	},
	check: func(h *plain, saw any) { h.listed(saw, at(h.post("/v3/kv/range", seedKeys), "kvs"), "key", 35) },
}, saysMore("Kv.Range", with(seedKeys, object{"limit": "10"})), {
	name: "stream",
	do:   func(u *user) any { return u.do(request{ref: "Watch.Watch", input: seedWatch, maxItems: 2}).Result },
	check: func(h *plain, saw any) {
		h.same(saw, pluck(h.events(http.MethodPost, "/v3/watch", seedWatch, 2), "result"))
	},
}, {
	name: "download",
	do: func(u *user) any {
		return pluck(u.do(request{ref: "Maintenance.Snapshot", maxItems: 1000, whole: true}).Result, "blob")
	},
	// No two snapshots are alike, but each ends with its hash.
	check: func(h *plain, saw any) {
		blobs, _ := saw.([]any)
		if len(blobs) < 2 {
			h.t.Fatalf("saw %s, want a snapshot and its hash", brief(saw))
		}
		var snapshot bytes.Buffer
		for _, blob := range blobs[:len(blobs)-1] {
			snapshot.Write(fromBase64(h.t, blob))
		}
		hash := sha256.Sum256(snapshot.Bytes())
		h.same(blobs[len(blobs)-1], hash[:])
	},
}, {
	name:  "fail",
	do:    func(u *user) any { return u.try("Kv.Put", missingKey) },
	check: func(h *plain, saw any) { h.refused(saw, h.try(http.MethodPost, "/v3/kv/put", missingKey), "message") },
}}
