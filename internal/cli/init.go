package cli

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/internal/project/scaffold"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

func initCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "write tangram-gen.yaml and a go:generate line, or a Tangram package",
		ArgsUsage: "SOURCE",
		Description: `The flags go into the configuration. It never replaces a file.

  tangram-gen init openapi.yaml
  tangram-gen init openapi.yaml --go internal/shop --permit Orders.Create
  tangram-gen init openapi.yaml --package ./shop --group com.example`,
		Flags: slices.Concat(folderFlags(), console.ReadingFlags(), console.AgentPolicyFlags(), []cli.Flag{
			&cli.StringFlag{Name: "package", Usage: "instead, make a Tangram package of the document in `DIR`"},
			&cli.StringFlag{Name: "group", Value: "com.example", Usage: "the package's `GROUP`"},
			&cli.BoolFlag{Name: "verbose", Usage: "list every finding"},
		}),
		Action: con.start,
	}
}

func schemaCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:        "schema",
		Usage:       "print the JSON Schema of tangram-gen.yaml, for editors",
		Description: "  tangram-gen schema > tangram-gen.schema.json",
		Action: func(c *cli.Context) error {
			if _, err := console.Arguments(c); err != nil {
				return err
			}
			_, err := con.Stdout.Write(config.Schema())
			return err
		},
	}
}

func (con *program) start(c *cli.Context) error {
	args, err := console.Arguments(c, "SOURCE")
	if err != nil {
		return err
	}
	opts, err := con.LoaderOptions(c)
	switch {
	case err != nil:
		return err
	case c.IsSet("package"):
		return con.startPackage(c, args[0], opts)
	case config.Find(".") != "":
		return console.InvalidArguments("%s exists; add the source to it", config.Find("."))
	case args[0] == "-":
		return console.InvalidArguments("a configuration cannot read standard input; save the source, and name its file")
	}
	path, source, err := con.loadPinned(c, args[0], opts)
	if err != nil {
		return err
	}
	if err := console.CheckPolicy(source.Graph, console.PolicyOf(c)); err != nil {
		return err
	}
	return con.startProject(c, source.Graph, path, opts)
}

func (con *program) loadPinned(c *cli.Context, path string, opts loader.Options) (string, *loader.Source, error) {
	done := con.Progress("Fetching the source")
	path, err := loader.Pin(c.Context, path, opts)
	if done(); err != nil {
		return "", nil, &console.Failure{Code: console.CodeSourceInvalid, Message: err.Error()}
	}
	source, err := con.loadWith(c, path, opts, onlyErrors)
	return path, source, err
}

func (con *program) startProject(c *cli.Context, g *ir.Graph, path string, opts loader.Options) error {
	folders := startingFolders(c, g)
	text := scaffold.Configuration(cmp.Or(opts.Name, g.Name), slices.Concat(settingsOf(c, path, opts), folders))
	if err := createFile(config.Name, text); err != nil {
		return outputFailure(err)
	}
	written, next := []string{config.Name}, "tangram-gen generate"
	if module, _ := golang.FindImportPath("."); module != "" { // generate reports a broken go.mod
		next = "go generate ./..."
		if name, data := scaffold.GenerateFile("."); name != "" {
			if err := createFile(name, data); err != nil {
				return outputFailure(err)
			}
			written = append(written, name)
		}
	}
	return con.started(written, next)
}

func (con *program) started(written []string, next string) error {
	return con.Succeed(map[string]any{"written": written, "next": next}, func(w io.Writer) {
		console.Printf(w, "Wrote %s\nNext: %s\n", strings.Join(written, " and "), next)
	})
}

// startingFolders returns the targets that the flags ask for, or else a client in the project's language.
func startingFolders(c *cli.Context, g *ir.Graph) (folders []scaffold.Setting) {
	for _, t := range targets {
		if dir := c.String(t.name); dir != "" {
			folders = append(folders, scaffold.Setting{Key: t.name, Value: filepath.ToSlash(dir)})
		}
	}
	if folders != nil {
		return folders
	}
	exists := func(path string) bool { _, err := os.Lstat(path); return err == nil }
	client := scaffold.Setting{Key: "go", Value: strings.ReplaceAll(g.Name, "-", "")}
	switch {
	case exists("go.mod"):
	case exists("pyproject.toml"):
		client.Key = "python"
	case exists("package.json"):
		client.Key = "typescript"
	}
	for exists(client.Value) {
		client.Value += "client"
	}
	return []scaffold.Setting{client}
}

func settingsOf(c *cli.Context, path string, opts loader.Options) []scaffold.Setting {
	source, pin := filepath.ToSlash(path), ""
	if loader.IsURL(path) {
		source, pin, _ = strings.Cut(path, loader.PinMark)
	}
	var effects, policy []scaffold.Setting
	for _, rule := range opts.Effects {
		effects = slices.DeleteFunc(effects, func(s scaffold.Setting) bool { return s.Key == rule.Pattern })
		effects = append(effects, scaffold.Setting{Key: rule.Pattern, Value: string(rule.Effect)})
	}
	for _, flag := range console.AgentPolicyFlags() {
		policy = append(policy, scaffold.Setting{Key: flag.Names()[0], List: c.StringSlice(flag.Names()[0])})
	}
	on := map[bool]string{true: "true"}
	return []scaffold.Setting{
		{Key: "source", Value: source}, {Key: "sha256", Value: pin}, {Key: "overlays", List: opts.Overlays},
		{Key: "ref-root", Value: opts.RefRoot}, {Key: "remote-refs", Value: on[opts.RemoteRefs]}, {Key: "fetch-pkl", Value: on[opts.FetchPkl]},
		{Key: "include", List: opts.Include}, {Key: "exclude", List: opts.Exclude}, {Key: "webhooks", List: opts.Webhooks}, {Key: "effects", Nested: effects},
		{Key: "accept-likely-reads", Value: on[opts.AcceptLikelyReads]},
		{Key: "credentials", Nested: []scaffold.Setting{{Key: "params", List: opts.CredentialParams}}},
		{Key: "policy", Nested: policy},
	}
}

func (con *program) startPackage(c *cli.Context, path string, opts loader.Options) error {
	for _, flag := range slices.Concat(folderFlags(), console.AgentPolicyFlags()) {
		if name := flag.Names()[0]; c.IsSet(name) {
			return console.InvalidArguments("--%s is for a configuration; make the package first, then run init on that", name)
		}
	}
	dir := cmp.Or(c.String("package"), ".")
	manifests := filepath.Join(dir, "manifests")
	if _, err := os.Lstat(manifests); err == nil {
		return console.InvalidArguments("%s exists; choose another folder", manifests)
	}
	opts.KeepDocument = true
	_, source, err := con.loadPinned(c, path, opts)
	switch {
	case err != nil:
		return err
	case source.Document == nil:
		return console.InvalidArguments("a package is made from an OpenAPI or Swagger document; name one")
	case len(source.Referenced) > 0 || opts.RemoteRefs:
		return console.InvalidArguments("Tangram reads a document in one file; bundle this one first, for example with `redocly bundle`")
	}
	files, err := scaffold.Package(source.Graph, source.Document, c.String("group"))
	if err != nil {
		return console.InvalidArguments("%v", err)
	}
	for name, data := range files {
		if err := createFile(filepath.Join(manifests, name), data); err != nil {
			return outputFailure(err)
		}
	}
	return con.started([]string{manifests}, "review the effects in api/resources.pkl, and run tangram-gen validate on the package")
}

// createFile writes a file that must not exist yet.
func createFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
