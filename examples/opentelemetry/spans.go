// Package opentelemetry shows how to report a client's calls as OpenTelemetry spans.
// It is a module of its own, so that nothing else depends on OpenTelemetry.
package opentelemetry

import (
	"context"
	"net/http"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Spans makes a span of each call, with a child for each of its stages.
func Spans(tracer trace.Tracer) tangram.Option {
	return tangram.WithTrace(func(ctx context.Context, call tangram.Trace) {
		ctx, span := tracer.Start(ctx, string(call.Action), trace.WithTimestamp(call.Start), trace.WithSpanKind(trace.SpanKindClient),
			trace.WithAttributes(attribute.String("http.request.method", call.Method), attribute.String("url.template", call.Path)))
		for _, stage := range call.Stages {
			_, child := tracer.Start(ctx, stage.Name, trace.WithTimestamp(stage.Start),
				trace.WithAttributes(attribute.Int("tangram.attempt", stage.Attempt)))
			child.End(trace.WithTimestamp(stage.Start.Add(stage.Duration)))
		}
		if call.Err != nil {
			span.SetStatus(codes.Error, tangram.CodeOf(call.Err))
		}
		span.End(trace.WithTimestamp(call.Start.Add(call.Duration)))
	})
}

// Propagate tells the server which trace each request belongs to.
func Propagate() tangram.Option {
	return tangram.WithMiddleware(func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
		propagation.TraceContext{}.Inject(req.Context(), propagation.HeaderCarrier(req.Header))
		return next(req)
	})
}
