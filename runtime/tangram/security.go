package tangram

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// A credential says where a scheme's secret goes.
type credential struct {
	Scheme string   `json:"scheme"`
	In     string   `json:"in"`
	Wire   string   `json:"wire"`
	Prefix string   `json:"prefix"`
	Scopes []string `json:"scopes"`
}

func (s *scheme) usualPlace() credential {
	return credential{Scheme: s.Name, In: s.In, Wire: s.Wire, Prefix: s.Prefix}
}

// An offer is a secret that a request could send, with its place.
type offer struct {
	secret
	place    *credential
	scheme   *scheme
	isHeader bool // the program has set that header itself, so there is nothing to add
}

// offer appends what the caller has for a place, if anything.
func (x *exchange) offer(offers []offer, place *credential, s *scheme) []offer {
	o := offer{secret: x.secrets.of(&x.table.api, s), place: place, scheme: s}
	if name, level := x.headerAt(place); level > o.level || level > 0 && !o.isSet() {
		o.secret, o.isHeader = secret{origin: "the header " + name, level: level}, true
	} else if !o.isSet() {
		return offers
	}
	return append(offers, o)
}

// headerAt returns the header that the program has set in a credential's place, and its level or 0.
func (x *exchange) headerAt(place *credential) (name string, level int) {
	if place.In != inHeader || len(x.header) == 0 {
		return "", 0
	}
	name = http.CanonicalHeaderKey(place.Wire)
	return name, x.secrets.headerLevels[name]
}

// topLevel returns the level of the most direct offer that says who the caller is, or -1.
func topLevel(offers []offer) int {
	top := -1
	for i := range offers {
		if !offers[i].scheme.Modifier {
			top = max(top, offers[i].level)
		}
	}
	return top
}

// chooseCredentials returns what the request sends: every credential of the most direct
// level that the operation takes, what it needs beside them, and the modifiers.
func (x *exchange) chooseCredentials() ([]offer, error) {
	listed, best := x.listedOffers()
	usual := x.usualOffers()
	top, given := topLevel(listed), topLevel(usual)
	if top >= 0 && given > top {
		return nil, x.notTaken(usual, given)
	}
	c := choice{x: x}
	c.add(best, func(*offer) bool { return true })
	c.add(listed, func(o *offer) bool { return o.scheme.Modifier || o.level == top && !c.sends(o) })
	c.add(x.undeclaredBasic(), func(o *offer) bool { return o.level > 0 || max(top, given) <= 0 && x.entry.Server.Host == "" })
	c.lenient = true // the operation has not asked for the rest, so they cannot clash
	c.add(usual, func(o *offer) bool { return (o.scheme.Modifier || top < 0 && o.level == given) && !c.sends(o) })
	return c.chosen, c.err
}

// listedOffers returns the offers for all the operation's alternatives, and those for the best one.
func (x *exchange) listedOffers() (listed, best []offer) {
	a := &x.table.api
	if len(a.Schemes) == 0 {
		place := tokenScheme.usualPlace()
		listed = x.offer(nil, &place, &tokenScheme)
		return listed, listed
	}
	var bestRank [4]int
	for _, alternative := range x.entry.Security {
		start := len(listed)
		for i := range alternative {
			listed = x.offer(listed, &alternative[i], a.scheme(alternative[i].Scheme))
		}
		offers := listed[start:]
		if r := rank(offers, len(alternative)); len(offers) > 0 && slices.Compare(r[:], bestRank[:]) > 0 {
			best, bestRank = offers, r
		}
	}
	return listed, best
}

// rank orders alternatives: the most direct, then a complete one, then the one with most secrets, then with fewest in the URL.
func rank(offers []offer, wanted int) (r [4]int) {
	r[0] = topLevel(offers) + 1
	if len(offers) == wanted {
		r[1] = 1
	}
	for i, o := range offers {
		if !slices.ContainsFunc(offers[:i], func(earlier offer) bool { return earlier.origin == o.origin }) {
			r[2]++
		}
		if o.place.In == inQuery {
			r[3]--
		}
	}
	return r
}

// usualOffers returns what is sent even where the operation does not list it, since documents often
// leave that out: what options gave, and the environment's modifiers beside another credential.
func (x *exchange) usualOffers() (offers []offer) {
	a, open := &x.table.api, len(x.entry.Security) == 0
	if x.entry.Server.Host != "" {
		return nil // another host gets only what it asks for
	}
	for i := range a.Schemes {
		s := &a.Schemes[i]
		if s.In == "" || x.lists(s) {
			continue
		}
		found := x.secrets.of(a, s)
		_, isFunc := found.from.(callback) // it may get its token by calling this very operation
		if found.isSet() && (found.level > 0 || s.Modifier && !open) && (!isFunc || !open) {
			place := s.usualPlace()
			offers = append(offers, offer{secret: found, place: &place, scheme: s})
		}
	}
	return offers
}

