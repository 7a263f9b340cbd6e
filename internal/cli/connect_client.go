package cli

import (
	"cmp"
	"slices"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/signin"
	"github.com/tangram-gen/tangram-gen/ir"
)

// authenticateClient gives o the client's key or secret.
func (s *signingIn) authenticateClient(o *signin.OAuth, stem string, flow ir.FlowKind) (err error) {
	method := s.setting("auth-method", stem+"_AUTH_METHOD")
	if !slices.Contains([]string{"", secretBasic, secretPost, keyJWT}, method) {
		return console.InvalidArguments("%s_AUTH_METHOD must be %s, %s or %s", stem, secretBasic, secretPost, keyJWT)
	}
	if !s.c.IsSet("client-secret") && (method == "" || method == keyJWT) {
		variable := ""
		if method == keyJWT { // otherwise it may hold a service account's key
			variable = stem + "_PRIVATE_KEY"
		}
		if o.PrivateKey, err = s.secrets.referenced("private-key", variable); err != nil {
			return err
		}
		o.PrivateKey = cmp.Or(o.PrivateKey, s.lastClient(o).PrivateKey)
	}
	switch {
	case o.PrivateKey != "":
		o.KeyID = s.setting("key-id", stem+"_KEY_ID")
		if o.PrivateKey == s.lastClient(o).PrivateKey {
			o.KeyID = cmp.Or(o.KeyID, s.lastClient(o).KeyID)
		}
		_, err = o.Assertion() // a bad key fails before anyone is asked for consent
		return err
	case method == keyJWT || s.c.IsSet("private-key") || s.c.IsSet("key-id"):
		return console.InvalidArguments("%s takes --private-key file:PATH, and no --client-secret or other --auth-method", keyJWT)
	}
	o.SecretInBody = method == secretPost || method == "" && slices.Contains(o.AuthMethods, secretPost) && !slices.Contains(o.AuthMethods, secretBasic)
	return s.readClientSecret(o, stem, flow)
}

func (s *signingIn) readClientSecret(o *signin.OAuth, stem string, flow ir.FlowKind) (err error) {
	what := "the secret of the client " + o.ID + " at " + signin.Origin(o.TokenURL)
	if o.Secret, err = s.secrets.given("client-secret", stem+"_CLIENT_SECRET", what); err != nil {
		return err
	}
	if o.Secret = cmp.Or(o.Secret, s.lastClient(o).Secret); o.Secret == "" && flow == ir.FlowClient {
		o.Secret, err = s.secrets.require("client-secret", "", what)
	}
	return err
}

// lastClient returns the last sign-in's, only if it is the same client at the same token URL.
func (s *signingIn) lastClient(o *signin.OAuth) signin.OAuth {
	if last := s.last.OAuth; last != nil && last.ID == o.ID && last.TokenURL == o.TokenURL {
		return *last
	}
	return signin.OAuth{}
}
