package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/internal/home"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A session is one command with its store open.
type session struct {
	*cli.Context
	ctx      context.Context
	args     []string
	store    *store.Store
	location string
}

// onStore completes a command that acts on the store.
func onStore(command *cli.Command, act func(*session) error) *cli.Command {
	const category = "The gateway's state:"
	command.Flags = append(command.Flags,
		&cli.StringFlag{Category: category, Name: "store", EnvVars: []string{"TANGRAM_GATEWAY_STORE"}, DefaultText: "$TANGRAM_HOME/gateway/store.db", Usage: "an SQLite file or a postgres:// `URL`"},
		&cli.StringFlag{Category: category, Name: "keys", EnvVars: []string{"TANGRAM_GATEWAY_KEYS"}, DefaultText: "$TANGRAM_HOME/gateway/keys.json", Usage: "the `FILE` of signing and encryption keys"},
	)
	command.Action = func(c *cli.Context) (err error) {
		s := &session{Context: c, ctx: c.Context, args: c.Args().Slice()}
		s.location, err = s.pathOf("store", "store.db")
		if err != nil {
			return err
		}
		s.store, err = store.Open(s.ctx, s.location)
		if err != nil {
			return console.InvalidArguments("the store cannot be opened: %v", err)
		}
		defer func() { _ = s.store.Close() }() // all that was written is committed
		return act(s)
	}
	return command
}

// pathOf returns a flag's value, or else the file with that name under $TANGRAM_HOME.
func (s *session) pathOf(flag, name string) (string, error) {
	if given := s.String(flag); given != "" {
		return given, nil
	}
	path, err := home.Path("gateway", name)
	if err != nil {
		return "", console.InvalidArguments("%v, or give --%s", err, flag)
	}
	return path, nil
}

func (s *session) keysPath() (string, error) { return s.pathOf("keys", "keys.json") }

// keys makes the key file only for a store that has never had one.
func (s *session) keys() (*keyring.File, error) {
	path, err := s.keysPath()
	if err != nil {
		return nil, err
	}
	err = s.store.FirstKeys(s.ctx, func() error {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return nil // opening it says what is wrong
		}
		return keyring.Create(path)
	})
	if err != nil {
		return nil, console.InvalidArguments("the keys cannot be set up: %v", err)
	}
	keys, err := keyring.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, console.InvalidArguments("the key file %s is missing, and the store has been used with keys; restore the file, or name it with --keys. "+
			"If it is lost, `key create` makes new keys, which refuse every token and open no stored OAuth token or answer", path)
	} else if err != nil {
		return nil, console.InvalidArguments("the keys cannot be read: %v", err)
	}
	return keys, nil
}

// upstreams opens the connections with the given names, or all.
func (s *session) upstreams(names ...string) ([]*upstream.Upstream, error) {
	connections, err := s.store.Connections(s.ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.ContainsFunc(connections, func(c store.Connection) bool { return c.Name == name }) {
			return nil, noConnection(name)
		}
	}
	keys, err := s.keys()
	var opened []*upstream.Upstream
	for _, c := range connections {
		if err == nil && (len(names) == 0 || slices.Contains(names, c.Name)) {
			var u *upstream.Upstream
			u, err = upstream.Open(s.ctx, s.store, keys, c, tangram.Limits{})
			opened = append(opened, u)
		}
	}
	return opened, err
}

func noConnection(name string) error {
	return console.InvalidArguments("there is no connection %q; `connection list` shows them, and `connection add` makes one", name)
}

// ifNotFound replaces [store.ErrNotFound] by a failure that says what was not found.
func ifNotFound(err, notFound error) error {
	if errors.Is(err, store.ErrNotFound) {
		return notFound
	}
	return err
}

// operator returns the user whom the records name as having acted.
func operator() string {
	if u, err := user.Current(); err == nil {
		return cmp.Or(os.Getenv("SUDO_USER"), u.Username)
	}
	return strconv.Itoa(os.Getuid())
}

// table prints rows in columns under a heading, or says that there are none.
func table[T any](w io.Writer, none, heading string, items []T, row func(T) []string) {
	if len(items) == 0 {
		console.Printf(w, "%s\n", none)
		return
	}
	console.Table(w, strings.ReplaceAll(heading, " ", "\t"), items, row)
}

const day = 24 * time.Hour

// A span is a flag's length of time: 90s, 15m, 12h, 30d, or a number of seconds.
type span time.Duration

func spanFlag(category, name string, usual time.Duration, usage string) cli.Flag {
	return &cli.GenericFlag{Category: category, Name: name, Value: (*span)(&usual), Usage: usage}
}

func (s *session) span(name string) time.Duration { return time.Duration(*s.Generic(name).(*span)) }

func (s *span) Set(text string) error {
	d, err := time.ParseDuration(text)
	number, days := strings.CutSuffix(text, "d")
	if n, notNumber := strconv.ParseFloat(number, 64); notNumber == nil && n >= 0 && n <= math.MaxInt32 && (!days || n <= 36500) {
		d, err = time.Duration(n*float64(time.Second)), nil
		if days {
			d = time.Duration(n * float64(day))
		}
	}
	if err != nil || d < 0 {
		return errors.New("write a time such as 90s, 15m, 12h or 30d")
	}
	*s = span(d)
	return nil
}

func (s *span) String() string {
	for _, unit := range []struct {
		size   time.Duration
		letter string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d := time.Duration(*s); d > 0 && d%unit.size == 0 {
			return strconv.FormatInt(int64(d/unit.size), 10) + unit.letter
		}
	}
	return time.Duration(*s).String()
}

// pairs reads a flag whose values are a name, a separator and a value. Its error quotes neither, which may be a secret.
func (s *session) pairs(flag, separator, form string) (map[string]string, error) {
	pairs := map[string]string{}
	for _, pair := range s.StringSlice(flag) {
		name, value, ok := strings.Cut(pair, separator)
		if _, twice := pairs[strings.TrimSpace(name)]; !ok || twice {
			return nil, console.InvalidArguments("--%s is %s, with each name once", flag, form)
		}
		pairs[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return pairs, nil
}

func checkSubject(subject string) error {
	odd := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
	if subject == "" || len(subject) > 128 || !utf8.ValidString(subject) || strings.ContainsFunc(subject, odd) {
		return console.InvalidArguments("a subject is a name of up to 128 bytes without spaces, such as agent or ci@example.org")
	}
	return nil
}

func local(t time.Time) string { return t.Local().Format(time.DateTime) }
