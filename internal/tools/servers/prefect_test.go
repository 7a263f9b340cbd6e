package servers

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// eventBatch is how many events Prefect stores at once. The seed fills one batch and the jobs do
// not fill another, since an update that meets a write in the background gets a 503 from SQLite's lock.
const eventBatch = 500

func TestPrefect(t *testing.T) {
	testenv.NeedAll(t)
	dir := begin(t)
	address, port := freeAddress(t)
	s := &server{
		name: "prefect", url: "http://" + address + "/api", auth: basicAuth, signIn: withBasicAuth, jobs: prefectJobs,
		postReads: regexp.MustCompile(`/(filter|count|paginate)$`),
	}
	prefect := program{path: installed(t, "servers/bin/prefect"), dir: dir, env: []string{
		"PREFECT_SERVER_API_AUTH_STRING=" + username + ":" + password,
		"PREFECT_SERVER_ANALYTICS_ENABLED=false",
		"PREFECT_SERVER_UI_ENABLED=false",
		"PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL=86400",
		fmt.Sprint("PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE=", eventBatch),
		"PREFECT_SERVER_DATABASE_TIMEOUT=120",
		"PREFECT_SERVER_DATABASE_CONNECTION_TIMEOUT=120",
	}}
	// On a busy machine, the services that no job needs would keep SQLite locked.
	for service := range strings.FieldsSeq("CANCELLATION_CLEANUP CLEANUP_RECONCILER FOREMAN LATE_RUNS PAUSE_EXPIRATIONS REPOSSESSOR SCHEDULER TASK_RUN_RECORDER TRIGGERS") {
		prefect.env = append(prefect.env, "PREFECT_SERVER_SERVICES_"+service+"_ENABLED=false")
	}
	prefect.serve(t, s.url+"/health", "server", "start", "--host", "127.0.0.1", "--port", port)

	h := s.plain(t, "")
	s.document = h.bytes("/openapi.json")
	seedPrefect(h)
	s.probe(t, withBasicAuth(nil), probing{
		postReads: `/(filter|count|counts|count-by/\w+|paginate|history|validate)$`, checked: 50,
		mismatches: []string{"/logs/download: the response 200 came as text/csv"},
	})
	s.run(t)
}

func seedPrefect(h *plain) {
	run := h.post("/flow_runs/", object{"name": "logged", "flow_id": at(h.post("/flows/", object{"name": "logged"}), "id")})
	h.post("/variables/", object{"name": "edited", "value": variable, "tags": []string{}})
	var logs, events []object
	for i := range 35 {
		h.post("/flows/", object{"name": fmt.Sprint("flow ", i), "tags": []string{"seed"}})
		when := time.Now().Add(time.Duration(-1-i) * time.Minute)
		logs = append(logs, object{"name": "run", "level": 20, "message": fmt.Sprint("étape ", i), "timestamp": when, "flow_run_id": at(run, "id")})
	}
	for i := range eventBatch {
		name := "filler"
		if i < 35 {
			name = fmt.Sprint("seed.", i)
		}
		events = append(events, object{
			"id": fmt.Sprintf("00000000-0000-4000-8000-%012d", i), "event": name, "occurred": time.Now().Add(time.Duration(-1-i) * time.Second),
			"resource": object{"prefect.resource.id": "seed"},
		})
	}
	h.post("/logs/", logs)
	h.post("/events", events)
	// Events are stored in the background.
	for deadline := time.Now().Add(5 * time.Minute); len(pluck(seededEvents(h), "id")) < 35 && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
}

var (
	variable    = object{"retries": 3, "ratio": 0.5, "owner": nil}
	flowFilter  = object{"flows": object{"tags": object{"all_": []string{"seed"}}}, "limit": 10}
	eventFilter = object{"filter": object{"event": object{"prefix": []string{"seed."}}}, "limit": 10}
)

func seededEvents(h *plain) any {
	return at(h.post("/events/filter", with(eventFilter, object{"limit": 50})), "events")
}

func sawSeededFlows(h *plain, saw any) {
	h.listed(saw, h.post("/flows/filter", with(flowFilter, object{"limit": 200})), "name", 35)
}

var prefectJobs = []job{{
	name: "create",
	do: func(u *user) any {
		return u.call("Flows.Create", object{"name": u.name, "labels": object{"team": "data", "tier": 1, "paid": true}})
	},
	check: func(h *plain, saw any) {
		flow := h.get("/flows/name/" + h.user)
		h.same(saw, flow)
		h.stored(flow, object{"labels": object{"team": "data", "tier": 1, "paid": true}})
	},
}, {
	name: "edit", // the server refuses a variable's id and times in an update, as its document says
	do: func(u *user) any {
		v := u.call("Variables.ReadByName", object{"name": "edited"})
		u.call("Variables.Update", object{"id": at(v, "id"), "name": at(v, "name"), "value": at(v, "value"), "tags": []string{u.name}})
		return u.call("Variables.ReadByName", object{"name": "edited"})
	},
	check: func(h *plain, saw any) {
		h.same(saw, h.get("/variables/name/edited"))
		h.stored(h.get("/variables/name/edited"), object{"value": variable, "tags": []string{h.user}})
	},
}, {
	name:  "read",
	do:    func(u *user) any { return u.call("Flows.ReadByName", object{"name": "flow 7"}) },
	check: func(h *plain, saw any) { h.same(saw, h.get("/flows/name/flow%207")) },
}, {
	name:  "list by offset",
	do:    func(u *user) any { return u.walk("Flows.ReadFlows", flowFilter, "name") },
	check: sawSeededFlows,
}, {
	name:  "list by page",
	do:    func(u *user) any { return u.walk("Flows.Paginate", flowFilter, "name") },
	check: sawSeededFlows,
}, {
	name:  "list by URL",
	do:    func(u *user) any { return u.walk("Events.Read", eventFilter, "event") },
	check: func(h *plain, saw any) { h.listed(saw, seededEvents(h), "event", 35) },
}, saysMore("Flows.ReadFlows", flowFilter), saysMore("Flows.Paginate", flowFilter), saysMore("Events.Read", eventFilter), {
	name: "download",
	do: func(u *user) any {
		return u.call("FlowRuns.DownloadLogs", object{"id": at(u.call("read_flow_runs", nil), 0, "id")})
	},
	check: func(h *plain, saw any) {
		h.same(saw, h.get(fmt.Sprintf("/flow_runs/%s/logs/download", at(h.post("/flow_runs/filter", object{}), 0, "id"))))
	},
}, {
	name:  "fail",
	do:    func(u *user) any { return u.try("Flows.ReadByName", object{"name": "missing"}) },
	check: func(h *plain, saw any) { h.refused(saw, h.try(http.MethodGet, "/flows/name/missing", nil), "detail") },
}}
