package schema_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/loader/manifest/schema"
)

// TestSchema covers what the loader's own tests do not reach: the modules that
// only Tangram's platform evaluates, and the constraints.
func TestSchema(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, schema.FS); err != nil {
		t.Fatal(err)
	}
	const violated = "Type constraint"
	for _, c := range []struct{ module, expression, want string }{
		{"infra", `new PostgresqlDatabaseClaim { resourceName = "db" }.database()`, `{"host":"h","port":5432,"name":"app"}`},
		{"infra", `new PostgresqlDatabaseClaim { resourceName = "db" }.secrets().user`, `"u"`},
		{"infra", `new StorageBucketClaim { resourceName = "logs" }.bucket().storageAccount()`, `"account"`},
		{"infra", `new StorageBucketClaim { resourceName = "logs" }.accessPermit()`, `{"type":"key","accessKey":"k"}`},
		{"integration", `SPARK_IO`, `{"app":{"group":"ai.tangram-os","name":"data-catalog"},"name":"spark-io","version":"v1"}`},
		{"oauth", `new SelectableScope { default = "PerUser"; allowedAtInstall = List("PerUser") }.kind`, `"Either"`},
		{"oauth", `new SelectableScope { default = "PerUser"; allowedAtInstall = List("NamedTenant") }`, violated},
		{"resources", `new ComponentPresentation { component = "a" }.preferredDisplayMode`, `"panel"`},
		{"resources", `new FromArg { path = List("") }`, violated},
		{"api", `new ServiceBackend { serviceName = "Orders"; port = 1 }`, violated},
		{"ui", `new AppUIComponentSpec { name = "a"; kind = "sandboxed"; entry = "components/b/b.tsx" }`, "sandboxedHasEntryInItsOwnFolder"},
		{"ui", `new AppUIComponentSpec { name = "a"; kind = "declarative" }`, "declarativeHasSpecPathAndNoEntry"},
		{"ui", `new UIDeployment { rootComponent = "a" }`, violated},
	} {
		output, _ := exec.CommandContext(t.Context(), testenv.Pkl(t), "eval", filepath.Join(dir, c.module+".pkl"),
			"-x", `new JsonRenderer { indent = "" }.renderValue(`+c.expression+")",
			"-p", `tangram_os_ir_db={"resource": {"host": "h", "port": 5432, "name": "app"}, "secrets": {"user": "u"}}`,
			"-p", `tangram_os_ir_logs={"resource": {"endpoint": "https://account.blob.test"}, "secrets": {"type": "key", "accessKey": "k"}}`,
		).CombinedOutput()
		if !strings.Contains(string(output), c.want) {
			t.Errorf("%s gives\n%s\nwant %s", c.expression, output, c.want)
		}
	}
}
