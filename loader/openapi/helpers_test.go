package openapi_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
	"github.com/tangram-gen/tangram-gen/loader/tree"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const (
	v30 = "openapi: 3.0.3\ninfo: {title: Shop, version: '1'}\n"
	v31 = "openapi: 3.1.0\ninfo: {title: Shop, version: '1'}\n"
	v32 = "openapi: 3.2.0\ninfo: {title: Shop, version: '1'}\n"
)

func tryLower(t testing.TB, text string, opts openapi.Options) (*ir.Graph, ir.Findings) {
	t.Helper()
	file, findings := tree.Parse("api.yaml", []byte(text))
	if file == nil {
		t.Fatal(findings.Err())
	}
	g, findings := openapi.Lower(file, opts)
	if g != nil {
		if err := g.Check(); err != nil {
			t.Fatalf("the graph breaks its own rules: %v", err)
		}
	}
	return g, findings
}

func lower(t testing.TB, text string) (*ir.Graph, ir.Findings) {
	t.Helper()
	g, findings := tryLower(t, text, openapi.Options{})
	if g == nil {
		t.Fatal(findings.Err())
	}
	return g, findings
}

func inFolder(files map[string]string) openapi.Options {
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return openapi.Options{FS: folder, Path: "api.yaml"}
}

// withSchemas returns a document whose one operation takes the schema S as its input "v".
func withSchemas(version, schemas string) string {
	return version + `paths:
  /x:
    post:
      operationId: op
      requestBody: {required: true, content: {application/json: {schema: {properties: {v: {$ref: '#/components/schemas/S'}}}}}}
components:
  schemas: ` + schemas + "\n"
}

func codes(findings ir.Findings) string {
	var all []string
	for _, f := range findings {
		all = append(all, f.Code)
	}
	return strings.Join(slices.Compact(all), " ")
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// send returns the request that a call makes, without opening a connection, or the error's code.
func send(t testing.TB, g *ir.Graph, ref, input string, opts ...tangram.Option) (sent *http.Request, body, code string) {
	t.Helper()
	record := roundTripper(func(r *http.Request) (*http.Response, error) {
		sent = r
		if r.Body != nil {
			data, _ := io.ReadAll(r.Body)
			body = string(data)
		}
		return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody, Request: r}, nil
	})
	if len(g.Servers) == 0 {
		opts = append(opts, tangram.WithBaseURL("http://127.0.0.1:1"))
	}
	opts = append(opts, tangram.WithPolicy(tangram.AllowAll()), tangram.WithHTTPClient(&http.Client{Transport: record}))
	client := tangram.NewClient(tangram.NewTable(string(g.Table(ir.Policy{}).JSON())), opts...)
	_, err := client.Call(t.Context(), ref, json.RawMessage(input))
	if errors.Is(err, tangram.ErrNoBaseURL) {
		return nil, "", "no base URL"
	}
	return sent, body, tangram.CodeOf(err)
}

// wire returns a call's target, the named headers and the body on one line, or the error's code.
func wire(t testing.TB, g *ir.Graph, input string, headers []string, opts ...tangram.Option) string {
	t.Helper()
	sent, body, code := send(t, g, g.Actions[0].ID, input, opts...)
	if code != "" {
		return code
	}
	parts := []string{sent.Method, strings.TrimPrefix(sent.URL.String(), "http://127.0.0.1:1")}
	for _, name := range headers {
		parts = append(parts, name+"="+sent.Header.Get(name))
	}
	return strings.TrimSpace(strings.Join(append(parts, body), " "))
}

func accepts(t testing.TB, g *ir.Graph, value string) bool {
	t.Helper()
	_, _, code := send(t, g, "op", `{"v":`+value+`}`)
	if code != "" && code != tangram.CodeInvalidInput {
		t.Fatalf("%s: %s", value, code)
	}
	return code == ""
}

// outline spells out a schema's type, such as "{a:string b?:[integer]}".
func outline(g *ir.Graph, s *ir.Schema) string {
	var text string
	var parts []string
	switch {
	case s.Ref != "":
		text = s.Ref
	case s.Union != nil:
		for _, v := range s.Union.Variants {
			parts = append(parts, strings.Join(append([]string{v.Name}, v.Tags...), "#")+"="+outline(g, v.Schema))
		}
		text = s.Union.Tag + "(" + strings.Join(parts, " | ") + ")"
	case len(s.Enum) > 0:
		values, _ := json.Marshal(s.Enum)
		text = string(s.Kind) + string(values)
	case len(s.Properties) > 0:
		for _, p := range s.Properties {
			parts = append(parts, p.Name+map[bool]string{true: ":", false: "?:"}[s.Requires(p.Name)]+outline(g, p.Schema))
		}
		text = "{" + strings.Join(parts, " ") + "}"
	case s.Items != nil:
		text = "[" + outline(g, s.Items) + "]"
	case s.Format == "binary":
		text = "file"
	case s.Kind == ir.Any:
		text = "any"
	default:
		text = string(s.Kind)
	}
	return text + map[bool]string{true: "|null"}[s.OrNull] + map[bool]string{true: `|""`}[s.OrBlank]
}
