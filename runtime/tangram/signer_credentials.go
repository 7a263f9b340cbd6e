package tangram

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// WithToken sets the API's one token: that of its only scheme, or else of those that take it in a header.
func WithToken(token string) Option {
	return func(c *config) {
		if token := strings.TrimSpace(token); token != "" || c.secrets.token.from == nil || c.secrets.level > 1 {
			c.secrets.token = secret{value: token, origin: "the token", level: c.secrets.level}
		}
	}
}

// WithCredential sets the secret of one security scheme; for a basic scheme, "user:password".
func WithCredential(scheme, value string) Option {
	return func(c *config) {
		c.secrets.byScheme = withKey(c.secrets.byScheme, scheme, secret{value: value, origin: scheme, level: c.secrets.level})
	}
}

// WithBasicAuth sets the user and password of the API's basic schemes. If it
// declares none, they are sent with every call.
func WithBasicAuth(user, password string) Option {
	return func(c *config) {
		if strings.Contains(user, ":") {
			c.reject("the user name for basic authentication cannot hold a colon")
		}
		c.secrets.basic = secret{value: user + ":" + password, origin: "basic authentication", level: c.secrets.level}
	}
}

// WithCredentialFunc calls get for a scheme's secret before each attempt that needs
// it. The scheme "" is that of [WithToken]. Get must be safe for concurrent use.
func WithCredentialFunc(scheme string, get func(context.Context) (string, error)) Option {
	return func(c *config) {
		if get == nil {
			c.reject("the function for a credential is nil")
		}
		c.secrets.setSource(scheme, callback(get))
	}
}

type callback func(context.Context) (string, error)

func (f callback) get(ctx context.Context, _ *call, _ credential) (string, error) { return f(ctx) }

func (callback) forget(string) bool { return false }

func (callback) secrets() []string { return nil }

// These stand in for the schemes of an API that declares none of their kind.
var (
	tokenScheme = scheme{Token: true, In: inHeader, Wire: "Authorization", Prefix: "Bearer "}
	basicScheme = scheme{Kind: "basic", In: inHeader, Wire: "Authorization"}
)

func (a *api) scheme(name string) *scheme {
	for i := range a.Schemes {
		if a.Schemes[i].Name == name {
			return &a.Schemes[i]
		}
	}
	return &scheme{}
}

func (s *scheme) isBasic() bool { return s.Kind == "basic" }

func (s secret) isSet() bool { return s.value != "" || s.from != nil }

// or returns other if it was given more directly than s.
func (s secret) or(other secret) secret {
	if !s.isSet() || other.isSet() && other.level > s.level {
		return other
	}
	return s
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
	for name := range s.byScheme {
		if a.scheme(name).Name == "" {
			return badArgument("%s has no such security scheme as a credential was given for; its schemes are: %s", a.Name, schemes())
		}
	}
	if s.token.isSet() && len(a.Schemes) > 0 && !slices.ContainsFunc(a.Schemes, func(s scheme) bool { return s.Token }) {
		return badArgument("%s takes no single token: give a credential for one of its schemes: %s", a.Name, schemes())
	}
	return nil
}

// encodeBasic takes a secret without a colon for a user name, as APIs with keys expect.
func encodeBasic(secret string) string {
	if !strings.Contains(secret, ":") {
		secret += ":"
	}
	return base64.StdEncoding.EncodeToString([]byte(secret))
}

// of returns a scheme's secret: the one given most directly, and of those the most specific.
func (s *secrets) of(t *Table, scheme *scheme) secret {
	found := s.byScheme[scheme.Name]
	if scheme.isBasic() {
		found = found.or(s.basic)
	}
	if scheme.Token {
		found = found.or(s.token)
	}
	if found.isSet() || s.fromEnv == nil {
		return found
	}
	return s.fromEnv(t, scheme)
}

