package gateway

import (
	"crypto/tls"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent/script"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func (p *program) serveCommand() *cli.Command {
	const listening, limits, keeping = "Listening:", "Limits:", "Retention (0 is for ever):"
	return onStore(&cli.Command{Name: "serve", Usage: "serve calls until interrupted", Flags: append([]cli.Flag{
		&cli.StringFlag{Category: listening, Name: "listen", Usage: "the `ADDRESS`: unix:PATH or HOST:PORT"},
		&cli.StringFlag{Category: listening, Name: "tls-cert", Usage: "serve https with the certificate in the PEM `FILE`"},
		&cli.StringFlag{Category: listening, Name: "tls-key", Usage: "the certificate's key, in a PEM `FILE`"},
		&cli.BoolFlag{Category: listening, Name: "insecure-http", Usage: "serve plain HTTP beyond loopback, as behind a proxy that ends TLS"},
		&cli.StringFlag{Category: listening, Name: "socket-group", Usage: "also let `GROUP` open the socket"},
		&cli.StringFlag{Category: listening, Name: "socket-mode", Usage: "give the socket this octal `MODE`", DefaultText: "600, or 660 with a group"},
		spanFlag(limits, "timeout", time.Minute, "give a call, or each silence in a stream or a file, `TIME`"),
		spanFlag(limits, "stream-timeout", gateway.DefaultStreamTime, "give a whole stream or file `TIME`"),
		spanFlag(limits, "approval-ttl", gateway.DefaultApprovalTTL, "let an approval be given and used for `TIME` after it is asked for"),
		spanFlag(limits, "grace", gateway.DefaultGrace, "at shutdown, give the calls under way `TIME` to end"),
		&cli.IntFlag{Category: limits, Name: "max-request-bytes", Value: 32 << 20, Usage: "refuse a body of more than `N` bytes, files apart"},
		&cli.IntFlag{Category: limits, Name: "max-response-bytes", Value: 64 << 20, Usage: "hold at most `N` bytes of a response in memory"},
		&cli.Int64Flag{Category: limits, Name: "max-upload-bytes", Value: gateway.DefaultUploadBytes, Usage: "refuse a call whose files have more than `N` bytes"},
		&cli.IntFlag{Category: limits, Name: "max-concurrency", Value: gateway.DefaultConcurrency, Usage: "take `N` requests at once from a subject, and four times that from all"},
		spanFlag(keeping, "keep-audit", 90*day, "keep the audit log for `TIME`"),
		spanFlag(keeping, "keep-events", 30*day, "keep events for `TIME`"),
		spanFlag(keeping, "keep-calls", 7*day, "keep idempotency keys and spent approvals for `TIME`"),
		&cli.StringFlag{Name: "log-level", Value: "info", Usage: "log from this `LEVEL` up: debug (every request), info (refusals), warn or error"},
	}, slices.Concat(callerFlags(), console.ScriptFlags(), notifyFlags(), []cli.Flag{consoleURLFlag()})...)}, p.serve)
}

func (p *program) serve(s *session) error {
	opts, err := p.serverOptions(s)
	if err != nil {
		return err
	}
	place, err := placeOf(s)
	if err != nil {
		return err
	}
	keys, err := s.keys()
	if err != nil {
		return err
	}
	stop, secretFiles, err := startNotifying(s, "", opts.Log)
	if err != nil {
		return err
	}
	defer stop()
	opts.PrivateFiles = append(opts.PrivateFiles, secretFiles...)
	listener, err := listen(place)
	if err != nil {
		return err
	}
	if err := readCallers(s, listener.Address, &opts); err != nil {
		_ = listener.Close() // nothing was served
		return err
	}
	return gateway.New(s.store, keys, opts).Serve(s.ctx, listener, func() error {
		return p.Succeed(map[string]string{"address": listener.Address}, func(w io.Writer) { console.Printf(w, "Serving at %s\n", listener.Address) })
	})
}

