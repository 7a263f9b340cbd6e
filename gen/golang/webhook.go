package golang

import "github.com/tangram-gen/tangram-gen/gen/model"

// settleWebhooks comes after all else in the package, so that webhooks rename nothing.
func (ids *identifiers) settleWebhooks(pkg *model.Scope, api *model.API) {
	if len(api.Webhooks) == 0 {
		return
	}
	ids.parseWebhook = pkg.Settle([]model.Name{{Parts: []string{"parse webhook"}, Kind: "payload"}})[0]
	for _, group := range api.WebhookGroups {
		ids.settleWebhookGroup(pkg, group)
	}
}

func (ids *identifiers) settleWebhookGroup(pkg *model.Scope, group model.WebhookGroup) {
	var global batch
	for _, d := range group.Decls {
		claim(&global, ids.types, d, d.Name)
	}
	for _, w := range group.Webhooks {
		name := w.Name
		name.Prefix = "Webhook"
		claim(&global, ids.webhooks, w, name)
	}
	global.settle(pkg)
	ids.settleValues(pkg, group.Decls)
}

func (f *file) emitWebhooks() {
	f.declare(f.doc().say("The webhooks and callbacks, as [", f.names.parseWebhook, "] names them."), "const (\n")
	for _, w := range f.api.Webhooks {
		f.row(f.webhookDoc(w), row{name: f.names.webhooks[w], rest: "= " + quote(w.Wire)})
	}
	f.endRows(")\n")

	doc := f.doc().say(f.names.parseWebhook, " decodes the body of a delivery, and returns a pointer to the named").
		also("webhook's payload. For any other name that is a *json.RawMessage.").
		say("It does not check who sent the body: a [tangram.Verifier] does.")
	f.declare(doc, "func ", f.names.parseWebhook, "(name string, body []byte) (any, error) {\n\tvar payload any\n\tswitch name {\n")
	for _, w := range f.api.Webhooks {
		f.Line("\tcase ", f.names.webhooks[w], ":\n\t\tpayload = new(", f.typeName(w.Payload), ")")
	}
	f.Line("\tdefault:\n\t\tpayload = new(", f.rawJSON(), ")\n\t}")
	f.Line("\tif err := ", f.tangram("Unmarshal"), "(body, payload); err != nil {\n\t\treturn nil, err\n\t}\n\treturn payload, nil\n}")
}

func (f *file) webhookDoc(w *model.Webhook) *comment {
	doc := f.doc()
	if w.Payload.Kind == model.Named {
		doc.say(f.names.webhooks[w], " delivers a [", f.names.types[w.Payload.Decl], "].")
	}
	return doc.quote(w.Doc).deprecated(w.Deprecated)
}
