package servers

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// buildService builds examples/service as its README says, in a folder of its own.
func buildService(t *testing.T, kintoURL string) program {
	dir, env := t.TempDir(), []string{"KINTO_URL=" + kintoURL}
	for _, name := range []string{"go.mod", "main.go", "notes.go"} {
		writeFile(t, filepath.Join(dir, name), readFile(t, filepath.Join(testenv.Root(t), "examples/service", name)))
	}
	path := "PATH=" + filepath.Dir(generator) + string(os.PathListSeparator) + os.Getenv("PATH")
	tools := append([]string{path, "GOWORK=off", "TANGRAM_HOME=" + dir + "/home"}, env...)
	testenv.Run(t, dir, tools, "go", "generate", ".")
	testenv.Run(t, dir, tools, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", "service", ".")
	return program{path: filepath.Join(dir, "service"), dir: dir, env: env}
}

func TestGoService(t *testing.T) {
	kinto := startKinto(t)
	address, _ := freeAddress(t)
	service := buildService(t, kinto.url)
	service.serve(t, "http://"+address+"/health", "-listen", address)
	as := func(url, user, secret string) *plain {
		return (&server{url: url, auth: "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+secret))}).plain(t, user)
	}
	for _, user := range []string{"ann", "bob"} {
		kinto.plain(t, "").send(http.MethodPut, "/accounts/"+user, object{"data": object{"password": password}})
	}
	ann, bob, stranger := as("http://"+address, "ann", password), as("http://"+address, "bob", password), as("http://"+address, "ann", "wrong")

	milk := ann.send(http.MethodPut, "/notes/milk", object{"text": "Café", "readers": []string{"account:bob"}})
	milk = ann.send(http.MethodPut, "/notes/milk", with(milk, object{"text": "Milk"}))
	truth := as(kinto.url, "ann", password).get("/buckets/default/collections/notes/records/milk")
	ann.stored(at(truth, "data"), object{"text": "Milk", "last_modified": at(milk, "version")})
	ann.stored(ann.get("/notes/milk"), object{"text": "Milk", "readers": []string{"account:bob"}})

	const moreThanAPage = 21
	for i := range moreThanAPage {
		bob.send(http.MethodPut, fmt.Sprint("/notes/n", i), object{"text": "more"})
	}
	bob.listed(pluck(bob.get("/notes"), "id"), at(as(kinto.url, "bob", password).get("/buckets/default/collections/notes/records?_sort=id"), "data"), "id", moreThanAPage)

	for want, got := range map[string]answer{
		"409 Resource was modified meanwhile": ann.try(http.MethodPut, "/notes/milk", object{"text": "stale", "version": 1}),
		"400 path: Invalid object id":         ann.try(http.MethodPut, "/notes/a%20b", object{}),
		"404 there is no such note":           bob.try(http.MethodGet, "/notes/milk", nil),
		"401 sign in with your Kinto account": stranger.try(http.MethodGet, "/notes", nil),
	} {
		if said := fmt.Sprint(got.status, " ", at(got.value(t), "error")); said != want {
			t.Errorf("got %s, want %s", said, want)
		}
	}
	if log := string(readFile(t, filepath.Join(service.dir, "server.log"))); !strings.Contains(log, "action=Records.Update status=412") {
		t.Errorf("the log does not name the action:\n%s", log)
	}
}
