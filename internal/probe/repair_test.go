package probe

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/loader/tree"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const petSchemas = `
    Base: {type: object, required: [id, name], properties: {id: {type: integer}, name: {type: string}}}
    Owner: {type: object, properties: {login: {type: string}}}
    Pet:
      allOf:
        - $ref: '#/components/schemas/Base'
        - properties:
            age: {type: integer, description: In years}
            note: {type: string}
            mood: {type: string, enum: [calm]}
            owner: {$ref: '#/components/schemas/Owner'}
`

const (
	petRef  = "{$ref: '#/components/schemas/Pet'}"
	pet     = `{"id":1,"age":"seven","note":null,"mood":"furious","owner":null,"color":"ginger"}`
	oddPets = `[` + pet + `,{"id":2,"name":"Rex","owner":{"login":"ann","verified":true}}]`
)

var petAnswers = map[string]string{"/pets": oddPets, "/pets/1": pet, "/pets/2": pet, "/export": "Content-Type: text/csv\n\na,b", "/jobs": "status 202\n\n" + `{"state":"busy"}`}

func petFindings(schemas string) []string {
	own := schemas + "/Pet/allOf/1"
	return []string{
		"missing_field " + schemas + "/Base/required/1", "undeclared_field " + schemas + "/Owner", "undeclared_field " + own,
		"type " + own + "/properties/age", "null " + own + "/properties/note", "null " + own + "/properties/owner", "enum " + own + "/properties/mood",
		"media_type /paths/~1export/get/responses/200", "status /paths/~1jobs/get/responses",
	}
}

var petPaths = "paths:\n" + get("/pets/{id}", petRef) + get("/export", petRef) + get("/jobs", petRef) + get("/pets", "{type: array, items: "+petRef+"}")

func TestEveryKindIsFoundOnceAndRepaired(t *testing.T) {
	modern := head + petPaths + "components:\n  schemas:" + petSchemas
	swagger := strings.NewReplacer("openapi: 3.1.0", "swagger: '2.0'", "components:\n  schemas:", "definitions:", "components/schemas", "definitions",
		"content: {application/json: {schema: ", "schema: ", "}}}}\n  /", "}}\n  /", "}}}}\ndefinitions", "}}\ndefinitions", "schema: {type: string}},", "type: string},")
	file, _ := tree.Parse("", []byte(modern))
	for name, document := range map[string]string{
		"3.1": modern, "3.0": strings.Replace(modern, "3.1.0", "3.0.3", 1), "JSON": string(file.Root.JSON()),
		"2.0": strings.Replace(swagger.Replace(modern), "}}}}\ndefinitions", "}}\ndefinitions", 1),
	} {
		t.Run(name, func(t *testing.T) {
			s, schemas := newSite(t, document, petAnswers), "/components/schemas"
			if name == "2.0" {
				schemas = "/definitions"
			}
			for _, f := range s.probe().Findings {
				if line := strings.Split(document, "\n")[f.Line-1]; f.Code == codeType && !strings.HasPrefix(strings.TrimPrefix(line[f.Column-1:], `"`), "age") {
					t.Errorf("%v is not at its property", f)
				}
			}
			overlay := s.repairs(petFindings(schemas)...)
			g := s.load().Graph
			if age := g.Types["Pet"].Schema.Property("age"); age.Kind != "string" || age.Description != "In years" || g.Types["Pet"].Schema.Property("color") == nil {
				t.Errorf("Pet is not repaired by\n%s", overlay)
			}
		})
	}
}

const createPet = "    post: {operationId: createPet, requestBody: {required: true, content: {application/json: {schema: " + petRef + "}}}, responses: {'204': {description: Made}}}\n"

// verdicts returns what the runtime would send for some inputs of createPet, or why it would not.
func verdicts(s *site) (all []string) {
	g := s.load().Graph
	target, err := g.Lookup("createPet")
	s.must(err)
	for _, rest := range []string{``, `,"name":"a"`, `,"name":"a","age":7`, `,"name":"a","age":"7 or so"`, `,"name":"a","mood":"furious"`, `,"name":"a","owner":{"verified":"maybe"}`} {
		preview, err := agent.NewClient(g, tangram.WithBaseURL(s.url)).DryRun(s.t.Context(), target.Key(), json.RawMessage(`{"id":1`+rest+`}`))
		if err != nil {
			preview = &tangram.Preview{Body: err.Error()}
		}
		all = append(all, preview.Body)
	}
	return all
}

