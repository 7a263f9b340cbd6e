package gateway

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
)

func (p *program) keyCommand() *cli.Command {
	return &cli.Command{Name: "key", Usage: "list, rotate and retire the keys that sign tokens and seal records", Subcommands: []*cli.Command{
		onStore(&cli.Command{Name: "list", Usage: "list the keys, the one that signs first"}, p.listKeys),
		onStore(&cli.Command{Name: "rotate", Usage: "add a key that signs from now on; older tokens still work"}, p.changeKeys(rotateKeys)),
		onStore(&cli.Command{Name: "retire", ArgsUsage: "ID", Usage: "remove an old key, and so refuse the tokens that it signed"}, p.changeKeys(retireKey)),
		onStore(&cli.Command{Name: "create", Usage: "make a key file in place of a lost one, giving up what that signed and sealed"}, p.createKeys),
		p.notifyKeyCommand(),
	}}
}

// changeKeys returns an action that makes a change to the key file, and then lists the keys.
func (p *program) changeKeys(change func(*session, *keyring.File) error) func(*session) error {
	return func(s *session) error {
		keys, err := s.keys()
		if err != nil {
			return err
		}
		if err := change(s, keys); err != nil {
			return console.Invalid(err)
		}
		return p.listKeys(s)
	}
}

func (p *program) listKeys(s *session) error {
	keys, err := s.keys()
	if err != nil {
		return err
	}
	ring, err := keys.Ring()
	if err != nil {
		return err
	}
	return p.Succeed(map[string]any{"keys": ring.Keys()}, func(w io.Writer) {
		table(w, "", "ID CREATED", ring.Keys(), func(k keyring.Key) []string { return []string{k.ID, local(k.CreatedAt)} })
	})
}

func rotateKeys(s *session, keys *keyring.File) error {
	_, err := keys.Rotate(s.ctx)
	return err
}

func retireKey(s *session, keys *keyring.File) error { return keys.Retire(s.ctx, s.args[0], s.reseal) }

// reseal moves the store's records under the newest key, once every replica can open them and seals with no other.
func (s *session) reseal(ring *keyring.Ring) error {
	hosts, err := s.store.HostsWithoutKey(s.ctx, ring.Keys()[0].ID)
	if err != nil {
		return err
	}
	if len(hosts) > 0 {
		return fmt.Errorf("nothing was retired, because the gateway on %s has another newest key; copy the key file to every replica first", strings.Join(hosts, ", "))
	}
	return s.store.Reseal(s.ctx, ring.Reseal)
}

func (p *program) createKeys(s *session) error {
	path, err := s.keysPath()
	if err != nil {
		return err
	}
	if err := keyring.Create(path); errors.Is(err, fs.ErrExist) {
		return console.InvalidArguments("the key file %s exists; `key rotate` adds a key to it", path)
	} else if err != nil {
		return console.InvalidArguments("the keys cannot be set up: %v", err)
	}
	return p.listKeys(s)
}
