package openapi

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const codeRetry = "retry.invalid"

// idempotency finds the header by which the server recognises a repeated call.
func (b *binder) idempotency() {
	header := b.idempotencyHeader()
	for _, in := range b.binding.Inputs {
		if in.In == ir.InHeader && strings.EqualFold(in.Wire, header) {
			in.Required = false // the runtime makes a key
		}
	}
	b.binding.IdempotencyHeader = header
}

func (b *binder) idempotencyHeader() string {
	const ours = "x-tangram-idempotency-header"
	written := b.op.Node.Get(ours)
	if written == nil && (b.op.Method == http.MethodPost || b.op.Method == http.MethodPatch) {
		written = b.root.Root.Get(ours)
	}
	if written == nil && b.op.Node.Get("x-fern-idempotent").True() {
		for first := range b.root.Root.Get("x-fern-idempotency-headers").Elements() {
			if header := first.Get("header").Str(); canCarryKey(header) {
				return header
			}
		}
	}
	switch {
	case written == nil:
		return b.declaredKeyHeader()
	case isFalse(written):
		return ""
	case written.True() || !canCarryKey(written.Str()):
		b.fail(written, codeRetry, "%s cannot carry an idempotency key; name a header such as Idempotency-Key, or write false", written.JSON())
		return ""
	}
	return written.Text
}

func canCarryKey(header string) bool { return ir.IsToken(header) && !ir.IsReservedHeader(header) }

func (b *binder) declaredKeyHeader() string {
	for _, in := range b.binding.Inputs {
		if in.In != ir.InHeader || b.resolve(in.Schema).Kind != ir.String {
			continue
		}
		key := labelKey(in.Wire)
		if strings.HasSuffix(key, "idempotencykey") || strings.HasSuffix(key, "idempotencytoken") {
			return in.Wire
		}
	}
	return ""
}

// retry lets any of an operation's own extensions come before the document's.
func (b *binder) retry() {
	for _, holder := range []*tree.Node{b.op.Node, b.root.Root} {
		if written := holder.Get("x-tangram-retry"); written != nil {
			b.binding.Retry = b.ownRetry(written)
		} else if holder.Get("x-fern-retries").Get("disabled").True() {
			b.binding.Retry = &ir.Retry{Disabled: true}
		} else if written := b.follow(holder.Get("x-speakeasy-retries")); written != nil {
			b.binding.Retry = b.retryOf(ir.Warning, written.Get("statusCodes"), written.Get("backoff").Get("initialInterval"), written.Get("backoff").Get("maxInterval"))
			b.binding.Retry.Disabled = written.Get("strategy").Str() == "none"
		} else {
			continue
		}
		return
	}
}

func (b *binder) ownRetry(written *tree.Node) *ir.Retry {
	if isFalse(written) {
		return &ir.Retry{Disabled: true}
	}
	if fault := checkKeys(written, "statuses", "initialMs", "maxMs"); fault != nil {
		b.fail(fault.at, codeRetry, "%s", fault.reason)
	}
	return b.retryOf(ir.Error, written.Get("statuses"), written.Get("initialMs"), written.Get("maxMs"))
}

func (b *binder) retryOf(severity ir.Severity, statuses, initial, most *tree.Node) *ir.Retry {
	r := &ir.Retry{InitialMs: b.milliseconds(severity, initial), MaxMs: b.milliseconds(severity, most)}
	listed := slices.Collect(statuses.Elements())
	if statuses.Str() != "" {
		listed = append(listed, statuses)
	}
	for _, written := range listed {
		if status, ok := statusOf(written.Str()); ok && status != "default" {
			r.Statuses = append(r.Statuses, status)
		} else {
			b.add(severity, written, codeRetry, "%s is not a status to retry on; write one such as 429 or 5XX", written.JSON())
		}
	}
	return r
}

func (b *binder) milliseconds(severity ir.Severity, written *tree.Node) int64 {
	n, err := strconv.ParseUint(written.Str(), 10, 31)
	if written != nil && err != nil {
		b.add(severity, written, codeRetry, "%s is not a wait; write a whole number of milliseconds", written.JSON())
		return 0
	}
	return int64(n)
}