func TestRequestsThatShareASchemaStayAsTheyWere(t *testing.T) {
	s := newSite(t, head+petPaths+createPet+"components:\n  schemas:"+petSchemas, petAnswers)
	before := strings.Join(verdicts(s), "\n")
	overlay := s.repairs(petFindings("/components/schemas")...)
	if after := strings.Join(verdicts(s), "\n"); after != before || !strings.Contains(overlay, "copy: $.components.schemas.Pet") {
		t.Errorf("requests were\n%s\nand are\n%s\nafter\n%s", before, after, overlay)
	}
}

func TestASharedBodyKeepsItsTypeWhenItOnlyGainsAField(t *testing.T) {
	s := newSite(t, head+"paths:\n"+get("/pets", petRef)+createPet+"components:\n  schemas:"+petSchemas, map[string]string{"/pets": `{"id":1,"name":"a","color":"red"}`})
	if overlay := s.repairs("undeclared_field /components/schemas/Pet/allOf/1"); !strings.Contains(overlay, "readOnly: true") || strings.Contains(overlay, "copy") {
		t.Error(overlay)
	}
}

func TestOtherFilesAliasesAndEarlierOverlays(t *testing.T) {
	s := newSite(t, head+"paths:\n"+get("/pets", "{$ref: 'parts/pet.yaml'}")+get("/a", "&size {properties: {size: {type: integer}}}")+get("/b", "*size")+
		"    post: {operationId: resize, requestBody: {content: {application/json: {schema: *size}}}, responses: {'204': {description: Done}}}\n",
		map[string]string{"/pets": `{"name":1,"owner":{"login":null},"shop":{"city":"x"}}`, "/a": `{"size":"L","rank":"x"}`, "/b": `{"size":"L"}`})
	s.write("parts/pet.yaml", "properties:\n  name: {type: string}\n  owner: {$ref: 'more.yaml#/Owner'}\n  shop: {$ref: 'more.yaml#/Shop'}\n")
	s.write("parts/more.yaml", "Owner: {properties: {login: {type: string}}}\nShop: {properties: {city: {type: string}}}\n")
	s.write("first.yaml", "overlay: 1.1.0\nactions:\n  - target: $.paths['/a'].get..schema.properties\n    update: {rank: {type: integer}}\n")
	s.overlays = []string{s.path("first.yaml")}
	files := ""
	for _, f := range s.probe().Findings {
		files += strings.TrimPrefix(f.File, s.dir)
	}
	if files != "/api.yaml/first.yaml/parts/more.yaml/parts/pet.yaml" {
		t.Errorf("the findings are in %s", files)
	}
	const inA = "type /paths/~1a/get/responses/200/content/application~1json/schema/properties/"
	s.repairs("type /properties/name", "null /Owner/properties/login", inA+"size", inA+"rank")
	if target, _ := s.load().Graph.Lookup("resize"); target.Binding.Input("size").Schema.Kind != "integer" {
		t.Error("the request's alias was changed")
	}
}

func TestASharedResponseIsNotGivenOneOperationsBody(t *testing.T) {
	const empty = ": {get: {responses: {'200': {$ref: '#/components/responses/Empty'}}}}\n"
	s := newSite(t, head+"paths:\n  /a"+empty+"  /b"+empty+"components: {responses: {Empty: {description: OK}}}\n", map[string]string{"/a": `{"name":"x"}`, "/b": "status 200\n\n"})
	if overlay := s.repairs("media_type /paths/~1a/get/responses/200"); strings.Contains(overlay, "components") {
		t.Error(overlay)
	}
}

