package openapi_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

var update = flag.Bool("update", false, "rewrite the call tables of the conformance vectors")

func TestXMLTable(t *testing.T)     { checkVectorTable(t, "zoo") }
func TestPollingTable(t *testing.T) { checkVectorTable(t, "jobs") }
func TestHiddenTable(t *testing.T)  { checkVectorTable(t, "people") }
func TestScopesTable(t *testing.T)  { checkVectorTable(t, "teams") }
func TestSignerTables(t *testing.T) {
	checkVectorTable(t, "signed")
	checkVectorTable(t, "portal")
}

// The vectors run against the table that a document gives, after a trip through a graph file.
func checkVectorTable(t *testing.T, name string) {
	path := "../../runtime/conformance/tables/" + name
	document, err := os.ReadFile(path + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	g, _ := lower(t, string(document))
	file, _ := g.Encode()
	read, err := ir.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Replace(string(read.Table(ir.Policy{}).JSON()), g.Package.Digest, "sha256:00", 1)
	if *update {
		err = os.WriteFile(path+".json", []byte(got), 0o600)
	}
	if want, _ := os.ReadFile(path + ".json"); got != string(want) {
		t.Errorf("%s.json is out of date (%v); run this test with -update", path, err)
	}
}
