package swagger

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// responses upgrades an operation's responses. Own says that the operation
// declares produces itself.
func (u *upgrader) responses(all *tree.Node, produces []string, own bool) tree.Node {
	out := all.Without()
	for member := range out.Members() {
		if isExtension(member.Key) {
			continue
		}
		switch r := u.resolve(member); {
		case r == nil:
			*member = keyed(member.Key, object(member))
		case r.Is(tree.Object):
			*member = keyed(member.Key, u.response(r, member.Key, produces, own))
		}
	}
	return out
}

func (u *upgrader) response(r *tree.Node, status string, produces []string, own bool) tree.Node {
	out := r.Without("schema", "examples")
	if headers := r.Get("headers"); headers.Is(tree.Object) {
		out.Set("headers", u.headers(headers))
	}
	structured := slices.ContainsFunc(produces, func(media string) bool {
		return isJSON(media) || strings.HasSuffix(media, "xml") || strings.HasPrefix(media, "*/*")
	})
	body := object(r)
	switch schema := r.Get("schema"); {
	case schema != nil && schema.Kind != tree.Null:
		// What a download produces is not what its errors come in.
		if !structured && strings.IndexAny(status, "45") == 0 && word(u.resolve(schema), "type") != "string" {
			produces = nil
		}
		body = content(schema, u.mediaTypes(schema, produces), *schema)
	case status == "200" && own && !structured:
		body = content(r, produces)
	}
	addExamples(&body, r.Get("examples"))
	if body.Len() > 0 {
		addMissing(&out, keyed("content", body))
	}
	return out
}

func (u *upgrader) headers(all *tree.Node) tree.Node {
	out := object(all)
	for member := range all.Members() {
		if header := u.resolve(member); header != nil {
			out.Items = append(out.Items, keyed(member.Key, u.parameter(header, "header")))
		}
	}
	return out
}

// addExamples puts each example under its media type. Where no schema is
// given, examples are what shows that there is a body.
func addExamples(content, examples *tree.Node) {
	declared := content.Len() > 0
	for example := range examples.Members() {
		if media := content.Get(example.Key); media != nil {
			media.Set("example", *example)
		} else if !declared && strings.Contains(example.Key, "/") {
			content.Set(example.Key, object(example, keyed("example", *example)))
		}
	}
}
