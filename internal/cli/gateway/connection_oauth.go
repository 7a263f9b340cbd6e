package gateway

import (
	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
)

// oauthFlags say how a connection asks for tokens.
func oauthFlags(category string) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Category: category, Name: "auth-method", Usage: "prove the client by `METHOD`: client_secret_basic, client_secret_post or private_key_jwt", DefaultText: "by the key, or else basic"},
		&cli.StringFlag{Category: category, Name: "audience", Usage: "ask for tokens for `AUDIENCE`"},
		&cli.StringFlag{Category: category, Name: "resource", Usage: "ask for tokens for the resource at `URI`"},
		&cli.StringFlag{Category: category, Name: "key-id", Usage: "the private key's `ID`", DefaultText: "a key file's"},
		&cli.StringFlag{Category: category, Name: "service-account", Usage: "the private key is that of `ACCOUNT`", DefaultText: "a key file's"},
		&cli.StringFlag{Category: category, Name: "assertion-subject", Usage: "the service account acts for `USER`"},
		&cli.StringFlag{Category: category, Name: "assertion-audience", Usage: "address what the key signs to `AUDIENCE`", DefaultText: "the token URL"},
	}
}

func tokenRequestOf(s *session) store.TokenRequest {
	return store.TokenRequest{
		AuthMethod: s.String("auth-method"), Audience: s.String("audience"), Resource: s.String("resource"),
		KeyID: s.String("key-id"), ServiceAccount: s.String("service-account"),
		AssertionSubject: s.String("assertion-subject"), AssertionAudience: s.String("assertion-audience"),
	}
}
