package swagger

import (
	"cmp"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// addSecuritySchemes moves securityDefinitions to the new root's components.
func (u *upgrader) addSecuritySchemes(root *tree.Node) {
	definitions := u.resolve(u.root.Get("securityDefinitions"))
	if definitions.Len() == 0 {
		return
	}
	components := extensible(u.resolve(root.Get("components")), definitions)
	schemes := extensible(u.resolve(components.Get("securitySchemes")), definitions)
	for member := range definitions.Members() {
		if definition := u.resolve(member); definition != nil {
			addMissing(&schemes, keyed(member.Key, securityScheme(definition)))
		}
	}
	components.Set("securitySchemes", schemes)
	root.Set("components", components)
}

// extensible returns a copy of n to add members to, or a new object at from.
func extensible(n, from *tree.Node) tree.Node {
	if n.Is(tree.Object) {
		return n.Without()
	}
	return object(from)
}

func securityScheme(definition *tree.Node) tree.Node {
	switch kind := word(definition, "type"); {
	case kind == "basic" || kind == "bearer":
		out, from := definition.Without(), definition.Get("type")
		out.Set("type", text(from, "", "http"))
		out.Set("scheme", text(from, "", kind))
		return out
	case kind == "oauth2" && definition.Get("flows") == nil:
		inFlow := func(key string) bool {
			return key == "authorizationUrl" || key == "tokenUrl" || key == "refreshUrl" || key == "scopes"
		}
		out := pick(definition, func(key string) bool { return !inFlow(key) && key != "flow" })
		from := cmp.Or(definition.Get("flow"), definition)
		out.Set("flows", object(from, keyed(flowName(definition), pick(definition, inFlow))))
		return out
	}
	return *definition
}

// flowName returns 3.0's name for a flow, going by its URLs where none is named.
func flowName(definition *tree.Node) string {
	switch flow := word(definition, "flow"); {
	case flow == "implicit" || flow == "password":
		return flow
	case flow == "application" || flow == "clientcredentials":
		return "clientCredentials"
	case flow == "accesscode" || flow == "authorizationcode":
		return "authorizationCode"
	case definition.Get("tokenUrl") == nil:
		return "implicit"
	case definition.Get("authorizationUrl") == nil:
		return "clientCredentials"
	}
	return "authorizationCode"
}
