package cli

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/project"
	"github.com/tangram-gen/tangram-gen/internal/project/targets"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// BenchmarkWideSchemas loads a schema and makes every target of it in memory.
// While that is linear, ns/member is about the same for both sizes.
func BenchmarkWideSchemas(b *testing.B) {
	repeat := func(n int, format string) string {
		members := make([]string, n)
		for i := range members {
			members[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(members, ",")
	}
	for name, schema := range map[string]func(n int) string{
		"required": func(n int) string {
			return `{"additionalProperties":false,"required":[` + repeat(n, `"p%d"`) + `],"properties":{` + repeat(n, `"p%d":{"type":"string"}`) + `}}`
		},
		"oneOf": func(n int) string {
			return `{"oneOf":[` + repeat(n, `{"required":["p%d"],"properties":{"p%[1]d":{"type":"string"}}}`) + `]}`
		},
	} {
		for _, n := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				benchmarkWideSchema(b, schema(n))
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/member")
			})
		}
	}
}

func benchmarkWideSchema(b *testing.B, schema string) {
	const content = `{"description":"","content":{"application/json":{"schema":{"$ref":"#/components/schemas/Wide"}}}}`
	path := tempFile(b, "wide.json", `{"openapi":"3.1.0","info":{"title":"Wide"},"components":{"schemas":{"Wide":`+schema+`}},
		"paths":{"/wide":{"get":{"responses":{"200":`+content+`}},"put":{"requestBody":`+content+`}}}}`)
	var jobs []gen.Job
	for _, t := range targets.All(targets.Options{GoModule: "wide"}) {
		jobs = append(jobs, gen.Job{Target: t, Request: gen.Request{Dir: b.TempDir() + "/wide", Policy: ir.Policy{Allow: []string{"*"}, Confirmed: []string{"*"}}}})
	}
	for b.Loop() {
		g, findings := loader.Load(b.Context(), path, loader.Options{})
		if g == nil {
			b.Fatal(findings)
		}
		if _, _, err := project.Generate(path, g, jobs, &console.Console{Stderr: io.Discard}).Check(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}
