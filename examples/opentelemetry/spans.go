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

// Requests makes a span of each HTTP request, and tells the server of it. Use it in
// place of [Spans] where the server's own spans should stand below the action's.
func Requests(tracer trace.Tracer) tangram.Option {
	return tangram.WithMiddleware(func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
		ctx, span := tracer.Start(req.Context(), SpanName("", req), trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(attributes(req)...))
		defer span.End()
		propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(req.Header))
		resp, err := next(req.WithContext(ctx))
		if err == nil {
			span.SetAttributes(attribute.Int("http.response.status_code", resp.StatusCode))
		}
		if err != nil || resp.StatusCode >= http.StatusBadRequest {
			span.SetStatus(codes.Error, "")
		}
		return resp, err
	})
}

// SpanName names a request after its action, as in "Orders.Get" and "Orders.Get token".
// It also serves as the argument of otelhttp.WithSpanNameFormatter.
func SpanName(_ string, req *http.Request) string {
	switch info, ok := tangram.RequestInfoOf(req.Context()); {
	case !ok:
		return req.Method
	case info.Purpose == tangram.PurposeCall:
		return string(info.Action)
	default:
		return string(info.Action) + " " + string(info.Purpose)
	}
}

// attributes leaves out the URL, whose query may hold a key.
func attributes(req *http.Request) []attribute.KeyValue {
	all := []attribute.KeyValue{attribute.String("http.request.method", req.Method), attribute.String("server.address", req.URL.Hostname())}
	if info, _ := tangram.RequestInfoOf(req.Context()); info.Purpose == tangram.PurposeCall {
		all = append(all, attribute.String("url.template", info.Path), attribute.Int("tangram.attempt", info.Attempt))
	}
	return all
}
