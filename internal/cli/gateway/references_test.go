//go:build unix

package gateway

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/tools/oidctest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// addLibrary replaces the site's connection by one whose token is what a script prints.
func (s *site) addLibrary(script string) {
	s.ok("connection", "add", "library", s.example("library/openapi.yaml"), "--replace", "--backend", s.backend,
		"--secret", fmt.Sprintf("token=exec:sh %q", s.write("store.sh", `echo >> "$0.runs"; `+script)))
}

func (s *site) runs() int {
	lines, _ := os.ReadFile(s.path("store.sh.runs"))
	return len(lines)
}

func TestACommandsSecretIsKeptUntilA401(t *testing.T) {
	s := newSite(t, "")
	s.addLibrary(`[ $(grep -c '' "$0.runs") = 1 ] && echo stale-card || echo ` + server.Card)
	s.ok("grant", "add", "agent", "--connection", "library")
	token, replica := s.ok("token", "agent").Data.Token, s.serve("--listen", "127.0.0.1:0")
	for range 3 {
		if o := invoke(replica.address, token, `{"connection":"library","action":"Books.List"}`); o.Error.Code != "" {
			t.Fatal(o.text)
		}
	}
	if s.runs() != 2 {
		t.Errorf("the command ran %d times, want once, and once after the 401", s.runs())
	}
	if text := s.ok("audit").text; strings.Contains(text, "stale-card") || strings.Contains(text, server.Card) {
		t.Errorf("the audit log has a secret: %s", text)
	}
}

func TestWritingTheStoreRunsNoCommand(t *testing.T) {
	s := newSite(t, "")
	t.Setenv("TANGRAM_SECRET_TTL", "0")
	s.addLibrary("echo " + server.Card)
	old := s.keyIDs()[0]
	s.ok("key", "rotate")
	s.ok("key", "retire", old)
	s.ok("connection", "check")

	db := must(store.Open(t.Context(), s.store))
	defer db.Close()
	c := must(db.Connections(t.Context()))[0]
	graph, sealed := must(db.Graph(t.Context(), c.ID)), must(db.SealedCommands(t.Context(), c.Name))
	c.Secrets["token"] = "exec:touch " + s.path("ran")
	for _, c.SealedCommands = range [][]byte{nil, sealed} {
		must(0, db.AddConnection(t.Context(), &c, graph, true))
		s.contains(s.run("connection", "check").text, "missing_secret", "is not run")
	}

	// Nor is a secret's value run.
	t.Setenv("CARD", c.Secrets["token"])
	s.ok("connection", "add", "library", s.example("library/openapi.yaml"), "--replace", "--backend", s.backend, "--secret", "token=env:CARD")
	s.contains(s.run("connection", "check").text, "probe_failed")
	if _, err := os.Stat(s.path("ran")); err == nil {
		t.Error("the command was run")
	}
}

func TestAConnectionGetsTokensByEachGrant(t *testing.T) {
	testenv.NeedAll(t)
	s, p := newSite(t, ""), oidctest.Start(t, oidctest.Config{})
	s.ok("connection", "remove", "library")
	secret := func(key, value string) string {
		return fmt.Sprintf("--secret=%s=exec:cat %q", key, s.write(fmt.Sprint(key, len(value)), value))
	}
	keyFile := must(json.Marshal(map[string]string{"client_email": oidctest.ServiceAccount, "private_key": p.RSAKey}))
	post := []string{secret("client-id", oidctest.PostClient), secret("client-secret", oidctest.ClientSecret), "--auth-method=client_secret_post"}
	replica := s.serve("--listen", "127.0.0.1:0")
	for want, flags := range map[string][]string{
		`"sub":"post"`:  append(post[:3:3], "--resource", p.API),
		"invalid_token": append(post[:3:3], "--audience", "https://other.example"),
		`"sub":"ann"`:   {secret("client-id", oidctest.PublicClient), secret("oauth-username", "ann"), secret("oauth-password", oidctest.Password)},
		`"sub":"key"`:   {secret("client-id", oidctest.KeyClient), secret("private-key", p.ECKey), "--key-id=ec"},
		`"sub":"robot`:  {secret("private-key", string(keyFile))},
		`"sub":"bob"`:   {secret("private-key", string(keyFile)), "--assertion-subject=bob"},
	} {
		// Each replaces the last, whose token it must not inherit.
		s.ok(append([]string{"connection", "add", "notes", p.Document(t, "clientCredentials"), "--replace"}, flags...)...)
		s.ok("grant", "add", "agent", "--connection", "notes")
		said := invoke(replica.address, s.ok("token", "agent").Data.Token, `{"connection":"notes","action":"whoami"}`).text
		s.contains(said, want)
		p.CheckNoSecrets(t, said+s.ok("audit").text)
	}
}
