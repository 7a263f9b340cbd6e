package typescript

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A step is a function of the runtime that only some bindings need. A piece of
// the table names its steps and its parts, so that a bundler drops the others.

// needs knows what one binding needs because of the API's others.
type needs struct {
	api       ir.TableAPI
	secretsIn map[ir.Location]bool // a credential that was given is sent with any operation
	guarded   map[string]bool      // by method, since a call's arguments may spell another action's path

	secureServer bool // the API's server is a whole https URL
}

func newNeeds(t *ir.Table) needs {
	n := needs{t.API, map[ir.Location]bool{}, map[string]bool{}, isSecure(t.API.Server)}
	for _, b := range t.Bindings {
		n.guarded[b.Method] = n.guarded[b.Method] || b.Effect != ir.Stateless || b.Confirm
		for _, c := range slices.Concat(b.Security...) {
			n.secretsIn[c.In] = true
		}
	}
	return n
}

// steps returns the steps that a binding needs, apart from those of its schemas.
func (n needs) steps(b *ir.TableBinding) []string {
	has := func(test func(ir.TableInput) bool) bool { return slices.ContainsFunc(b.Inputs, test) }
	uses := func(place ir.Location) bool { return hasInputIn(b, place) || n.secretsIn[place] }
	isStyled := func(in ir.TableInput) bool {
		return (in.In == ir.InPath || in.In == ir.InHeader) && in.Style != "" && in.Style != "simple"
	}
	isUnlisted := func(s ir.TableScheme) bool {
		return s.In != "" && !slices.ContainsFunc(slices.Concat(b.Security...), func(c ir.Credential) bool { return c.Scheme == s.Name })
	}
	isRead := b.Method == http.MethodGet || b.Method == http.MethodHead
	follows, onlyToken := isRead || b.Paging != nil, n.takesOnlyToken(b)
	return chosen([]mark{
		{"acceptSeeOther", !isRead && slices.Contains(b.Redirects, http.StatusSeeOther)},
		{"addCredentials", !onlyToken},
		{"addQueryString", uses(ir.InQueryString)},
		{"anyValues", !n.takesOnlyScalars(b)},
		{"askToConfirm", n.guarded[b.Method] || b.Method == http.MethodHead && n.guarded[http.MethodGet]},
		{"bestAlternative", len(b.Security) > 1},
		{"cookie", uses(ir.InCookie)},
		{"dropReadOnly", b.DropsReadOnly},
		{"dropReturned", len(b.Returned) > 0},
		{"expandInStyle", has(isStyled)},
		{"findServer", b.Server != nil || !n.secureServer},
		{"followRedirects", follows},
		{"headerInputs", hasInputIn(b, ir.InHeader) || hasInputIn(b, ir.InCookie) || hasInputIn(b, ir.InContentType)},
		{"hintAtBasePath", n.api.Server != nil && hasPath(n.api.Server.URL)},
		{"idempotency", b.IdempotencyHeader != ""},
		{"leaveOrigin", follows && len(b.Redirects) > 0},
		{"overlap", len(b.Overlaps) > 0},
		{"query", n.secretsIn[ir.InQuery] || has(isStyledQuery) || uses(ir.InQueryString)},
		{"rareSecrets", n.secretsIn[ir.InPath] || n.secretsIn[ir.InField]},
		{"readByCodec", !returnsContainer(b) && (b.Result != "" || n.api.Success != nil)},
		{"readOnlyJSON", returnsContainer(b)},
		{"refuseIfFetchCannot", isRead && b.Body != nil || slices.Contains([]string{http.MethodTrace, "TRACK", http.MethodConnect}, b.Method)},
		{"renderBody", b.Body != nil},
		{"reshapeArgument", has(func(in ir.TableInput) bool { return in.InQuotes || in.ItemDelimiters != "" })},
		{"signing", slices.ContainsFunc(n.api.Schemes, func(s ir.TableScheme) bool { return s.Signer != "" || s.Signing != nil })},
		{"strictFetch", b.Stream != nil || b.Result != "" && !returnsContainer(b)}, // a container shows that it is cut short
		{"takeFlatBody", b.Body != nil && b.Body.Flat},
		{"takeWholeBody", hasInputIn(b, ir.InBody)},
		{"testPage", b.Failure != nil},
		{"testSuccess", n.api.Success != nil},
		{"tolerateNulls", b.Body != nil && b.Body.MergePatch},
		{"uncertainty", b.Effect != ir.Stateless},
		{"unlistedCandidates", slices.ContainsFunc(n.api.Schemes, isUnlisted)},
		{"weighSchemes", !onlyToken},
	})
}

