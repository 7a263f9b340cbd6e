package cli

import (
	"errors"
	"io"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/app"
	"github.com/tangram-gen/tangram-gen/internal/app/backend"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/project"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/loader/manifest"
)

func runCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run a Tangram app from its source, until interrupted",
		ArgsUsage: "APP",
		Description: `APP is a package's folder or an installed app. Its backend, database and page
listen on loopback, and its data stays in APP/.preview.

  tangram-gen run ./todo --watch
  tangram-gen call ./todo Todo.List --local`,
		Flags:  runFlags(&cli.BoolFlag{Name: "no-ui", Usage: "serve no page, and so need no Node.js"}),
		Action: con.runApp,
	}
}

func openCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:        "open",
		Usage:       "run a Tangram app, unless it is running, and show it in the browser",
		ArgsUsage:   "APP",
		Description: "APP is a package's folder or an installed app. $BROWSER may name the browser.\n\n  tangram-gen open ./todo",
		Flags:       runFlags(&cli.BoolFlag{Name: "no-browser", Usage: "only print the address"}),
		Action:      con.runApp,
	}
}

func runFlags(own cli.Flag) []cli.Flag {
	return slices.Concat([]cli.Flag{
		own,
		&cli.BoolFlag{Name: "watch", Usage: "reload when a file of the package changes"},
		console.SecondsFlag("", "timeout", 30, "give up on a call after `SECONDS`"),
		&cli.StringFlag{Name: "audit-path", Usage: "append a line of metadata for each call of the page or the backend to `FILE`"},
		&cli.BoolFlag{Name: "fetch-pkl", Usage: "let Pkl download the dependencies that the package pins"},
	}, startFlags())
}

func (con *program) runApp(c *cli.Context) error {
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		var stop func()
		c.Context, stop = signal.NotifyContext(c.Context, syscall.SIGHUP)
		defer stop()
	}
	source, err := con.loadArgument(c, onlyErrors)
	if err != nil {
		return err
	}
	pkg, opts, err := con.appOptions(c, source)
	if err != nil {
		return err
	}
	opts.Persistent, opts.UI, opts.Watch = true, !c.Bool("no-ui"), c.Bool("watch")
	opts.Calls, err = connectionOptions(c)
	if err != nil {
		return err
	}
	audit, closeAudit, err := con.openAudit(c)
	if err != nil {
		return err
	}
	defer closeAudit()
	opts.Calls = append(opts.Calls, audit...)
	own, other, err := app.Claim(c.Context, pkg.Dir, opts)
	switch {
	case err != nil:
	case other != nil && c.Command.Name == "open":
		return con.announce(c, pkg, *other)
	case other != nil:
		return &agent.Error{Code: codeLocalRuntime, Message: pkg.Graph.Package.ID + " is already running at " + other.BackendURL + "; use `open` or `call --local`, or stop it first"}
	default:
		defer own.Stop()
		err = con.keepRunning(c, own, pkg)
	}
	if c.Err() != nil {
		return nil // an interrupt is how it ends
	}
	return localFailure(err)
}

func (con *program) keepRunning(c *cli.Context, own *app.App, pkg *manifest.Package) error {
	watcher := project.NewWatcher(c.Context, []string{pkg.Dir, filepath.Join(pkg.Dir, "libs"), c.String("env-file")})
	if err := own.Load(c.Context, pkg); err != nil {
		return err
	}
	if err := con.announce(c, pkg, own.Session); err != nil {
		return err
	}
	if !c.Bool("watch") {
		return own.Wait(c.Context)
	}
	own.Follow(c.Context, watcher.Wait, func() error { return con.reload(c, own, pkg.Dir) }, func(err error) {
		if f, ok := errtype.As[*agent.Error](err); !ok || !errors.Is(f.Cause, console.ErrShown) {
			con.Say("%v\nWaiting for a change", err)
		}
	})
	return nil
}

func (con *program) reload(c *cli.Context, own *app.App, dir string) error {
	source, err := con.loadWith(c, dir, loader.Options{FetchPkl: c.Bool("fetch-pkl")}, onlyErrors)
	if err != nil {
		return err
	}
	if err := own.Load(c.Context, source.Package); err != nil {
		return err
	}
	console.Printf(con.Stderr, "Reloaded %s\n", console.Printable(source.Graph.Package.ID))
	return nil
}

// announce says where the app is and, for open, shows it.
func (con *program) announce(c *cli.Context, pkg *manifest.Package, s app.Session) error {
	root, err := filepath.Abs(pkg.Dir)
	if err != nil {
		return err
	}
	id := pkg.Graph.Package
	data := map[string]any{
		"package": map[string]string{"id": id.ID, "version": id.Version, "digest": id.Digest},
		"runtime": "local-source", "backendUrl": s.BackendURL, "uiUrl": nil, "log": backend.Log(root),
	}
	page := s.BackendURL + "/docs" // FastAPI's
	if s.UIURL != "" {
		data["uiUrl"], page = s.UIURL, s.UIURL
	}
	if c.Command.Name == "open" && !c.Bool("no-browser") {
		con.ShowInBrowser(page)
	}
	return con.Succeed(data, func(w io.Writer) {
		console.Printf(w, "%s is running\n  Page:    %s\n  Backend: %s\n  Log:     %s\n", id.ID, page, s.BackendURL, data["log"])
	})
}
