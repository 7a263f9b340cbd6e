package relation_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/ir/relation"
	"github.com/tangram-gen/tangram-gen/loader"
)

// An api answers questions about relations as text.
type api struct {
	t testing.TB
	g *ir.Graph
	*relation.Set
}

func load(t testing.TB, path string) api {
	g, findings := loader.Load(t.Context(), path, loader.Options{})
	if g == nil {
		t.Fatal(findings)
	}
	return api{t, g, relation.Of(g)}
}

func (a api) target(route string) ir.Target {
	t, err := a.g.Lookup(route)
	if err != nil {
		a.t.Fatal(err)
	}
	return t
}

func callText(c relation.Call) string {
	text := c.Binding.Route()
	for _, arg := range c.Args {
		if arg.InResult {
			text += fmt.Sprintf(" %s=%s", arg.Input, arg.From)
		}
	}
	return text
}

// answer takes "read ROUTE", "undo ROUTE", "keys ROUTE" or "INPUT of ROUTE".
func (a api) answer(question string) string {
	word, route, _ := strings.Cut(question, " ")
	route, isInput := strings.CutPrefix(route, "of ")
	t := a.target(route)
	if isInput {
		for _, need := range a.Needs(t) {
			if need.Input.Name == word {
				return need.Sources[0].Binding.Route() + " " + need.Sources[0].Where()
			}
		}
	} else if read, ok := a.ReadOf(t); ok && word == "read" {
		return strings.TrimSpace(callText(read.Call) + " " + read.At.String())
	} else if call, ok := a.DeleteOf(t); ok && word == "undo" {
		return callText(call)
	} else if c, role, _ := a.CollectionOf(t); c != nil && word == "keys" {
		return fmt.Sprint(role, " ", c.Path, " ", c.Keys)
	}
	return ""
}

func (a api) check(answers map[string]string) {
	a.t.Helper()
	for question, want := range answers {
		if got := a.answer(question); got != want {
			a.t.Errorf("%s: got %q, want %q", question, got, want)
		}
	}
}

var forgeAnswers = map[string]string{
	"keys POST /user/repos":                             "create /repos/{owner}/{repo} [{owner owner.login} {repo name}]",
	"keys GET /repos/{owner}/{repo}/issues":             "list /repos/{owner}/{repo}/issues/{index} [{index number}]",
	"keys POST /servers/{id}":                           "update /servers/{id} [{id id}]",
	"read PATCH /repos/{owner}/{repo}":                  "GET /repos/{owner}/{repo}",
	"read POST /servers/{id}":                           "GET /servers/{id} server",
	"read PUT /tasks/{id}":                              "GET /tasks/{id}", // both have the envelope
	"read PATCH /drafts/{id}":                           "GET /tasks/{id} data",
	"read POST /servers/{id}/reboot":                    "",
	"read POST /servers":                                "",
	"undo POST /user/repos":                             "DELETE /repos/{owner}/{repo} owner=owner.login repo=name",
	"undo POST /servers":                                "DELETE /servers/{id} id=server.id",
	"undo POST /tasks":                                  "DELETE /tasks/{id} id=data.ticket", // the link's field, and not the linked server
	"undo POST /repos/{owner}/{repo}/forks":             "",                                  // it may answer with a fork that was there
	"undo POST /servers/{id}/reboot":                    "",
	"index of GET /repos/{owner}/{repo}/issues/{index}": "GET /repos/{owner}/{repo}/issues [].number",
	"owner of GET /repos/{owner}/{repo}/issues":         "GET /user/repos [].owner.login",
	"labels of POST /repos/{owner}/{repo}/issues":       "GET /repos/{owner}/{repo}/labels [].id",
	"title of POST /repos/{owner}/{repo}/issues":        "",
	"name of POST /user/repos":                          "",
	"id of POST /servers/{id}/reboot":                   "GET /servers servers[].id",
	"id of DELETE /servers/{id}":                        "POST /tasks data.server_id", // a link comes first
	"id of GET /tasks/{id}":                             "POST /tasks data.ticket",
}

func TestRelations(t *testing.T) { load(t, "testdata/forge.yaml").check(forgeAnswers) }

func TestAStoredGraphHasTheSame(t *testing.T) {
	file, err := load(t, "testdata/forge.yaml").g.Encode()
	if err != nil {
		t.Fatal(err)
	}
	g, err := ir.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	api{t, g, relation.Of(g)}.check(forgeAnswers)
}

func TestAnAnswerDoesNotDependOnEarlierQuestions(t *testing.T) {
	for _, routes := range [][]string{{"POST /copy", "POST /move"}, {"POST /move", "POST /copy"}} {
		a := load(t, "testdata/folders.yaml")
		for _, route := range routes {
			sources := a.Needs(a.target(route))[0].Sources
			hasInfo := slices.ContainsFunc(sources, func(s relation.Source) bool { return s.Binding.Path == "/info" })
			if hasInfo != (route == "POST /move") { // GET /info needs the very input that POST /copy does
				t.Errorf("asked in the order %q, %s has GET /info as a source: %t", routes, route, hasInfo)
			}
		}
	}
}

func TestABrokenLinkIsNoted(t *testing.T) {
	_, findings := loader.Load(t.Context(), "testdata/forge.yaml", loader.Options{})
	notes := slices.DeleteFunc(findings, func(f ir.Finding) bool { return f.Code != "openapi.link" })
	if len(notes) != 1 || !strings.Contains(notes[0].Message, `"broken"`) {
		t.Errorf("got %v", notes)
	}
}