func isStyledQuery(in ir.TableInput) bool {
	return in.In == ir.InQuery && (in.Style != "form" || !in.Explode || in.AllowReserved)
}

// takesOnlyScalars reports whether each input of b is a string, an integer or a boolean that is
// written in the default style of a path or a query. Only a string may have an enum.
func (n needs) takesOnlyScalars(b *ir.TableBinding) bool {
	isOther := func(in ir.TableInput) bool {
		is := func(kind string) bool { return strings.HasPrefix(string(in.Schema.Value), `{"type":"`+kind+`"`) }
		has := func(keyword string) bool { return slices.Contains(in.Schema.Keywords, keyword) }
		scalar := is("string") || (is("integer") || is("boolean")) && !has("enum")
		inPath := in.In == ir.InPath && in.Style == "simple" && !in.AllowReserved && in.Slash != ir.KeepSlash
		inQuery := in.In == ir.InQuery && !isStyledQuery(in) && !n.secretsIn[ir.InQuery]
		return !scalar || !inPath && !inQuery || in.InQuotes || has("const") || len(in.Schema.Uses) > 0
	}
	return b.Body == nil && !slices.ContainsFunc(b.Inputs, isOther)
}

// takesOnlyToken reports whether the API's one scheme is a bearer token, and b lists just that, on the API's host.
func (n needs) takesOnlyToken(b *ir.TableBinding) bool {
	if len(n.api.Schemes) != 1 || len(b.Security) != 1 || len(b.Security[0]) != 1 || b.Server != nil || n.api.Connector != nil {
		return false
	}
	s, c := n.api.Schemes[0], b.Security[0][0]
	return s.Kind == ir.Bearer && s.Token && !s.Modifier && s.Signer == "" && s.Signing == nil &&
		c.Scheme == s.Name && c.In == ir.InHeader && strings.EqualFold(c.Wire, "Authorization") && c.Prefix == "Bearer "
}

// isSecure reports whether a server's URL is surely one that the runtime sends credentials to.
func isSecure(s *ir.TableServer) bool {
	if s == nil || s.Placeholder || s.Host != "" || s.Suffix != "" {
		return false
	}
	host, isHTTPS := strings.CutPrefix(s.URL, "https://")
	return isHTTPS && host != "" && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789./_-") == "" && host[0] >= 'a'
}

// parts returns the parts of a plain call: those that the table names, and the
// codecs that a whole table always has. A function that iterates adds its own.
func (n needs) parts(b *ir.TableBinding) []string {
	named := slices.DeleteFunc(slices.Concat(n.api.Parts, b.Parts), func(part string) bool { return part == eventsPart || isPager(part) })
	return sortedSet(append(named, chosen([]mark{
		{"codec/bytes", b.Result == ir.Binary},
		{"codec/charset", mayNeedCharset(b)},
		{"codec/text", b.Result == "" && n.api.Success != nil || b.Result != "" && b.Result != ir.Binary && !returnsContainer(b)},
		{"codec/upload", b.Body != nil && (b.Body.Encoding == ir.Binary || slices.Contains(named, "codec/multipart"))},
	})...))
}

const eventsPart = "codec/events"

