package golang

import (
	"go/token"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// identifiers holds the package's names, and those that one file declares and
// another uses. A struct's fields are settled where it is emitted.
type identifiers struct {
	types     map[*model.Decl]string
	values    map[*model.Value]string
	resources map[*model.Resource]string // the types
	fields    map[*model.Resource]string // of Client
	actions   map[*model.Action]string
	methods   map[*model.Method]string
	params    map[*model.Method]string
	iterators map[*model.Iterator]string
	waiters   map[*model.Method]string
	webhooks  map[*model.Webhook]string
	failures  map[*model.Method]string

	parseWebhook string

	structFields, paramFields *model.FieldScope
}

// A batch collects names of several sorts that compete in one scope.
type batch struct {
	names []model.Name
	store []func(string)
}

func newBatch(size int) batch {
	return batch{make([]model.Name, 0, size), make([]func(string), 0, size)}
}

func claim[K comparable](b *batch, into map[K]string, key K, name model.Name) {
	b.names = append(b.names, name)
	b.store = append(b.store, func(identifier string) { into[key] = identifier })
}

func (b *batch) settle(scope *model.Scope) {
	for i, identifier := range scope.Settle(b.names) {
		b.store[i](identifier)
	}
}

func settle(api *model.API) identifiers {
	ids := identifiers{
		types: make(map[*model.Decl]string, len(api.Decls)), values: map[*model.Value]string{},
		resources: map[*model.Resource]string{}, fields: map[*model.Resource]string{},
		actions: map[*model.Action]string{}, methods: map[*model.Method]string{}, params: map[*model.Method]string{},
		iterators: map[*model.Iterator]string{}, waiters: map[*model.Method]string{}, webhooks: map[*model.Webhook]string{},
	}
	ids.structFields, ids.paramFields = api.FieldScope(exported, "Extra", "MarshalJSON", "UnmarshalJSON"), api.FieldScope(exported)
	methods := len(api.Methods())
	global, fields := newBatch(len(api.Decls)+len(api.Resources)+2*methods), newBatch(len(api.Resources))
	for _, d := range api.Decls {
		claim(&global, ids.types, d, d.Name)
	}
	for _, r := range api.Resources {
		claim(&fields, ids.fields, r, r.Name)
		ids.claimResource(&global, r)
	}
	fields.settle(model.NewScope(exported, "Call", "Client"))
	pkg := model.NewScope(exported, "Client", "NewClient")
	global.settle(pkg)
	ids.settleValues(pkg, api.Decls)
	ids.settleWebhooks(pkg, api)
	ids.failures = settleFailures(pkg, api)
	return ids
}

func (ids *identifiers) settleValues(pkg *model.Scope, decls []*model.Decl) {
	count := 0
	for _, d := range decls {
		count += len(d.Values)
	}
	values := newBatch(count)
	for _, d := range decls {
		for _, v := range d.Values {
			name := v.Name
			name.Prefix = ids.types[d]
			claim(&values, ids.values, v, name)
		}
	}
	values.settle(pkg)
}

// standardMethods are the methods to which go vet allows only the standard library's signature.
var standardMethods = []string{
	"GobDecode", "GobEncode", "MarshalJSON", "MarshalXML", "ReadByte", "ReadRune",
	"UnmarshalJSON", "UnmarshalXML", "UnreadByte", "UnreadRune", "WriteByte",
}

func (ids *identifiers) claimResource(global *batch, r *model.Resource) {
	parts := slices.Concat(r.Name.Parts, []string{"resource"})
	claim(global, ids.resources, r, model.Name{Parts: parts, Kind: "methods", Rank: model.Derived, Instead: []string{"methods"}})
	methods := newBatch(2 * len(r.Actions))
	for _, a := range r.Actions {
		constant := a.Constant
		constant.Prefix, constant.Kind = "Action", "name"
		claim(global, ids.actions, a, constant)
		for _, m := range a.Methods {
			claim(&methods, ids.methods, m, m.Name)
			for _, it := range m.Besides() {
				claim(&methods, ids.iterators, it, it.Name)
			}
			if len(m.Params) > 0 {
				claim(global, ids.params, m, m.ParamsName)
			}
		}
	}
	scope := model.NewScope(exported, standardMethods...)
	methods.settle(scope)
	maps.Copy(ids.waiters, model.SettleWaiters(scope, r.Methods()))
}

// exported is Go's casing. An underscore keeps two numbers apart ("V1_2"), and an
// X goes before what has no capital ("X2fa", "X书名").
func exported(prefix string, words []string) string {
	name := append(make([]byte, 0, 64), prefix...)
	for _, word := range words {
		first, size := utf8.DecodeRuneInString(word)
		last, _ := utf8.DecodeLastRune(name)
		switch {
		case len(name) == 0 && !unicode.IsUpper(unicode.ToUpper(first)):
			name = append(name, 'X')
		case unicode.IsDigit(last) && unicode.IsDigit(first):
			name = append(name, '_')
		}
		if spelled := initialism(word); spelled != "" {
			name = append(name, spelled...)
		} else {
			name = append(utf8.AppendRune(name, unicode.ToUpper(first)), word[size:]...)
		}
	}
	return string(name)
}

// initialism returns Go's spelling of a word that is not simply capitalized, or "".
func initialism(word string) string {
	switch word {
	case "acls", "apis", "cpus", "guids", "ids", "ips", "skus", "uris", "urls", "uuids", "vms":
		return strings.ToUpper(word[:len(word)-1]) + "s"
	case "ipv4", "ipv6":
		return "IP" + word[2:]
	case "oauth", "oauth2":
		return "OA" + word[2:]
	}
	switch strings.TrimRightFunc(word, func(r rune) bool { return '0' <= r && r <= '9' }) {
	case "acl", "api", "ascii", "cpu", "css", "csv", "db", "dns", "eof", "gpg", "guid", "html", "http", "https",
		"id", "ip", "json", "jwt", "md", "oidc", "pdf", "ram", "rpc", "saml", "sha", "sku", "sla", "sms", "smtp", "sql",
		"ssh", "ssl", "sso", "tcp", "tls", "ttl", "udp", "ui", "uid", "uri", "url", "utf", "uuid", "vm", "xml":
		return strings.ToUpper(word)
	}
	return ""
}

// packageName returns a name that a program can import and use as it is.
func packageName(name string) string {
	pkg := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '_' {
			return r
		}
		return -1
	}, strings.ToLower(name))
	pkg = strings.Trim(pkg, "_")
	if pkg == "" || pkg[0] <= '9' {
		return "api" + pkg
	}
	const special = "main init documentation tangram any bool error false int nil string true"
	if token.IsKeyword(pkg) || slices.Contains(strings.Fields(special), pkg) || strings.HasSuffix(pkg, "_test") {
		return pkg + "api"
	}
	return pkg
}
