package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/app/store"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/loader"
)

func appCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:  "app",
		Usage: "install, list and uninstall Tangram apps",
		Description: `Apps are kept in $TANGRAM_HOME/apps, by default under ~/.tangram. An installed
app's id, or its name, works wherever a SOURCE does.

  tangram-gen app install ./todo
  tangram-gen open todo`,
		Subcommands: []*cli.Command{{
			Name: "install", Usage: "validate a package and copy it into the store", ArgsUsage: "FOLDER|ARCHIVE|URL",
			Flags: []cli.Flag{
				&cli.BoolFlag{Name: "force", Aliases: []string{"upgrade"}, Usage: "replace the installed app, and keep its data"},
				&cli.BoolFlag{Name: "fetch-pkl", Usage: "let Pkl download the dependencies that the package pins"},
			},
			Action: con.installApp,
		}, {
			Name: "list", Usage: "list the installed apps", Action: con.listApps,
		}, {
			Name: "uninstall", Usage: "remove an app and its data", ArgsUsage: "ID",
			Flags:  []cli.Flag{&cli.BoolFlag{Name: "yes", Aliases: []string{"force"}, Usage: "remove the app's data without asking"}},
			Action: con.uninstallApp,
		}},
	}
}

// An appRow has the fields of both forms in which Tangram's releases print an app.
type appRow struct {
	store.Entry
	Context string      `json:"context"`
	State   string      `json:"state"`
	Detail  store.Entry `json:"detail"`
}

func rowOf(e store.Entry) appRow { return appRow{e, "local", "installed", e} }

func (con *program) installApp(c *cli.Context) error {
	done := con.Progress("Fetching the app")
	fetched, err := store.Fetch(c.Context, c.Args().First())
	done()
	if err != nil {
		return console.Invalid(err)
	}
	defer fetched.Remove()
	source, err := con.loadWith(c, fetched.Path, loader.Options{FetchPkl: c.Bool("fetch-pkl")}, onlyErrors)
	if err != nil {
		return err
	}
	if source.Package == nil {
		return console.InvalidArguments("%s is not a Tangram package; name a folder that holds manifests/, or an archive of one", fetched.Label)
	}
	e, err := store.Install(c.Context, source.Package, fetched.Label, c.Bool("force"))
	if err != nil {
		return console.Invalid(err)
	}
	return con.Succeed(con.withSavedEdits(e, map[string]any{"installed": rowOf(*e)}), func(w io.Writer) {
		console.Printf(w, "Installed %s %s in %s\n", e.ID, e.Version, e.Root)
	})
}

func (con *program) listApps(c *cli.Context) error {
	entries, err := store.List(c.Context)
	if err != nil {
		return console.Invalid(err)
	}
	rows := []appRow{}
	for _, e := range entries {
		rows = append(rows, rowOf(e))
	}
	return con.Succeed(map[string]any{"apps": rows}, func(w io.Writer) {
		for _, e := range entries {
			console.Printf(w, "%s %s\n", e.ID, e.Version)
		}
		if len(entries) == 0 {
			console.Printf(w, "No app is installed; add one with `tangram-gen app install FOLDER`\n")
		}
	})
}

func (con *program) uninstallApp(c *cli.Context) error {
	e, err := store.Find(c.Context, c.Args().First())
	if err != nil {
		return console.Invalid(err)
	} else if e == nil {
		return console.InvalidArguments("no installed app is named %q; `tangram-gen app list` lists them", c.Args().First())
	}
	var removed []store.DataFile
	err = e.Uninstall(c.Context, func(data []store.DataFile) error {
		removed = data
		return con.confirmDataLoss(c, e.ID, data)
	})
	if err != nil {
		return console.Invalid(err)
	}
	return con.Succeed(con.withSavedEdits(e, map[string]any{"uninstalled": rowOf(*e), "removedData": removed}), func(w io.Writer) {
		console.Printf(w, "Uninstalled %s\n", e.ID)
	})
}

// withSavedEdits says where the user's edits have been kept, if there were any, and adds that to data.
func (con *program) withSavedEdits(e *store.Entry, data map[string]any) map[string]any {
	if e.SavedEdits != "" {
		data["savedEdits"] = e.SavedEdits
		con.Say("the files that you edited in %s are kept in %s", e.ID, e.SavedEdits)
	}
	return data
}

// confirmDataLoss says what data would go, and returns nil if it may.
func (con *program) confirmDataLoss(c *cli.Context, id string, data []store.DataFile) error {
	if len(data) == 0 {
		return nil
	}
	var items []string
	for _, d := range data {
		items = append(items, fmt.Sprintf("%s (%.1f MB)", d.Path, float64(d.Bytes)/1e6))
	}
	warning := fmt.Sprintf("uninstalling %s removes its data: %s", id, strings.Join(items, ", "))
	if c.Bool("yes") {
		con.Say("%s", warning)
		return nil
	}
	if console.IsTerminal(con.Stdin) && console.IsTerminal(con.Stderr) {
		console.Printf(con.Stderr, "tangram-gen: %s\nRemove it? [y/N] ", console.Printable(warning))
		if con.Agrees(c.Context) {
			return nil
		}
	}
	return fmt.Errorf("%s; nothing was removed, and --yes agrees to it", warning)
}