func (p *program) serverOptions(s *session) (gateway.Options, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(s.String("log-level"))) != nil {
		return gateway.Options{}, console.InvalidArguments("--log-level is debug, info, warn or error")
	}
	for _, flag := range []string{"timeout", "stream-timeout", "approval-ttl", "grace", "max-request-bytes", "max-response-bytes", "max-upload-bytes", "max-concurrency"} {
		if size := strings.HasPrefix(flag, "max-"); size && (s.Int64(flag) <= 0 || s.Int64(flag) > 1<<50) || !size && s.span(flag) <= 0 {
			return gateway.Options{}, console.InvalidArguments("--%s must be above zero, and within reason", flag)
		}
	}
	scripts, err := console.ScriptLimits(s.Context)
	return gateway.Options{
		Engine: newEngine(), ScriptLimits: scripts,
		Limits:     tangram.Limits{Timeout: s.span("timeout"), RequestBytes: s.Int("max-request-bytes"), ResponseBytes: s.Int("max-response-bytes")},
		StreamTime: s.span("stream-timeout"), UploadBytes: s.Int64("max-upload-bytes"), Concurrency: s.Int("max-concurrency"),
		ApprovalTTL: s.span("approval-ttl"), Grace: s.span("grace"),
		Retention: store.Retention{Audit: s.span("keep-audit"), Events: s.span("keep-events"), Calls: s.span("keep-calls")},
		Version:   console.Version(), Log: p.logger(level), PrivateFiles: []string{s.String("tls-key")},
	}, err
}

// newEngine runs scripts in children of this very program.
func newEngine() *script.Engine { return script.NewEngine(os.Executable, 0) }

func (p *program) logger(level slog.Level) *slog.Logger {
	return slog.New(slog.NewJSONHandler(p.Stderr, &slog.HandlerOptions{Level: level}))
}

func placeOf(s *session) (gateway.ListenConfig, error) {
	place := gateway.ListenConfig{Address: s.String("listen"), PlainHTTP: s.Bool("insecure-http")}
	switch {
	case place.Address == "":
		return place, console.InvalidArguments("say where to serve, with --listen unix:PATH or --listen HOST:PORT")
	case (s.IsSet("socket-group") || s.IsSet("socket-mode")) && !strings.HasPrefix(place.Address, "unix:"):
		return place, console.InvalidArguments("--socket-group and --socket-mode are for --listen unix:PATH")
	case s.IsSet("tls-cert") || s.IsSet("tls-key"):
		pair, err := tls.LoadX509KeyPair(s.String("tls-cert"), s.String("tls-key"))
		if err != nil {
			return place, console.InvalidArguments("--tls-cert and --tls-key must name PEM files of one pair: %v", err)
		}
		place.TLS = &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}}
	}
	if s.IsSet("socket-group") {
		gid, err := strconv.Atoi(s.String("socket-group"))
		if group, unknown := user.LookupGroup(s.String("socket-group")); unknown == nil {
			gid, err = strconv.Atoi(group.Gid)
		}
		if err != nil {
			return place, console.InvalidArguments("--socket-group: there is no group %q", s.String("socket-group"))
		}
		place.Mode, place.Owner = 0o660, &[2]int{-1, gid}
	}
	if s.IsSet("socket-mode") {
		mode, err := strconv.ParseUint(s.String("socket-mode"), 8, 9)
		if err != nil {
			return place, console.InvalidArguments("--socket-mode is in octal, such as 660")
		}
		place.Mode = fs.FileMode(mode)
	}
	return place, nil
}

func listen(place gateway.ListenConfig) (*gateway.Listener, error) {
	listener, err := place.Listen()
	if errors.Is(err, gateway.ErrExposed) {
		return nil, console.InvalidArguments("--listen %s: %v; use `serve` with --tls-cert and --tls-key, or with --insecure-http", place.Address, err)
	} else if err != nil {
		return nil, console.InvalidArguments("--listen %s: %v", place.Address, err)
	}
	return listener, nil
}
