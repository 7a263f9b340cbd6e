// Secretfields lists what the graph of each source marks as secret, for review:
// fields by type, and the actions that hold or mint a secret.
package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

func main() {
	for _, path := range os.Args[1:] {
		g, findings := loader.Load(context.Background(), path, loader.Options{})
		if g == nil {
			fmt.Fprintln(os.Stderr, findings.Err())
			os.Exit(1)
		}
		list(g)
	}
}

func list(g *ir.Graph) {
	for _, id := range slices.Sorted(maps.Keys(g.Types)) {
		for _, p := range g.Types[id].Schema.Properties {
			if p.Schema.Secret {
				fmt.Printf("%s\tfield\t%s\t%s\n", g.Name, p.Name, id)
			}
		}
	}
	for t := range g.Targets() {
		if t.Action.Secrets != "" {
			fmt.Printf("%s\t%s\t%s\t%s\n", g.Name, t.Action.Secrets, t.Key(), t.Binding.Route())
		}
	}
}
