package app_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestAMissingToolIsNamedWithItsRemedy(t *testing.T) {
	u := newUser(t)
	usual := u.env
	failure := func(env ...string) answer {
		u.env = append(usual[:len(usual):len(usual)], env...)
		return u.start("run", "todo").finish()
	}
	empty, onlyPkl := t.TempDir(), t.TempDir()
	u.must(os.Symlink(testenv.Pkl(t), filepath.Join(onlyPkl, "pkl")))

	u.refused(failure("TANGRAM_LOCAL_PG_BIN_DIR="+empty), "", "needs PostgreSQL", "apt install postgresql")
	u.refused(failure("PATH="+onlyPkl, "HOME="+empty), "", "needs Python 3.12", "uv python install 3.12", "--python")
	u.refused(failure("TANGRAM_LOCAL_PYTHON=pkl"), "", "pkl does not run as one")
	u.must(os.Remove(filepath.Join(u.home, "cache", "ui")))
	u.refused(failure("PATH="+onlyPkl, "TANGRAM_LOCAL_PYTHON="+testenv.Tool(t, "python3.12")), "", "install Node.js", "--no-ui")
}

func TestMigrationsRunInOrderWholeAndOnce(t *testing.T) {
	u := newUser(t)
	failure := func() answer { return u.start("call", "todo", "Todo.List", "--local").finish() }
	u.write(migrations+".DS_Store", "")
	u.write(migrations+"V2__seed.sql", "\ufeffinsert into todos (title) values ('second') -- no semicolon")
	u.write(migrations+"V10__more.sql", "insert into todos (title) values ('lost');\nselect * from nowhere;\n")
	u.refused(failure(), "", "V10__more.sql failed and was rolled back; fix it", "V10__more.sql:2", `"nowhere" does not exist`)
	u.write(migrations+"V10__more.sql", "begin;\ninsert into todos (title) values ('lost');\nselect * from nowhere;\ncommit;\n")
	u.refused(failure(), "", "V10__more.sql failed and was rolled back")
	for _, partial := range []string{"create table early (); commit;", "rollback; create table late ();"} {
		u.write(migrations+"V10__more.sql", partial+"\nselect * from nowhere;\n")
		u.refused(failure(), "", "what it committed stays", "safe to repeat", "V10__more.sql:2")
	}

	u.write(migrations+"V10__more.sql", "begin;\ndrop table early, late;\nupdate todos set title = upper(title || ' é');\ncommit;\n")
	first := u.read(migrations + "V1__todos.sql")
	u.write(migrations+"V1__todos.sql", strings.ReplaceAll(first, "\n", "\r\n"))
	if got, want := u.list("todo"), `[{"done":false,"id":1,"title":"SECOND \u00c9"}]`; got != want {
		t.Errorf("the list is %s, want %s", got, want)
	}

	u.write(migrations+"V1__todos.sql", first+"-- edited\n")
	u.refused(failure(), "", "V1__todos.sql has changed", "add a new migration")
}

func TestABackendThatDoesNotFitIsRefused(t *testing.T) {
	u := newUser(t)
	u.withoutDatabase("[]")
	failure := func() answer { return u.start("run", "todo", "--no-ui").finish() }
	u.write(mainPy, strings.NewReplacer(`"deleteTodo"`, `"remove"`, "app.patch", "app.put").Replace(u.read(mainPy)))
	u.refused(failure(), "", `Todo.Delete: add the route DELETE /todos/{id} with operation_id="deleteTodo"`, "served as PUT /todos/{id}; make it PATCH")

	u.write(mainPy, "import nothing_of_the_kind\n")
	u.refused(failure(), "", "backend.log ends:", "No module named 'nothing_of_the_kind'")

	u.write("manifests/deployment/dependencies.pkl", "// infra.PostgresqlDatabaseClaim\nfiles = new infra.StorageBucketClaim {}\n")
	u.refused(failure(), "unsupported_requirement", "StorageBucketClaim")

	u.write("manifests/deployment/source/backend/pyproject.toml", "[tool.tangram.backend]\nentry = main\n")
	u.refused(failure(), "", "pyproject.toml:2:9")
}

func TestARefusedCallStartsNothing(t *testing.T) {
	u := newUser(t)
	u.refused(u.start("call", "todo", "Todo.Delete", "--local", "--input-json", `{"id": 1}`).finish(), "policy_denied")
	u.refused(u.start("call", "todo", "Todo.Create", "--local", "--allow-mutation").finish(), "invalid_input", "title")
	if _, err := os.Stat(u.path(".preview")); err == nil {
		t.Error("the app was started")
	}
}
