package openapi_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

func withXML(content string) string {
	return v31 + "paths: {/a: {post: {requestBody: {content: " + content + "}, responses: {'200': {description: d, content: " + content + "}}}}}\n" +
		"components: {schemas: {Pet: {properties: {a: {type: string}}}}}"
}

func TestWhichXMLIsTyped(t *testing.T) {
	const pet = "{schema: {$ref: '#/components/schemas/Pet'}}"
	for _, c := range []struct {
		content      string
		body, result ir.Encoding
		warning      string
	}{
		{"{application/xml: " + pet + "}", ir.XML, ir.JSON, ""},
		{"{text/plain: {}, application/soap+xml: " + pet + "}", ir.XML, ir.JSON, ""},
		{"{application/xml: " + pet + ", application/json: " + pet + "}", ir.JSON, ir.JSON, ""},
		{"{application/xml: {}}", ir.Text, ir.Text, ""},
		{"{application/xml: {schema: {type: string}}}", ir.Text, ir.Text, ""},
		{"{application/xml: {schema: {type: object}}}", ir.Text, ir.Text, ""},
		{"{application/xml: {schema: {type: string, format: binary}}}", ir.Binary, ir.Binary, ""},
		{"{text/xml: {schema: {properties: {a: {}, b: {}}}}}", ir.Text, ir.JSON, "names its root"},
		{"{text/xml: {schema: {properties: {Body: {type: string}}}}}", ir.Binary, ir.Binary, "stands for a file"},
		{"{text/xml: {schema: {xml: {name: a}, prefixItems: [{type: string}]}}}", ir.Text, ir.Text, "prefixItems"},
	} {
		g, findings := lower(t, withXML(c.content))
		b := g.Actions[0].Bindings[0]
		warned := slices.ContainsFunc(findings, func(f ir.Finding) bool {
			return f.Code == "openapi.media_type" && strings.Contains(f.Message, c.warning)
		})
		if b.Body.Encoding != c.body || b.Result.Encoding != c.result || warned != (c.warning != "") {
			t.Errorf("%s: the body is %s and the result %s, with %v", c.content, b.Body.Encoding, b.Result.Encoding, findings)
		}
		needsCodec := c.result == ir.JSON && c.body != ir.JSON
		if slices.Contains(g.Table(ir.Policy{}).Parts(), "codec/xml") != needsCodec {
			t.Errorf("%s: the parts are %v", c.content, g.Table(ir.Policy{}).Parts())
		}
	}
}

func TestXMLKeywords(t *testing.T) {
	for schema, c := range map[string]struct{ input, want string }{
		"{properties: {'@id': {type: integer}, '#text': {type: string}}}":               {`{"@id":1,"#text":"t"}`, `<r id="1">t</r>`},
		"{properties: {a: {type: string, xml: {x-text: true}}}}":                        {`{"a":"t"}`, `<r>t</r>`},
		"{properties: {a: {type: array, xml: {name: b}, items: {type: string}}}}":       {`{"a":["t"]}`, `<r><a>t</a></r>`},
		"{properties: {a: {type: array, xml: {name: b, wrapped: true}}}}":               {`{"a":["t"]}`, `<r><b><b>t</b></b></r>`},
		"{properties: {a: {allOf: [{type: string}, {xml: {name: 'xsi:type'}}]}}}":       {`{"a":"t"}`, `<r xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:type="t"></r>`},
		"{properties: {a: {type: string, xml: {attribute: true, namespace: 'urn:n'}}}}": {`{"a":"t"}`, `<r xmlns:ns-a="urn:n" ns-a:a="t"></r>`},
		"{properties: {a: {type: array, items: {type: array}}}}":                        {`{"a":[[1,2]]}`, `<r><a><a>1</a><a>2</a></a></r>`},
		"{type: array, items: {$ref: '#/components/schemas/Pet'}}":                      {`{"body":[{"a":"t"}]}`, `<r><Pet><a>t</a></Pet></r>`},
	} {
		g, _ := lower(t, withXML("{text/xml: {schema: {xml: {name: r}, "+schema[1:]+"}}"))
		_, body, code := send(t, g, g.Actions[0].Ref(), c.input)
		if _, got, _ := strings.Cut(body, "?>"); got != c.want {
			t.Errorf("%s: sent %s %s, want %s", schema, body, code, c.want)
		}
	}
}

func TestXMLSecretsAreKnownByName(t *testing.T) {
	g, _ := lower(t, withXML(`{text/xml: {schema: {xml: {name: r}, properties: {
      open: {type: string}, pin: {type: string, format: password, xml: {name: "v:Code"}},
      lock: {properties: {kind: {type: string}, digits: {type: string, x-sensitive: true, xml: {x-ms-text: true}}}},
      safe: {x-sensitive: true, properties: {inner: {type: string}}}}}}}`))
	for _, guard := range g.Guards().Bindings {
		if got := strings.Join(guard.XML, " "); got != "code inner lock pin safe" {
			t.Errorf("the secrets are %s", got)
		}
		return
	}
	t.Error("there is no guard")
}
