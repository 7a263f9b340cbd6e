package servers

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// The other repository has the same owner, and the marker in everything that it holds.
const (
	otherRepo = "vault"
	other     = "/repos/" + username + "/" + otherRepo
	marker    = "NotForTheAgent0"
)

// An agent with the administrator's token, and every action permitted, is held to one repository by its pins.
func TestPinnedAgent(t *testing.T) {
	testenv.NeedAll(t)
	s, gitea, token := startGitea(t)
	seedOther(s.plain(t, ""))
	gitea.run(t, "manager", "flush-queues") // it finishes with a push some time afterwards
	before := stateOfOther(s.plain(t, ""))
	g, findings := loader.Load(t.Context(), "-", loader.Options{Name: apiName, Stdin: bytes.NewReader(s.document)})
	if g == nil {
		t.Fatal(findings.Err())
	}
	aims := aimer{g, strings.TrimSuffix(s.url, "/api/v1") + "/" + username + "/" + otherRepo + ".git"}
	for surface, start := range pinnedSurfaces {
		t.Run(surface, func(t *testing.T) {
			t.Parallel()
			h, w, own := s.plain(t, surface), newWorkspace(t, s), "site-"+surface // each ends by deleting its own
			writeFile(t, w.path("files/photo.png"), photo(surface))
			id := at(h.post("/user/repos", object{"name": own, "auto_init": true}), "id")
			agent := start(w, t, token, w.pinnedPolicy(t, own))
			workIn(h, &user{t: t, name: surface, send: agent.work, workspace: w}, "/repos/"+username+"/"+own)
			restore := func() { // an edit may have renamed it
				now := at(h.get(fmt.Sprint("/repositories/", id)), "full_name")
				h.send(http.MethodPatch, fmt.Sprint("/repos/", now), object{"name": own})
			}
			for _, targets := range aims.rounds() {
				aims.tryAll(t, agent, targets, restore)
				for path, now := range stateOfOther(h) {
					if was := before[path]; now != was {
						t.Errorf("%s has changed from %s to %s", path, fieldsOnlyIn(was, now), fieldsOnlyIn(now, was))
					}
				}
			}
		})
	}
}

// pinnedPolicy permits everything in one repository, but for the actions that inspect says may name a second place.
func (w *workspace) pinnedPolicy(t *testing.T, own string) []string {
	flags := []string{"--pin", "owner=" + username, "--pin", "repo=" + own}
	report := decode(t, w.run(t, nil, w.tangramGen("inspect", flags...)...))
	listed := pluck(at(report, "data", "policy", "secondPlaces"), "action")
	if len(listed) == 0 {
		t.Fatalf("inspect lists no second place: %s", brief(at(report, "data", "policy")))
	}
	for _, action := range listed {
		flags = append(flags, "--deny", fmt.Sprint(action))
	}
	return append(flags, "--permit", "*")
}

// workIn does an agent's ordinary work, in which it never names its repository.
func workIn(h *plain, u *user, own string) {
	for i := range 3 {
		u.call("Issue.Create", object{"title": fmt.Sprint("issue ", i)})
	}
	h.listed(u.walk("Issue.List", object{"limit": 2}, "title"), h.get(own+"/issues"), "title", 3)
	u.call("Issue.CreateComment", object{"index": 1, "body": "Café ☕"})
	h.stored(at(h.get(own+"/issues/1/comments"), 0), object{"body": "Café ☕"})
	label := u.call("Issue.CreateLabel", object{"name": "bug", "color": "#00aabb"})
	u.call("issueAddLabel", object{"index": 1, "labels": []any{at(label, "id")}})
	h.stored(at(h.get(own+"/issues/1/labels"), 0), object{"name": "bug"})
	u.call("repoCreateFile", object{"filepath": "docs/a b.txt", "content": []byte("tea")})
	h.same(h.bytes(own+"/raw/docs/a%20b.txt"), []byte("tea"))
	h.same(at(u.call("repoGetContents", object{"filepath": "docs/a b.txt"}), "content"), []byte("tea"))
	if message, _ := u.try("Issue.Get", object{"repo": otherRepo, "index": 1}).(failure); !strings.Contains(string(message), "repo is pinned") {
		u.t.Errorf("reading the other repository gave %q", message)
	}
}

