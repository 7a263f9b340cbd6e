package server

import (
	"io"
	"net/http"
	"testing"
)

// A Page is a JSON body, with the target that its Link header leads to, if any.
type Page struct {
	Body, Next string
}

// Pages starts a server that has a page for each of some request targets.
func Pages(t *testing.T, pages map[string]Page) *Server {
	return start(t, func(w http.ResponseWriter, r *http.Request) {
		page, ok := pages[r.RequestURI]
		if !ok {
			http.NotFound(w, r)
			return
		}
		if page.Next != "" {
			w.Header().Set("Link", "<http://"+r.Host+page.Next+`>; rel="next"`)
		}
		w.Header().Set("Content-Type", "application/json")
		io.WriteString(w, page.Body)
	})
}
