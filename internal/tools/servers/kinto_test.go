package servers

import (
	"fmt"
	"net/http"
	"testing"
)

const records = "/buckets/blog/collections/posts/records"

func startKinto(t *testing.T) *server {
	dir := begin(t)
	address, port := freeAddress(t)
	s := &server{name: "kinto", url: "http://" + address + "/v1", signIn: withBasicAuth, jobs: kintoJobs}
	kinto := program{path: installed(t, "servers/bin/kinto"), dir: dir}
	kinto.run(t, "init", "--backend", "memory", "--cache-backend", "memory", "--host", "127.0.0.1")
	kinto.serve(t, s.url+"/", "start", "--port", port)
	return s
}

func TestKinto(t *testing.T) {
	s := startKinto(t)
	h := s.plain(t, "")
	s.document = h.bytes("/__api__")
	h.send(http.MethodPut, "/accounts/"+username, object{"data": object{"password": password}})
	s.auth = basicAuth
	for _, path := range []string{"", "/collections/posts", "/collections/drafts"} {
		h.send(http.MethodPut, "/buckets/blog"+path, object{})
	}
	h.send(http.MethodPut, drafts+"/edited", object{"data": draft})
	for i := range 35 {
		h.post(records, object{"data": object{"id": fmt.Sprint("post-", i), "stars": i}})
	}
	s.probe(t, withBasicAuth(nil), probing{
		small: true, checked: 15, fields: []string{"permissions", "account_id"},
		mismatches: []string{"GET /__version__: the status 500", "data[].permissions is not declared", "data[].bucket_id is required, and is missing"},
	})
	s.run(t)
}

const drafts = "/buckets/blog/collections/drafts/records"

var (
	inPosts  = object{"bucket_id": "blog", "collection_id": "posts"}
	inDrafts = object{"bucket_id": "blog", "collection_id": "drafts"}
	draft    = object{"views": 9007199254740993, "editor": nil, "meta": object{"tags": []any{}, "reviewed": nil}}
)

var kintoJobs = []job{{
	name: "create",
	do: func(u *user) any {
		return u.call("Records.Create", with(inDrafts, object{"data": object{"id": u.name, "title": "Café ☕", "stars": 0}}))
	},
	check: func(h *plain, saw any) {
		record := h.get(drafts + "/" + h.user)
		h.same(saw, record)
		h.stored(at(record, "data"), object{"title": "Café ☕", "stars": 0})
	},
}, {
	name: "edit",
	do: func(u *user) any {
		place := with(inDrafts, object{"id": "edited"})
		record := with(u.call("Records.Get", place), place)
		record["data"] = with(record["data"], object{"editor": u.name})
		return u.call("Records.Update", record)
	},
	check: func(h *plain, saw any) {
		record := h.get(drafts + "/edited")
		h.same(saw, record)
		h.stored(at(record, "data"), with(draft, object{"editor": h.user}))
	},
}, {
	name:  "read",
	do:    func(u *user) any { return u.call("Records.Get", with(inPosts, object{"id": "post-7"})) },
	check: func(h *plain, saw any) { h.same(saw, h.get(records+"/post-7")) },
}, {
	name: "list by header",
	do: func(u *user) any {
		return u.walk("Records.List", with(inPosts, object{"_limit": 10, "_sort": []string{"stars", "id"}}), "id")
	},
	check: func(h *plain, saw any) { h.listed(saw, at(h.get(records+"?_sort=stars,id"), "data"), "id", 35) },
}, saysMore("Records.List", with(inPosts, object{"_limit": 10})), {
	name: "filter", // Kinto filters by any field, and its document declares none
	only: programs,
	do: func(u *user) any {
		r := request{ref: "Records.List", input: with(inPosts, object{"_limit": 10}), maxItems: 100, flags: []string{"--query", "min_stars=10"}}
		return pluck(u.do(r).Result, "id")
	},
	check: func(h *plain, saw any) { h.listed(saw, at(h.get(records+"?min_stars=10"), "data"), "id", 25) },
}, {
	name: "fail",
	do:   func(u *user) any { return u.try("Records.Create", with(inDrafts, object{"data": object{"id": "a b"}})) },
	check: func(h *plain, saw any) {
		h.refused(saw, h.try(http.MethodPost, drafts, object{"data": object{"id": "a b"}}), "message")
	},
}}
