package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/oidctest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// putProgramOnPath lets a skill find tangram-gen.
func putProgramOnPath(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(testenv.Program(t), filepath.Join(dir, "tangram-gen")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func printedBy(t *testing.T, program string, args ...string) string {
	out, _ := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	return string(out)
}

// inputlessCallers returns, by surface, what calls a read that takes no input and returns all that it prints.
// The skill has only Python's standard library, and the Python runtime has all packages.
func inputlessCallers(t *testing.T, source, backend, ref string) map[string]func() string {
	dir := t.TempDir()
	mustExecute(t, "generate", source, "--skill", dir+"/notes", "--typescript", dir+"/ts")
	program := fmt.Sprintf(`import { createClient } from "./ts/src/index.js";
		createClient({ env: process.env, baseUrl: %q }).call(%q, {}).then((r) => JSON.stringify(r), String).then(console.log);`, backend, ref)
	if err := os.WriteFile(dir+"/main.ts", []byte(program), 0o600); err != nil {
		t.Fatal(err)
	}
	testenv.Run(t, dir, nil, testenv.Tool(t, "esbuild"), "main.ts", "--bundle", "--format=esm", "--outfile=main.mjs")
	skill := []string{dir + "/notes/scripts/tangram_agent.py", "call", ref, "--backend", backend, "--input-json", "{}"}
	return map[string]func() string{
		"call": func() string {
			o := execute(t, "{}", "call", source, ref, "--backend", backend)
			return o.stdout + o.stderr
		},
		"mcp": func() string {
			tool := strings.ToLower(strings.ReplaceAll(ref, ".", "_"))
			return mcpSession(t, []string{source, "--backend", backend}, tool+" {}")[1].Content[0].Text
		},
		"skill":      func() string { return printedBy(t, testenv.Tool(t, "python3"), append([]string{"-S"}, skill...)...) },
		"python":     func() string { return printedBy(t, testenv.Tool(t, "python3"), skill...) },
		"typescript": func() string { return printedBy(t, testenv.Tool(t, "node"), dir+"/main.mjs") },
	}
}

func TestEachGrantWorksAtARealProvider(t *testing.T) {
	testenv.NeedAll(t)
	putProgramOnPath(t)
	p := oidctest.Start(t, oidctest.Config{})
	callers := inputlessCallers(t, p.Document(t, "clientCredentials", "password"), p.API, "Whoami.Get")
	keyFile, _ := json.MarshalIndent(map[string]string{"client_email": oidctest.ServiceAccount, "private_key": p.RSAKey, "private_key_id": "rsa"}, "", " ")
	type env = map[string]string
	post := func(more env) env {
		maps.Copy(more, env{"CLIENT_ID": oidctest.PostClient, "CLIENT_SECRET": oidctest.ClientSecret, "AUTH_METHOD": "client_secret_post"})
		return more
	}
	for name, test := range map[string]struct {
		env  env
		says string
	}{
		"a secret in the form":  {post(env{"RESOURCE": p.API}), `"sub":"post"`},
		"another resource":      {post(env{"RESOURCE": "https://other.example"}), "invalid_token"},
		"another audience":      {post(env{"AUDIENCE": "https://other.example"}), "invalid_token"},
		"a password":            {env{"CLIENT_ID": oidctest.PublicClient, "USERNAME": "ann", "PASSWORD": oidctest.Password}, `"sub":"ann"`},
		"a client's RSA key":    {env{"CLIENT_ID": oidctest.KeyClient, "PRIVATE_KEY": p.RSAKey, "KEY_ID": "rsa"}, `"sub":"key"`},
		"a client's P-256 key":  {env{"CLIENT_ID": oidctest.KeyClient, "PRIVATE_KEY": p.ECKey, "ASSERTION_AUDIENCE": p.Issuer}, `"sub":"key"`},
		"a key file":            {env{"PRIVATE_KEY": string(keyFile)}, `"sub":"` + oidctest.ServiceAccount},
		"an account for a user": {env{"PRIVATE_KEY": p.ECKey, "SERVICE_ACCOUNT": oidctest.ServiceAccount, "SUBJECT": "bob"}, `"sub":"bob"`},
		"another account's key": {env{"PRIVATE_KEY": p.ECKey, "SERVICE_ACCOUNT": "mallory"}, "invalid_grant"},
	} {
		t.Run(name, func(t *testing.T) {
			for suffix, value := range test.env {
				t.Setenv("TANGRAM_NOTES_OAUTH_"+suffix, value)
			}
			for surface, call := range callers {
				said := call()
				if !strings.Contains(strings.ReplaceAll(said, " ", ""), test.says) || strings.Contains(said, "PRIVATE KEY") {
					t.Errorf("%s said %s", surface, said)
				}
				p.CheckNoSecrets(t, said)
			}
		})
	}
}

const twoSchemesDocument = `openapi: 3.0.3
info: {title: drive, version: "1"}
paths:
  /files:
    get:
      operationId: Files.List
      security: [{Oauth2: [files], Oauth2c: [read]}, {Oauth2: [all], Oauth2c: [all]}]
      responses: {"200": {description: d, content: {application/json: {schema: {type: string}}}}}
components:
  securitySchemes:
    Oauth2: {type: oauth2, flows: {implicit: {authorizationUrl: /auth, scopes: {}}}}
    Oauth2c: {type: oauth2, flows: {authorizationCode: {authorizationUrl: /auth, tokenUrl: /token, scopes: {}}}}
`

func TestTwoOAuthSchemesAreOneToken(t *testing.T) {
	testenv.NotQuick(t, "it runs Python and Node")
	backend, requests := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/token" {
			_, _ = fmt.Fprintf(w, `{"access_token":"for %s"}`, r.PostFormValue("scope"))
		} else {
			_, _ = fmt.Fprintf(w, `"heard %X"`, r.Header.Get("Authorization")) // in a form that is not redacted
		}
	}))
	callers := inputlessCallers(t, tempFile(t, "drive.yaml", twoSchemesDocument), backend, "Files.List")
	delete(callers, "python")
	for _, test := range []struct {
		variable, token string
		requests        int32
	}{{"OAUTH2C_CLIENT_ID", "for files read", 2}, {"OAUTH2", "given", 1}} {
		t.Run(test.variable, func(t *testing.T) {
			t.Setenv("TANGRAM_DRIVE_"+test.variable, "given")
			for surface, call := range callers {
				if said, sent := call(), requests.Swap(0); sent != test.requests || !strings.Contains(said, fmt.Sprintf("%X", "Bearer "+test.token)) {
					t.Errorf("%s sent %d requests and said %s", surface, sent, said)
				}
			}
		})
	}
}
