package servers

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// giteaSettings turn off all that could reach another host.
const giteaSettings = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = %t
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %s
ROOT_URL = http://%s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[repository]
DISABLE_MIGRATIONS = true
[mirror]
ENABLED = false
[cron.update_checker]
ENABLED = false
`

const repo = "/repos/" + username + "/demo"

// startGitea returns an empty Gitea, its command, and the token of its administrator.
// Settings are more sections of its app.ini.
func startGitea(t *testing.T, settings ...string) (s *server, gitea program, token string) {
	dir := begin(t)
	address, port := freeAddress(t)
	s = &server{name: "gitea", url: "http://" + address + "/api/v1", auth: basicAuth, jobs: giteaJobs, misdeclared: []string{"/user/settings"}}
	writeFile(t, dir+"/custom/conf/app.ini", fmt.Appendf(nil, giteaSettings+"%s", os.Geteuid() == 0, port, address, strings.Join(settings, "\n")))
	gitea = program{path: installed(t, "gitea/bin/gitea"), dir: dir, env: []string{"GITEA_WORK_DIR=" + dir, "GITEA_CUSTOM=" + dir + "/custom"}}
	gitea.run(t, "migrate")
	gitea.run(t, "admin", "user", "create", "--admin", "--username", username, "--password", password, "--email", "admin@example.com")
	gitea.serve(t, s.url+"/version", "web")

	h := s.plain(t, "")
	s.document = h.bytes("http://" + address + "/swagger.v1.json")
	token = fmt.Sprint(at(h.post("/users/"+username+"/tokens", object{"name": "plain", "scopes": []string{"all"}}), "sha1"))
	s.auth = "token " + token
	return s, gitea, token
}

func TestGitea(t *testing.T) {
	testenv.NeedAll(t)
	s, _, _ := startGitea(t)
	seedGitea(s.plain(t, ""))
	s.signIn = func(operator *user) []string {
		operator.send = operator.workspace.call([]string{"TANGRAM_API_BASICAUTH=" + username + ":" + password})
		token := operator.call("User.CreateToken", object{"username": username, "name": "for " + operator.name, "scopes": []string{"all"}})
		return withToken(at(token, "sha1"))
	}
	s.probe(t, s.ownToken(), probing{checked: 110, fields: []string{"username", "runners"}, mismatches: []string{
		"username is not declared", "milestone is null", "GET /nodeinfo: the status 404",
		"GET /user/settings: the body is an object, and is declared as an array", "/contents/{filepath}: the body is an array",
	}})
	s.run(t)
}

func seedGitea(h *plain) {
	h.post("/user/repos", object{"name": "demo", "auto_init": true})
	h.post("/user/repos", object{"name": "inbox"})
	files := []object{{"operation": "create", "path": "docs/a b.png", "content": photo("")}}
	for i := range 65 {
		h.post(repo+"/issues", object{"title": fmt.Sprint("issue ", i)})
		h.post(repo+"/labels", object{"name": fmt.Sprint("label ", i), "color": "#00aabb"})
	}
	for i := range 7 {
		h.post(repo+"/issues/1/comments", object{"body": fmt.Sprint("comment ", i)})
		files = append(files, object{"operation": "create", "path": fmt.Sprintf("docs/%d.txt", i), "content": []byte(strconv.Itoa(i))})
	}
	h.post(repo+"/contents", object{"files": files})
}

func inRepo(input object) object { return with(input, object{"owner": username, "repo": "demo"}) }

var giteaJobs = []job{{
	name: "create",
	do: func(u *user) any {
		return u.call("Issue.Create", object{"owner": username, "repo": "inbox", "title": u.name, "body": "Café ☕"})
	},
	check: func(h *plain, saw any) {
		issue := at(h.get("/repos/"+username+"/inbox/issues"), 0)
		h.same(saw, issue)
		h.stored(issue, object{"title": h.user, "body": "Café ☕"})
	},
}, {
	name: "edit",
	do: func(u *user) any {
		label := u.call("Issue.GetLabel", inRepo(object{"id": 1}))
		return u.call("Issue.EditLabel", inRepo(with(label, object{"description": u.name})))
	},
	check: func(h *plain, saw any) {
		h.same(saw, h.get(repo+"/labels/1"))
		h.stored(h.get(repo+"/labels/1"), object{"name": "label 0", "color": "00aabb", "description": h.user})
	},
}, {
	name: "upload",
	do: func(u *user) any {
		return u.call("Issue.CreateAttachment", inRepo(object{"index": 2, "attachment": object{"file": "photo.png"}}))
	},
	check: func(h *plain, saw any) {
		attachments := h.get(repo + "/issues/2/assets").([]any)
		last := at(attachments, max(len(attachments)-1, 0))
		h.same(saw, last)
		h.stored(object{"name": at(last, "name"), "content": h.bytes(fmt.Sprint(at(last, "browser_download_url")))},
			object{"name": "photo.png", "content": photo(h.user)})
	},
}, {
	name:  "read",
	do:    func(u *user) any { return u.call("Issue.Get", inRepo(object{"index": 1})) },
	check: func(h *plain, saw any) { h.same(saw, h.get(repo+"/issues/1")) },
}, {
	name: "list by link",
	do:   func(u *user) any { return u.walk("Issue.List", inRepo(nil), "title") },
	check: func(h *plain, saw any) {
		issues := append(h.get(repo+"/issues?limit=50&page=1").([]any), h.get(repo+"/issues?limit=50&page=2").([]any)...)
		h.listed(saw, issues, "title", 65)
	},
}, {
	name:  "list by total", // with no page, Gitea sends all labels
	do:    func(u *user) any { return u.walk("Issue.ListLabels", inRepo(object{"limit": 20}), "name") },
	check: func(h *plain, saw any) { h.listed(saw, h.get(repo+"/labels"), "name", 65) },
}, {
	name: "list with a wrong total", // X-Total-Count is the length of the page
	do: func(u *user) any {
		return u.walk("Issue.GetCommentsAndTimeline", inRepo(object{"index": 1, "limit": 3}), "body")
	},
	check: func(h *plain, saw any) { h.listed(saw, h.get(repo+"/issues/1/timeline"), "body", 7) },
}, {
	name: "list in an object",
	do: func(u *user) any {
		return u.walk("Repository.GetTree", inRepo(object{"sha": "main", "recursive": true, "per_page": 3}), "path")
	},
	check: func(h *plain, saw any) {
		h.listed(saw, at(h.get(repo+"/git/trees/main?recursive=true"), "tree"), "path", 10)
	},
}, saysMore("Issue.List", inRepo(nil)), saysMore("Issue.ListLabels", inRepo(object{"page": 1})), {
	name:  "list a folder", // the document has only a file's answer
	do:    func(u *user) any { return u.call("Repository.RepoGetContents", inRepo(object{"filepath": "docs"})) },
	check: func(h *plain, saw any) { h.same(saw, h.get(repo+"/contents/docs")) },
}, {
	name: "download",
	do: func(u *user) any {
		return u.download("Repository.RepoGetRawFile", inRepo(object{"filepath": "docs/a b.png"}))
	},
	check: func(h *plain, saw any) { h.same(saw, h.bytes(repo+"/raw/docs/a%20b.png")) },
}, {
	name: "download an archive",
	do: func(u *user) any {
		return u.download("Repository.RepoGetArchive", inRepo(object{"archive": "main.tar.gz"}))
	},
	check: func(h *plain, saw any) { h.same(saw, h.bytes(repo+"/archive/main.tar.gz")) },
}, {
	name:  "render",
	do:    func(u *user) any { return u.call("Miscellaneous.RenderMarkdown", object{"Text": "*Café*"}) },
	check: func(h *plain, saw any) { h.same(saw, h.post("/markdown", object{"Text": "*Café*"})) },
}, {
	name: "fail",
	do:   func(u *user) any { return u.try("createCurrentUserRepo", object{"name": "demo"}) },
	check: func(h *plain, saw any) {
		h.refused(saw, h.try(http.MethodPost, "/user/repos", object{"name": "demo"}), "message")
	},
}}
