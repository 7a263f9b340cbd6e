package openapi_test

import (
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

// withStart returns a document whose first operation has the given members.
func withStart(method, members string) string {
	return v30 + `paths:
  /start/{team}:
    ` + method + `: {operationId: start, parameters: [{name: team, in: path, required: true, schema: {type: string}}], ` + members + `}
  /teams/{team}/jobs/{id}:
    parameters:
      - {name: team, in: path, required: true, schema: {type: string}}
      - {name: id, in: path, required: true, schema: {type: string}}
      - {name: full view, in: query, schema: {type: string}}
    get: {operationId: getJob, responses: {200: {$ref: '#/components/responses/Job'}}}
    delete: {operationId: deleteJob, responses: {204: {description: x}}}
components:
  responses:
    Job: {description: x, content: {application/json: {schema: {$ref: '#/components/schemas/Job'}}}}
    Report: {description: x, content: {application/json: {schema: {$ref: '#/components/schemas/Report'}}}}
    Started: {description: x, headers: {location: {schema: {type: string}}}}
  schemas:
    Job: {properties: {id: {type: string}, phase: {enum: [Queued, Done, Failed]}, rows: {type: array, items: {type: integer}}}}
    Report: {properties: {status: {enum: [draft, public]}}}
`
}

const (
	answersJob = `responses: {202: {$ref: '#/components/responses/Job'}}`
	started    = `202: {$ref: '#/components/responses/Started'}`
	report     = `200: {$ref: '#/components/responses/Report'}`
	autorest   = `x-ms-long-running-operation: true, `
)

func ownPolling(members string) string { return `x-tangram-polling: {` + members + `}, ` + answersJob }

// describePolling gives the type of the result, and then where the first monitor has its state and its result.
func describePolling(g *ir.Graph, p *ir.Polling) string {
	if p == nil {
		return "none"
	}
	m, words := p.Monitors[0], []string{"nothing"}
	if p.Result != nil {
		words[0] = outline(g, p.Result.Schema)
	}
	for _, state := range m.States {
		if state.String() == "job.status" { // the other signs of work follow
			break
		}
		words = append(words, state.String())
	}
	for _, link := range append(m.Results, m.Link) {
		words = append(words, string(ir.Marshal(link)))
	}
	return strings.ReplaceAll(strings.Join(words, " "), `"`, "")
}

func TestWhatIsLongRunning(t *testing.T) {
	const byAsync, byHeader = " {url:[header,azure-asyncoperation]}", " {url:[header,operation-location]}"
	via := func(where string) string {
		return autorest + `x-ms-long-running-operation-options: {` + where + `}, responses: {` + report + `}`
	}
	for _, c := range []struct{ method, members, want string }{
		{"post", answersJob, "none"},
		{"get", `responses: {` + started + `}`, "none"}, // its Location may be a placeholder
		{"post", `x-tangram-polling: false, responses: {` + started + `}`, "none"},
		{"post", `responses: {` + started + `}`, "any status state done" + byHeader},
		{"post", `x-tangram-polling: true, ` + answersJob, "any phase status state done" + byHeader},
		{"post", `responses: {` + started + `, ` + report + `}`, "Report state done" + byHeader},
		{"post", `responses: {202: {description: x, headers: {Location: {}}, links: {job: {operationId: getJob}}}}`, "Job phase status state done" + byHeader},
		{"put", via(""), "Report status {own:true}" + byAsync},
		{"post", via(""), "Report status {url:[header,location]}" + byAsync},
		{"post", via("final-state-via: original-uri"), "Report status {own:true}" + byAsync},
		{"post", via("final-state-via: azure-async-operation, final-state-schema: '#/definitions/Job'"), "Job status" + byAsync},
		{"delete", autorest + `responses: {200: {description: x}, 202: {description: x}}`, "nothing status" + byAsync},
		{
			"post", ownPolling(`status: {operation: getJob, inputs: {full view: header.X-View}}, state: phase, success: done, failure: failed, result: {path: rows}`),
			"[integer] phase {template:/teams/{0}/jobs/{1}?full+view={2},values:[[input,team],[response,id],[header,x-view]]}",
		},
		{"post", ownPolling(`status: {url: response.id, operation: 'GET /teams/{team}/jobs/{id}'}`), "Job phase status state done {url:[response,id]}"},
		{"post", ownPolling(`result: {url: status.link, schema: {$ref: '#/components/schemas/Report'}}`), "Report phase status state done {url:[status,link]}" + byHeader},
		{"post", ownPolling(`result: false`), "nothing phase status state done" + byHeader},
	} {
		g, _ := lower(t, withStart(c.method, c.members))
		if got := describePolling(g, g.Actions[0].Bindings[0].Polling); got != c.want {
			t.Errorf("%s %s:\ngot  %s\nwant %s", c.method, c.members, got, c.want)
		}
	}
	g, _ := lower(t, "x-tangram-polling: false\n"+withStart("put", via("")))
	if g.Actions[0].Bindings[0].Polling != nil {
		t.Error("false at the root does not turn inference off")
	}
}

func TestAResultsOwnProgressIsNoSignOfWork(t *testing.T) {
	for properties, want := range map[string]bool{"rows": true, "progress": false} {
		result := `200: {description: x, content: {application/json: {schema: {properties: {` + properties + `: {type: integer}}}}}}`
		g, _ := lower(t, withStart("post", `responses: {`+started+`, `+result+`}`))
		states := g.Actions[0].Bindings[0].Polling.Monitors[0].States
		if got := strings.Contains(string(ir.Marshal(states)), `["progress"]`); got != want {
			t.Errorf("a result with %s: the states are at %v", properties, states)
		}
	}
}

func TestBadPollingNamesItsPlaceAndRemedy(t *testing.T) {
	const job, states = `status: {operation: getJob}, `, `state: phase, success: done, failure: failed`
	for members, want := range map[string]string{
		`stat: x`:                                                `did you mean "state"?`,
		`status: getJob`:                                         "must be an object with some of the keys operation, inputs, url",
		`status: {operation: getJobs}`:                           `did you mean "getJob"?`,
		`status: {operation: deleteJob}`:                         "only a GET can be polled",
		`status: {url: Location}`:                                "write one such as response.id, header.Location",
		`status: {url: status.link}`:                             "does not say where a value is",
		`status: {url: response.link}`:                           `the response has no "link"; write one of its properties (id, phase, rows)`,
		`status: {url: input.tem}`:                               `has no input "tem"`,
		`status: {inputs: {id: input.id}}`:                       "beside operation",
		`status: {operation: getJob, inputs: {di: response.id}}`: `has no input "di"`,
		job + `state: status, success: done, failure: failed`:    `a status has no "status"`,
		job + `state: phase, success: ok, failure: failed`:       "write one of Queued, Done, Failed",
		`state: phase, failure: failed`:                          "such as `success: [done]`",
		`state: phase, success: done`:                            "such as `failure: [failed]`",
		`state: phase, success: done, failure: [DONE]`:           "under both success and failure",
		`state: phase, success: [[done]], failure: x`:            "is not a state",
		`success: done`:                                          "means nothing without state",
		states + `, result: {path: rows, url: status.link}`:      "either at a path in the status, or fetched",
		`intervalMs: 2s`:                                         "a positive whole number of milliseconds",
	} {
		g, findings := tryLower(t, withStart("post", ownPolling(members)), inFolder(nil))
		if err := findings.Err(); g != nil || codes(findings) != "polling.invalid" || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "api.yaml:5:") {
			t.Errorf("%s: got %v, want %q", members, err, want)
		}
	}
}
