package app_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestABackendGetsItsSettingsAndLibrariesAndNoOtherVariable(t *testing.T) {
	u := newUser(t)
	u.withoutDatabase(`[tangram.settings.get("greeting"), tangram.settings.get("region"), tangram.secrets.get("apiKey"),
        os.environ.get("PRIVATE"), tangram.context()["app"], __import__("six").__version__]`)
	const project = "manifests/deployment/source/backend/pyproject.toml"
	u.write(project, strings.Replace(u.read(project), "[]", `["six==1.17.0"]`, 1))
	const schema = `import "@tangram-app-manifest/manifest.pkl"` + "\n"
	u.write("manifests/settings.pkl", schema+`settings = List(
  new manifest.ConfigField { name = "greeting"; description = "."; required = true; default = "hello" },
  new manifest.ConfigField { name = "region"; description = "."; required = true })`)
	u.write("manifests/secrets.pkl", schema+`secrets = List(new manifest.ConfigField { name = "apiKey"; description = "."; required = true })`)
	u.refused(u.start("run", "todo").finish(), "unsupported_requirement", "set TANGRAM_TODO_REGION, TANGRAM_TODO_APIKEY", "--env-file")

	u.write(".env", "# mine\r\nexport apiKey = 'a $b'\r\nTANGRAM_TODO_REGION=south\r\n")
	u.env = append(u.env, "TANGRAM_TODO_REGION=north", "PRIVATE=1")
	if got, want := u.list("todo", "--env-file", "todo/.env"), `["hello","north","a $b",null,"todo","1.17.0"]`; got != want {
		t.Errorf("the backend sees %s, want %s", got, want)
	}
}

func TestTheTangramModuleAndTheBackendsGuard(t *testing.T) {
	u := newUser(t)
	u.withoutDatabase(`__import__("module_checks").run()`)
	checks, err := os.ReadFile("testdata/module_checks.py")
	u.must(err)
	u.write(filepath.Join(filepath.Dir(mainPy), "module_checks.py"), string(checks))
	u.write(mainPy, strings.Replace(u.read(mainPy), "-> Todo:\n", "-> Todo:\n    return Todo(id=1, title=draft.title, done=False)\n", 1))
	url := u.start("run", "todo", "--no-ui", "--audit-path", "todo/audit.jsonl").ready().Data.BackendURL
	if a := u.start("call", "todo", "Todo.List", "--local").finish(); string(a.Data.Result) != `"checked"` {
		t.Errorf("%+v\n%s", a.Error, u.read(".preview/backend.log"))
	}
	u.contains(u.read("audit.jsonl"), "createTodo")
	for _, header := range [][2]string{{"Origin", "http://127.0.0.1:1"}, {"Sec-Fetch-Site", "cross-site"}, {"Host", "rebound.example"}} {
		if status, _ := send(t, http.MethodPost, url+"/todos", `{"title": "x"}`, header); status != http.StatusForbidden {
			t.Errorf("with %v the backend answers %d", header, status)
		}
	}
}

func TestASkillStartsItsPackage(t *testing.T) {
	u := newUser(t)
	u.withoutDatabase("[2**63 + 1]")
	u.succeeds("skill", "generate", "todo", "--output", "skill")
	call := func(args ...string) answer {
		runner := []string{"-I", "-S", "skill/scripts/tangram_agent.py", "call", "--local-package", "todo"}
		return u.launch(testenv.Tool(t, "python3"), append(runner, args...)...).finish()
	}
	if a := call("Todo.List"); string(a.Data.Result) != "[9223372036854775809]" {
		t.Errorf("the result is %s: %+v\n%s", a.Data.Result, a.Error, a.stderr)
	}
	u.refused(call("Todo.Create", "--input-json", `{"title": "x"}`), "policy_denied")
	u.refused(call("Todo.List", "--python", "false"), "invalid_arguments", "TANGRAM_LOCAL_PYTHON")
	u.write(mainPy, u.read(mainPy)+"# edited\n")
	u.refused(call("Todo.List"), "capability_graph_stale", "generate its skill again")
}

func TestOnlyTheBackendCanOpenTheDatabase(t *testing.T) {
	u := newUser(t)
	const port = `__import__("os").environ["TANGRAM_DB_PORT"]`
	u.write(mainPy, strings.Replace(u.read(mainPy), "-> list[Todo]:\n", "-> object:\n    return int("+port+")\n", 1))
	u.start("run", "todo", "--no-ui").ready()
	u.add("todo", "private")
	for _, login := range []string{"tangram", "tangram:tangram"} {
		_, err := pgx.Connect(t.Context(), "postgres://"+login+"@127.0.0.1:"+u.list("todo")+"/app")
		if err == nil || !strings.Contains(err.Error(), "password authentication failed") {
			t.Errorf("connecting as %s: %v", login, err)
		}
	}
}
