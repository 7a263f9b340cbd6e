package openapi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// security is what a document says, and implies, about credentials.
type security struct {
	schemes     []ir.Scheme
	credentials map[string]ir.Credential // by scheme, where it has one place
	declared    map[string]bool
	unused      []ir.Credential // of the schemes that nothing refers to, which apply to all
	params      map[string]bool // the parameters and fields that are credentials; true if inferred
}

func (d *Document) readSecurity() *security {
	s := &security{credentials: map[string]ir.Credential{}, declared: map[string]bool{}, params: map[string]bool{}}
	for written := range d.follow(d.follow(d.root.Root.Get("components")).Get("securitySchemes")).Members() {
		s.declared[written.Key] = true
		if scheme, credential, ok := d.scheme(written); ok {
			d.readSigner(&scheme, &credential, d.follow(written))
			s.schemes, s.credentials[scheme.Name] = append(s.schemes, scheme), credential
		}
	}
	d.addRootSigner(s)
	referred := d.referredSchemes()
	for _, scheme := range s.schemes {
		if !referred[scheme.Name] {
			s.unused = append(s.unused, s.credentials[scheme.Name])
		}
	}
	d.addCredentialParams(s)
	if len(s.schemes) == 0 {
		s.schemes = []ir.Scheme{{Name: "token", Kind: ir.Bearer}}
		s.unused = []ir.Credential{authorization("token", "Bearer ")}
	}
	d.assignRoles(s)
	return s
}

func authorization(scheme, prefix string) ir.Credential {
	return ir.Credential{Scheme: scheme, In: ir.InHeader, Wire: "Authorization", Prefix: prefix}
}

func (d *Document) scheme(written *tree.Node) (ir.Scheme, ir.Credential, bool) {
	var read openapi3.SecurityScheme
	node := d.follow(written)
	err := json.Unmarshal([]byte(node.JSON()), &read)
	if err == nil {
		err = read.Validate(context.Background())
	}
	scheme := ir.Scheme{Name: written.Key, Kind: ir.APIKey, Description: read.Description}
	kind, httpScheme := strings.ToLower(node.Get("type").Str()), node.Get("scheme").Str()
	in, wire := locationOf(node), node.Get("name").Str()
	switch {
	case kind == "oauth2" || kind == "openidconnect" || kind == "bearer" || kind == "http" && strings.EqualFold(httpScheme, "bearer"):
		scheme.Kind = ir.Bearer
		scheme.TokenURL, scheme.RefreshURL = tokenURLs(node.Get("flows"))
		scheme.Flows, scheme.DiscoveryURL = readFlows(node)
		return scheme, authorization(scheme.Name, "Bearer "), true
	case kind == "basic" || kind == "http" && strings.EqualFold(httpScheme, "basic"):
		scheme.Kind = ir.Basic
		return scheme, authorization(scheme.Name, "Basic "), true
	case kind == "http" && ir.IsToken(httpScheme):
		d.note(written, "openapi.security", "the credential is sent as it is given, after \"Authorization: %s\"", httpScheme)
		return scheme, authorization(scheme.Name, httpScheme+" "), true
	case kind == "apikey" && (in == ir.InHeader && ir.IsToken(wire) || (in == ir.InQuery || in == ir.InCookie) && wire != ""):
		credential := ir.Credential{Scheme: scheme.Name, In: in, Wire: wire}
		if isAuthorization(credential) {
			credential.Prefix = d.describedPrefix(written, node.Get("description").Str())
		}
		return scheme, credential, true
	case kind != "mutualtls" && node != nil: // a certificate is an option of the client
		d.warn(written, "openapi.security", "the security scheme %s is ignored: %v; correct it", written.Key,
			cmp.Or(err, fmt.Errorf("%q cannot be a header's name", wire)))
	}
	return scheme, ir.Credential{}, false
}

func (d *Document) referredSchemes() map[string]bool {
	referred := map[string]bool{}
	for _, op := range d.operations {
		for alternative := range d.requirementsOf(op).Elements() {
			for m := range alternative.Members() {
				referred[m.Key] = true
			}
		}
	}
	return referred
}

func (d *Document) requirementsOf(op *Operation) *tree.Node {
	if own := op.Node.Get("security"); own.Is(tree.Array) {
		return own
	}
	return d.root.Root.Get("security")
}

