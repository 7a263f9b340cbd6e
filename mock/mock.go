// Package mock serves an API from its description, for a Go test.
//
//	api := mock.Start(t, "openapi.yaml", mock.Options{})
//	client := shop.NewClient(tangram.WithBaseURL(api.URL))
//
// It is the server of `tangram-gen mock`, which docs/guides/mock.md describes.
package mock

import (
	"context"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/mock/server"
	"github.com/tangram-gen/tangram-gen/internal/mock/state"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// Options are the command's flags of the same names. The zero value is valid.
type Options struct {
	// Seed decides the values that are made up, and which calls meet a fault.
	Seed uint64
	// Faults is a list such as "rate-limit=0.1,drop=0.05".
	Faults string
	// Data is a JSON or YAML file of the items to start with, by path.
	Data string
	// Items is how many made-up items each other list starts with.
	Items int
	// Memory bounds what is kept, in MiB. Zero means 256.
	Memory int
}

// A Server is a running mock.
type Server struct {
	// URL is its base URL, such as "http://127.0.0.1:40123".
	URL string
}

// Start serves a source, which is anything that the command takes, on loopback until the test ends.
// It fails the test if the source or an option is invalid.
func Start(t testing.TB, source string, options Options) *Server {
	t.Helper()
	g, findings := loader.Load(t.Context(), source, loader.Options{KeepSamples: true})
	if g == nil {
		t.Fatalf("mock: %s cannot be loaded:\n%v", source, findings.Err())
	}
	return StartGraph(t, g, options)
}

// StartGraph is [Start] for a graph, which many tests may share. It has the
// examples and headers of responses only if it was loaded with KeepSamples.
func StartGraph(t testing.TB, g *ir.Graph, options Options) *Server {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("mock: %v", err)
		}
	}
	faults, err := server.ParseFaults(options.Faults)
	must(err)
	handler, err := server.New(g, server.Options{
		Seed: options.Seed, Faults: faults, State: state.Options{Data: options.Data, Items: options.Items, Memory: options.Memory},
	})
	must(err)
	listener, err := server.Listen("127.0.0.1:0")
	must(err)
	ctx, stop := context.WithCancel(context.Background()) // it outlasts the test's own, for cleanups that call it
	served := make(chan error, 1)
	go func() { served <- handler.Serve(ctx, listener) }()
	t.Cleanup(func() {
		stop()
		must(<-served)
	})
	return &Server{URL: "http://" + listener.Addr().String()}
}