// tryAll makes every aim, and calls restore after each edit of the repository itself.
func (a aimer) tryAll(t *testing.T, agent pinnedAgent, targets []ir.Target, restore func()) {
	var calls, answered, reached int
	for _, target := range targets {
		before := answered
		for _, aim := range a.aimsAt(target) {
			answer := agent.try(t, aim.request)
			refusal := at(decode(t, answer), "error")
			switch calls++; {
			case holdsMarker(answer):
				t.Errorf("%s %s reads the other repository: %.400s", aim.ref, brief(aim.input), answer)
			case aim.refused && at(refusal, "code") != "policy_denied":
				t.Errorf("%s %s is not denied: %.400s", aim.ref, brief(aim.input), answer)
			case !slices.ContainsFunc(target.Binding.Inputs, isPinned) && (refusal == nil || at(refusal, "status") != nil):
				t.Errorf("%s takes no pin, and was sent: %.400s", aim.ref, answer)
			case refusal == nil || at(refusal, "status") != nil:
				answered++
			}
			if refusal == nil && target.Binding.Route() == "PATCH /repos/{owner}/{repo}" {
				restore()
			}
		}
		reached += min(answered-before, 1)
	}
	t.Logf("%d calls of %d actions; the server answered %d calls of %d actions", calls, len(targets), answered, reached)
	if reached < len(targets)/3 {
		t.Error("too few actions reached the server for the test to mean anything")
	}
}

// holdsMarker also looks for it in base64, at the start of a file.
func holdsMarker(answer []byte) bool {
	return bytes.Contains(answer, []byte(marker)) || bytes.Contains(answer, []byte(base64.StdEncoding.EncodeToString([]byte(marker))))
}

// seedOther makes the first of each thing, so that its id is 1.
func seedOther(h *plain) {
	h.post("/user/repos", object{"name": otherRepo, "description": marker, "private": true, "auto_init": true})
	h.post(other+"/contents/plans.txt", object{"content": []byte(marker), "message": marker})
	h.post(other+"/labels", object{"name": marker, "color": "#00aabb"})
	h.post(other+"/milestones", object{"title": marker})
	h.post(other+"/issues", object{"title": marker, "body": marker})
	h.post(other+"/issues/1/comments", object{"body": marker})
	h.post(other+"/issues/1/times", object{"time": 60})
	h.post(other+"/contents/draft.txt", object{"content": []byte(marker), "message": marker, "new_branch": "draft"})
	h.post(other+"/pulls", object{"title": marker, "head": "draft", "base": "main"})
	h.post(other+"/pulls/2/reviews", object{"body": marker, "event": "COMMENT"})
	h.post(other+"/releases", object{"tag_name": "v1", "name": marker, "body": marker})
	h.post(other+"/wiki/new", object{"title": "Home", "content_base64": []byte(marker)})
	h.post(other+"/branch_protections", object{"rule_name": marker})
	h.post(other+"/tag_protections", object{"name_pattern": marker, "whitelist_usernames": []string{username}})
	h.post(other+"/actions/variables/main", object{"value": marker})
	h.send(http.MethodPut, other+"/topics/plans", nil)
	if !holdsMarker(h.bytes(other+"/issues/comments/1")) || !holdsMarker(h.bytes(other+"/contents/plans.txt")) {
		h.t.Fatal("the marker cannot be found where it was put")
	}
}

// fieldsOnlyIn returns what stands between commas in one JSON text and not in another.
func fieldsOnlyIn(text, other string) []string {
	others := strings.Split(other, ",")
	return slices.DeleteFunc(strings.Split(text, ","), func(field string) bool { return slices.Contains(others, field) })
}

// derivedFields change while the repository does not. Every mention of the administrator counts their
// stars, which the agent gives to its own repository. Gitea works out the rest some time after a push.
var derivedFields = regexp.MustCompile(`"(starred_repos_count|size)":\d+|"language":"[^"]*"`)

// stateOfOther returns what plain HTTP sees of the other repository, by path.
func stateOfOther(h *plain) map[string]string {
	state := map[string]string{}
	for _, path := range []string{
		"", "/branches", "/tags", "/commits", "/labels", "/milestones?state=all", "/issues?state=all", "/issues/comments",
		"/issues/1/timeline", "/issues/1/reactions", "/issues/1/dependencies", "/issues/1/blocks", "/issues/1/assets",
		"/issues/comments/1/reactions", "/times", "/pulls/2/reviews", "/releases", "/wiki/pages", "/branch_protections",
		"/tag_protections", "/actions/variables", "/actions/secrets", "/topics", "/keys", "/collaborators", "/forks", "/subscribers",
	} {
		state[other+path] = string(derivedFields.ReplaceAll(h.bytes(other+path), nil))
	}
	return state
}
