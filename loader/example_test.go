package loader_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http/httptest"
	"os"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A program can call any source without generating code. A package's folder loads the same way.
func Example_call() {
	ctx := context.Background()
	service := httptest.NewServer(server.New())
	defer service.Close()

	graph, findings := loader.Load(ctx, "../examples/library/openapi.yaml", loader.Options{Strict: true})
	if err := findings.Err(); err != nil {
		log.Fatal(err)
	}
	table := tangram.NewTable(string(graph.Table(ir.Policy{}).JSON()))
	client := tangram.NewClient(table, tangram.WithBaseURL(service.URL), tangram.WithToken(server.Card))
	result, err := client.Call(ctx, "Books.List", json.RawMessage(`{"title": "Moby"}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", result.Body)
	// Output: [{"id":"b1","title":"Moby-Dick","status":"on_shelf"}]
}

func Example_generate() {
	dir, err := os.MkdirTemp("", "library")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	graph, findings := loader.Load(context.Background(), "../examples/library/openapi.yaml", loader.Options{})
	if err := findings.Err(); err != nil {
		log.Fatal(err)
	}
	files, err := golang.Generate(graph, golang.Options{ImportPath: "example.com/app/library"})
	if err != nil {
		log.Fatal(err)
	}
	output := gen.Output{Dir: dir, Target: "go", Files: files}
	if _, err := gen.Write(output); err != nil {
		log.Fatal(err)
	}
	report, err := gen.Check(output)
	fmt.Println(report.Clean(), err)
	// Output: true <nil>
}
