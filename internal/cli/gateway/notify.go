package gateway

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway/notify"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/secretref"
	"github.com/tangram-gen/tangram-gen/internal/signin/identity"
	"github.com/tangram-gen/tangram-gen/ir"
)

const notifying = "Notifying:"

func notifyFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Category: notifying, Name: "notify", Usage: "post each waiting approval to `URL`, which may also be in env:VAR, file:PATH or exec:COMMAND"},
		&cli.StringFlag{Category: notifying, Name: "notify-secret", DefaultText: "the one that \"key notify\" prints", Usage: "where the secret that signs them is: `env:VAR`, file:PATH or exec:COMMAND"},
	}
}

func consoleURLFlag() cli.Flag {
	return &cli.StringFlag{Category: notifying, Name: "console-url", DefaultText: "that of the console which started last", Usage: "link to the console at `URL`"}
}

func pushFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "push", Usage: "also post its events to `URL`, which may also be in env:VAR, file:PATH or exec:COMMAND"},
		&cli.StringFlag{Name: "push-secret", Usage: "where the secret that signs them is: `env:VAR`, file:PATH or exec:COMMAND"},
	}
}

// endpointOf reads a flag and the one for its secret, and returns nil without them. Its errors quote neither.
func endpointOf(s *session, flag string) (e *notify.Endpoint, err error) {
	secret := flag + "-secret"
	if !s.IsSet(flag) {
		if s.IsSet(secret) {
			return nil, console.InvalidArguments("--%s needs --%s", secret, flag)
		}
		return nil, nil
	}
	e = &notify.Endpoint{}
	if e.URL, err = notify.CheckURL(s.String(flag)); err != nil {
		return nil, console.InvalidArguments("--%s: %v", flag, err)
	} else if !s.IsSet(secret) {
		return e, nil
	}
	if e.Secret, err = secretref.Normalize(s.String(secret)); errors.Is(err, secretref.ErrForm) {
		return nil, console.InvalidArguments("--%s is env:VAR, file:PATH or exec:COMMAND, never the secret itself", secret)
	} else if err != nil {
		return nil, console.InvalidArguments("--%s: %v", secret, err)
	}
	return e, nil
}

// startNotifying returns the files that hold the secrets of --notify. The console's URL is "" if that is another process.
func startNotifying(s *session, consoleURL string, log *slog.Logger) (stop func(), files []string, err error) {
	endpoint, err := endpointOf(s, "notify")
	switch given := s.String("console-url"); {
	case err != nil:
		return nil, nil, err
	case endpoint == nil && given != "":
		return nil, nil, console.InvalidArguments("--console-url needs --notify")
	case endpoint == nil:
		return func() {}, nil, nil
	case given != "":
		u, err := identity.ParseURL(given)
		if err != nil {
			return nil, nil, console.InvalidArguments("--console-url: %v", err)
		}
		consoleURL = u.String()
	}
	keys, err := s.keys()
	if err != nil {
		return nil, nil, err
	}
	approvals := &notify.Approvals{Store: s.store, Keys: keys, Endpoint: *endpoint, ConsoleURL: consoleURL, Log: log}
	if stop, err = approvals.Start(s.ctx); err != nil {
		return nil, nil, console.InvalidArguments("--notify: %v", err)
	}
	for _, reference := range endpoint.References() {
		if path, isFile := strings.CutPrefix(reference, "file:"); isFile {
			files = append(files, path)
		}
	}
	return stop, files, nil
}

func (p *program) notifyKeyCommand() *cli.Command {
	return onStore(&cli.Command{
		Name: "notify", Usage: "print the secret that signs notifications without --notify-secret",
		Flags: []cli.Flag{&cli.BoolFlag{Name: "renew", Usage: "make a new one, which signs from now on"}},
	}, func(s *session) error {
		keys, err := s.keys()
		if err != nil {
			return err
		}
		secret, err := notify.OwnSecret(s.ctx, s.store, keys, s.Bool("renew"))
		if err != nil {
			return console.Invalid(err)
		}
		return p.Succeed(map[string]string{"secret": secret}, func(w io.Writer) { console.Printf(w, "%s\n", secret) })
	})
}

