package openapi

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// webhookBudget is the number of JSON values in the schemas that only webhooks
// use, above which their payloads get types only on request: most programs
// never receive one, and all would pay to generate and compile them.
const webhookBudget = 20_000

// A rawWebhook is a webhook before its payload is lowered.
type rawWebhook struct {
	ir.Webhook
	payload rawSchema
}

// webhooks returns the webhooks and then the callbacks, which so take no type's id from them.
func (d *Document) webhooks() []ir.Webhook {
	declared := d.readWebhooks()
	callbacks := d.readCallbacks(declared)
	patterns, chosen := d.chosenWebhooks(slices.Concat(declared, callbacks))
	var webhooks []ir.Webhook
	for _, group := range [][]rawWebhook{declared, callbacks} {
		if !chosen {
			patterns = d.withinBudget(group)
		}
		webhooks = append(webhooks, d.lowerWebhooks(group, patterns)...)
	}
	return webhooks
}

// lowerWebhooks gives a type to the payload of each webhook that a pattern matches.
func (d *Document) lowerWebhooks(declared []rawWebhook, patterns []string) (webhooks []ir.Webhook) {
	for _, w := range declared {
		if w.payload.node != nil && slices.ContainsFunc(patterns, func(pattern string) bool { return ir.Glob(pattern, w.Name) }) {
			w.Payload = d.schema(w.payload)
		}
		webhooks = append(webhooks, w.Webhook)
	}
	return webhooks
}

func (d *Document) readWebhooks() (all []rawWebhook) {
	seen := map[string]bool{}
	for _, section := range []string{"webhooks", "x-webhooks"} {
		for item := range d.follow(d.root.Root.Get(section)).Members() {
			if strings.HasPrefix(item.Key, "x-") {
				continue
			}
			ops := d.deliveries(item)
			for _, op := range ops {
				if len(ops) > 1 && op.Method != http.MethodPost {
					op.Path = op.route()
				}
				if !seen[op.Path] {
					seen[op.Path], all = true, append(all, d.readWebhook(op, newTypeName(op.Path, "payload")))
				}
			}
		}
	}
	return all
}

// deliveries returns the operations of a webhook's or a callback's path item.
func (d *Document) deliveries(item *tree.Node) (ops []*Operation) {
	for m := range d.follow(item).Members() {
		if slices.Contains([]string{"post", "put", "patch", "get", "delete"}, strings.ToLower(m.Key)) {
			ops = append(ops, &Operation{Method: strings.ToUpper(m.Key), Path: item.Key, Node: d.follow(m), item: d.follow(item)})
		}
	}
	return ops
}

func (d *Document) readWebhook(op *Operation, payload *typeName) rawWebhook {
	b := &binder{Document: d, op: op, owner: payload}
	w := rawWebhook{Webhook: ir.Webhook{
		Name: op.Path, Summary: op.annotation("summary"), Description: op.annotation("description"),
		Deprecated: op.Node.Get("deprecated").True(),
	}}
	body := d.followRaw(rawSchema{node: op.Node.Get("requestBody"), at: b.owner})
	if m := b.chooseMedia(body.node.Get("content"), true); m != nil && m.encoding == ir.JSON {
		w.payload = rawSchema{node: m.schema, at: body.at}
	}
	return w
}

// withinBudget returns the patterns for webhooks among which nobody has chosen: all of them, or none.
func (d *Document) withinBudget(declared []rawWebhook) []string {
	if d.payloadSize(declared) <= webhookBudget {
		return []string{"*"}
	}
	root := d.root.Root
	at, what := cmp.Or(root.Get("webhooks"), root.Get("x-webhooks")), "webhooks"
	if declared[0].CallbackOf != nil {
		at, what = root.Get("paths"), "callbacks"
	}
	d.note(at, "webhooks.untyped", "the payloads of the %d %s are too large to type unasked; "+
		"name those that you receive with --webhooks or the configuration's webhooks, such as %q, or \"*\" for all", len(declared), what, declared[0].Name)
	return nil
}

// chosenWebhooks returns the patterns for the webhooks whose payloads are lowered, if the user or the document gives any.
func (d *Document) chosenWebhooks(declared []rawWebhook) (patterns []string, chosen bool) {
	written := d.root.Root.Get("x-tangram-webhooks")
	switch {
	case len(d.opts.Webhooks) > 0:
		return d.opts.Webhooks, true // whoever gave them knows where, and so checks them
	case written == nil, isFalse(written):
		return nil, written != nil
	}
	patterns = webhookPatterns(written)
	var names []string
	for _, w := range declared {
		names = append(names, w.Name)
	}
	for _, pattern := range patterns {
		if pattern != "*" && !slices.ContainsFunc(names, func(name string) bool { return ir.Glob(pattern, name) }) {
			d.fail(written, "webhooks.pattern", "the pattern %q matches no webhook; write one such as %q", pattern, cmp.Or(ir.Nearest(pattern, names), "*"))
		}
	}
	return patterns, true
}

func webhookPatterns(written *tree.Node) (patterns []string) {
	switch {
	case written.True():
		return []string{"*"}
	case !written.Is(tree.Array):
		return []string{written.Written()}
	}
	for pattern := range written.Elements() {
		patterns = append(patterns, pattern.Written())
	}
	return patterns
}

// payloadSize counts, until it passes the budget, the values in those of the payloads' schemas that are not types yet.
func (d *Document) payloadSize(declared []rawWebhook) (size int) {
	var pending []*tree.Node
	for _, w := range declared {
		if w.payload.node != nil {
			pending = append(pending, w.payload.node)
		}
	}
	seen := map[*tree.Node]bool{}
	for ; len(pending) > 0 && size <= webhookBudget; size++ {
		node := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if ref := refOf(node); ref != nil {
			if target := d.target(ref); target.node != nil && !seen[target.node] && d.types[target.at.id] == nil {
				seen[target.node], pending = true, append(pending, target.node)
			}
		}
		for i := range node.Items {
			if key := node.Items[i].Key; key != "example" && key != "examples" && !strings.HasPrefix(key, "x-") {
				pending = append(pending, &node.Items[i])
			}
		}
	}
	return size
}