func TestUnionsListsAndTypesThatVary(t *testing.T) {
	const animal = "{oneOf: [{properties: {kind: {const: cat}, lives: {type: integer}}}, {properties: {kind: {const: dog}, tricks: {type: integer}}}]}"
	const owner = "{$ref: '#/components/schemas/Owner'}"
	s := newSite(t, head+"paths:\n"+get("/animals", "{type: array, items: {$ref: '#/components/schemas/Animal'}}")+
		get("/one", "{type: array, items: "+owner+"}")+get("/many", owner)+"components:\n  schemas:\n    Animal: "+animal+petSchemas,
		map[string]string{
			"/animals": `[{"kind":"cat","lives":9},{"kind":"cat","lives":"many"},{"kind":"dog","tricks":1.5},{"kind":"eel"}]`,
			"/one":     `{"login":"a"}`, "/many": `[{"login":"a","email":"b"}]`,
		})
	const body, variants = "/get/responses/200/content/application~1json/schema", "type /components/schemas/Animal/oneOf/"
	overlay := s.repairs(variants+"0/properties/lives", variants+"1/properties/tricks", "type /paths/~1animals"+body+"/items",
		"type /paths/~1one"+body, "type /paths/~1many"+body, "undeclared_field /components/schemas/Owner")
	if target, _ := s.load().Graph.Lookup("GET /one"); target.Binding.Result.Schema.Ref != "Owner" || strings.Contains(overlay, "eel") {
		t.Error(overlay)
	}
}

func TestNoDataIsInFindingsOrTheOverlay(t *testing.T) {
	const schema = "{properties: {name: {type: string}, plan: {enum: [free]}, scores: {additionalProperties: {type: string}}, " +
		"free: {type: object}, seats: {properties: {count: {type: integer}}}, desks: {properties: {count: {type: integer}}}}}"
	s := newSite(t, head+"paths:\n"+get("/team", schema), map[string]string{"/team": `{
		"name": "zorba", "zorba": true, "plan": "zplatinum", "scores": {"zelda": 5}, "free": {"zack": 1},
		"seats": {"count": 2, "zoe": {"row": 1}, "zuri": {"row": 2}}, "desks": {"count": 2, "zed@example.com": 1, "ziggy": 2},
		"roles": {"zahra": "zadmin"}, "visits": {"zeno": {"count": 77001, "2020-01-77002": 4}}, "mixed": {"zara": 1, "zia": "zx"},
		"metadata": {"name": "n", "size": 1, "zcustomer": true}, "address": {"street": "zlane", "city": "ztown"}}`})
	report := s.probe()
	overlay := s.fix(report)
	printed, _ := json.Marshal(report)
	for secret := range strings.FieldsSeq("zorba zplatinum zelda zack zoe zuri zed@ ziggy zahra zadmin zeno zara zia zcustomer zlane ztown") {
		if strings.Contains(overlay+string(printed), secret) {
			t.Errorf("%s is in\n%s\n%s", secret, printed, overlay)
		}
	}
	if !strings.Contains(overlay, "street:") || !strings.Contains(overlay, "roles:") || !s.probe().Clean {
		t.Error(overlay)
	}
}

func TestOnlyAProbesOwnFileIsReplaced(t *testing.T) {
	answers := map[string]string{"/pets": `{"name":1}`}
	s := newSite(t, head+"paths:\n"+get("/pets", "{properties: {name: {type: string}}}"), answers)
	first := s.fix(s.probe())
	answers["/pets"] = `{"name":1,"color":"red"}`
	if second := s.fix(s.probe()); !strings.Contains(second, "integer") || !s.probe().Clean {
		t.Errorf("the earlier repair is lost:\n%s", second)
	}
	for text, isOurs := range map[string]bool{
		first: true, "\ufeff" + strings.ReplaceAll(first, "\n", "\r\n"): true,
		strings.Replace(first, "integer", "number", 1): false, head: false, "\x00\x01": false, "[]": false,
	} {
		s.write("other.yaml", text)
		if _, err := OpenFix(s.path("other.yaml"), nil); (err == nil) != isOurs {
			t.Errorf("%q: %v", text, err)
		}
	}
	s.must(os.Mkdir(s.path("folder"), 0o755))
	for _, path := range []string{"folder", "missing/fixes.yaml", "fixes.yaml"} {
		if _, err := OpenFix(s.path(path), []string{s.path("fixes.yaml"), s.path("other.yaml")}); err == nil {
			t.Errorf("%s was accepted", path)
		}
	}
}
