package openapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A rawCallback is a request that the API sends to an address that a call gave it.
type rawCallback struct {
	rawWebhook
	names []string // the plainest first; the last is enough to tell it from the others
}

// readCallbacks returns the callbacks of the bound operations. A webhook keeps its name in a clash.
func (d *Document) readCallbacks(webhooks []rawWebhook) []rawWebhook {
	type identity struct {
		name    string
		request *tree.Node
	}
	var all []*rawCallback
	known := map[identity]*rawCallback{}
	for _, b := range d.binders {
		for written := range d.follow(b.op.Node.Get("callbacks")).Members() {
			requests := b.callbackRequests(written)
			for _, request := range requests {
				id := identity{written.Key, request.Node}
				if known[id] == nil {
					known[id] = b.readCallback(written, request, len(requests) > 1)
					all = append(all, known[id])
				}
				if c := known[id]; !slices.Contains(c.CallbackOf, b.op.route()) {
					c.CallbackOf = append(c.CallbackOf, b.op.route())
				}
			}
		}
	}
	return nameCallbacks(all, webhooks)
}

// callbackRequests returns the operations of a callback, whose paths are runtime expressions.
func (b *binder) callbackRequests(callback *tree.Node) (requests []*Operation) {
	if strings.HasPrefix(callback.Key, "x-") {
		return nil
	}
	for item := range b.follow(callback).Members() {
		if !strings.HasPrefix(item.Key, "x-") {
			requests = append(requests, b.deliveries(item)...)
		}
	}
	return requests
}

func (b *binder) readCallback(written *tree.Node, request *Operation, hasOthers bool) *rawCallback {
	owner := b.owner.child(written.Key)
	if ref := refOf(written); ref != nil { // its types are named after where it is written, as all are
		owner = newTypeName(ref.Text[strings.LastIndexByte(ref.Text, '/')+1:], "callback")
	}
	names := []string{written.Key}
	if hasOthers {
		// What follows the expression, as in "{$request.body#/url}/done", or else the expression's last word.
		words := strings.FieldsFunc(request.Path, func(r rune) bool { return strings.ContainsRune("{}$#/.?&=", r) })
		which := cmp.Or(request.Node.Get("operationId").Str(), strings.Join(words[max(0, len(words)-1):], ""))
		names, owner = []string{written.Key + "." + which, written.Key + "." + which + "." + strings.ToLower(request.Method)}, owner.child(which)
	}
	within := cmp.Or(b.op.ID, b.op.route()) + "."
	names = append(names, within+names[0], within+written.Key+" "+request.route(), b.op.route()+" "+written.Key+" "+request.route())
	return &rawCallback{b.readWebhook(request, owner.child("payload")), names}
}

// nameCallbacks gives each callback the first of its names that nothing else wants.
func nameCallbacks(callbacks []*rawCallback, webhooks []rawWebhook) (named []rawWebhook) {
	wanted := map[string]int{}
	for _, w := range webhooks {
		wanted[w.Name]++
	}
	for _, c := range callbacks {
		for _, name := range c.names {
			wanted[name]++
		}
	}
	for _, c := range callbacks {
		// Only a document that spells one of the long names out leaves none.
		if i := slices.IndexFunc(c.names, func(name string) bool { return wanted[name] == 1 }); i >= 0 {
			c.Name = c.names[i]
			named = append(named, c.rawWebhook)
		}
	}
	return named
}
