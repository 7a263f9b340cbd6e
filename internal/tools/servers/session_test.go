package servers

import (
	"encoding/base64"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

const loginPage = `overlay: 1.1.0
info: {title: The login page, version: "1"}
actions:
  - target: $.components.securitySchemes.cookieAuth
    update: {x-tangram-signer: {name: cookies, login: /accounts/login/}}
`

// Django refuses a write of a session unless it has the CSRF token, which changes at each login.
func TestDjangoSessions(t *testing.T) {
	testenv.NeedAll(t)
	dir := begin(t)
	must(t, os.CopyFS(dir, os.DirFS(testdata(t, "session/app"))))
	s := &server{name: "session", overlay: loginPage, jobs: sessionJobs, jobArguments: []string{username, password}}
	s.startDjango(t, dir, "session_settings")
	const variable = "TANGRAM_API_COOKIEAUTH="
	account := username + ":" + password
	s.auth = "Basic " + base64.StdEncoding.EncodeToString([]byte(account))

	s.runJobs(t, []string{variable + account}, slices.Concat(untyped, typed)...)
	s.runJobs(t, []string{"cookieAuth=" + account}, "gateway")

	wrong := newWorkspace(t, s).call([]string{variable + username + ":wrong-password"})(t, request{ref: "Books.List"})
	if message, _ := wrong.seen().(failure); !strings.Contains(string(message), "check the user and the password") {
		t.Errorf("with a wrong password, saw %s", brief(wrong.seen()))
	}
}

var sessionJobs = []job{{
	name: "write before and after the session ends",
	do: func(u *user) any {
		book := object{"title": u.name, "shelf": u.name, "price": "1"}
		first := u.call("Books.Create", book)
		u.call("Signout.Create", nil)
		return pluck([]any{first, u.call("Books.Create", with(book, object{"title": u.name + " again"}))}, "id")
	},
	check: func(h *plain, saw any) { h.listed(saw, at(h.get("/api/books/?shelf="+h.user), "results"), "id", 2) },
}, {
	name:  "sign in by an action", // and then write in that session, in another, and in none
	only:  typed,
	check: func(h *plain, saw any) { h.same(saw, []int{201, 403, 403}) },
}}
