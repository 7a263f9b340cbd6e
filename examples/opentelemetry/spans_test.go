package opentelemetry

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
)

const table = `{"format":"1","api":{"name":"echo"},"index":{"Echo.Get":["Echo.Get"]},
"bindings":{"Echo.Get":{"ref":"Echo.Get","method":"GET","path":"/","effect":"Stateless"}}}`

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, r.Header.Get("Traceparent"))
	}))
	defer server.Close()
	recorder := tracetest.NewSpanRecorder()
	tracer := sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder)).Tracer("example")
	ctx, job := tracer.Start(context.Background(), "job")

	c := tangram.NewClient(tangram.NewTable(table), tangram.WithBaseURL(server.URL), Spans(tracer), Propagate())
	echo, err := c.Call(ctx, "Echo.Get", nil)
	fmt.Println(err == nil && strings.Contains(string(echo.Body), job.SpanContext().TraceID().String()))
	for _, span := range recorder.Ended() {
		fmt.Println(span.Name(), span.Parent().Equal(job.SpanContext()))
	}
	// Output:
	// true
	// validate false
	// policy false
	// send false
	// read false
	// Echo.Get true
}
