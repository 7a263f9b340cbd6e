package ir_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

func loadText(t *testing.T, text string, opts loader.Options) (*ir.Graph, ir.Findings) {
	t.Helper()
	opts.Stdin = strings.NewReader("openapi: 3.1.0\ninfo: {title: t, version: '1'}\n" + text + "\n")
	g, findings := loader.Load(t.Context(), "-", opts)
	if g == nil {
		t.Fatal(findings.Err())
	}
	return g, findings
}

func objectOf(fields string) string {
	var properties []string
	for name := range strings.FieldsSeq(fields) {
		properties = append(properties, name+": {type: string}")
	}
	return "{content: {application/json: {schema: {type: object, properties: {" + strings.Join(properties, ", ") + "}}}}, description: d}"
}

func TestSecretRoles(t *testing.T) {
	for _, c := range []struct {
		route, takes, gives string
		want                ir.SecretRole
	}{
		{"get /runners/registration-token", "", "token", ir.MintsSecret},
		{"get /runners/registration-token", "", "", ir.MintsSecret},
		{"get /api-key/regenerate", "", "key", ir.MintsSecret},
		{"post /api-keys", "name", "name key", ir.MintsSecret},
		{"post /auth/login", "user password", "token", ir.MintsSecret},
		{"post /accounts/a/keys", "", "privateKeyData", ir.MintsSecret},
		{"post /secret/rotate", "", "value", ir.MintsSecret},
		{"post /secrets", "name value", "name value", ir.HoldsSecret},
		{"post /token/verify", "", "token", ir.HoldsSecret},
		{"post /tokens", "card", "id", ir.HoldsSecret},
		{"get /token", "", "scope", ir.HoldsSecret},
		{"get /secrets/versions/latest", "", "value", ir.HoldsSecret},
		{"get /secrets/public-key", "", "key", ""},
		{"post /keys", "key", "id key", ""},
		{"post /webhooks", "url", "url secret", ""},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		body := ""
		if c.takes != "" {
			body = "requestBody: " + objectOf(c.takes) + ", "
		}
		g, _ := loadText(t, fmt.Sprintf("paths: {%s: {%s: {%sresponses: {'200': %s}}}}", path, method, body, objectOf(c.gives)), loader.Options{})
		if a := g.Actions[0]; a.Secrets != c.want || a.Mints() != (c.want == ir.MintsSecret) {
			t.Errorf("%s giving %q: the role is %q and the effect %s, want %q", c.route, c.gives, a.Secrets, a.Effect, c.want)
		}
	}
}

var mintingRead = "paths: {/registration-token: {get: {responses: {'200': " + objectOf("token client_secret name") + "}}}}"

func TestAMintingReadCanBeSettled(t *testing.T) {
	if _, findings := loadText(t, mintingRead, loader.Options{}); len(findings) != 1 || !strings.Contains(findings[0].Message, "mints a credential") {
		t.Errorf("the findings are %v", findings)
	}
	g, findings := loadText(t, mintingRead, loader.Options{Effects: []loader.EffectRule{{Pattern: "*", Effect: ir.Stateless}}})
	file, err := g.Encode()
	if err == nil {
		g, err = ir.Decode(file)
	}
	if err != nil || len(findings) > 0 || g.Actions[0].Mints() || !g.Guards().Bindings[g.Actions[0].Ref()].Holds {
		t.Errorf("got %+v, %v, %v", g.Actions[0], findings, err)
	}
}

func TestAGraphStoredWithoutMarksGetsThem(t *testing.T) {
	g, _ := loadText(t, mintingRead, loader.Options{})
	marked, _ := g.Encode()
	a := g.Actions[0]
	a.Secrets, a.Effect, a.Idempotent, a.RequiresConfirmation = "", ir.Stateless, true, false
	for _, p := range g.Resolve(a.Bindings[0].Result.Schema).Properties {
		if p.Schema.Secret {
			p.Schema.Secret, p.Schema.Default = false, `"left over"`
		}
	}
	stored, _ := g.Encode()
	g, err := ir.Decode(stored)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := g.Encode(); string(again) != string(marked) || strings.Count(string(marked), `"secret": true`) != 2 {
		t.Errorf("got %s\nwant %s", again, marked)
	}
}

func TestASecretsDefaultIsDropped(t *testing.T) {
	g, _ := loadText(t, `paths:
  /a:
    post:
      parameters:
        - {name: api_key, in: query, schema: {type: string, default: S3CRET}}
        - {name: pin, in: query, schema: {$ref: "#/components/schemas/Pin"}}
        - {name: X-Door, in: header, x-sensitive: true, schema: {type: string, default: S3CRET}}
        - {name: order, in: query, schema: {type: string, default: ordinary}}
      requestBody:
        content:
          application/json:
            schema:
              properties:
                password: {$ref: "#/components/schemas/Text"}
                token: {type: string, default: S3CRET}
                proxy: {type: object, default: {user: me, password: S3CRET}}
      responses: {"204": {description: d}}
components:
  schemas:
    Pin: {type: string, format: password, default: S3CRET}
    Text: {type: string, default: S3CRET}`, loader.Options{})
	if file, _ := g.Encode(); strings.Contains(string(file), "S3CRET") || !strings.Contains(string(file), "ordinary") {
		t.Errorf("got %s", file)
	}
}

func TestNoCursorsNameIsASecrets(t *testing.T) {
	names := new(ir.Graph).Guards().Names
	for name := range strings.FieldsSeq(ir.NextNames) {
		if names.IsSecret(name) {
			t.Errorf("%s would be hidden from a walk", name)
		}
	}
}

func TestTheManualListsTheSecretNames(t *testing.T) {
	page, err := os.ReadFile("../docs/reference/secrets.md")
	if err != nil {
		t.Fatal(err)
	}
	names := new(ir.Graph).Guards().Names
	for row, want := range map[string][]string{"Secret": names.Secret, "Forms": names.Forms, "Spared": names.Spared, "Public": names.Public, "Owned": names.Owned} {
		listed := regexp.MustCompile(`(?m)^\| ` + row + ` \|.*\| (.*) \|$`).FindSubmatch(page)
		if listed == nil || !slices.Equal(strings.Split(string(listed[1]), ", "), want) {
			t.Errorf("the row %s should list %s", row, strings.Join(want, ", "))
		}
	}
}

// An agent may follow a link to another action only if the first one's guard hides as much.
func TestActionsWithOneResultShareItsShape(t *testing.T) {
	g, _ := loadText(t, `paths:
  /events: {get: {responses: {'200': {$ref: '#/components/responses/Events'}}}}
  /events/next: {get: {responses: {'200': {$ref: '#/components/responses/Events'}}}}
  /alarms: {get: {responses: {'200': {description: d, content: {application/json: {schema: {properties: {code: {format: password}}}}}}}}}
components:
  responses:
    Events: {description: d, content: {application/json: {schema: {$ref: '#/components/schemas/Page'}}}}
  schemas:
    Page:
      properties:
        next_page: {type: string, format: uri}
        events: {type: array, items: {properties: {pin: {type: string, format: password}}}}`, loader.Options{})
	shapes := map[string]int{}
	for target := range g.Targets() {
		shapes[target.Binding.Path] = g.Guards().Bindings[target.Key()].Result
	}
	if shapes["/events"] == 0 || shapes["/events"] != shapes["/events/next"] || shapes["/events"] == shapes["/alarms"] {
		t.Errorf("the shapes are %v, want one for both pages of events, and another for alarms", shapes)
	}
}
