package openapi

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// An extensionError says what is wrong with an extension, and where.
type extensionError struct {
	at     *tree.Node
	reason string
}

func extensionErrorf(at *tree.Node, format string, args ...any) *extensionError {
	return &extensionError{at, fmt.Sprintf(format, args...)}
}

// findings returns the findings for an error in one of our own extensions; e may be nil.
func (e *extensionError) findings(code string) (findings ir.Findings) {
	if e != nil {
		findings.Add(ir.Error, e.at.Position(), code, "%s", e.reason)
	}
	return findings
}

func isFalse(node *tree.Node) bool { return node.Str() == "false" }

// checkKeys requires an object with none but the given keys.
func checkKeys(node *tree.Node, keys ...string) *extensionError {
	if !node.Is(tree.Object) {
		return extensionErrorf(node, "%s must be false, or an object with the keys %s", node.Key, strings.Join(keys, ", "))
	}
	for m := range node.Members() {
		if slices.Contains(keys, m.Key) {
			continue
		}
		if nearest := ir.Nearest(m.Key, keys); nearest != "" {
			return extensionErrorf(m, "%s has no key %q; did you mean %q?", node.Key, m.Key, nearest)
		}
		return extensionErrorf(m, "%s has no key %q; its keys are %s", node.Key, m.Key, strings.Join(keys, ", "))
	}
	return nil
}

// pathOf reads one of our own paths: "a.b", or a list where a name has a dot in it.
func pathOf(node *tree.Node) (path ir.Path) {
	for name := range node.Elements() {
		path = append(path, name.Written())
	}
	if text := node.Written(); text != "" {
		return strings.Split(text, ".")
	}
	return path
}

// inputPath finds a path that starts with a parameter's or a body property's own name
// among a binding's inputs. A path that leads nowhere is returned as it is.
func inputPath(b *ir.Binding, path ir.Path, fits func(*ir.Input) bool) ir.Path {
	if len(path) == 0 {
		return nil
	}
	for _, in := range b.Inputs {
		if in.Wire == path.String() && fits(in) {
			return ir.Path{in.Name}
		}
	}
	for _, in := range b.Inputs {
		if in.Wire == path[0] && fits(in) {
			return slices.Concat(ir.Path{in.Name}, path[1:])
		}
	}
	if i := slices.IndexFunc(b.Inputs, func(in *ir.Input) bool { return in.In == ir.InBody && fits(in) }); i >= 0 {
		return slices.Concat(ir.Path{b.Inputs[i].Name}, path)
	}
	return path
}

func anyInput(*ir.Input) bool { return true }

func inBody(in *ir.Input) bool { return in.In == ir.InField || in.In == ir.InBody }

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
	if invalid := checkKeys(written, "statuses", "initialMs", "maxMs"); invalid != nil {
		b.fail(invalid.at, codeRetry, "%s", invalid.reason)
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

// SetSuccess gives g the success test that is written as x-tangram-success is. False clears it.
func SetSuccess(g *ir.Graph, written *tree.Node) ir.Findings {
	if isFalse(written) {
		g.Success = nil
		return nil
	}
	test := &ir.SuccessTest{Path: pathOf(written.Get("path")), Equals: cmp.Or(written.Get("equals").JSON(), "true")}
	invalid := checkKeys(written, "path", "equals")
	if invalid == nil && len(test.Path) == 0 {
		invalid = extensionErrorf(written, "%s does not say where a response tells of its success; add a path, such as `path: ok`", written.Key)
	}
	if invalid == nil {
		g.Success = test
	}
	return invalid.findings("success.invalid")
}

// inferSuccess finds the flag by which an API's responses say that a call failed, if its schemas show one.
func inferSuccess(g *ir.Graph) *ir.SuccessTest {
	names := []string{"ok", "success"}
	for i, use := range parallel.Map(names, func(name string) flagUse { return useOfFlag(g, name) }) {
		if use.isConvention() {
			return &ir.SuccessTest{Path: ir.Path{names[i]}, Equals: "true"}
		}
	}
	return nil
}

// A flagUse counts how an API's responses declare one boolean property.
type flagUse struct {
	objects   int  // successes that are objects with properties
	declared  int  // those that have the flag
	pinned    int  // those in which it can only be true
	explained bool // in some response it can only be false, or stands beside an error
}

// isConvention holds if no success admits false, or if the flag is in most and comes with errors.
// A flag of a few operations, such as a health check's, is their data.
func (u flagUse) isConvention() bool {
	return u.pinned > 0 && u.pinned == u.declared || 2*u.declared > u.objects && (u.pinned > 0 || u.explained)
}

func useOfFlag(g *ir.Graph, name string) (use flagUse) {
	for t := range g.Targets() {
		successes := t.Binding.Successes()
		for _, r := range t.Binding.Responses {
			if r.Schema != nil {
				use.count(g, g.Resolve(r.Schema), name, slices.Contains(successes, r))
			}
		}
	}
	return use
}

func (u *flagUse) count(g *ir.Graph, body *ir.Schema, name string, success bool) {
	if success && len(body.Properties) > 0 {
		u.objects++
	}
	flag := body.Property(name)
	if flag == nil || g.Resolve(flag).Kind != ir.Boolean {
		return
	}
	values := g.Resolve(flag).Enum
	u.explained = u.explained || slices.Equal(values, []ir.Value{"false"}) ||
		slices.ContainsFunc(body.Properties, func(p ir.Property) bool { return strings.HasPrefix(strings.ToLower(p.Name), errorName) })
	if success {
		u.declared++
		if slices.Equal(values, []ir.Value{"true"}) {
			u.pinned++
		}
	}
}
