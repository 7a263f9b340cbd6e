package manifest_test

import (
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest"
	"github.com/tangram-gen/tangram-gen/loader/manifest/manifesttest"
)

var update = flag.Bool("update", false, "rewrite the connectors' call tables among the conformance vectors")

func TestConnector(t *testing.T) {
	g := mustLoad(t, manifesttest.Named(t, "forge").Write(t)).Graph
	want := &ir.OAuth{
		AuthorizationURL: "https://forge.test/authorize", TokenURL: "https://forge.test/token", Scopes: []string{"issues"},
		TokenAuthMethod: "ClientSecretBasic", AuthorizeParams: [][2]string{{"prompt", "consent"}},
		Tenant: &ir.TenantSource{Kind: "UserInfo", URL: "https://forge.test/me", JSONPath: "$.org"},
		PKCE:   true, RefreshSeconds: 600,
	}
	if c := g.Connector; !reflect.DeepEqual(c.OAuth, want) || c.Hosts[0] != "*.forge.test" {
		t.Errorf("got %+v with %+v", c, c.OAuth)
	}
	if len(g.Servers) != 1 || g.Servers[0].URL != "https://api.forge.test/v3" || g.Actions[0].Bindings[0].Servers != nil {
		t.Errorf("the document's servers outlived the endpoint: %v", g.Servers)
	}
	if servers := mustLoad(t, manifesttest.Named(t, "metrics").Write(t)).Graph.Servers; servers != nil {
		t.Errorf("a connector without an endpoint has the servers %v", servers)
	}
}

// The vectors run against the tables that real packages give, after a trip through a graph file.
func TestConnectorTables(t *testing.T) {
	for _, name := range []string{"payments", "books", "mail", "extensions"} {
		g := mustLoad(t, manifesttest.Named(t, name).Write(t)).Graph
		file, err := g.Encode()
		if err != nil {
			t.Fatal(err)
		}
		read, err := ir.Decode(file)
		if err != nil || !reflect.DeepEqual(read.Connector, g.Connector) {
			t.Fatalf("%s: the graph file gives %+v, %v", name, read, err)
		}
		path := "../../runtime/conformance/tables/" + name + ".json"
		got := strings.Replace(string(read.Table(ir.Policy{}).JSON()), g.Package.Digest, "sha256:00", 1)
		if *update {
			err = os.WriteFile(path, []byte(got), 0o600)
		}
		if want, _ := os.ReadFile(path); got != string(want) {
			t.Errorf("%s is out of date (%v); run this test with -update", path, err)
		}
	}
}

// A misspelt extension would send the call to another path.
func TestAMisspeltExtensionIsAnError(t *testing.T) {
	c := manifesttest.Named(t, "books")
	const document = "manifests/api/open_api.yml"
	c.Files[document] = strings.Replace(c.Files[document], "x-tangram-upstream", "x-tangram-upstrem", 1)
	pkg, findings := manifest.Load(t.Context(), c.Write(t), options(t))
	if pkg != nil {
		t.Error("it loaded")
	}
	wantText(t, findings.Err(), "did you mean x-tangram-upstream?")
}