// undeclaredBasic returns the offer of a user and a password that the API has no scheme for.
func (x *exchange) undeclaredBasic() []offer {
	a := &x.table.api
	if slices.ContainsFunc(a.Schemes, func(s scheme) bool { return s.isBasic() }) || !x.secrets.of(a, &basicScheme).isSet() {
		return nil
	}
	place := basicScheme.usualPlace()
	return x.offer(nil, &place, &basicScheme)
}

func (x *exchange) lists(s *scheme) bool {
	return slices.ContainsFunc(x.entry.Security, func(alternative []credential) bool {
		return slices.ContainsFunc(alternative, func(c credential) bool { return c.Scheme == s.Name })
	})
}

func (x *exchange) notTaken(usual []offer, level int) error {
	i := slices.IndexFunc(usual, func(o offer) bool { return o.level == level && !o.scheme.Modifier })
	return x.fail(CodeInvalidArguments, "not sent: it does not take "+usual[i].origin+", and a credential that was given less directly "+
		"may be another user's; give one that it takes together with it", "")
}

// A choice gathers offers, one for each place.
type choice struct {
	x       *exchange
	chosen  []offer
	lenient bool // of two that are given together for one place, the first is sent
	err     error
}

func (c *choice) sends(o *offer) bool {
	return slices.ContainsFunc(c.chosen, func(other offer) bool { return other.origin == o.origin })
}

// add puts a secret in the query only if it is not sent in another way.
func (c *choice) add(offers []offer, wanted func(*offer) bool) {
	for _, inURL := range [...]bool{false, true} {
		for i := range offers {
			if o := &offers[i]; (o.place.In == inQuery) == inURL && wanted(o) && (!inURL || !c.sends(o)) {
				c.put(o)
			}
		}
	}
}

func (c *choice) put(o *offer) {
	if name, level := c.x.headerAt(o.place); !o.isHeader && level > 0 && level >= o.level {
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

func (c *choice) clash(o *offer, other string) {
	if c.err == nil && !c.lenient {
		c.err = c.x.fail(CodeInvalidArguments, "not sent: "+other+" and "+o.origin+" were given together, and "+o.place.Wire+" holds only one; leave one out", "")
	}
}

func (o *offer) samePlace(other offer) bool {
	a, b := o.place, other.place
	return a.In == b.In && (a.Wire == b.Wire || a.In == inHeader && strings.EqualFold(a.Wire, b.Wire))
}

func (x *exchange) addCredentials(r *request) error {
	chosen, err := x.chooseCredentials()
	for i := 0; err == nil && i < len(chosen); i++ {
		if o := &chosen[i]; o.isHeader {
			r.hasSecrets = true
		} else {
			err = x.addCredential(r, o)
		}
	}
	return err
}

// text returns what goes in the offer's place, in two parts. A prefix that the value has is not doubled.
func (o *offer) text(value string) (prefix, rest string) {
	if o.scheme.isBasic() {
		return cmp.Or(o.place.Prefix, "Basic "), encodeBasic(value)
	}
	value = strings.TrimSpace(value)
	if o.scheme.Kind == "key" && strings.Contains(value, " ") && !strings.HasPrefix(value, o.place.Prefix) {
		return "", value // it has a prefix of its own
	}
	return o.place.Prefix, strings.TrimPrefix(value, o.place.Prefix)
}

func (x *exchange) addCredential(r *request, o *offer) error {
	prefix, value := o.text(x.valueOf(o.scheme, o.secret))
	if hasControl(value) {
		return x.fail(CodeInvalidArguments, "the credential "+cmp.Or(o.scheme.Name, "token")+" "+controlFault, "")
	}
	if x.masked {
		value = mask
	}
	value, r.hasSecrets = prefix+value, true
	switch wire := o.place.Wire; o.place.In {
	case inHeader:
		r.header.Set(wire, value)
		if name, level := x.headerAt(o.place); level > 0 {
			r.beatenHeaders = append(r.beatenHeaders, name)
		}
	case inCookie:
		r.cookies.set(wire, value)
	case inPath:
		r.variables = slices.Insert(r.variables, 0, pair{wire, escaping(":").apply(value)})
	case inField:
		if x.entry.Body != nil && x.link == "" && (!r.hasBody || typeOf(r.body) == typeObject) {
			others := slices.DeleteFunc(slices.Clone(membersOf(r.body)), func(m member) bool { return m.key == wire })
			r.body, r.hasBody = &object{members: append(others, member{wire, value})}, true
		}
	case inQuery:
		r.query.set(wire, value)
		r.secretQuery = append(r.secretQuery, pair{wire, value})
	}
	return nil
}
