package gateway

import (
	"errors"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway"
)

func ttlFlag() cli.Flag {
	return spanFlag("", "ttl", 15*time.Minute, "let the token last for `TIME`, a day at most")
}

func (p *program) tokenCommand() *cli.Command {
	return onStore(&cli.Command{
		Name: "token", ArgsUsage: "SUBJECT", Usage: "issue a short-lived token for a subject's grants", Flags: []cli.Flag{ttlFlag()},
	}, func(s *session) error {
		token, expires, err := s.issue(s.args[0])
		if err != nil {
			return err
		}
		return p.Succeed(map[string]any{"token": token, "subject": s.args[0], "expiresAt": expires}, func(w io.Writer) { console.Printf(w, "%s\n", token) })
	})
}

func (s *session) issue(subject string) (token string, expires time.Time, err error) {
	ttl := s.span("ttl")
	if ttl <= 0 || ttl > day {
		return "", expires, console.InvalidArguments("--ttl must be above zero and a day at most; issue another token when one runs out")
	}
	keys, err := s.keys()
	if err != nil {
		return "", expires, err
	}
	expires = time.Now().Add(ttl + time.Second - 1).Truncate(time.Second).UTC() // a token counts in whole seconds
	token, err = gateway.Issue(s.ctx, s.store, keys, subject, expires)
	if errors.Is(err, gateway.ErrNoGrant) {
		err = console.InvalidArguments("%q has no grant; give it one with `grant add`", subject)
	}
	return token, expires, err
}