// setSource replaces what an earlier option gave for a scheme, or for the token if that is "".
func (s *secrets) setSource(scheme string, from source) {
	if scheme == "" {
		s.token = secret{from: from, origin: "the token", level: s.level}
	} else {
		s.byScheme = withKey(s.byScheme, scheme, secret{from: from, origin: scheme, level: s.level})
	}
	s.hasSources = true
}

func (s *scheme) usualPlace() credential {
	return credential{Scheme: s.Name, In: s.In, Wire: s.Wire, Prefix: s.Prefix}
}

// A candidate is a secret that a request could send, with its place.
type candidate struct {
	secret
	place    *credential
	scheme   *scheme
	isHeader bool // the program has set that header itself, so there is nothing to add
}

// addCandidate appends what the caller has for a place, if anything.
func addCandidate(op operation, candidates []candidate, place *credential, s *scheme) []candidate {
	o := candidate{secret: op.secrets.of(op.table, s), place: place, scheme: s}
	if name, level := op.headerAt(place); level > o.level || level > 0 && !o.isSet() {
		o.secret, o.isHeader = secret{origin: "the header " + name, level: level}, true
	} else if !o.isSet() {
		return candidates
	}
	return append(candidates, o)
}

// headerAt returns the header that the program has set in a credential's place, and its level or 0.
func (c *config) headerAt(place *credential) (name string, level int) {
	switch {
	case len(c.header) == 0:
	case place.In == inHeader:
		name = http.CanonicalHeaderKey(place.Wire)
	case place.In == inCookie && slices.ContainsFunc(cookiesIn(c.header["Cookie"]), func(p pair) bool { return p.key == place.Wire }):
		name = "Cookie"
	}
	return name, c.secrets.headerLevels[name]
}

// cookiesIn returns the name and the whole text of each cookie in a header.
func cookiesIn(header string) (cookies []pair) {
	for text := range strings.FieldsFuncSeq(header, func(c rune) bool { return c == ';' }) {
		name, _, _ := strings.Cut(text, "=")
		cookies = append(cookies, pair{strings.TrimSpace(name), strings.TrimSpace(text)})
	}
	return cookies
}

// dropCookie takes out of the program's header a cookie that was given more directly.
func dropCookie(c *call, r *request, name string) {
	header := c.header["Cookie"]
	if slices.Contains(r.overriddenHeaders, "Cookie") {
		header = r.header.Get("Cookie")
	}
	var others []string
	for _, cookie := range cookiesIn(header) {
		if cookie.key != name {
			others = append(others, cookie.value)
		}
	}
	r.header.Set("Cookie", strings.Join(others, "; "))
	r.overriddenHeaders = append(r.overriddenHeaders, "Cookie")
}

// topLevel returns the level of the most direct candidate that says who the caller is, or -1.
func topLevel(candidates []candidate) int {
	top := -1
	for i := range candidates {
		if !candidates[i].scheme.Modifier {
			top = max(top, candidates[i].level)
		}
	}
	return top
}

// chooseCredentials returns what the request sends: every credential of the most direct
// level that the operation takes, what it needs beside them, and the modifiers.
func chooseCredentials(op operation) ([]candidate, error) {
	listed, best := listedCandidates(op)
	usual := usualCandidates(op)
	top, given := topLevel(listed), topLevel(usual)
	if top >= 0 && given > top {
		return nil, op.entry.notTaken(usual, given)
	}
	if origin := op.secrets.emptyAbove(top); origin != "" {
		return nil, op.entry.fail(CodeInvalidArguments, "not sent: "+origin+" is empty, and "+otherUser, "")
	}
	c := choice{op: op}
	c.add(best, func(*candidate) bool { return true })
	c.add(listed, func(o *candidate) bool { return o.scheme.Modifier || o.level == top && !c.sends(o) })
	c.add(undeclaredBasic(op), func(o *candidate) bool { return o.level > 0 || max(top, given) <= 0 && op.entry.Server.Host == "" })
	c.lenient = true // the operation has not asked for the rest, so they cannot clash
	c.add(usual, func(o *candidate) bool { return (o.scheme.Modifier || top < 0 && o.level == given) && !c.sends(o) })
	return c.chosen, c.err
}

