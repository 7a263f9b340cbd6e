// Package conformance runs the vectors that every runtime shares against the Go runtime.
package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
	"github.com/tangram-gen/tangram-gen/runtime/tangram/tangramtest"
)

type vectorFile struct {
	About    string
	Table    string
	Options  json.RawMessage
	Calls    []callVector
	Schemas  []schemaVector
	Webhooks []webhookVector
	Hashes   []struct{ Name, InputText, Canonical, Hash string }
}

type schemaVector struct {
	Name    string
	Schema  json.RawMessage
	Schemas json.RawMessage
	Tests   []struct {
		Name, Text string
		Valid      bool
		Failures   [][2]string
	}
}

func TestVectors(t *testing.T) {
	paths, err := filepath.Glob("*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	for _, path := range append(paths, filepath.SplitList(os.Getenv("TANGRAM_EXTRA_VECTORS"))...) {
		t.Run(filepath.Base(path), func(t *testing.T) { runFile(t, path) })
	}
}

func runFile(t *testing.T, path string) {
	var file vectorFile
	decode(t, read(t, path), &file)
	count := len(file.Calls) + len(file.Hashes)
	for _, v := range file.Calls {
		run := func(t *testing.T) { v.run(t, read(t, filepath.Join(filepath.Dir(path), file.Table)), file.Options) }
		t.Run(v.Name, run)
		if v.Items != nil {
			v.trickle = true
			t.Run(v.Name+", in pieces", run)
		}
	}
	for _, v := range file.Webhooks {
		count++
		t.Run(v.Name, v.run)
	}
	for _, v := range file.Schemas {
		count += len(v.Tests)
		t.Run(v.Name, v.run)
	}
	for _, v := range file.Hashes {
		var got string
		client := bodyClient([]byte("true"), nil, tangram.WithAudit(func(e tangram.AuditEvent) { got = e.ArgumentsHash }))
		if _, err := client.Call(t.Context(), "Check", []byte(v.InputText)); got != v.Hash {
			t.Errorf("%s: hash %q (%v), want that of %s", v.Name, got, err, v.Canonical)
		}
	}
	if count == 0 {
		t.Fatal("the file has no vectors")
	}
	t.Logf("%d vectors", count)
}

// bodyClient returns a client with one action, Check, whose whole body has the given schema.
func bodyClient(schema, schemas json.RawMessage, opts ...tangram.Option) *tangram.Client {
	if schemas == nil {
		schemas = []byte("{}")
	}
	table := fmt.Sprintf(`{"format":"1","api":{},"index":{"Check":["Check"]},"schemas":%s,"bindings":{"Check":{
		"id":"Check","effect":"Stateless","inputs":[{"name":"body","in":"body"}],
		"body":{"encoding":"json","required":true,"schema":%s}}}}`, schemas, schema)
	fake := tangramtest.NewFake()
	fake.Reply("*", 204, "")
	return tangram.NewClient(tangram.NewTable(table), append(opts, tangram.WithTransport(fake))...)
}

func (v schemaVector) run(t *testing.T) {
	client := bodyClient(v.Schema, v.Schemas)
	for _, test := range v.Tests {
		_, err := client.Call(t.Context(), "Check", []byte(`{"body":`+test.Text+`}`))
		if test.Valid && err != nil || !test.Valid && (tangram.CodeOf(err) != tangram.CodeInvalidInput || len(failuresOf(err)) == 0) {
			t.Errorf("%s %s: got %v, want valid = %v", test.Name, test.Text, err, test.Valid)
		}
		got := failuresOf(err)
		for i := range got {
			got[i][0] = "$" + strings.TrimPrefix(got[i][0], "$.body")
		}
		if test.Failures != nil && !slices.Equal(got, test.Failures) {
			t.Errorf("%s: failures %v, want %v", test.Text, got, test.Failures)
		}
	}
}

func failuresOf(err error) (pairs [][2]string) {
	var failures []tangram.Failure
	if e := (*tangram.InputError)(nil); errors.As(err, &e) {
		failures = e.Failures
	}
	if e := (*tangram.DecodeError)(nil); errors.As(err, &e) {
		failures = e.Failures
	}
	for _, f := range failures {
		pairs = append(pairs, [2]string{f.Path, f.Code})
	}
	return pairs
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// decode refuses unknown keys, so that a misspelt expectation cannot pass unchecked.
func decode(t *testing.T, data []byte, v any) {
	t.Helper()
	if data == nil {
		return
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	d.UseNumber()
	if err := d.Decode(v); err != nil {
		t.Fatal(err)
	}
}