// addCredentialParams adds the parameters that the user calls credentials, and
// a token that most operations take.
func (d *Document) addCredentialParams(s *security) {
	inferable := []string{"token", "access_token"}
	for _, name := range slices.Concat(d.opts.CredentialParams, inferable) {
		_, known := s.params[name]
		explicit := slices.Contains(d.opts.CredentialParams, name)
		if known || !explicit && (d.opts.Origin == ir.FromManifest || s.sends(name)) {
			continue
		}
		uses, first := d.countUses(name, explicit)
		switch {
		case explicit && uses == 0:
			d.fail(d.root.Root, "openapi.credential_param", "no operation has a parameter or field named %q; check --credential-param", name)
		case explicit:
		case uses > 1 && 2*uses > len(d.operations):
			d.note(first, "openapi.credential_param", "%d of %d operations take %q, so it is a credential and not an input", uses, len(d.operations), name)
		default:
			continue
		}
		s.params[name] = !explicit
		if !slices.ContainsFunc(s.schemes, func(other ir.Scheme) bool { return other.Name == name }) {
			s.schemes = append(s.schemes, ir.Scheme{Name: name, Kind: ir.APIKey})
		}
	}
}

// sends reports whether a declared scheme is sent under the given name.
func (s *security) sends(name string) bool {
	return slices.ContainsFunc(s.schemes, func(scheme ir.Scheme) bool { return s.credentials[scheme.Name].Wire == name })
}

// countUses counts the operations with a parameter or field of the given name.
func (d *Document) countUses(name string, inPathToo bool) (uses int, first *tree.Node) {
	for _, op := range d.operations {
		var found *tree.Node
		for _, p := range op.Parameters {
			written := p.Get("name").Str()
			if !strings.EqualFold(written, name) {
				continue
			}
			if in := locationOf(p); sameName(in, written, name) && (inPathToo || in != ir.InPath) {
				found = p
			}
		}
		for m := range d.follow(op.Node.Get("requestBody")).Get("content").Members() {
			for _, properties := range d.flatten(rawSchema{node: m.Get("schema"), at: nameless}).each("properties") {
				if field := properties.node.Get(name); field != nil {
					found = field
				}
			}
		}
		if found != nil {
			uses++
			first = cmp.Or(first, found)
		}
	}
	return uses, first
}

// takeCredential reports whether a parameter or field is a credential, and records where it goes.
func (b *binder) takeCredential(in ir.Location, wire string) bool {
	for _, scheme := range b.security.schemes {
		credential := b.security.credentials[scheme.Name]
		inferred, isParam := b.security.params[scheme.Name]
		switch {
		case isParam && sameName(in, scheme.Name, wire) && (!inferred || in != ir.InPath):
			b.secrets = append(b.secrets, ir.Credential{Scheme: scheme.Name, In: in, Wire: wire})
		case credential.In == in && sameName(in, credential.Wire, wire):
			b.secrets = append(b.secrets, credential)
		default:
			continue
		}
		return true
	}
	return false
}

// securityOf returns the sets of credentials that an operation accepts, the fullest first.
func (d *Document) securityOf(op *Operation, secrets []ir.Credential) [][]ir.Credential {
	written := d.requirementsOf(op)
	alternatives := d.alternatives(written)
	if unused := d.security.unused; len(unused) > 0 && !d.isPublic(op) {
		var fuller [][]ir.Credential
		for _, together := range alternatives {
			fuller = append(fuller, slices.Concat(together, unused))
		}
		alternatives = slices.Concat(fuller, alternatives, [][]ir.Credential{unused})
	}
	for _, secret := range secrets {
		alternatives = d.security.with(alternatives, secret)
	}
	return alternatives
}

// isPublic reports whether an operation says that it takes no credential. A document
// that declares no scheme says nothing by that: its generator has written it everywhere.
func (d *Document) isPublic(op *Operation) bool {
	own := op.Node.Get("security")
	return own.Is(tree.Array) && own.Len() == 0 && len(d.security.declared) > 0
}

func (d *Document) alternatives(requirements *tree.Node) [][]ir.Credential {
	var alternatives [][]ir.Credential
	for alternative := range requirements.Elements() {
		var together []ir.Credential
		for m := range alternative.Members() {
			credential, usable := d.security.credentials[m.Key]
			for scope := range m.Elements() {
				credential.Scopes = append(credential.Scopes, scope.Text)
			}
			if usable {
				together = append(together, credential)
			} else if !d.security.declared[m.Key] {
				d.warn(m, "openapi.security", "no security scheme is named %s, so it is not sent; declare it or correct the name", m.Key)
			}
		}
		if len(together) > 0 {
			alternatives = append(alternatives, together)
		}
	}
	return alternatives
}

// with adds a credential that the operation declares as a parameter. An inferred
// token is the bearer token by another route, so it is sent only in its place.
func (s *security) with(alternatives [][]ir.Credential, secret ir.Credential) [][]ir.Credential {
	all := slices.Concat(alternatives...)
	if slices.ContainsFunc(all, func(c ir.Credential) bool { return c.In == secret.In && sameName(c.In, c.Wire, secret.Wire) }) {
		return alternatives
	}
	hasBearer := slices.ContainsFunc(all, func(c ir.Credential) bool { return c.Prefix == "Bearer " })
	if len(alternatives) == 0 || hasBearer && s.params[secret.Scheme] {
		return append(alternatives, []ir.Credential{secret})
	}
	for i, together := range alternatives {
		alternatives[i] = append(slices.Clip(together), secret)
	}
	return alternatives
}