const otherUser = "a credential that was given less directly may be another user's"

// emptyAbove names an empty secret that a call or a derived client gave above a level that has one.
func (s *secrets) emptyAbove(level int) string {
	if level < 0 || s.level <= max(level, 1) {
		return ""
	}
	isEmpty := func(given secret) bool { return !given.isSet() && given.level > max(level, 1) }
	if isEmpty(s.token) {
		return s.token.origin
	}
	for _, given := range s.byScheme {
		if isEmpty(given) {
			return given.origin
		}
	}
	return ""
}

// listedCandidates returns the candidates for all the operation's alternatives, and those for the best one.
func listedCandidates(op operation) (listed, best []candidate) {
	a := &op.table.api
	if len(a.Schemes) == 0 {
		place := tokenScheme.usualPlace()
		listed = addCandidate(op, nil, &place, &tokenScheme)
		return listed, listed
	}
	var bestRank [4]int
	for _, alternative := range op.entry.Security {
		start := len(listed)
		for i := range alternative {
			listed = addCandidate(op, listed, &alternative[i], a.scheme(alternative[i].Scheme))
		}
		candidates := listed[start:]
		if r := rank(candidates, len(alternative)); len(candidates) > 0 && slices.Compare(r[:], bestRank[:]) > 0 {
			best, bestRank = candidates, r
		}
	}
	return listed, best
}

// rank orders alternatives: the most direct, then a complete one, then the one with most secrets, then with fewest in the URL.
func rank(candidates []candidate, wanted int) (r [4]int) {
	r[0] = topLevel(candidates) + 1
	if len(candidates) == wanted {
		r[1] = 1
	}
	for i, o := range candidates {
		if !slices.ContainsFunc(candidates[:i], func(earlier candidate) bool { return earlier.origin == o.origin }) {
			r[2]++
		}
		if o.place.In == inQuery {
			r[3]--
		}
	}
	return r
}

// usualCandidates returns what is sent even where the operation does not list it, since documents often
// leave that out: what options gave, and the environment's modifiers beside another credential.
func usualCandidates(op operation) (candidates []candidate) {
	a, open := &op.table.api, len(op.entry.Security) == 0
	if op.entry.Server.Host != "" {
		return nil // another host gets only what it asks for
	}
	for i := range a.Schemes {
		s := &a.Schemes[i]
		if s.In == "" || op.entry.listsScheme(s) {
			continue
		}
		found := op.secrets.of(op.table, s)
		_, isFunc := found.from.(callback) // it may get its token by calling this very operation
		if found.isSet() && (found.level > 0 || s.Modifier && !open) && (!isFunc || !open) {
			place := s.usualPlace()
			candidates = append(candidates, candidate{secret: found, place: &place, scheme: s})
		}
	}
	return candidates
}

// undeclaredBasic returns the candidate of a user and a password that the API has no scheme for.
func undeclaredBasic(op operation) []candidate {
	a := &op.table.api
	if slices.ContainsFunc(a.Schemes, func(s scheme) bool { return s.isBasic() }) || !op.secrets.of(op.table, &basicScheme).isSet() {
		return nil
	}
	place := basicScheme.usualPlace()
	return addCandidate(op, nil, &place, &basicScheme)
}

func (e *entry) listsScheme(s *scheme) bool {
	return slices.ContainsFunc(e.Security, func(alternative []credential) bool {
		return slices.ContainsFunc(alternative, func(place credential) bool { return place.Scheme == s.Name })
	})
}

func (e *entry) notTaken(usual []candidate, level int) error {
	i := slices.IndexFunc(usual, func(o candidate) bool { return o.level == level && !o.scheme.Modifier })
	return e.fail(CodeInvalidArguments, "not sent: it does not take "+usual[i].origin+", and "+otherUser+
		"; give one that it takes together with it", "")
}

// A choice gathers candidates, one for each place.
type choice struct {
	op      operation
	chosen  []candidate
	lenient bool // of two that are given together for one place, the first is sent
	err     error
}

