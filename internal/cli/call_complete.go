package cli

import (
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/app/store"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/cli/inputs"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// completeCall offers call's actions and words. The context has the arguments before the one that is being typed.
func (con *program) completeCall(c *cli.Context, partial string) (candidates []string) {
	if c.Command.Name != "call" || !c.Args().Present() || c.Bool("raw") {
		return nil
	}
	if !slices.ContainsFunc(c.StringSlice("policy"), isUsedUp) {
		_ = console.ReadPolicy(c) // the call itself reports a bad one
	}
	g := con.loadOffline(c)
	if g == nil {
		return nil
	}
	policy := console.PolicyOf(c)
	if c.NArg() == 1 {
		return refCandidates(g, policy.Scopes, partial)
	}
	g = g.Narrowed(policy.Scopes)
	t, err := g.Lookup(c.Args().Get(1))
	if err != nil {
		return nil
	}
	return inputs.Complete(g, t.Binding, c.Args().Slice()[2:], partial)
}

// refCandidates goes by resources while there are many actions, and falls back on operation ids.
func refCandidates(g *ir.Graph, scopes []ir.Scope, partial string) []string {
	const mostListed = 60
	var refs, resources, ids []string
	for t := range g.Targets() {
		if !g.Inside(scopes, t) {
			continue
		}
		ids = append(ids, t.Binding.OperationID)
		ref := t.Action.Ref()
		if len(t.Action.Bindings) > 1 {
			ref = t.Binding.OperationID // the action's name would be ambiguous
		}
		if strings.HasPrefix(ref, partial) {
			refs, resources = append(refs, ref), append(resources, t.Action.Resource+".")
		}
	}
	switch {
	case len(refs) == 0:
		return ids
	case len(refs) > mostListed && !strings.Contains(partial, "."):
		return resources
	}
	return refs
}

// loadOffline returns the graph of the command's source, or nil if that needs the network or takes too long.
func (con *program) loadOffline(c *cli.Context) *ir.Graph {
	const patience = 3 * time.Second
	ctx, cancel := context.WithTimeout(c.Context, patience)
	defer cancel()
	path, opts := con.sourceToComplete(ctx, c)
	opts.RemoteRefs, opts.FetchPkl, opts.Strict = false, false, false
	opts.Stdin, opts.HTTPClient = strings.NewReader(""), &http.Client{Transport: offline{}}
	if path == "" || isUsedUp(path) {
		return nil
	}
	loaded := make(chan *loader.Source, 1)
	go func() { loaded <- loader.Open(ctx, path, opts) }()
	select {
	case source := <-loaded:
		console.SetStored(c, source.Scopes)
		return source.Graph
	case <-ctx.Done():
		return nil
	}
}

// isUsedUp reports whether reading a file, such as a pipe, would leave nothing for the call.
func isUsedUp(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// sourceToComplete returns an empty path if the command does not name a source well.
func (con *program) sourceToComplete(ctx context.Context, c *cli.Context) (string, loader.Options) {
	if c.IsSet("config") {
		file, _ := config.Load(c.String("config"))
		for _, entry := range file.Sources {
			if entry.Key.Value == c.Args().First() {
				console.SetConfigured(c, entry.Value.PolicyFor(nil))
				return entry.Value.LoaderOptions(entry.Key)
			}
		}
		return "", loader.Options{}
	}
	opts, badFlag := con.LoaderOptions(c)
	path, err := store.Resolve(ctx, c.Args().First())
	if badFlag != nil || err != nil {
		return "", opts
	}
	return path, opts
}

// offline is the network of a command that may not use one.
type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) { return nil, errors.ErrUnsupported }
