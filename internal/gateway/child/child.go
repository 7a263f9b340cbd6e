// Package child runs the program of `tangram-gateway exec`: as another user if
// that is asked for, and with no secret in its environment.
package child

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/secretref"
	"github.com/tangram-gen/tangram-gen/ir"
)

// An Account is the user that a program runs as. The zero value is the operator.
type Account struct {
	IDs *[2]int // of the user and the group; nil for the operator
	env []string
}

// IsOperator reports whether the program can open all that the gateway can.
func (a Account) IsOperator() bool { return a.IDs == nil }

// Exposed returns those of files, and of the connections' secret files, that the account can read or write.
func (a Account) Exposed(files []string, connections []store.Connection) []string {
	for _, c := range connections {
		for _, reference := range slices.Sorted(maps.Values(c.Secrets)) {
			if path, ok := strings.CutPrefix(reference, "file:"); ok {
				files = append(files, path)
			}
		}
	}
	return slices.DeleteFunc(files, func(path string) bool { return !a.Can("-r", path) && !a.Can("-w", path) })
}

// Run runs command as the account, passes signals on, and returns its exit status.
// On a terminal it passes on no interrupt, which the terminal sends to both processes.
func (a Account) Run(command *exec.Cmd, onTerminal bool) (status int, err error) {
	command.Env, command.SysProcAttr = append(command.Env, a.env...), a.attributes()
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer func() { signal.Stop(signals); close(signals) }()
	if err := command.Start(); err != nil {
		return 0, fmt.Errorf("the program cannot be started: %w", err)
	}
	go func() {
		for received := range signals {
			if received != os.Interrupt || !onTerminal {
				_ = command.Process.Signal(received) // it may have ended
			}
		}
	}()
	err = command.Wait()
	exit, ok := errtype.As[*exec.ExitError](err)
	if !ok {
		return 0, err
	}
	if wait, ok := exit.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal()), nil
	}
	return exit.ExitCode(), nil
}

// WithoutSecrets drops the variables that lead to the store at location, those that a connection
// or a client would read a credential from, and any other that holds a secret.
func WithoutSecrets(environ []string, connections []store.Connection, location string) []string {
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
			if secretref.IsCommand(reference) {
				continue // only the gateway runs those
			}
			if secret, err := secretref.Resolve(context.Background(), reference); err == nil {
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
