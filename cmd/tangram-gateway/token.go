package main

import (
	"errors"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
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

func (p *program) keyCommand() *cli.Command {
	return &cli.Command{Name: "key", Usage: "list, rotate and retire the keys that sign tokens and seal records", Subcommands: []*cli.Command{
		p.onKeys(&cli.Command{Name: "list", Usage: "list the keys, the one that signs first"}, func(*session, *keyring.File) error { return nil }),
		p.onKeys(&cli.Command{Name: "rotate", Usage: "add a key that signs from now on; older tokens still work"}, func(_ *session, keys *keyring.File) error {
			_, err := keys.Rotate()
			return err
		}),
		p.onKeys(&cli.Command{Name: "retire", ArgsUsage: "ID", Usage: "remove an old key, and so refuse the tokens that it signed"}, retire),
	}}
}

// onKeys completes a command that ends by listing the keys.
func (p *program) onKeys(command *cli.Command, act func(*session, *keyring.File) error) *cli.Command {
	return onStore(command, func(s *session) error {
		keys, err := s.keys()
		if err != nil {
			return err
		} else if err := act(s, keys); err != nil {
			return console.InvalidArguments("%v", err)
		}
		ring, err := keys.Ring()
		if err != nil {
			return err
		}
		return p.Succeed(map[string]any{"keys": ring.Keys()}, func(w io.Writer) {
			table(w, "", "ID CREATED", ring.Keys(), func(k keyring.Key) []string { return []string{k.ID, local(k.CreatedAt)} })
		})
	})
}

// retire first moves what the store holds under the newest key, so that nothing is lost.
func retire(s *session, keys *keyring.File) error {
	ring, err := keys.Ring()
	if err != nil {
		return err
	} else if err := s.store.Reseal(s.ctx, ring.Reseal); err != nil {
		return err
	}
	return keys.Retire(s.args[0])
}
