package typescript

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A feature is a function of the runtime that only some bindings need. A part
// names those that it needs, so that a bundler drops the others.

// bindingFeatures returns, by key, the features that each binding needs, apart from those of its schemas.
func bindingFeatures(g *ir.Graph) map[string][]string {
	secretsIn := map[ir.Location]bool{} // a credential that was given is sent with any operation
	guarded := map[string]bool{}        // by method, since a call's arguments may spell another action's path
	for t := range g.Targets() {
		if t.Action.Effect != ir.Stateless || t.Action.RequiresConfirmation {
			guarded[t.Binding.Method] = true
		}
		for _, c := range slices.Concat(t.Binding.Security...) {
			secretsIn[c.In] = true
		}
	}
	features := map[string][]string{}
	for t := range g.Targets() {
		b, key := t.Binding, t.Key()
		for _, needs := range []map[string]bool{callNeeds(g, t, guarded), inputNeeds(b, secretsIn), bodyNeeds(b), resultNeeds(g, b)} {
			for name, needed := range needs {
				if needed {
					features[key] = append(features[key], name)
				}
			}
		}
	}
	return features
}

func callNeeds(g *ir.Graph, t ir.Target, guarded map[string]bool) map[string]bool {
	b := t.Binding
	return map[string]bool{
		"adaptRequest":    g.Connector != nil || b.Adaptation != nil,
		"addEnvOAuth":     slices.ContainsFunc(g.Schemes, func(s ir.Scheme) bool { return s.TokenURL != "" }),
		"askToConfirm":    guarded[b.Method] || b.Method == http.MethodHead && guarded[http.MethodGet],
		"followRedirects": b.Method == http.MethodGet || b.Method == http.MethodHead || b.Paging != nil,
		"idempotency":     b.IdempotencyHeader != "",
		"mail":            b.Adaptation != nil && (b.Adaptation.Mail != nil || b.Adaptation.MailText),
		"warnIfUncertain": t.Action.Effect != ir.Stateless,
	}
}

func inputNeeds(b *ir.Binding, secretsIn map[ir.Location]bool) map[string]bool {
	has := func(test func(*ir.Input) bool) bool { return slices.ContainsFunc(b.Inputs, test) }
	uses := func(place ir.Location) bool { return hasInputIn(b, place) || secretsIn[place] }
	isStyled := func(in *ir.Input) bool {
		return (in.In == ir.InPath || in.In == ir.InHeader) && in.Style != "" && in.Style != "simple"
	}
	return map[string]bool{
		"addQueryString":  uses(ir.InQueryString),
		"cookie":          uses(ir.InCookie),
		"dropReturned":    len(b.Returned) > 0,
		"expandInStyle":   has(isStyled),
		"query":           uses(ir.InQuery),
		"reshapeArgument": has(func(in *ir.Input) bool { return in.InQuotes || in.ItemDelimiters != "" }),
	}
}

func hasInputIn(b *ir.Binding, place ir.Location) bool {
	return slices.ContainsFunc(b.Inputs, func(in *ir.Input) bool { return in.In == place })
}

func bodyNeeds(b *ir.Binding) map[string]bool {
	body := b.Body
	if body == nil {
		return nil
	}
	inParts := body.Encoding == ir.Multipart || len(body.Uploads) > 0
	hasCharset := namesCharset(body.ContentType)
	for _, field := range body.Fields {
		hasCharset = hasCharset || namesCharset(field.ContentType)
	}
	return map[string]bool{
		"inCharset":       hasCharset || body.Encoding == ir.Text || body.Encoding == ir.Binary || hasInputIn(b, ir.InContentType),
		"renderBody":      true,
		"renderForm":      body.Encoding == ir.Form,
		"renderMultipart": inParts,
		"takeFlatBody":    body.Flat,
		"tolerateNulls":   body.IsMergePatch(),
		"upload":          inParts || body.Encoding == ir.Binary,
	}
}

// namesCharset reports whether a media type has a charset other than UTF-8.
func namesCharset(mediaType string) bool {
	_, charset, found := strings.Cut(strings.ToLower(mediaType), "charset=")
	return found && !strings.Contains(charset, "utf-8")
}

func resultNeeds(g *ir.Graph, b *ir.Binding) map[string]bool {
	r := b.Result
	if r == nil {
		return map[string]bool{"readResult": g.Success != nil, "testSuccess": g.Success != nil, "strictFetch": b.Stream != nil}
	}
	isForm := slices.ContainsFunc(b.Successes(), isForm)
	isPlain := r.Encoding == ir.JSON && !r.Mixed && !isForm && isContainerOnly(g, r.Schema, map[string]bool{})
	return map[string]bool{
		"download":    r.Encoding == ir.Binary,
		"parseForm":   isForm,
		"readFitted":  !isPlain && r.Encoding != ir.Binary,
		"strictFetch": !isPlain || b.Stream != nil, // an object or an array shows by itself that it is cut short
		"testSuccess": g.Success != nil || b.Paging != nil,
	}
}

func isForm(r *ir.Response) bool {
	return r.Schema != nil && strings.HasPrefix(strings.ToLower(r.ContentType), "application/x-www-form-urlencoded")
}

// isContainerOnly reports whether s admits nothing but objects, arrays and null.
func isContainerOnly(g *ir.Graph, s *ir.Schema, seen map[string]bool) bool {
	if s == nil || seen[s.Ref] {
		return s != nil
	}
	seen[s.Ref] = s.Ref != ""
	if s = g.Resolve(s); s.Union != nil {
		return !slices.ContainsFunc(s.Union.Variants, func(v ir.Variant) bool { return !isContainerOnly(g, v.Schema, seen) })
	}
	return s.Kind == ir.Object || s.Kind == ir.Array
}

// schemaFeatures returns the features that the schemas in an entry of the table ask for.
func schemaFeatures(entry string) (names []string) {
	for name, keys := range keywords {
		if slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(entry, key) }) {
			names = append(names, name)
		}
	}
	return names
}

// keywords holds, by feature, the keywords that need it, or their ends. They are sought in an entry's
// text because the table decides what it inlines. A property of the same name only adds a spare function.
var keywords = map[string][]string{
	"checkBounds":     {`inimum":`, `aximum":`},
	"checkChoices":    {`"enum":`, `"const":`},
	"checkCollection": {`"items":`, `Items":`, `"contains":`, `roperties":`, `"propertyNames":`, `"required":[`, `"dependent`},
	"checkCombiners":  {`"$ref":`, `"allOf":`, `"anyOf":`, `"oneOf":`, `"not":`, `"if":`},
	"checkLength":     {`Length":`, `"minItems":`, `"maxItems":`, `"minProperties":`, `"maxProperties":`},
	"checkNamed":      {`"$ref":`},
	"checkPattern":    {`"pattern":`},
	"checkUnion":      {`"anyOf":`, `"oneOf":`},
	"discriminator":   {`"discriminator":`},
	"dropReadOnly":    {`"dropsReadOnly":`},
	"rareKeywords": {
		`"contains":`, `"dependent`, `"if":`, `"multipleOf":`, `"not":`, `"patternProperties":`, `"propertyNames":`, `"uniqueItems":`,
	},
	"tolerateNulls":  {`"strayNulls":`},
	"unquote":        {`"quoted":`},
	"withDefaultTag": {`"defaults":["`},
}
