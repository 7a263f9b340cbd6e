package servers

import (
	"fmt"
	"net/http"
	"os"
	"testing"
)

func TestDjango(t *testing.T) {
	dir := begin(t)
	s := &server{name: "django", jobs: djangoJobs, misdeclared: []string{"/api/books/export/"}}
	s.startDjango(t, dir, "settings")
	h := s.plain(t, "")
	account := object{"username": username, "password": password}
	s.auth = fmt.Sprint("Token ", at(h.post("/api/token/", account), "token"))
	h.post("/api/books/", object{"title": "edited", "price": "12345678901.23"})
	for i := range 35 {
		h.post("/api/books/", object{"title": fmt.Sprint("book ", i), "price": "1.10", "shelf": "seed", "binding": "hard", "published": "1851-10-18"})
	}
	s.signIn = func(operator *user) []string {
		return withToken(at(operator.call("Token.Create", account), "token"))
	}
	s.probe(t, s.ownToken(), probing{
		checked: 7, fields: []string{"count"},
		mismatches: []string{"GET /api/books/export/: the response 200 came as text/csv", "GET /api/books/: count is not declared"},
	})
	s.run(t)
}

// startDjango gives s its URL and its document.
func (s *server) startDjango(t *testing.T, dir, settings string) {
	address, _ := freeAddress(t)
	s.url = "http://" + address
	must(t, os.CopyFS(dir, os.DirFS(testdata(t, "django/app"))))
	django := program{path: installed(t, "servers/bin/django-admin"), dir: dir, env: []string{
		"PYTHONPATH=" + dir, "DJANGO_SETTINGS_MODULE=" + settings, "DJANGO_SUPERUSER_PASSWORD=" + password,
	}}
	django.run(t, "migrate", "--run-syncdb")
	django.run(t, "createsuperuser", "--noinput", "--username", username, "--email", "admin@example.com")
	django.serve(t, s.url+"/api/schema/", "runserver", "--noreload", address)
	s.document = s.plain(t, "").bytes("/api/schema/?format=yaml")
}

var seedShelf = object{"shelf": "seed"}

func seededBooks(h *plain) any { return at(h.get("/api/stock/?shelf=seed&limit=1000"), "results") }

func sawSeededBooks(h *plain, saw any) { h.listed(saw, seededBooks(h), "title", 35) }

var djangoJobs = []job{{
	name: "create",
	do: func(u *user) any {
		return u.call("Books.Create", object{"title": u.name, "shelf": u.name, "price": "0.10", "binding": "soft", "published": nil})
	},
	check: func(h *plain, saw any) {
		book := at(h.get("/api/books/?shelf="+h.user), "results", 0)
		h.same(saw, book)
		h.stored(book, object{"title": h.user, "price": "0.10", "binding": "soft"})
	},
}, {
	name: "edit",
	do: func(u *user) any {
		return u.call("Books.Update", with(u.call("Books.Retrieve", object{"id": 1}), object{"title": "edited by " + u.name}))
	},
	check: func(h *plain, saw any) {
		h.same(saw, h.get("/api/books/1/"))
		h.stored(h.get("/api/books/1/"), object{"title": "edited by " + h.user, "price": "12345678901.23", "binding": ""})
	},
}, {
	name: "upload and download",
	do: func(u *user) any {
		scan := u.call("Scans.Create", object{"book": 1, "file": object{"file": "photo.png"}})
		return u.download("Scans.DownloadRetrieve", object{"id": at(scan, "id")})
	},
	check: func(h *plain, saw any) {
		h.same(saw, photo(h.user))
		h.same(saw, h.bytes(fmt.Sprintf("/api/scans/%v/download/", at(h.get("/api/scans/"), "count"))))
	},
}, {
	name:  "read",
	do:    func(u *user) any { return u.call("Books.Retrieve", object{"id": 2}) },
	check: func(h *plain, saw any) { h.same(saw, h.get("/api/books/2/")) },
}, {
	name:  "list by page",
	do:    func(u *user) any { return u.walk("Books.List", seedShelf, "title") },
	check: sawSeededBooks,
}, {
	name:  "list by offset",
	do:    func(u *user) any { return u.walk("Stock.List", seedShelf, "title") },
	check: sawSeededBooks,
}, {
	name: "list by cursor",
	do:   func(u *user) any { return u.walk("Arrivals.List", seedShelf, "title") },
	check: func(h *plain, saw any) {
		var books []any
		for next := any("/api/arrivals/?shelf=seed"); next != nil; {
			page := h.get(next.(string))
			books, next = append(books, at(page, "results").([]any)...), at(page, "next")
		}
		h.listed(saw, books, "title", 35)
	},
}, saysMore("Books.List", nil), saysMore("Arrivals.List", nil), {
	name:  "export",
	do:    func(u *user) any { return u.download("Books.ExportRetrieve", seedShelf) },
	check: func(h *plain, saw any) { h.same(saw, h.bytes("/api/books/export/?shelf=seed")) },
}, {
	name: "fail",
	do:   func(u *user) any { return u.try("Books.Create", object{"title": "book 0", "price": "1"}) },
	check: func(h *plain, saw any) {
		h.refused(saw, h.try(http.MethodPost, "/api/books/", object{"title": "book 0", "price": "1"}), "title", 0)
	},
}}
