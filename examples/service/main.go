// Command service is a small HTTP service that keeps each user's notes in Kinto. See README.md.
package main

import (
	"flag"
	"log"
	"log/slog"
	"net/http"
	"os"
	"time"

	"example.com/service/kinto"
	"example.com/service/kinto/tangram"
)

//go:generate tangram-gen generate $KINTO_URL/__api__ --name kinto --go kinto

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to serve on")
	flag.Parse()

	client := kinto.NewClient(
		tangram.WithBaseURL(os.Getenv("KINTO_URL")),
		tangram.WithPolicy(tangram.Permit(kinto.ActionRecordsUpdate)), // the service can change nothing else
		tangram.WithMiddleware(logRequest),
	)
	if err := client.Err(); err != nil {
		log.Fatalf("set KINTO_URL to an address such as http://127.0.0.1:8888/v1: %v", err)
	}
	server := http.Server{Addr: *address, Handler: routes(client), ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

// logRequest names each request to Kinto after its action. The URL would hold a user's ids.
func logRequest(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	start, action := time.Now(), tangram.ActionOf(req.Context())
	resp, err := next(req)
	slog.Info("kinto", "action", action, "status", tangram.Deref(resp).StatusCode, "took", time.Since(start))
	return resp, err
}