func isPager(part string) bool { return strings.HasPrefix(part, "pager/") }

// hasPath reports whether a server's URL, which may be relative, may have a path.
func hasPath(server string) bool {
	u, err := url.Parse(server)
	return err != nil || u.Opaque != "" || strings.Trim(u.Path, "/") != ""
}

func hasInputIn(b *ir.TableBinding, place ir.Location) bool {
	return slices.ContainsFunc(b.Inputs, func(in ir.TableInput) bool { return in.In == place })
}

// returnsContainer reports whether a result can only be a JSON object, an array or null.
func returnsContainer(b *ir.TableBinding) bool {
	isScalar := func(k ir.Kind) bool { return k != ir.Object && k != ir.Array }
	return b.Result == ir.JSON && !b.Mixed && b.ResultForm == nil && len(b.ResultTypes) > 0 && !slices.ContainsFunc(b.ResultTypes, isScalar)
}

func mayNeedCharset(b *ir.TableBinding) bool {
	if b.Body == nil {
		return false
	}
	for _, field := range b.Body.Fields {
		if namesCharset(field.ContentType) {
			return true
		}
	}
	return namesCharset(b.Body.ContentType) || b.Body.Encoding == ir.Text || b.Body.Encoding == ir.Binary || hasInputIn(b, ir.InContentType)
}

// namesCharset reports whether a media type has a charset other than UTF-8.
func namesCharset(mediaType string) bool {
	_, charset, found := strings.Cut(strings.ToLower(mediaType), "charset=")
	return found && !strings.Contains(charset, "utf-8")
}

// schemaSteps returns the steps that a schema's keywords ask for.
func schemaSteps(s ir.TableSchema) (steps []string) {
	for _, keyword := range s.Keywords {
		steps = append(steps, stepsByKeyword()[keyword]...)
	}
	return steps
}

var stepsByKeyword = sync.OnceValue(func() map[string][]string {
	steps := map[string][]string{}
	for step, keywords := range keywordSteps {
		for _, keyword := range keywords {
			steps[keyword] = append(steps[keyword], step)
		}
	}
	return steps
})

// keywordSteps holds, by step, the keywords that need it.
var keywordSteps = withDispatch(map[string][]string{
	"checkBounds":  {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"},
	"checkChoices": {"enum", "const"},
	"checkCollection": {
		"items", "prefixItems", "uniqueItems", "contains", "properties", "patternProperties", "additionalProperties",
		"propertyNames", "required", "readOnlyProperties", "writeOnlyProperties", "dependentRequired", "dependentSchemas",
	},
	"checkCombiners": {"$ref", "allOf", "anyOf", "oneOf", "not", "if"},
	"checkLength":    {"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"},
	"checkNamed":     {"$ref"},
	"checkPattern":   {"pattern"},
	"checkUnion":     {"anyOf", "oneOf"},
	"discriminator":  {"discriminator"},
	"rareKeywords": {
		"contains", "dependentRequired", "dependentSchemas", "if", "multipleOf", "not", "patternProperties", "propertyNames", "uniqueItems",
	},
	"tolerateNulls": {"strayNulls"},
	"unquote":       {"quoted"},
})

// withDispatch adds the step that calls the checks of every keyword but the choices.
func withDispatch(steps map[string][]string) map[string][]string {
	steps["checkKeywords"] = sortedSet(slices.Concat(
		steps["checkBounds"], steps["checkCollection"], steps["checkCombiners"],
		steps["checkLength"], steps["checkPattern"], steps["rareKeywords"],
	))
	return steps
}

// A mark says whether a step or a part is needed.
type mark struct {
	name   string
	needed bool
}

// chosen returns the names of those that are.
func chosen(marks []mark) []string {
	names := make([]string, 0, min(len(marks), 16))
	for _, m := range marks {
		if m.needed {
			names = append(names, m.name)
		}
	}
	return names
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
