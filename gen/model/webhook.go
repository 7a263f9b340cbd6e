package model

import "cmp"

// A Webhook is a delivery whose payload has a type.
type Webhook struct {
	Name       Name
	Wire       string // its name in the source, by which a payload is parsed
	Doc        Text
	Deprecated bool
	Payload    *Type
}

func (b *builder) webhooks() []*Webhook {
	var webhooks []*Webhook
	for _, w := range b.graph.Webhooks {
		if w.Payload != nil {
			webhooks = append(webhooks, &Webhook{
				Name: Name{Parts: []string{w.Name}, Kind: "name", Rank: Member}, Wire: w.Name,
				Doc: Text(cmp.Or(w.Description, w.Summary)), Deprecated: w.Deprecated, Payload: b.typeOf(w.Payload),
			})
		}
	}
	return webhooks
}
