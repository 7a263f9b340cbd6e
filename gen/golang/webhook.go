package golang

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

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

func (g *generator) emitWebhooks(f *jen.File) {
	comment{}.say(fmt.Sprintf("The webhooks and callbacks, as [%s] names them.", g.names.parseWebhook)).above(f.Group).
		Const().DefsFunc(func(constants *jen.Group) {
		for _, w := range g.api.Webhooks {
			g.webhookDoc(w).above(constants).Id(g.names.webhooks[w]).Op("=").Lit(w.Wire)
		}
	})
	comment{}.say(g.names.parseWebhook+" decodes the body of a delivery, and returns a pointer to the named\n"+
		"webhook's payload. For any other name that is a *json.RawMessage.").
		say("It does not check who sent the body: a [tangram.Verifier] does.").above(f.Group).
		Func().Id(g.names.parseWebhook).Params(jen.Id("name").String(), jen.Id("body").Index().Byte()).Params(jen.Any(), jen.Error()).Block(
		jen.Var().Id("payload").Any(),
		jen.Switch(jen.Id("name")).BlockFunc(func(cases *jen.Group) {
			for _, w := range g.api.Webhooks {
				cases.Case(jen.Id(g.names.webhooks[w])).Block(jen.Id("payload").Op("=").New(g.bare(w.Payload)))
			}
			cases.Default().Block(jen.Id("payload").Op("=").New(rawJSON()))
		}),
		jen.If(jen.Err().Op(":=").Add(g.tangram("Unmarshal")).Call(jen.Id("body"), jen.Id("payload")), jen.Err().Op("!=").Nil()).
			Block(jen.Return(jen.Nil(), jen.Err())),
		jen.Return(jen.Id("payload"), jen.Nil()),
	)
}

func (g *generator) webhookDoc(w *model.Webhook) comment {
	doc := comment{}
	if w.Payload.Kind == model.Named {
		doc = doc.say(fmt.Sprintf("%s delivers a [%s].", g.names.webhooks[w], g.names.types[w.Payload.Decl]))
	}
	return doc.quote(w.Doc).deprecated(w.Deprecated)
}
