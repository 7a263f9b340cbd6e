package tangram

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
)

type scheme struct {
	Name       string `json:"name"`
	Kind       string `json:"kind"`
	Token      bool   `json:"token"`
	Env        string `json:"env"`
	OtherEnv   string `json:"otherEnv"`
	TokenURL   string `json:"tokenUrl"`
	RefreshURL string `json:"refreshUrl"`
}

// A credential says where a scheme's secret goes.
type credential struct {
	Scheme string   `json:"scheme"`
	In     string   `json:"in"`
	Wire   string   `json:"wire"`
	Prefix string   `json:"prefix"`
	Scopes []string `json:"scopes"`
}

func (a *api) scheme(name string) scheme {
	if i := slices.IndexFunc(a.Schemes, func(s scheme) bool { return s.Name == name }); i >= 0 {
		return a.Schemes[i]
	}
	return scheme{}
}

func isBasic(s scheme) bool { return s.Kind == "basic" }

// secrets are the values that options gave.
type secrets struct {
	token    string
	basic    string // user:password
	byScheme map[string]string
	sources  map[string]source   // by scheme; "" stands for the token
	fromEnv  func(scheme) source // set if the environment is read; it finds an OAuth client there
}

// check refuses a secret that would never be sent.
func (s *secrets) check(a *api) error {
	schemes := func() string {
		var names []string
		for _, scheme := range a.Schemes {
			names = append(names, scheme.Name)
		}
		return cmp.Or(list(names), "none")
	}
	names := slices.Collect(maps.Keys(s.byScheme))
	for name := range s.sources {
		if name != "" {
			names = append(names, name)
		}
	}
	for _, name := range names {
		if a.scheme(name).Name == "" {
			return badArgument("%s has no such security scheme as a credential was given for; its schemes are: %s", a.Name, schemes())
		}
	}
	if (s.token != "" || s.sources[""] != nil) && len(a.Schemes) > 0 && !slices.ContainsFunc(a.Schemes, func(s scheme) bool { return s.Token }) {
		return badArgument("%s takes no single token: give a credential for one of its schemes: %s", a.Name, schemes())
	}
	return nil
}

// value returns a scheme's secret. Options beat the environment, and in each the more specific wins.
func (s *secrets) value(a *api, scheme scheme) string {
	value := s.byScheme[scheme.Name]
	if isBasic(scheme) {
		value = cmp.Or(value, s.basic)
	}
	if scheme.Token {
		value = cmp.Or(value, s.token)
	}
	if value != "" || s.fromEnv == nil {
		return value
	}
	if isBasic(scheme) {
		if value = getenv(scheme.Env+"_USERNAME") + ":" + getenv(scheme.Env+"_PASSWORD"); value != ":" {
			return value
		}
	}
	if value = getenv(scheme.Env); value == "" && scheme.Token {
		value = getenv(a.TokenEnv)
	}
	return cmp.Or(value, getenv(scheme.OtherEnv))
}

// getenv drops the line end that a secret read from a file often keeps.
func getenv(name string) string { return strings.TrimRight(os.Getenv(name), "\r\n") }

// encodeBasic takes a secret without a colon for a user name, as APIs with keys expect.
func encodeBasic(secret string) string {
	if !strings.Contains(secret, ":") {
		secret += ":"
	}
	return base64.StdEncoding.EncodeToString([]byte(secret))
}

// chooseCredentials returns the first alternative that is complete, else the first that has any value.
func (x *exchange) chooseCredentials() []credential {
	a := &x.table.api
	var partial []credential
	for _, alternative := range x.entry.Security {
		have := 0
		for _, c := range alternative {
			if x.secret(a.scheme(c.Scheme)) != "" {
				have++
			}
		}
		if have > 0 && have == len(alternative) {
			return alternative
		}
		if have > 0 && partial == nil {
			partial = alternative
		}
	}
	return partial
}

func (x *exchange) addCredentials(r *request) error {
	a := &x.table.api
	if prefix, value := x.undeclaredAuthorization(); value != "" {
		if err := x.addCredential(r, credential{Scheme: "token", In: inHeader, Wire: "Authorization", Prefix: prefix}, value); err != nil {
			return err
		}
	}
	var placed []credential
	for _, c := range x.chooseCredentials() {
		scheme := a.scheme(c.Scheme)
		value := x.secret(scheme)
		if value == "" || slices.ContainsFunc(placed, c.samePlace) {
			continue
		}
		if isBasic(scheme) {
			value, c.Prefix = encodeBasic(value), cmp.Or(c.Prefix, "Basic ")
		}
		if err := x.addCredential(r, c, strings.TrimPrefix(strings.TrimSpace(value), c.Prefix)); err != nil {
			return err
		}
		placed = append(placed, c)
	}
	return nil
}

