package servers

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// price has more digits than a float holds.
const price = "1234567890123456.78"

// startFastAPI returns the shop, and plain HTTP that has signed in to it.
func startFastAPI(t *testing.T) (*server, *plain) {
	dir := begin(t)
	address, port := freeAddress(t)
	s := &server{name: "fastapi", url: "http://" + address, jobs: fastAPIJobs}
	writeFile(t, dir+"/main.py", readFile(t, testdata(t, "fastapi/main.py")))
	program{path: installed(t, "servers/bin/uvicorn"), dir: dir}.serve(t, s.url, "main:app", "--host", "127.0.0.1", "--port", port)

	h := s.plain(t, "")
	s.document = h.bytes("/openapi.json")
	s.auth = fmt.Sprint("Bearer ", at(h.post("/token", "username="+username+"&password="+password), "access_token"))
	return s, h
}

func TestFastAPI(t *testing.T) {
	s, h := startFastAPI(t)
	h.post("/items", object{"name": "edited", "price": price, "delivery": object{"kind": "download", "url": "/a"}})
	for i := range 120 {
		h.post("/items", object{"name": fmt.Sprint("item ", i), "price": "1.10", "tags": []string{"seed"}})
	}
	s.signIn = func(operator *user) []string {
		return withToken(at(operator.call("Token.Login", object{"username": username, "password": password}), "access_token"))
	}
	s.probe(t, s.ownToken(), probing{checked: 6, mismatches: []string{"GET /export: the response 200 came as text/csv"}})
	s.run(t)
}

// wait returns what a long-running operation produces, or its failure.
func (u *user) wait(ref string, input object) any {
	return u.send(u.t, request{ref: ref, input: input, flags: []string{"--wait"}}).seen()
}

var seedTag = object{"tag": "seed"}

func sawSeededItems(h *plain, saw any) {
	h.listed(saw, h.get("/catalog?tag=seed&limit=1000"), "name", 120)
}

var fastAPIJobs = []job{{
	name: "create",
	do: func(u *user) any {
		return u.call("Items.Create", object{"name": u.name, "price": price, "tags": []string{u.name}, "delivery": object{"kind": "parcel", "grams": 5}})
	},
	check: func(h *plain, saw any) {
		item := at(h.get("/catalog?tag="+h.user), 0)
		h.same(saw, item)
		h.stored(item, object{"name": h.user, "price": price, "delivery": object{"kind": "parcel", "grams": 5}})
	},
}, {
	name: "edit",
	do: func(u *user) any {
		return u.call("Items.Update", with(u.call("Items.Read", object{"item_id": 1}), object{"item_id": 1, "description": u.name}))
	},
	check: func(h *plain, saw any) {
		h.same(saw, h.get("/items/1"))
		h.stored(h.get("/items/1"), object{"description": h.user, "price": price, "delivery": object{"kind": "download", "url": "/a"}})
	},
}, {
	name: "upload",
	do: func(u *user) any {
		return u.call("Items.UploadPhoto", object{"item_id": 1, "caption": "Café", "file": object{"file": "photo.png"}})
	},
	check: func(h *plain, saw any) {
		h.same(saw, object{"filename": "photo.png", "caption": "Café", "sha256": fmt.Sprintf("%x", sha256.Sum256(photo(h.user)))})
	},
}, {
	name:  "download",
	do:    func(u *user) any { return u.download("Items.DownloadPhoto", object{"item_id": 1}) },
	check: func(h *plain, saw any) { h.same(saw, h.bytes("/items/1/photo")) },
}, {
	name:  "read",
	do:    func(u *user) any { return u.call("Items.Read", object{"item_id": 2}) },
	check: func(h *plain, saw any) { h.same(saw, h.get("/items/2")) },
}, {
	name:  "list by page",
	do:    func(u *user) any { return u.walk("Items.List", seedTag, "name") },
	check: sawSeededItems,
}, {
	name:  "list by offset",
	do:    func(u *user) any { return u.walk("Items.ListStock", seedTag, "name") },
	check: sawSeededItems,
}, {
	name:  "list without a total",
	do:    func(u *user) any { return u.walk("Items.ReadCatalog", seedTag, "name") },
	check: sawSeededItems,
}, saysMore("Items.List", nil), saysMore("Items.ListStock", nil), saysMore("Items.ReadCatalog", nil), {
	name:  "stream lines",
	do:    func(u *user) any { return u.walk("Items.StreamLines", seedTag, "name") },
	check: sawSeededItems,
}, {
	name:  "stream events",
	do:    func(u *user) any { return pluck(u.walk("Items.StreamEvents", seedTag, "data"), "name") },
	check: sawSeededItems,
}, {
	name:  "export",
	do:    func(u *user) any { return u.call("Items.Export", seedTag) },
	check: func(h *plain, saw any) { h.same(saw, h.get("/export?tag=seed")) },
}, {
	name:  "wait",
	only:  programs,
	do:    func(u *user) any { return u.wait("Items.Count", seedTag) },
	check: func(h *plain, saw any) { h.same(saw, object{"items": 120}) },
}, {
	name: "wait for a failure",
	only: programs,
	do:   func(u *user) any { return u.wait("Items.Count", object{"tag": "none"}) },
	check: func(h *plain, saw any) {
		message, _ := saw.(failure)
		h.same(strings.HasSuffix(string(message), `the operation failed, in the state "failed": "No item has that tag"`), true)
	},
}, {
	name:  "wait at a Location",
	only:  programs,
	do:    func(u *user) any { return u.wait("Items.BackUpItems", seedTag) },
	check: func(h *plain, saw any) { h.same(saw, h.get("/export?tag=seed")) },
}, {
	name:  "fail",
	do:    func(u *user) any { return u.try("Items.Read", object{"item_id": 999}) },
	check: func(h *plain, saw any) { h.refused(saw, h.try(http.MethodGet, "/items/999", nil), "detail") },
}}
