package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/app"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/loader/manifest"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const (
	localCategory    = "Running an app:"
	codeLocalRuntime = "local_runtime_failed"
)

// startFlags are those of every command that may start an app.
func startFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Category: localCategory, Name: "python", Usage: "the Python 3.12 `PROGRAM` for the backend"},
		&cli.StringFlag{Category: localCategory, Name: "env-file", Usage: "read settings and secrets from the NAME=VALUE lines of `FILE`"},
		console.SecondsFlag(localCategory, "startup-timeout", 60, "give up on a backend that does not answer after `SECONDS`"),
	}
}

func localFlags() []cli.Flag {
	return append([]cli.Flag{
		&cli.BoolFlag{Category: localCategory, Name: "local", Usage: "call the running app, or else start it for this call"},
	}, startFlags()...)
}

func (con *program) appOptions(c *cli.Context, source *loader.Source) (*manifest.Package, app.Options, error) {
	opts := app.Options{
		Python: c.String("python"), EnvFile: c.String("env-file"), Progress: con.slowStep,
		StartupTimeout: console.Seconds(c, "startup-timeout"),
	}
	switch {
	case source.Package == nil:
		return nil, opts, console.InvalidArguments("only a Tangram package can be run; name the folder that holds manifests/, or an installed app")
	case source.Package.Dir == "":
		return nil, opts, console.InvalidArguments("an archive has no place for the app's data; run `tangram-gen app install` on it, and then name the app")
	}
	return source.Package, opts, nil
}

// slowStep shows progress, in a log too.
func (con *program) slowStep(doing string) (done func()) {
	if !console.IsTerminal(con.Stderr) {
		console.Printf(con.Stderr, "%s\n", doing)
	}
	return con.Progress(doing)
}

func localFailure(err error) error {
	if _, said := errtype.As[*agent.Error](err); err == nil || said {
		return err
	}
	if _, unsupported := errtype.As[app.UnsupportedError](err); unsupported {
		return &agent.Error{Code: tangram.CodeUnsupportedRequirement, Message: err.Error()}
	}
	return &agent.Error{Code: codeLocalRuntime, Message: err.Error()}
}

// runLocally is run for call --local.
func (s *sending) runLocally(source *loader.Source) error {
	c := s.c
	if c.IsSet("backend") || s.account.profile != "" {
		return console.InvalidArguments("--local calls the app itself; leave out --backend, --connected and --profile")
	}
	pkg, opts, err := s.appOptions(c, source)
	if err != nil {
		return err
	}
	if s.endsUnsent() {
		return s.run()
	}
	audit, closeAudit, err := s.openAudit(c) // for the calls that the backend makes in turn
	if err != nil {
		return err
	}
	defer closeAudit()
	opts.Calls = audit
	own, session, err := app.Claim(c.Context, pkg.Dir, opts)
	if own != nil {
		defer own.Stop()
		session, err = &own.Session, own.Load(c.Context, pkg)
	}
	switch {
	case c.Err() != nil:
		return &agent.Error{Code: codeLocalRuntime, Message: "interrupted before the call was sent"}
	case err != nil:
		return localFailure(err)
	case session.Digest != pkg.Graph.Package.Digest && session.Digest != "":
		const stale = "the running app is another version of the package; restart it, or run it with --watch"
		if c.IsSet("package-digest") {
			return &agent.Error{Code: tangram.CodeGraphStale, Message: stale}
		}
		s.Say("%s", stale)
	}
	if own == nil {
		s.session = "attached"
	}
	s.client = s.client.With(tangram.WithBaseURL(session.BackendURL))
	return s.run()
}

// endsUnsent reports whether the call is a dry run or will be refused, so that no app need be started for it.
func (s *sending) endsUnsent() bool {
	unplaced := s.client.With(tangram.WithBaseURL("http://127.0.0.1"))
	if s.c.Bool("dry-run") {
		s.client = unplaced
		return true
	}
	preview, err := s.preview(unplaced)
	decision := tangram.Allowed
	if err == nil {
		decision = preview.Decision
	} else if s.request == nil {
		decision, _ = unplaced.Decide(s.target.Binding.ID) // the binding was looked up
	}
	return decision != tangram.Allowed || tangram.CodeOf(err) == tangram.CodeInvalidInput && !s.hasFiles()
}
