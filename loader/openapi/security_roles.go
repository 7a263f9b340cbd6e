package openapi

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// assignRoles says which schemes are modifiers, and which the client's one token fills.
func (d *Document) assignRoles(s *security) {
	for i, scheme := range s.schemes {
		s.schemes[i].Token = len(s.schemes) == 1 || scheme.Kind == ir.Bearer || s.params[scheme.Name]
		s.schemes[i].Modifier = !s.schemes[i].Token && scheme.Kind == ir.APIKey && namesModifier(s.places[scheme.Name].Wire)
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
		if scheme.Kind == ir.APIKey && !scheme.Modifier && s.places[scheme.Name].In == ir.InHeader && d.standsAlone(scheme.Name) {
			headers = append(headers, i)
		}
	}
	for _, fits := range []func(ir.Scheme) bool{
		func(scheme ir.Scheme) bool { return strings.EqualFold(scheme.Name, "token") }, // it has the token's variable
		func(scheme ir.Scheme) bool { return isAuthorization(s.places[scheme.Name]) },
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
