package gateway

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/child"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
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
	user, err := child.Lookup(s.String("user"))
	if err != nil {
		return console.InvalidArguments("--user: %v", err)
	}
	token, _, err := s.issue(s.args[0])
	if err != nil {
		return err
	}
	connections, err := s.store.Connections(s.ctx)
	if err == nil {
		connections, err = s.withPushSecrets(connections)
	}
	if err != nil {
		return err
	}
	address, stop, err := p.gatewayFor(s, user)
	if err != nil {
		return err
	}
	defer stop()
	p.warnIfExposed(s, user, connections)
	command := exec.Command(s.args[1], s.args[2:]...)
	command.Stdin, command.Stdout, command.Stderr = p.Stdin, p.Stdout, p.Stderr
	command.Env = append(child.WithoutSecrets(os.Environ(), connections, s.location), "TANGRAM_GATEWAY="+address, "TANGRAM_GATEWAY_TOKEN="+token)
	status, err := user.Run(command, console.IsTerminal(p.Stdin))
	if err != nil {
		return console.Invalid(err)
	}
	return console.ExitStatus(status)
}

func (p *program) warnIfExposed(s *session, user child.Account, connections []store.Connection) {
	if user.IsOperator() {
		p.Say("warning: the program runs as you or as root, so it can open the store, approve its own calls and read the secrets; give it another --user, or a container")
		return
	}
	for _, c := range connections {
		if len(upstream.Commands(&c)) > 0 {
			p.Say("warning: %s gets a secret from a command, and the program inherits any variable that opens that store; unset those, and use a gateway that is already running", c.Name)
		}
	}
	keys, _ := s.keysPath() // they have been read, for the token
	private := []string{keys}
	if !store.IsURL(s.location) {
		private = append(private, s.location)
	}
	for _, path := range user.Exposed(private, connections) {
		p.Say("warning: the program can open %s; close it with chmod 600", path)
	}
}

// gatewayFor returns the address of the gateway that the child is to use.
func (p *program) gatewayFor(s *session, user child.Account) (address string, stop func(), err error) {
	if s.IsSet("listen") {
		return p.serveChild(s, user, s.String("listen"))
	}
	address = s.String("gateway")
	if address == "" {
		address, err = gateway.Find(s.ctx, s.store)
	}
	if err != nil {
		return "", nil, err
	}
	if path, ok := strings.CutPrefix(address, "unix:"); ok && !user.IsOperator() && !user.Can("-w", path) {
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
		address, stopServing, err = p.serveChild(s, user, "unix:"+filepath.Join(dir, "socket"))
	}
	if err != nil {
		_ = os.Remove(dir)
		return "", nil, err
	}
	return address, func() { stopServing(); _ = os.Remove(dir) }, nil
}

// serveChild prunes nothing, since the retention is for `serve` to say.
func (p *program) serveChild(s *session, user child.Account, at string) (address string, stop func(), err error) {
	keys, err := s.keys()
	if err != nil {
		return "", nil, err
	}
	listener, err := listen(gateway.ListenConfig{Address: at, Owner: user.IDs})
	if err != nil {
		return "", nil, err
	}
	listener.Private = true
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.ctx)) // an interrupt is for the child
	server := gateway.New(s.store, keys, gateway.Options{Engine: newEngine(), Version: console.Version(), Log: p.logger(slog.LevelError)})
	outcomes := make(chan error, 2)
	go func() { outcomes <- server.Serve(ctx, listener, func() error { outcomes <- nil; return nil }) }()
	if err := <-outcomes; err != nil {
		cancel()
		return "", nil, err
	}
	return listener.Address, func() {
		cancel()
		if err := <-outcomes; err != nil {
			p.Say("warning: the gateway stopped before the program did: %v", err)
		}
	}, nil
}
