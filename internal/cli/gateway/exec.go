package gateway

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
)

func (p *program) execCommand() *cli.Command {
	return onStore(&cli.Command{
		Name: "exec", ArgsUsage: "SUBJECT -- COMMAND [ARGUMENT...]", Usage: "run a program with a fresh token in its environment, and no secret",
		Description: `The program uses a gateway that serves this store on this machine, or else one
that lasts as long as it does. This is not a sandbox: a program that runs as
you can read your files, so give it another user or a container.`,
		Flags: []cli.Flag{
			ttlFlag(),
			&cli.StringFlag{Name: "user", Usage: "run it as `USER`, which only root can"},
			&cli.StringFlag{Name: "gateway", EnvVars: []string{"TANGRAM_GATEWAY"}, Usage: "point it at the gateway at `ADDRESS`"},
			&cli.StringFlag{Name: "listen", Usage: "serve it a gateway of its own at `ADDRESS`: unix:PATH or a loopback HOST:PORT"},
		},
	}, p.exec)
}

func (p *program) exec(s *session) error {
	if len(s.args) < 2 {
		return console.InvalidArguments("write `tangram-gateway exec SUBJECT -- COMMAND`")
	}
	child, err := accountOf(s.String("user"))
	if err != nil {
		return console.InvalidArguments("--user: %v", err)
	}
	token, _, err := s.issue(s.args[0])
	if err != nil {
		return err
	}
	connections, err := s.store.Connections(s.ctx)
	if err != nil {
		return err
	}
	address, stop, err := p.gatewayFor(s, child)
	if err != nil {
		return err
	}
	defer stop()
	p.warnIfExposed(s, child, connections)
	command := exec.Command(s.args[1], s.args[2:]...)
	command.Stdin, command.Stdout, command.Stderr, command.SysProcAttr = p.Stdin, p.Stdout, p.Stderr, child.attributes()
	command.Env = slices.Concat(withoutSecrets(os.Environ(), connections, s.location), child.env, []string{"TANGRAM_GATEWAY=" + address, "TANGRAM_GATEWAY_TOKEN=" + token})
	return p.runChild(command)
}

// withoutSecrets drops the variables that lead to the store, those that a connection
// or a client would read a credential from, and any other that holds a secret.
func withoutSecrets(environ []string, connections []store.Connection, location string) []string {
	prefixes, names, secrets := []string{"TANGRAM_GATEWAY"}, []string{}, []string{}
	if store.IsURL(location) {
		prefixes, secrets = append(prefixes, "PG"), append(secrets, location)
	}
	for _, c := range connections {
		for _, api := range []string{c.Name, c.API} {
			prefixes = append(prefixes, strings.TrimSuffix((&ir.Graph{Name: api}).TokenEnv(), "TOKEN"))
		}
		for _, reference := range c.Secrets {
			if name, ok := strings.CutPrefix(reference, "env:"); ok {
				names = append(names, name)
			}
			if secret, err := upstream.Resolve(reference); err == nil {
				secrets = append(secrets, secret)
			}
		}
	}
	const longEnough = 8 // not to be part of another text by chance
	return slices.DeleteFunc(environ, func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name) || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
			slices.ContainsFunc(secrets, func(secret string) bool {
				return value == secret || len(secret) >= longEnough && strings.Contains(value, secret)
			})
	})
}

func (p *program) warnIfExposed(s *session, child account, connections []store.Connection) {
	if child.isOperator() {
		console.Printf(p.Stderr, "%s: warning: the program runs as you or as root, so it can open the store, approve its own calls and read the secrets; give it another --user, or a container\n", p.Program)
		return
	}
	keys, _ := s.keysPath() // they have been read, for the token
	private := []string{keys}
	if !store.IsURL(s.location) {
		private = append(private, s.location)
	}
	for _, c := range connections {
		for _, reference := range slices.Sorted(maps.Values(c.Secrets)) {
			if path, ok := strings.CutPrefix(reference, "file:"); ok {
				private = append(private, path)
			}
		}
	}
	for _, path := range private {
		if child.can("-r", path) || child.can("-w", path) {
			console.Printf(p.Stderr, "%s: warning: the program can open %s; close it with chmod 600\n", p.Program, console.Printable(path))
		}
	}
}

// gatewayFor returns the address of the gateway that the child is to use.
func (p *program) gatewayFor(s *session, child account) (address string, stop func(), err error) {
	if s.IsSet("listen") {
		return p.serveChild(s, child, s.String("listen"))
	}
	if address = s.String("gateway"); address == "" {
		if address, err = gateway.Find(s.ctx, s.store); err != nil {
			return "", nil, err
		}
	}
	if path, ok := strings.CutPrefix(address, "unix:"); ok && !child.isOperator() && !child.can("-w", path) {
		return "", nil, console.InvalidArguments("%s cannot open %s; serve it with --socket-group, in a folder that the user can reach", s.String("user"), path)
	} else if address != "" {
		return address, func() {}, nil
	}
	dir, err := os.MkdirTemp("", "tangram")
	if err != nil {
		return "", nil, err
	}
	var stopServing func()
	if err = os.Chmod(dir, 0o711); err == nil {
		address, stopServing, err = p.serveChild(s, child, "unix:"+filepath.Join(dir, "socket"))
	}
	if err != nil {
		_ = os.Remove(dir)
		return "", nil, err
	}
	return address, func() { stopServing(); _ = os.Remove(dir) }, nil
}

// serveChild prunes nothing, since the retention is for `serve` to say.
func (p *program) serveChild(s *session, child account, at string) (address string, stop func(), err error) {
	keys, err := s.keys()
	if err != nil {
		return "", nil, err
	}
	listener, err := listen(gateway.ListenConfig{Address: at, Owner: child.ids})
	if err != nil {
		return "", nil, err
	}
	listener.Private = true
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.ctx)) // an interrupt is for the child
	server := gateway.New(s.store, keys, gateway.Options{Version: console.Version(), Log: p.logger(slog.LevelError)})
	outcomes := make(chan error, 2)
	go func() { outcomes <- server.Serve(ctx, listener, func() error { outcomes <- nil; return nil }) }()
	if err := <-outcomes; err != nil {
		cancel()
		return "", nil, err
	}
	return listener.Address, func() {
		cancel()
		if err := <-outcomes; err != nil {
			console.Printf(p.Stderr, "%s: warning: the gateway stopped before the program did: %v\n", p.Program, err)
		}
	}, nil
}

// runChild passes signals on, and ends with the child's status.
func (p *program) runChild(command *exec.Cmd) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer func() { signal.Stop(signals); close(signals) }()
	if err := command.Start(); err != nil {
		return console.InvalidArguments("the program cannot be started: %v", err)
	}
	go func() {
		for received := range signals {
			if received != os.Interrupt || !console.IsTerminal(p.Stdin) { // a terminal sends it to both
				_ = command.Process.Signal(received) // it may have ended
			}
		}
	}()
	err := command.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return console.ExitStatus(128 + int(status.Signal()))
		}
		return console.ExitStatus(exit.ExitCode())
	}
	return err
}
