// Command serve runs the library service, for the manual's examples to call.
package main

import (
	"flag"
	"log"
	"net/http"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to listen on")
	flag.Parse()
	log.Printf("export URL=http://%s TANGRAM_LIBRARY_TOKEN=%s", *address, server.Card)
	log.Fatal(http.ListenAndServe(*address, server.New()))
}