func (c *choice) sends(o *candidate) bool {
	return slices.ContainsFunc(c.chosen, func(other candidate) bool { return other.origin == o.origin })
}

// add puts a secret in the query only if it is not sent in another way.
func (c *choice) add(candidates []candidate, wanted func(*candidate) bool) {
	for _, inURL := range [...]bool{false, true} {
		for i := range candidates {
			if o := &candidates[i]; (o.place.In == inQuery) == inURL && wanted(o) && (!inURL || !c.sends(o)) {
				c.put(o)
			}
		}
	}
}

func (c *choice) put(o *candidate) {
	if name, level := c.op.headerAt(o.place); !o.isHeader && level > 0 && level >= o.level {
		c.clash(o, "the header "+name)
		return
	}
	switch i := slices.IndexFunc(c.chosen, o.samePlace); {
	case i < 0:
		c.chosen = append(c.chosen, *o)
	case o.level > c.chosen[i].level:
		c.chosen[i] = *o
	case o.level > 0 && o.level == c.chosen[i].level && o.origin != c.chosen[i].origin && (o.from != nil || o.value != c.chosen[i].value):
		c.clash(o, c.chosen[i].origin)
	}
}

func (c *choice) clash(o *candidate, other string) {
	if c.err == nil && !c.lenient {
		c.err = c.op.entry.fail(CodeInvalidArguments, "not sent: "+other+" and "+o.origin+" were given together, and "+o.place.Wire+" holds only one; leave one out", "")
	}
}

func (o *candidate) samePlace(other candidate) bool {
	a, b := o.place, other.place
	return a.In == b.In && (a.Wire == b.Wire || a.In == inHeader && strings.EqualFold(a.Wire, b.Wire))
}

func addCredentials(c *call, r *request) error {
	chosen, err := chooseCredentials(c.operation)
	for i := 0; err == nil && i < len(chosen); i++ {
		if o := &chosen[i]; o.isHeader {
			r.hasSecrets = true
		} else {
			err = addCredential(c, r, o)
		}
	}
	if err == nil {
		err = addSchemeSigners(c, r, chosen)
	}
	if err != nil {
		return err
	}
	return adaptRequest(c, r)
}

// text returns what goes in the candidate's place, in two parts. A prefix that the value has is not doubled.
func (o *candidate) text(value string) (prefix, rest string) {
	if o.scheme.isBasic() {
		return cmp.Or(o.place.Prefix, "Basic "), encodeBasic(value)
	}
	value = strings.TrimSpace(value)
	if o.scheme.Kind == "key" && strings.Contains(value, " ") && !strings.HasPrefix(value, o.place.Prefix) {
		return "", value // it has a prefix of its own
	}
	return o.place.Prefix, strings.TrimPrefix(value, o.place.Prefix)
}

func addCredential(c *call, r *request, o *candidate) error {
	if o.scheme.Signer != "" && o.scheme.Signing != nil { // addSchemeSigners hands it over
		r.hasSecrets = true
		return nil
	}
	given := secretValue(c, o.scheme, o.secret)
	prefix, value := o.text(given)
	if hasControl(value) {
		return c.entry.fail(CodeInvalidArguments, "the credential "+cmp.Or(o.scheme.Name, "token")+" "+controlFault, "")
	}
	if c.masked {
		given, value = mask, mask
	}
	if o.scheme.Signer != "" {
		s, err := partOf[signer](c.operation, "signer/"+o.scheme.Signer)
		r.signatures, r.hasSecrets = append(r.signatures, signature{s, strings.TrimSpace(given)}), true
		return err
	}
	value, r.hasSecrets = prefix+value, true
	switch wire := o.place.Wire; o.place.In {
	case inHeader:
		r.header.Set(wire, value)
		if name, level := c.headerAt(o.place); level > 0 {
			r.overriddenHeaders = append(r.overriddenHeaders, name)
		}
	case inCookie:
		r.cookies.set(wire, value)
		if _, level := c.headerAt(o.place); level > 0 {
			dropCookie(c, r, wire)
		}
	case inPath:
		r.variables = slices.Insert(r.variables, 0, pair{wire, escaping(":").apply(value)})
	case inField:
		if c.entry.Body != nil && c.link == "" && (!r.hasBody || typeOf(r.body) == typeObject) {
			others := slices.DeleteFunc(slices.Clone(membersOf(r.body)), func(m member) bool { return m.key == wire })
			r.body, r.hasBody = &object{members: append(others, member{wire, value})}, true
		}
	case inQuery:
		r.query.set(wire, value)
		r.secretQuery = append(r.secretQuery, pair{wire, value})
	}
	return nil
}

