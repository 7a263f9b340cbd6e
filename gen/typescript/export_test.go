package typescript

import (
	"encoding/json"
	"maps"
	"os"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Needs returns, as JSON, what the generator would give a small bundle: the steps by schema
// keyword, and the steps and parts of each binding of the call tables in the given files.
func Needs(tables []string) ([]byte, error) {
	byFile := map[string]map[string][]string{}
	for _, file := range tables {
		var table struct {
			API      ir.TableAPI
			Bindings map[string]*ir.TableBinding
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &table); err != nil {
			return nil, err
		}
		table.API.Parts = table.API.NeededParts()
		n := newNeeds(&ir.Table{API: table.API, Bindings: slices.Collect(maps.Values(table.Bindings))})
		byFile[file] = map[string][]string{}
		for key, b := range table.Bindings {
			b.Parts = b.NeededParts()
			byFile[file][key] = slices.Concat(n.steps(b), n.parts(b), b.Parts)
		}
	}
	return json.Marshal(map[string]any{"keywords": keywordSteps, "tables": byFile})
}
