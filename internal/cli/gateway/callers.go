package gateway

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/secretref"
)

func publicURLFlag(usual string) cli.Flag {
	return &cli.StringFlag{
		Name: "public-url", EnvVars: []string{"TANGRAM_GATEWAY_PUBLIC_URL"}, DefaultText: usual,
		Usage: "the `URL` at which hosts and browsers reach the gateway",
	}
}

func callerFlags() []cli.Flag {
	return append(console.CallerFlags(), publicURLFlag("the address that it listens at"),
		&cli.StringFlag{Category: console.CallersCategory, Name: "oidc-client-id", Usage: "sign browsers in as the provider's client `ID`, which consent links need"},
		&cli.StringFlag{Category: console.CallersCategory, Name: "oidc-client-secret", Usage: "where that client's secret is: `env:VAR`, file:PATH or exec:COMMAND"},
	)
}

// readCallers completes the options of a gateway that listens at an address.
func readCallers(s *session, address string, opts *gateway.Options) (err error) {
	if opts.PublicURL, err = console.PublicURL(s.Context, address); err != nil {
		return err
	}
	if opts.Callers, err = console.Callers(s.Context, opts.PublicURL, "oidc-client-id", "oidc-client-secret"); opts.Callers == nil {
		return err
	}
	opts.Callers.ClientID = s.String("oidc-client-id")
	if !s.IsSet("oidc-client-secret") {
		return nil
	}
	reference, err := secretref.Normalize(s.String("oidc-client-secret"))
	switch path, isFile := strings.CutPrefix(reference, "file:"); {
	case opts.Callers.ClientID == "":
		return console.InvalidArguments("--oidc-client-secret needs --oidc-client-id")
	case errors.Is(err, secretref.ErrForm):
		return console.InvalidArguments("--oidc-client-secret is env:VAR, file:PATH or exec:COMMAND, never the secret itself")
	case err != nil:
		return console.InvalidArguments("--oidc-client-secret: %v", err)
	case isFile:
		opts.PrivateFiles = append(opts.PrivateFiles, path)
	}
	opts.ClientSecret = func() (string, error) { return secretref.Resolve(s.ctx, reference) }
	if _, err := opts.ClientSecret(); err != nil {
		return console.InvalidArguments("--oidc-client-secret: %v", err)
	}
	return nil
}
