package opentelemetry

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
)

const table = `{"format":"1","api":{"name":"echo"},"index":{"Echo.Get":["Echo.Get"]},
"bindings":{"Echo.Get":{"ref":"Echo.Get","method":"GET","path":"/","effect":"Stateless"}}}`

// traced makes one call within a job, to a server that redirects it and then echoes its Traceparent.
// It prints each span's name, whether the job is its parent, and whether the server was told of it.
func traced(option func(*sdk.TracerProvider) tangram.Option) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			http.Redirect(w, r, "/moved", http.StatusFound)
		}
		_, _ = fmt.Fprint(w, r.Header.Get("Traceparent"))
	}))
	defer server.Close()
	recorder := tracetest.NewSpanRecorder()
	provider := sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder))
	ctx, job := provider.Tracer("example").Start(context.Background(), "job")

	echo, err := tangram.NewClient(tangram.NewTable(table), tangram.WithBaseURL(server.URL), option(provider)).Call(ctx, "Echo.Get", nil)
	if err != nil {
		panic(err)
	}
	for _, span := range recorder.Ended() {
		fmt.Println(span.Name(), span.Parent().Equal(job.SpanContext()), strings.Contains(string(echo.Body), span.SpanContext().SpanID().String()))
	}
}

func ExampleSpans() {
	traced(func(p *sdk.TracerProvider) tangram.Option { return Spans(p.Tracer("example")) })
	// Output:
	// validate false false
	// policy false false
	// send false false
	// read false false
	// Echo.Get true false
}

func ExampleRequests() {
	traced(func(p *sdk.TracerProvider) tangram.Option { return Requests(p.Tracer("example")) })
	// Output:
	// Echo.Get true false
	// Echo.Get redirect true true
}

func ExampleSpanName() {
	traced(func(p *sdk.TracerProvider) tangram.Option {
		transport := otelhttp.NewTransport(http.DefaultTransport, otelhttp.WithTracerProvider(p), otelhttp.WithSpanNameFormatter(SpanName))
		return tangram.WithHTTPClient(&http.Client{Transport: transport})
	})
	// Output:
	// Echo.Get true false
	// Echo.Get redirect true false
}
