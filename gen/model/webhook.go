package model

import (
	"cmp"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Webhook is a delivery whose payload has a type. A callback is one too.
type Webhook struct {
	Name       Name
	Wire       string // its name in the source, by which a payload is parsed
	Doc        Text
	Deprecated bool
	Payload    *Type

	isCallback bool
}

// A WebhookGroup is an API's webhooks or its callbacks, with the types that nothing before them reaches, sorted by id.
type WebhookGroup struct {
	Webhooks []*Webhook
	Decls    []*Decl
}

func (b *builder) addWebhooks(api *API) {
	for _, callbacks := range []bool{false, true} {
		var group WebhookGroup
		for _, w := range b.graph.Webhooks {
			if w.Payload != nil && callbacks == (len(w.CallbackOf) > 0) {
				group.Webhooks = append(group.Webhooks, b.webhook(w))
			}
		}
		group.Decls = b.fillAll()
		api.WebhookGroups = append(api.WebhookGroups, group)
		api.Webhooks, api.WebhookDecls = append(api.Webhooks, group.Webhooks...), append(api.WebhookDecls, group.Decls...)
	}
}

func (b *builder) webhook(w ir.Webhook) *Webhook {
	doc := cmp.Or(w.Description, w.Summary)
	if len(w.CallbackOf) > 0 {
		doc = "A callback of `" + strings.Join(w.CallbackOf, "`, `") + "`.\n\n" + doc
	}
	return &Webhook{
		Name: Name{Parts: []string{w.Name}, Kind: "name", Rank: Member}, Wire: w.Name,
		Doc: Text(doc), Deprecated: w.Deprecated, Payload: b.typeOf(w.Payload), isCallback: len(w.CallbackOf) > 0,
	}
}
