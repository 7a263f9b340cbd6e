package typescript

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Needs returns, as JSON, the features that the generator would give a small bundle: by
// schema keyword, and for each binding of the call tables in the given files.
func Needs(tables []string) ([]byte, error) {
	byFile := map[string]map[string][]string{}
	for _, file := range tables {
		var table struct {
			API      tableAPI
			Bindings map[string]tableBinding
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &table); err != nil {
			return nil, err
		}
		graph := table.API.graph()
		for key, b := range table.Bindings {
			action := b.action()
			action.Resource, action.Name, _ = strings.Cut(key, ".")
			graph.Actions = append(graph.Actions, action)
		}
		byFile[file] = bindingFeatures(graph)
	}
	return json.Marshal(map[string]any{"keywords": keywords, "tables": byFile})
}

// These read a table back into as much of a graph as decides its features.

type tableAPI struct {
	Schemes            []ir.Scheme
	Success, Connector json.RawMessage
}

func (a tableAPI) graph() *ir.Graph {
	g := &ir.Graph{Schemes: a.Schemes}
	if a.Success != nil {
		g.Success = new(ir.SuccessTest)
	}
	if a.Connector != nil {
		g.Connector = new(ir.Connector)
	}
	return g
}

type tableBinding struct {
	ir.Binding
	Effect  ir.Effect
	Confirm bool
	Inputs  []struct {
		ir.Input
		Schema json.RawMessage `json:"schema"`
	} `json:"inputs"`
	Body *struct {
		ir.Body
		Schema      json.RawMessage `json:"schema"`
		OrMultipart bool
	} `json:"body"`
	Result      ir.Encoding `json:"result"`
	ResultTypes []ir.Kind
	ResultForm  json.RawMessage
	Mixed       bool
	Responses   json.RawMessage `json:"responses"`
	Paging      json.RawMessage `json:"paging"`
	Retry       json.RawMessage `json:"retry"`
}

func (t tableBinding) action() *ir.Action {
	b := t.Binding
	for _, in := range t.Inputs {
		b.Inputs = append(b.Inputs, &in.Input)
	}
	if t.Body != nil {
		b.Body = &t.Body.Body
		if t.Body.OrMultipart {
			b.Body.Uploads = [][]string{{"file"}}
		}
	}
	if t.Result != "" {
		b.Result = &ir.Result{Encoding: t.Result, Mixed: t.Mixed, Schema: new(ir.Schema)}
		if len(t.ResultTypes) > 0 {
			b.Result.Schema.Kind = slices.Max(t.ResultTypes)
		}
	}
	if t.ResultForm != nil {
		b.Responses = []*ir.Response{{Status: "200", ContentType: "application/x-www-form-urlencoded", Schema: new(ir.Schema)}}
	}
	if t.Paging != nil {
		b.Paging = new(ir.Paging)
	}
	return &ir.Action{Effect: t.Effect, RequiresConfirmation: t.Confirm, Bindings: []*ir.Binding{&b}}
}
