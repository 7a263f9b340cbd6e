"""Makes an OpenTelemetry span of each HTTP request, named after its action."""

from collections.abc import Callable
from typing import TextIO

from opentelemetry.propagate import inject
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode, Tracer
from shop import Request, Response

Send = Callable[[Request], Response]
Middleware = Callable[[Request, Send], Response]


def spans(tracer: Tracer) -> Middleware:
    """Return the middleware. It leaves out the URL, whose query may hold a key."""

    def traced(request: Request, send: Send) -> Response:
        name = request.action if request.purpose == "call" else f"{request.action} {request.purpose}"
        with tracer.start_as_current_span(name, kind=SpanKind.CLIENT) as span:
            span.set_attribute("http.request.method", request.method)
            inject(request.headers)  # so the server's spans stand below this one
            response = send(request)
            span.set_attribute("http.response.status_code", response.status)
            if response.status >= 400:
                span.set_status(StatusCode.ERROR)
            return response

    return traced


def log_spans(out: TextIO) -> Middleware:
    """Return middleware whose spans are written to out, one to a line."""

    def line(span: ReadableSpan) -> str:
        return f"span {span.name} {(span.attributes or {}).get('http.response.status_code')}\n"

    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=out, formatter=line)))
    return spans(provider.get_tracer("sale"))
