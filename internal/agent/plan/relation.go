package plan

import (
	"net/http"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
)

// relatedRead returns the read that shows what t changes, and for each of its inputs the one of t that gives it.
func relatedRead(t agent.Target) (read ir.Target, inputs map[string]string, ok bool) {
	for other := range t.Graph.Targets() {
		if other.Binding.Method == http.MethodGet && other.Binding.Path == t.Binding.Path && t.Binding.Method != http.MethodPost {
			inputs = map[string]string{}
			for _, in := range other.Binding.Inputs {
				if in.In == ir.InPath {
					inputs[in.Name] = in.Name
				}
			}
			return other, inputs, true
		}
	}
	return read, nil, false
}