func (c credential) samePlace(other credential) bool {
	return c.In == other.In && (c.Wire == other.Wire || c.In == inHeader && strings.EqualFold(c.Wire, other.Wire))
}

// undeclaredAuthorization returns the header for a secret that the API has no scheme for.
func (x *exchange) undeclaredAuthorization() (prefix, value string) {
	a := &x.table.api
	if x.secrets.basic != "" && !slices.ContainsFunc(a.Schemes, isBasic) {
		return "Basic ", encodeBasic(x.secrets.basic)
	}
	if len(a.Schemes) == 0 {
		return "Bearer ", x.secret(scheme{Token: true})
	}
	return "", ""
}

func (x *exchange) addCredential(r *request, c credential, value string) error {
	if hasControl(value) {
		return x.fail(CodeInvalidArguments, "the credential "+c.Scheme+" "+controlFault, "")
	}
	if x.masked {
		value = mask
	}
	value, r.hasSecrets = c.Prefix+value, true
	switch c.In {
	case inHeader:
		r.header.Set(c.Wire, value)
	case inCookie:
		r.cookies.set(c.Wire, value)
	case inPath:
		r.variables = slices.Insert(r.variables, 0, pair{c.Wire, escaping(":").apply(value)})
	case inField:
		if x.entry.Body != nil && x.link == "" && (!r.hasBody || typeOf(r.body) == typeObject) {
			others := slices.DeleteFunc(slices.Clone(membersOf(r.body)), func(m member) bool { return m.key == c.Wire })
			r.body, r.hasBody = &object{members: append(others, member{c.Wire, value})}, true
		}
	case inQuery:
		r.query.set(c.Wire, value)
		r.secretQuery = append(r.secretQuery, pair{c.Wire, value})
	}
	return nil
}

// isSecretHeader guesses whether a header that the program set holds a credential.
func isSecretHeader(name string) bool {
	name = strings.ToLower(name)
	return !strings.Contains(name, "idempotency") && slices.ContainsFunc(
		[]string{"auth", "cookie", "key", "token", "secret", "password", "session", "signature"},
		func(word string) bool { return strings.Contains(name, word) })
}

const (
	redacted = "[redacted]"
	mask     = "TANGRAM0REDACTED" // stands for a credential in a dry run; no encoding changes it
)

// minSecret is the length below which a secret is not looked for in a text, which it would only garble.
const minSecret = 4

// secretTexts returns every form in which a secret could come back, longest first.
func (x *exchange) secretTexts() []string {
	a := &x.table.api
	values := append(x.sourcedSecrets(), x.secrets.value(a, scheme{Token: true}))
	values = slices.Concat(values, basicSecrets(x.secrets.basic), x.derivedSecrets())
	for _, scheme := range a.Schemes {
		if value := x.secrets.value(a, scheme); isBasic(scheme) {
			values = append(values, basicSecrets(value)...)
		} else {
			values = append(values, strings.TrimSpace(value))
		}
	}
	for name, value := range x.header {
		if isSecretHeader(name) {
			values = append(values, value)
		}
	}
	for _, value := range values {
		if _, bare, ok := strings.Cut(value, " "); ok { // without a prefix such as "Bearer"
			values = append(values, bare)
		}
	}
	var texts []string
	for _, value := range values {
		if len(value) >= minSecret {
			quoted := string(appendCanonicalString(nil, value))
			quoted = quoted[1 : len(quoted)-1]
			texts = append(texts, value, quoted, strings.ReplaceAll(quoted, "/", `\/`),
				strictly.apply(value), escaping(":").apply(value), cookieOctets.apply(value), url.QueryEscape(value))
		}
	}
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(texts)
}

func basicSecrets(secret string) []string {
	if secret == "" {
		return nil
	}
	user, password, _ := strings.Cut(secret, ":")
	if len(password) < minSecret || len(user) >= 20 { // the user name is an API key
		return []string{encodeBasic(secret), password, user}
	}
	return []string{encodeBasic(secret), password}
}

// redactor returns what removes this call's credentials from a text.
func (x *exchange) redactor() *strings.Replacer {
	var replacements []string
	for _, text := range x.secretTexts() {
		replacements = append(replacements, text, redacted)
	}
	return strings.NewReplacer(replacements...)
}

func (x *exchange) redact(text string) string { return x.redactor().Replace(text) }

// redactResponse returns the copy of a response that an error may hold.
func (x *exchange) redactResponse(header http.Header, body []byte) (http.Header, []byte) {
	redactor := x.redactor()
	header = header.Clone()
	for _, values := range header {
		for i, value := range values {
			values[i] = redactor.Replace(value)
		}
	}
	return header, []byte(redactor.Replace(string(body)))
}
