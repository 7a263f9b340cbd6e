package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/signin"
	"github.com/tangram-gen/tangram-gen/ir"
)

// keyScheme returns the scheme that a plain secret is for, among those that --scheme leaves.
func (s *signingIn) keyScheme() (ir.Scheme, error) {
	schemes := s.schemes()
	if s.c.IsSet("username") || s.c.IsSet("password") {
		if i := slices.IndexFunc(schemes, func(s ir.Scheme) bool { return s.Kind == ir.Basic }); i >= 0 {
			return schemes[i], nil
		}
		return ir.Scheme{}, console.InvalidArguments("%s has no scheme that takes a user and a password; for the password grant, give --token-url or --issuer", s.graph.Name)
	}
	for _, fits := range []func(ir.Scheme) bool{
		func(s ir.Scheme) bool { return s.Token },
		func(s ir.Scheme) bool { return !s.Modifier && s.Kind != ir.Basic },
		func(ir.Scheme) bool { return true },
	} {
		if i := slices.IndexFunc(schemes, fits); i >= 0 {
			return schemes[i], nil
		}
	}
	return ir.Scheme{Name: "token", Kind: ir.Bearer, Token: true}, nil
}

// schemeName is how the runtimes are to know a scheme: "" stands for all that take the API's one token.
func schemeName(s ir.Scheme) string {
	if s.Token {
		return ""
	}
	return s.Name
}

// readKey asks for a scheme's secret, and for those that always go with it.
func (s *signingIn) readKey(c *signin.Connection) error {
	scheme, err := s.keyScheme()
	if err != nil {
		return err
	}
	c.Scheme = schemeName(scheme)
	if scheme.Kind == ir.Basic && !s.c.IsSet("token") {
		user, password, err := s.readLogin(scheme, c.Origins)
		if err != nil {
			return err
		}
		if strings.Contains(user, ":") {
			return console.InvalidArguments("the user name for basic authentication cannot hold a colon")
		}
		c.Token, c.Account = user+":"+password, user
	} else if c.Token, err = s.secrets.require("token", "", "the "+scheme.Name+" secret for "+c.Origins); err != nil {
		return err
	}
	c.Others = map[string]string{}
	for _, other := range companions(s.graph, scheme) {
		value, err := s.secrets.ask("the "+other.Name+" secret, or nothing to leave it to "+s.graph.SchemeEnv(other), false)
		if err != nil {
			return err
		}
		if value != "" {
			c.Others[other.Name] = value
		}
	}
	return s.secrets.finish()
}

// readLogin returns a user and a password, from the flags, the scheme's variables or the person.
func (s *signingIn) readLogin(scheme ir.Scheme, where string) (user, password string, err error) {
	stem := s.graph.SchemeEnv(scheme)
	user = s.setting("username", stem+"_USERNAME")
	if user == "" {
		if user, err = s.secrets.ask("the user name at "+where, true); user == "" {
			return "", "", cmp.Or(err, error(console.InvalidArguments("the user name is missing; give --username NAME")))
		}
	}
	password, err = s.secrets.require("password", stem+"_PASSWORD", "the password of "+user+" at "+where)
	return user, password, err
}

// companions returns the other schemes that every use of a scheme needs too.
func companions(g *ir.Graph, scheme ir.Scheme) []ir.Scheme {
	others := slices.DeleteFunc(slices.Clone(g.Schemes), func(s ir.Scheme) bool { return s.Name == scheme.Name || s.Modifier || s.Token && scheme.Token })
	used := false
	for t := range g.Targets() {
		for _, together := range t.Binding.Security {
			has := func(s ir.Scheme) bool {
				return slices.ContainsFunc(together, func(c ir.Credential) bool { return c.Scheme == s.Name })
			}
			if has(scheme) {
				others, used = slices.DeleteFunc(others, func(s ir.Scheme) bool { return !has(s) }), true
			}
		}
	}
	if !used {
		return nil
	}
	return others
}