// addPush completes a proposal with what --push says. The references are the gateway's to read, so one that fails here is only mentioned.
func (p *program) addPush(s *session, pr *proposal, replaced *store.Push) error {
	endpoint, err := endpointOf(s, "push")
	g := pr.Grant
	switch {
	case err != nil:
		return err
	case endpoint == nil && replaced != nil:
		pr.Summary += fmt.Sprintf("Its events are no longer pushed to %s, nor are those still to be; give --push again to go on.\n", replaced.To)
		return nil
	case endpoint == nil:
		return nil
	case endpoint.Secret == "":
		return console.InvalidArguments("--push needs --push-secret env:VAR, file:PATH or exec:COMMAND; `openssl rand -base64 32` makes a secret")
	case len(g.Events) == 0:
		return console.InvalidArguments("--push needs --events, such as --events '*'")
	}
	if _, err := endpoint.Open(s.ctx); err != nil {
		p.Say("warning: --push: here, %v; events wait until the gateway can send them", err)
	}
	keys, err := s.keys()
	if err != nil {
		return err
	}
	ring, err := keys.Ring()
	if err != nil {
		return err
	}
	g.Push = &store.Push{To: endpoint.Shown(), References: endpoint.References(), Sealed: ring.Seal(store.PushPlace(g.Subject, g.Connection), ir.Marshal(endpoint))}
	pr.Summary += fmt.Sprintf("Those events are pushed to %s.\n", g.Push.To)
	return nil
}

// addPushStates completes the grants of `grant list`.
func (s *session) addPushStates(listed []listedGrant) error {
	states, err := s.store.Pushes(s.ctx)
	for _, state := range states {
		if i := slices.IndexFunc(listed, func(g listedGrant) bool { return g.ID == state.Grant }); i >= 0 {
			listed[i].Pushed = &state
		}
	}
	return err
}

func (g listedGrant) printPush(w io.Writer) {
	if g.Pushed == nil {
		return
	}
	console.Printf(w, "\n%s pushes its events to %s, and is %s behind.\n", g.ID, g.Push.To, console.Count(int(g.Pushed.Behind), "event"))
	if g.Pushed.Failures > 0 {
		console.Printf(w, "  Attempt %d failed: %s. The next is at %s.\n", g.Pushed.Failures, g.Pushed.Problem, local(g.Pushed.RetryAt))
		console.Printf(w, "  `grant skip %s` passes over that event.\n", g.ID)
	}
}

func (p *program) skipPush(s *session) error {
	none := console.InvalidArguments("%q is not the id of a grant whose push is failing; `grant list` shows those", s.args[0])
	g, err := s.store.Grant(s.ctx, s.args[0])
	if err != nil {
		return ifNotFound(err, none)
	}
	cursor, err := s.store.SkipPush(s.ctx, &g, store.Operator{Name: operator()})
	if err != nil {
		return ifNotFound(err, none)
	}
	return p.Succeed(map[string]string{"skipped": strconv.FormatInt(cursor, 10)}, func(w io.Writer) {
		console.Printf(w, "Skipped the event with the cursor %d. %s can still read it, until it is pruned.\n", cursor, g.Subject)
	})
}

// withPushSecrets returns connections whose references include those of the pushes, so that a child is kept from them too.
func (s *session) withPushSecrets(connections []store.Connection) ([]store.Connection, error) {
	states, err := s.store.Pushes(s.ctx)
	if len(states) == 0 || len(connections) == 0 {
		return connections, err
	}
	extra := connections[0]
	extra.Secrets = map[string]string{}
	maps.Copy(extra.Secrets, connections[0].Secrets)
	for _, state := range states {
		for _, reference := range state.References {
			extra.Secrets[reference] = reference
		}
	}
	return append([]store.Connection{extra}, connections[1:]...), nil
}
