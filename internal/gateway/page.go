package gateway

import (
	"fmt"
	"html"
	"net/http"

	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// inBrowser makes a route answer its errors with a page. Its URL, which may hold a link or a code, goes into no Referer.
func inBrowser(serve route) route {
	return func(w *reply, r *http.Request) error {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		w.inBrowser = true
		if r.Method != http.MethodGet { // a HEAD, as from a scanner of mail, uses nothing up
			return nil
		}
		return serve(w, r)
	}
}

const pageFormat = `<!DOCTYPE html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>%[1]s</title>
<main><h1>%[1]s</h1><p>%[2]s</p></main>
`

func (w *reply) page(status int, title, text string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, pageFormat, title, html.EscapeString(describe.EscapeInvisible(text))) // a browser that has left cannot be told so
}