// secretValue returns a scheme's secret, or a stand-in for one that has yet to be fetched.
func secretValue(c *call, s *scheme, given secret) string {
	if given.from == nil {
		return given.value
	}
	for _, f := range slices.Backward(c.fetched) {
		if f.scheme.Name == s.Name {
			return f.value
		}
	}
	return mask
}

// fetchCredentials asks the sources of the credentials that the attempt will send.
func fetchCredentials(ctx context.Context, c *call) error {
	a := &c.table.api
	if !c.secrets.hasSources && c.secrets.fromEnv == nil {
		return nil
	}
	chosen, err := chooseCredentials(c.operation)
	for i := 0; a.Connector != nil && i < len(a.Schemes); i++ { // its templates may need any secret
		chosen = addCandidate(c.operation, chosen, &credential{Scheme: a.Schemes[i].Name}, &a.Schemes[i])
	}
	for i := 0; err == nil && i < len(chosen); i++ {
		err = fetchSecret(ctx, c, &chosen[i])
	}
	return err
}

func fetchSecret(ctx context.Context, c *call, o *candidate) error {
	if o.from == nil {
		return nil
	}
	start := c.now()
	value, err := o.from.get(ctx, c, *o.place)
	value = strings.TrimSpace(value)
	if err == nil && value == "" {
		err = errors.New("it is empty")
	}
	if err != nil {
		return c.stage("credentials", start, credentialError(c, "getting a credential", err))
	}
	c.fetched = append(c.fetched, fetchedSecret{o.scheme, value, o.from, c.last.number})
	return c.stage("credentials", start, nil)
}

func credentialError(c *call, step string, err error) error {
	text, cause := redactError(c, err)
	e := c.entry.fail(CodeCredentialFailed, "not sent: "+step+" failed: "+text, "")
	e.Err = cause
	return e
}

// renewCredentials reports whether an attempt was refused for a token that can be replaced, which happens once a call.
func renewCredentials(c *call) bool {
	if c.last.status != http.StatusUnauthorized && !c.last.lapsed || c.last.renewed || c.last.final {
		return false
	}
	c.last.renewed = c.last.lapsed
	for _, f := range c.fetched {
		if f.attempt == c.last.number && f.from.forget(f.value) {
			c.last.renewed = true
		}
	}
	return c.last.renewed
}

const connectorPart = "signer/connector"

func adaptRequest(c *call, r *request) error {
	if reason := c.entry.Adaptation.Unsupported; reason != "" {
		return c.entry.fail(CodeUnsupportedRequirement, "not sent: "+reason, "")
	}
	if c.table.api.Connector == nil {
		return nil
	}
	connector, err := partOf[adapter](c.operation, connectorPart)
	if err != nil {
		return err
	}
	return connector.adapt(c, r)
}

func signRequest(c *call, r *request) error {
	for _, s := range r.signatures {
		if err := s.sign(r, s.secret); err != nil {
			return credentialError(c, "signing", err)
		}
	}
	return nil
}

// set replaces whatever else has the key.
func (l *pairList) set(key, value string) {
	escaped := l.keys.apply(key)
	l.pairs = slices.DeleteFunc(l.pairs, func(p pair) bool { return p.key == escaped })
	l.add(key, l.values.apply(value))
}
