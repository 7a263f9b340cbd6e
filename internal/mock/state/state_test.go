package state_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/server"
	"github.com/tangram-gen/tangram-gen/internal/mock/state"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
	"github.com/tangram-gen/tangram-gen/loader"
)

func load(t testing.TB, source string) *ir.Graph {
	t.Helper()
	g, findings := loader.Load(t.Context(), source, loader.Options{KeepSamples: true})
	if g == nil {
		t.Fatal(findings.Err())
	}
	return g
}

// start returns a mock that fails the test for any success which does not fit its schema.
func start(t testing.TB, g *ir.Graph, options state.Options) http.Handler {
	t.Helper()
	judge := fake.New(g, 0)
	handler, err := server.New(g, server.Options{State: options, Observe: func(call *wire.Call, answer *wire.Answer) {
		if declared := wire.Declared(call.Binding, answer.Status); answer.Status < 300 && declared != nil && declared.Schema != nil && answer.File == nil &&
			answer.Value != nil && !judge.Fits(declared.Schema, answer.Value) {
			t.Errorf("%s: the answer does not fit: %.300s", call.Binding.Route(), ir.Marshal(answer.Value))
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	return handler
}

// send takes "METHOD /path BODY". The body's type follows from its first byte.
func send(handler http.Handler, request string) *httptest.ResponseRecorder {
	parts := append(strings.SplitN(request, " ", 3), "")
	r := httptest.NewRequest(parts[0], "http://localhost"+parts[1], strings.NewReader(parts[2]))
	if parts[2] != "" {
		types := map[byte]string{'{': "application/json", '[': "application/json-patch+json", '-': "multipart/form-data; boundary=b", '=': "application/octet-stream"}
		r.Header.Set("Content-Type", types[parts[2][0]])
	}
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return w
}

// play takes pairs of a request and what it must get: a status, then "path=VALUES" or the text of the body.
func play(t *testing.T, handler http.Handler, script ...string) {
	t.Helper()
	for i := 0; i < len(script); i += 2 {
		w, wanted := send(handler, script[i]), strings.Fields(script[i+1])
		got := []string{fmt.Sprint(w.Code)}
		for _, want := range wanted[1:] {
			path, _, _ := strings.Cut(want, "=")
			if path == "" {
				got = append(got, w.Body.String())
				continue
			}
			var values []string
			for _, value := range relation.Values(w.Body.Bytes(), strings.Split(path, ".")) {
				values = append(values, strings.Trim(string(value), `"`))
			}
			got = append(got, path+"="+strings.Join(values, ","))
		}
		if strings.Join(got, " ") != script[i+1] {
			t.Errorf("%.200s\n got %s\nwant %s\n%.600s", script[i], strings.Join(got, " "), script[i+1], w.Body)
		}
	}
}

const upload = "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.txt\"\r\n\r\n=abc\r\n--b--\r\n"

func TestScripts(t *testing.T) {
	g := load(t, "testdata/forge.yaml")
	for name, script := range map[string][]string{
		"one thing at several paths": {
			`GET /user/repos`, `200 [].name=`,
			`POST /user/repos {"name":"a","password":"p"}`, `201 id=1 full_name=ada/a owner.login=ada description= password=`,
			`POST /v1/orgs/acme/repos {"name":"a"}`, `201 id=2 owner.login=acme`,
			`POST /user/repos {"name":"a"}`, `422`,
			`GET /repos/ada/a`, `200 id=1`,
			`GET /repos/ada/b`, `404`,
			`GET /user/repos`, `200 [].id=1,2`,
			`GET /orgs/acme/repos`, `200 [].id=2`,
			`GET /orgs/other/repos`, `200 [].id=`,
		},
		"PATCH merges and PUT replaces": {
			`POST /user/repos {"name":"a","description":"d","options":{"x":1,"y":2}}`, `201`,
			`PATCH /repos/ada/a {"options":{"y":3}}`, `200 description=d options={"x":1,"y":3}`,
			`PUT /repos/ada/a {"options":{"z":4}}`, `200 id=1 name=a description= options={"z":4}`,
			`PUT /repos/ada/b {}`, `404`,
			`PATCH /repos/ada/b {}`, `404`,
		},
		"a new name takes the children along": {
			`POST /user/repos {"name":"a"}`, `201`,
			`POST /user/repos {"name":"b"}`, `201`,
			`POST /repos/ada/a/issues {"title":"x"}`, `201`,
			`PATCH /repos/ada/a {"name":"b"}`, `409`,
			`PATCH /repos/ada/a {"name":"c"}`, `200 full_name=ada/c`,
			`GET /repos/ada/a`, `404`,
			`GET /repos/ada/c/issues`, `200 [].title=x`,
			`DELETE /repos/ada/c`, `204`,
			`DELETE /repos/ada/c`, `404`,
			`GET /repos/ada/c/issues`, `200 [].title=`,
		},
		"nested lists stay apart": {
			`POST /repos/o/a/issues {"title":"x"}`, `201 id=1 number=1 state=open created_at=2025-01-01T00:00:00Z`,
			`POST /repos/o/b/issues {"title":"y"}`, `201 id=2 number=1`,
			`POST /repos/o/a/issues/1/comments {"body":"hi"}`, `201 id=1`,
			`GET /repos/o/a/issues/comments/1`, `200 body=hi`,
			`GET /repos/o/b/issues/comments/1`, `404`,
			`GET /repos/o/a/issues/2/comments`, `200 [].id=`,
			`DELETE /repos/o/a/issues/1`, `204`,
			`GET /repos/o/a/issues/comments/1`, `404`,
			`POST /repos/o/a/issues {"title":"z"}`, `201 number=2`,
		},
		"shapes and filters": {
			`POST /repos/o/a/issues {"title":"x","labels":["bug","ui"],"assignee":"bo"}`, `201 labels.[].name=bug,ui assignee.login=bo`,
			`POST /repos/o/a/issues {"title":"y","labels":["bug"]}`, `201 assignee=`,
			`GET /repos/o/a/issues?labels=bug,ui&sort=title`, `200 [].title=x`,
			`GET /repos/o/a/issues?assignee=bo`, `200 [].title=x`,
			`PATCH /repos/o/a/issues/1 {"state":"closed","assignee":null}`, `200 title=x assignee=`,
			`GET /repos/o/a/issues`, `200 [].title=y`,
			`GET /repos/o/a/issues?state=closed`, `200 [].title=x`,
			`GET /repos/o/a/issues?state=all`, `200 [].title=x,y`,
		},
		"upsert and JSON Patch": {
			`GET /settings/s`, `404`,
			`PUT /settings/s {"values":[1],"secret":"x"}`, `201 data={"name":"s","values":[1]}`,
			`PUT /settings/s {"values":[2]}`, `200 data.values=[2]`,
			`PATCH /settings/s [{"op":"add","path":"/values/-","value":3}]`, `200 data.values=[2,3]`,
			`PATCH /settings/s [{"op":"remove","path":"/nothing"}]`, `422`,
		},
		"what cannot be created exists": {
			`GET /regions/east`, `200 name=north`,
			`DELETE /regions/east`, `204`,
			`GET /regions/east`, `404`,
			`PATCH /user {"bio":"b"}`, `200`,
			`GET /user`, `200 login=ada bio=b`,
		},
		"files": {
			`POST /files ` + upload, `201 id=1 filename=a.txt size=4`,
			`GET /files/1/content`, `200 =abc`,
			`GET /files/2/content`, `404`,
			`PUT /blobs/b =one`, `204`,
			`PUT /blobs/b =two`, `204`,
			`GET /blobs/b`, `200 =two`,
			`DELETE /blobs/b`, `204`,
			`GET /blobs/b`, `404`,
			`PUT /repos/o/a/logo =logo`, `204`,
			`GET /repos/o/a/logo`, `200 =logo`,
		},
	} {
		t.Run(name, func(t *testing.T) { play(t, start(t, g, state.Options{}), script...) })
	}
}

func TestDataAndItems(t *testing.T) {
	play(t, start(t, load(t, "testdata/forge.yaml"), state.Options{Data: "testdata/forge-data.yaml", Items: 3}),
		`GET /user/repos`, `200 [].full_name=grace/demo`,
		`GET /repos/grace/demo/issues?state=all`, `200 [].number=41,42 [].labels.[].name=bug`,
		`GET /regions/south`, `200 name=south`,
		`GET /regions/north`, `404`,
		`GET /repos/o/a/issues/2`, `200 number=2 state=open`,
		`GET /repos/o/a/issues`, `200 [].number=1,2,3`,
		`POST /repos/o/a/issues {}`, `201 number=4`,
		`GET /repos/o/a/issues/4/comments`, `200 [].id=`,
		`GET /repos/o/a/issues/1/comments`, `200 [].id=1,2,3`,
		`GET /orgs/acme/repos`, `200 [].owner.login=acme,acme,acme`,
		`DELETE /repos/grace/demo`, `204`,
		`GET /repos/grace/demo/issues`, `200 [].id=`,
	)
}

func TestBadData(t *testing.T) {
	g := load(t, "testdata/forge.yaml")
	for text, want := range map[string]string{
		"- a":                                      "must be an object",
		"/user/repo: []":                           `:1:1: |did you mean "/user/repos"`,
		"/repos/{owner}/a/issues: []":              "has a variable",
		"/user/repos: {name: a}":                   "takes a list",
		"/user/repos:\n- a":                        ":2:3: |must be an object",
		"/user/repos:\n- name: a\n- name: a":       `:3:3: |"ada/a" already exists`,
		"/user/repos:\n- name: a\n  descripton: x": `:3:3: |did you mean "description"`,
		"/user/repos:\n- id: many":                 `:2:3: |"id" does not fit|integer`,
		"/user/repos:\n- owner: {id: x}":           `:2:11: |"owner.id" does not fit`,
	} {
		path := filepath.Join(t.TempDir(), "data.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := server.New(g, server.Options{State: state.Options{Data: path}})
		for part := range strings.SplitSeq(want, "|") {
			if !strings.Contains(fmt.Sprint(err), part) {
				t.Errorf("%s\ngot %v, want %s", text, err, part)
			}
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	g, large := load(t, "testdata/forge.yaml"), "="+strings.Repeat("x", 600<<10)
	play(t, start(t, g, state.Options{Memory: 1}),
		`PUT /blobs/a `+large, `204`,
		`PUT /blobs/b `+large, `507`,
		`PUT /repos/o/a/logo `+large, `507`,
		`GET /blobs/b`, `404`,
		`PUT /blobs/a `+large, `204`,
		`DELETE /blobs/a`, `204`,
		`PUT /blobs/b `+large, `204`,
	)
	play(t, start(t, g, state.Options{Memory: 1, Items: 5000}), `GET /user/repos`, `507`)
	handler := start(t, g, state.Options{Memory: 1})
	for i := 0; i < 1500 && !t.Failed(); i++ { // all that a parent held is free again
		play(t, handler, `POST /user/repos {"name":"a"}`, `201`, `POST /repos/ada/a/issues {}`, `201`, `DELETE /repos/ada/a`, `204`)
	}
}

func TestConcurrentCreates(t *testing.T) {
	handler := start(t, load(t, "testdata/forge.yaml"), state.Options{Items: 2})
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 25 {
				play(t, handler, `POST /repos/o/a/issues {}`, `201`, `PATCH /repos/o/a/issues/1 {"title":"t"}`, `200`, `GET /repos/o/a/issues`, `200`)
			}
		})
	}
	group.Wait()
	play(t, handler, `GET /repos/o/a/issues/202`, `200`, `GET /repos/o/a/issues/203`, `404`)
}

func TestRunsRepeat(t *testing.T) {
	g := load(t, "testdata/forge.yaml")
	run := func() (text string) {
		handler := start(t, g, state.Options{Items: 12})
		for _, request := range []string{`POST /repos/o/a/issues {"labels":["a"]}`, `GET /repos/o/a/issues`, `POST /user/repos {}`, `GET /user/repos`} {
			text += send(handler, request).Body.String()
		}
		return text
	}
	if first, second := run(), run(); first != second {
		t.Errorf("two runs differ:\n%s\n%s", first, second)
	}
}
