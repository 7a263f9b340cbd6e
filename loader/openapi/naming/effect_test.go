package naming

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
)

func inferenceOf(op Operation) Inference { return Assign(nil, []Operation{op})[0].Inference }

func TestInfer(t *testing.T) {
	reads, changes := Inference{Effect: ir.Stateless}, Inference{Effect: ir.Irreversible}
	by := func(verb string) Inference { return Inference{Effect: ir.Irreversible, Verb: verb} }
	postedRead := Inference{Effect: ir.Irreversible, LooksLikeRead: true}
	for line, want := range map[string]Inference{
		"QUERY /pets":       reads,
		"PUT /pets/{id}":    {Effect: ir.Reversible},
		"PATCH /pets/{id}":  {Effect: ir.Reversible},
		"DELETE /pets/{id}": changes,
		"PURGE /cache":      changes,
		"POST /pets":        changes,

		"POST /pets/search":            postedRead,
		"POST /rpc batchGetPets":       postedRead,
		"POST /pets getOrCreatePet":    changes,
		"POST /lists createList":       changes,
		"POST /guests/{id}/in checkIn": changes,

		"POST /pets/filter read_pets":                          postedRead,
		"POST /pets/paginate paginate_pets":                    postedRead,
		"POST /visits/history visit_history":                   postedRead,
		"POST /#X-Target=Pets.Scan Scan":                       postedRead,
		"POST /#X-Target=Pets.TransactGetPets TransactGetPets": postedRead,
		"POST /pets/history addPetHistory":                     changes,
		"POST /files/{id}/scan scan":                           changes,
		"POST /messages/{id}/read":                             changes,
		"POST /repos/{id}/watch watchRepo":                     changes,
		"POST /pets/{id}/delete getRidOfPet":                   changes,
		"POST /hubs/{id}/listSas listSas":                      changes,
		"POST /auth/portal getPortalLink":                      changes,
		"POST /rpc listTokens":                                 postedRead,
		"POST /rpc getTokenForDeveloper":                       changes,
		"POST /rpc getCredentialsForIdentity":                  changes,

		"GET /logout":                             by("logout"),
		"GET /users/{id}/delete":                  by("delete"),
		"GET /users/{id}/delete getUsersIdDelete": by("delete"),
		"HEAD /users/delete/{id}":                 by("delete"),
		"GET /jobs/{id}/run":                      by("run"),
		"GET /cookies/set":                        by("set"),
		"GET /v1/{name}:cancel jobs.cancel":       by("cancel"),
		"GET /rest?method=photos.delete":          by("delete"),
		"GET /pets/{id} batchDeletePets":          by("delete"),
		"GET /pets/{id} pets_destroy":             by("destroy"),
		"GET /pets/{id} updatePet":                by("update"),
		"GET /pets/{id}/archive archivePet":       by("archive"),
		"GET /session/logout userLogout":          by("logout"),
		"GET /?Action=ReportStatus":               by("report"),
		"GET /?Action=BatchGetItems":              reads,
		"GET /runs listWorkflowRuns":              reads,
		"GET /runs/{id} runs_get":                 reads,
		"GET /run/{id}":                           reads,
		"GET /jobs/{id}/run getJobRun":            reads,
		"GET /releases/{id} getRelease":           reads,
		"GET /updates":                            reads,
		"GET /update getUpdate":                   reads,
		"GET /issues/{id}/comment":                reads,
		"GET /repos/{id}/import":                  reads,
		"GET /imports/{id}/status importStatus":   reads,
		"GET /triggers/{id} trigger":              reads,
		"GET /deploy-keys":                        reads,
		"GET /pets/{id}/move canMovePet":          reads,
		"GET /connect-peers/{id} GetConnectPeer":  reads,
		"GET /pets/deleted":                       reads,
	} {
		if got := inferenceOf(operation(line)); got != want {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
	}
}

func TestMutatingGETsOfRealDocuments(t *testing.T) {
	slack := strings.Fields(`apps.permissions.request apps.permissions.users.request apps.uninstall
		auth.revoke dialog.open files.remote.share oauth.access oauth.token oauth.v2.access rtm.connect
		views.open views.publish views.push views.update workflows.stepCompleted workflows.stepFailed
		workflows.updateStep`)
	never := func(Operation) bool { return false }
	for document, mutates := range map[string]func(Operation) bool{
		"github":             never,
		"stripe.com.json":    never,
		"slack.com.json":     func(op Operation) bool { return slices.Contains(slack, op.Path[1:]) },
		"kubernetes.io.json": func(op Operation) bool { return op.Node.Get("x-kubernetes-action").Str() == "connect" },
		"amazonaws.com/ec2.json": func(op Operation) bool {
			return !slices.ContainsFunc([]string{"=Describe", "=Get", "=List", "=Search"}, func(verb string) bool {
				return strings.Contains(op.Path, verb)
			})
		},
	} {
		t.Run(document, func(t *testing.T) {
			_, ops := parse(t, read(t, testenv.Document(t, document)))
			if len(ops) == 0 {
				t.Fatal("no operations")
			}
			for _, op := range ops {
				safe := op.Method == http.MethodGet || op.Method == http.MethodHead || op.Method == http.MethodOptions
				if got := inferenceOf(op); safe && (got.Effect == ir.Irreversible) != mutates(op) {
					t.Errorf("%s %s: %+v", op.Method, op.Path, got)
				}
			}
		})
	}
}