// assignRoles says which schemes are modifiers, and which the client's one token fills.
func (d *Document) assignRoles(s *security) {
	for i, scheme := range s.schemes {
		s.schemes[i].Token = len(s.schemes) == 1 || scheme.Kind == ir.Bearer || s.params[scheme.Name]
		s.schemes[i].Modifier = !s.schemes[i].Token && scheme.Kind == ir.APIKey && namesModifier(s.credentials[scheme.Name].Wire)
	}
	if slices.ContainsFunc(s.schemes, func(scheme ir.Scheme) bool { return scheme.Kind == ir.Bearer }) {
		return
	}
	if i := d.tokenHeader(s); i >= 0 {
		s.schemes[i].Token = true
	}
}

// namesModifier reports whether a key says whom to act as, or is a second factor. OpenAPI
// authors list those as alternatives, although they mean nothing without another credential.
func namesModifier(wire string) bool {
	name := " " + strings.Join(words.Split(wire), " ") + " "
	return slices.ContainsFunc(
		[]string{" sudo ", " impersonat", " on behalf ", " act as ", " run as ", " as user ", " otp ", " totp ", " 2fa ", " mfa "},
		func(word string) bool { return strings.Contains(name, word) })
}

// tokenHeader returns the index of the header scheme that a bare token is meant for, or -1 if that is not plain.
func (d *Document) tokenHeader(s *security) int {
	var headers []int
	for i, scheme := range s.schemes {
		if scheme.Kind == ir.APIKey && !scheme.Modifier && s.credentials[scheme.Name].In == ir.InHeader && d.standsAlone(scheme.Name) {
			headers = append(headers, i)
		}
	}
	for _, fits := range []func(ir.Scheme) bool{
		func(scheme ir.Scheme) bool { return strings.EqualFold(scheme.Name, "token") }, // it has the token's variable
		func(scheme ir.Scheme) bool { return isAuthorization(s.credentials[scheme.Name]) },
		func(ir.Scheme) bool { return len(s.params) == 0 },
	} {
		fitting := slices.DeleteFunc(slices.Clone(headers), func(i int) bool { return !fits(s.schemes[i]) })
		if len(fitting) == 1 {
			return fitting[0]
		}
	}
	return -1
}

// standsAlone reports whether some operation takes a scheme without any other.
func (d *Document) standsAlone(name string) bool {
	for _, op := range d.operations {
		for alternative := range d.requirementsOf(op).Elements() {
			if alternative.Len() == 1 && alternative.Get(name) != nil {
				return true
			}
		}
	}
	return false
}

func isAuthorization(c ir.Credential) bool {
	return c.In == ir.InHeader && strings.EqualFold(c.Wire, "Authorization")
}

// prefixPattern finds `prefixed with "token"`, `"Bearer" prefix` and `Authorization: Token <key>`.
var prefixPattern = sync.OnceValue(func() *regexp.Regexp {
	const quote, word = "[\"'`]", `([A-Za-z][\w-]{1,15})`
	return regexp.MustCompile(`(?i)\b(?:prefix|prepend|preced)[a-z]*(?: (?:it|by|with|the|word|string|of))*:? ` + quote + word + ` ?` + quote +
		`|` + quote + word + ` ?` + quote + ` prefix` +
		`|(?:` + quote + `|Authorization: ?)(Bearer|Token|Api-?Key|Key|Bot|JWT) [<{\[$]`)
})

// describedPrefix returns the word that a description puts before a key in Authorization. Swagger 2.0 has no other way to say it.
func (d *Document) describedPrefix(at *tree.Node, description string) string {
	match := prefixPattern().FindStringSubmatch(description)
	if match == nil {
		return ""
	}
	word := strings.Join(match[1:], "")
	if strings.ContainsAny(word[len(word)-1:], "_-") { // the start of the key itself
		return ""
	}
	d.note(at, "openapi.security", "as its description says, the credential is sent after \"Authorization: %s\", unless it has a prefix of its own", word)
	return word + " "
}

// tokenURLs returns the endpoints of an OAuth 2 scheme. The flow that needs no user has the first say.
func tokenURLs(flows *tree.Node) (token, refresh string) {
	for _, name := range []string{"clientCredentials", "authorizationCode", "password", "deviceAuthorization"} {
		flow := flows.Get(name)
		token = cmp.Or(token, endpoint(flow.Get("tokenUrl")))
		refresh = cmp.Or(refresh, endpoint(flow.Get("refreshUrl")))
	}
	return token, refresh
}

// endpoint returns "" for a placeholder, whose owner would be sent the client's secret.
func endpoint(written *tree.Node) string {
	address := strings.TrimSpace(written.Str())
	if strings.HasPrefix(address, "//") {
		address = "https:" + address
	}
	if isPlaceholder(address) {
		return ""
	}
	return address
}