func TestACallGetsItsInput(t *testing.T) {
	a := load(t, "testdata/forge.yaml")
	read, _ := a.ReadOf(a.target("POST /servers/{id}"))
	if input, ok := read.Input([]byte(`{"id":"7","name":"a","fields":"id","api-version":"2"}`), nil); !ok || string(input) != `{"id":"7","api-version":"2"}` {
		t.Errorf("the read gets %s", input)
	}
	undo, _ := a.DeleteOf(a.target("POST /servers"))
	if input, ok := undo.Input([]byte(`{"api-version":"2"}`), []byte(`{"server":{"id":9007199254740993}}`)); !ok || string(input) != `{"id":"9007199254740993","api-version":"2"}` {
		t.Errorf("the delete gets %s", input)
	}
	if input, ok := undo.Input([]byte(`{"api-version":"2"}`), []byte(`{"server":{"id":null}}`)); ok {
		t.Errorf("without an id, the delete gets %s", input)
	}
}

func TestADescriptionKeepsToThePolicy(t *testing.T) {
	a := load(t, "testdata/forge.yaml")
	const issue = "GET /repos/{owner}/{repo}/issues/{index}"
	fields := func(p ir.Policy) (all []string) {
		view := a.g.Narrowed(p.Scopes)
		for input, sources := range describe.InputSources(a.Set, api{t: t, g: view}.target(issue), view.Grant(p)) {
			for _, source := range sources {
				all = append(all, input+" "+source.Field)
			}
		}
		return slices.Sorted(slices.Values(all))
	}
	pins := map[string]ir.Value{"owner": `"a"`, "repo": `"b"`}
	for want, policy := range map[string]ir.Policy{
		"index [].number,owner [].owner.login,repo [].name": {},
		"index [].number":              {Scopes: []ir.Scope{{Pin: pins}}},
		"index [].number,index number": {Allow: []string{"POST /repos/{owner}/{repo}/issues"}, Deny: []string{"GET /user/repos"}},
		"index [].number,repo [].name": {Scopes: []ir.Scope{{Hide: []string{"owner.login"}}}},
	} {
		if got := strings.Join(fields(policy), ","); got != want {
			t.Errorf("%+v: got %s, want %s", policy, got, want)
		}
	}
}

func TestRealDocuments(t *testing.T) {
	testenv.NotQuick(t, "it reads two large documents")
	load(t, testenv.Document(t, "github")).check(map[string]string{
		"keys POST /orgs/{org}/repos":                                    "create /repos/{owner}/{repo} [{owner owner.login} {repo name}]",
		"keys POST /repos/{owner}/{repo}/issues":                         "create /repos/{owner}/{repo}/issues/{issue_number} [{issue_number number}]",
		"undo POST /repos/{owner}/{repo}/issues/{issue_number}/comments": "DELETE /repos/{owner}/{repo}/issues/comments/{comment_id} comment_id=id",
		"undo POST /user/gpg_keys":                                       "DELETE /user/gpg_keys/{gpg_key_id} gpg_key_id=id",
		"read PATCH /user/memberships/orgs/{org}":                        "GET /user/memberships/orgs/{org}",
		"milestone of POST /repos/{owner}/{repo}/issues":                 "GET /repos/{owner}/{repo}/milestones [].number",
		"twitter_username of PATCH /orgs/{org}":                          "",
	})
	load(t, testenv.Document(t, "stripe.com.json")).check(map[string]string{
		"keys POST /v1/customers/{customer}":                         "update /v1/customers/{customer} [{customer id}]",
		"read POST /v1/customers/{customer}":                         "GET /v1/customers/{customer}",
		"customer of POST /v1/subscriptions":                         "GET /v1/customers data[].id",
		"file of GET /v1/files/{file}":                               "GET /v1/files data[].id",
		"promotion_code of GET /v1/promotion_codes/{promotion_code}": "GET /v1/promotion_codes data[].id",
	})
}

// Whatever a selection leaves of an API, relations lead only to what is left, and give each call all that it requires.
func TestAnySelectionIsConsistent(t *testing.T) {
	whole, random := load(t, "testdata/forge.yaml").g, rand.New(rand.NewPCG(1, 2))
	for range 300 {
		g := *whole
		g.Actions = slices.DeleteFunc(slices.Clone(whole.Actions), func(*ir.Action) bool { return random.IntN(3) == 0 })
		random.Shuffle(len(g.Actions), func(i, j int) { g.Actions[i], g.Actions[j] = g.Actions[j], g.Actions[i] })
		checkConsistent(t, &g)
	}
}

func checkConsistent(t *testing.T, g *ir.Graph) {
	set := relation.Of(g)
	for target := range g.Targets() {
		read, _ := set.ReadOf(target)
		undo, _ := set.DeleteOf(target)
		for _, call := range []relation.Call{read.Call, undo} {
			if call.Binding == nil {
				continue
			}
			for _, in := range call.Binding.Inputs {
				if in.Required && !slices.ContainsFunc(call.Args, func(arg relation.Arg) bool { return arg.Input == in.Name }) {
					t.Fatalf("%s leads to %s without %s", target.Ref(), call.Ref(), in.Name)
				}
			}
		}
		for _, need := range set.Needs(target) {
			for _, source := range need.Sources {
				if !slices.Contains(g.Actions, source.Action) || source.Binding == target.Binding {
					t.Fatalf("%s of %s comes from %s", need.Input.Name, target.Ref(), source.Ref())
				}
			}
		}
	}
}

func BenchmarkAll(b *testing.B) {
	g := load(b, testenv.Document(b, "github")).g
	for b.Loop() {
		set := relation.Of(g)
		for t := range g.Targets() {
			set.Needs(t)
		}
	}
}
