package upstream

import (
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// WebhookOf returns the name of the graph's webhook that events of a type belong to, or "" unless there is just one.
func (u *Upstream) WebhookOf(eventType string) string {
	index := u.webhooks()
	if name, found := index.byType[eventType]; found {
		return name
	}
	// A source may have one webhook for all the actions of an event.
	for ; eventType != ""; eventType = eventType[:max(strings.LastIndexByte(eventType, '.'), 0)] {
		if name, found := index.bySpelling[spelling(eventType)]; found {
			return name
		}
	}
	return ""
}

// A webhookIndex holds "" for what several webhooks share.
type webhookIndex struct {
	byType     map[string]string // a webhook's name, or a value that its payload declares for the type
	bySpelling map[string]string
}

func indexWebhooks(g *ir.Graph) webhookIndex {
	index := webhookIndex{map[string]string{}, map[string]string{}}
	claim := func(names map[string]string, key, name string) {
		if other, taken := names[key]; taken && other != name {
			name = ""
		}
		names[key] = name
	}
	for _, w := range g.Webhooks {
		claim(index.bySpelling, spelling(w.Name), w.Name)
		for _, eventType := range declaredTypes(g, w.Payload) {
			claim(index.byType, eventType, w.Name)
		}
	}
	for _, w := range g.Webhooks {
		index.byType[w.Name] = w.Name
	}
	return index
}

// spelling makes order.paid, order-paid and orderPaid alike.
func spelling(name string) string { return strings.ToLower(separators.Replace(name)) }

var separators = strings.NewReplacer(".", "", "-", "", "_", "", " ", "", "/", "", ":", "")

// declaredTypes returns the values that a payload lists for the fields that an event's type is read from.
func declaredTypes(g *ir.Graph, payload *ir.Schema) (types []string) {
	if payload == nil {
		return nil
	}
	payload = g.Resolve(payload)
	if u := payload.Union; u != nil && (u.Tag == "type" || u.Tag == "event") {
		for _, v := range u.Variants {
			types = append(types, v.Tags...)
		}
	}
	for _, field := range []string{"type", "event"} {
		if s := payload.Property(field); s != nil {
			for _, value := range g.Resolve(s).Enum {
				if text, ok := value.Text(); ok {
					types = append(types, text)
				}
			}
		}
	}
	return types
}
