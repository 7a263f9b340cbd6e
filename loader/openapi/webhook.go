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

func (d *Document) webhooks() []ir.Webhook {
	declared := d.readWebhooks()
	patterns := d.typedWebhooks(declared)
	var webhooks []ir.Webhook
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
			methods := slices.DeleteFunc(slices.Collect(d.follow(item).Members()), func(m *tree.Node) bool {
				return !slices.Contains([]string{"post", "put", "patch", "get", "delete"}, strings.ToLower(m.Key))
			})
			for _, m := range methods {
				op := &Operation{Method: strings.ToUpper(m.Key), Path: item.Key, Node: d.follow(m), item: d.follow(item)}
				if len(methods) > 1 && op.Method != http.MethodPost {
					op.Path = op.route()
				}
				if !seen[op.Path] {
					seen[op.Path], all = true, append(all, d.readWebhook(op))
				}
			}
		}
	}
	return all
}

func (d *Document) readWebhook(op *Operation) rawWebhook {
	b := &binder{Document: d, op: op, owner: newTypeName(op.Path, "payload")}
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

// typedWebhooks returns the patterns for the webhooks whose payloads are lowered.
func (d *Document) typedWebhooks(declared []rawWebhook) []string {
	root := d.root.Root
	written := root.Get("x-tangram-webhooks")
	switch {
	case len(d.opts.Webhooks) > 0:
		return d.opts.Webhooks // whoever gave them knows where, and so checks them
	case written == nil && d.payloadSize(declared) <= webhookBudget:
		return []string{"*"}
	case written == nil:
		d.note(cmp.Or(root.Get("webhooks"), root.Get("x-webhooks")), "webhooks.untyped", "the payloads of the %d webhooks are too large to type unasked; "+
			"name those that you receive with --webhooks or the configuration's webhooks, such as %q, or \"*\" for all", len(declared), declared[0].Name)
		return nil
	case isFalse(written):
		return nil
	}
	patterns := webhookPatterns(written)
	var names []string
	for _, w := range declared {
		names = append(names, w.Name)
	}
	for _, pattern := range patterns {
		if pattern != "*" && !slices.ContainsFunc(names, func(name string) bool { return ir.Glob(pattern, name) }) {
			d.fail(written, "webhooks.pattern", "the pattern %q matches no webhook; write one such as %q", pattern, cmp.Or(ir.Nearest(pattern, names), "*"))
		}
	}
	return patterns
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
