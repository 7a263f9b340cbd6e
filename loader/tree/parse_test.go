package tree

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

func mustParse(t *testing.T, source string) *Node {
	t.Helper()
	file, findings := Parse("f", []byte(source))
	if file == nil || len(findings) > 0 {
		t.Fatalf("%q gives %v", source, findings)
	}
	return file.Root
}

// wantFinding checks that findings are one, whose text matches want: parts in
// order, with "…" between them.
func wantFinding(t *testing.T, findings ir.Findings, want string) {
	t.Helper()
	if len(findings) != 1 {
		t.Errorf("got %v, want one finding like %q", findings, want)
		return
	}
	rest := findings[0].String()
	for part := range strings.SplitSeq(want, "…") {
		var ok bool
		_, rest, ok = strings.Cut(rest, part)
		if !ok {
			t.Errorf("got  %v\nwant %s", findings[0], want)
			return
		}
	}
}

func TestValues(t *testing.T) {
	for _, c := range [][2]string{
		{`{"b": [1.0, -0, 1E+400, 12345678901234567890], "a": {}, "": null}`, `{"b":[1.0,-0,1E+400,12345678901234567890],"a":{},"":null}`},
		{`["\ud83d\ude00\/\u00e9\\", "\ud83d!", "it\'s"]`, `["😀/é\\","�!","it's"]`},
		{"// c\n{/* é */\"a\":\u00a0[1,], // d\n}", `{"a":[1]}`},
		{"{\"a\": \"x\ty\nz\"}", `{"a":"x\ty\nz"}`},
		{`{"a": {"x": 1, "y": 2}, "a": {"y": 2, "x": 1}}`, `{"a":{"x":1,"y":2}}`},
		{"{a: 1, 'b': [x y, http://h/?q]}", `{"a":1,"b":["x y","http://h/?q"]}`},
		{"\"a\": 1\n\"b\": 2", `{"a":1,"b":2}`},
		{"```json\n{\"a\": 1}\n```\n", `{"a":1}`},
		{"a: Note:\u00a0x\nb: |\n  \u00a0y", `{"a":"Note:\u00a0x","b":"\u00a0y"}`},
		{"a:\n  Note:\u00a0x\n  y", `{"a":"Note:\u00a0x y"}`},
		{"/a: 1", `{"/a":1}`},
		{"- on\n- no\n- 2024-01-02\n- 18:30\n- 1_000\n- 0b1\n- .inf\n- .nan\n- 1.2.3\n- =\n- <<\n- .\n- 0x", `["on","no","2024-01-02","18:30","1_000","0b1",".inf",".nan","1.2.3","=","<<",".","0x"]`},
		{"a: [0x1F, 0o17, +1, .5, -.5, 1., 007, 1e3, 3.0, 0xFFFFFFFFFFFFFFFFF]", `{"a":[31,15,1,0.5,-0.5,1.0,7,1e3,3.0,295147905179352825855]}`},
		{"a: [~, Null, True, FALSE, '1', !!str 1, !!int '2']\nb:\nc: ~", `{"a":[null,null,true,false,"1","1",2],"b":null,"c":null}`},
		{"200: a\n1.0: b\nnull: c\n010: d", `{"200":"a","1.0":"b","null":"c","010":"d"}`},
		{"a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {w: 0, <<: [*a, *b], x: 3}\nd: {'<<': *a}", `{"a":{"x":1,"y":1},"b":{"y":2,"z":2},"c":{"w":0,"y":1,"z":2,"x":3},"d":{"<<":{"x":1,"y":1}}}`},
		{"a: &k b\n*k : 1", `{"a":"b","b":1}`},
		{"# c\n%YAML 1.2\n---\na: 1\n...\n---\n", `{"a":1}`},
		{"a: |\n  \tx\n\t\n  y\n", `{"a":"\tx\n\ny\n"}`},
		{"a:\n\tb:\n\t\t- c: 1\n\t\t  d: 2\n", `{"a":{"b":[{"c":1,"d":2}]}}`},
		{"a:\n\t- c: 1\n\t\td: 2\n", `{"a":[{"c":1,"d":2}]}`},
		{"a: |\n  x\x01\u0085\u0092y\n", "{\"a\":\"x\\u0001\u0085\u0092y\\n\"}"},
		{`a: ["\ud83d\ude00\/\ud83d\/", '\/\ud83d', "\\/", \/]`, `{"a":["😀/�/","\\/\\ud83d","\\/","\\/"]}`},
		{"a: [\"\\U000F0001\\/\", \U000F0000]", "{\"a\":[\"\U000F0001/\",\"\U000F0000\"]}"},
		{"a: |\n  <<<<<<< HEAD\n", `{"a":"<<<<<<< HEAD\n"}`},
	} {
		file, findings := Parse("f", []byte(c[0]))
		if len(findings) > 0 {
			t.Errorf("%q gives %v", c[0], findings)
		} else if got := file.Root.JSON(); got != mustParse(t, c[1]).JSON() {
			t.Errorf("%q\ngot  %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range [][3]string{
		{"{\"a\": 1, \"b\": 2,\n\"a\": 3}", `{"a":3,"b":2}`, `f:2:1: warning…"a" is also at line 1, column 2…[source.duplicate_key]`},
		{"x: &x\n  a: 1\n  a: 2\ny: *x", `{"x":{"a":2},"y":{"a":2}}`, "f:3:3…line 2, column 3"},
		{`{"a": None}`, `{"a":"None"}`, "f:1:7…read as YAML…None"},
		{"a: é caf\xe9 \x93", `{"a":"é café “"}`, "f:1:9…0xE9…Windows-1252"},
		{"title: x\n---\nopenapi: 3.0", `{"openapi":3.0}`, "f:3:1…2 YAML documents"},
		{"a:\u00a01\nb: x\u00a0y", "{\"a\":1,\"b\":\"x\u00a0y\"}", "f:1:3…no-break"},
		{"a:\n\u00a0\u00a0b: 1", `{"a":{"b":1}}`, "f:2:1…no-break"},
		{"a:\n  b:\u00a01", `{"a":{"b":1}}`, "f:2:5…no-break"},
		{"a: !include b.yaml", `{"a":"b.yaml"}`, `f:1:4…"!include"`},
	} {
		file, findings := Parse("f", []byte(c[0]))
		wantFinding(t, findings, c[2])
		if file == nil || string(file.Root.JSON()) != c[1] {
			t.Errorf("%q does not give %s", c[0], c[1])
		}
	}
}

func aliasBomb(leaf string, levels int) string {
	source := "l0: &l0 " + leaf + "\n"
	for i := 1; i <= levels; i++ {
		source += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*l%d,", i-1), 9))
	}
	return source
}

func TestErrors(t *testing.T) {
	for _, c := range [][2]string{
		{"", "empty…[source.empty]"},
		{"\ufeff \r\n", "[source.empty]"},
		{"# c\n---\n", "only comments"},
		{"// c", "only comments"},
		{"{\"a\": [\n1,\n", "f:2:3…cut off…array that opens at line 1, column 7"},
		{`{"a": "x`, "cut off…string that opens at line 1, column 7"},
		{`{"a": tr`, "cut off…object that opens at line 1, column 1"},
		{`{"a": 1 /* x`, "cut off…comment"},
		{"{\"a\": \"x,\n\"b\": 1}", "f:1:7…not closed"},
		{"{\"a\": 1\n\"b\": 2}", "f:2:1…missing comma"},
		{`{"a": [1 2]}`, "f:1:10…missing comma"},
		{`{"a": [1}`, "f:1:9…opens at line 1, column 7"},
		{`{"é": "\d"}`, "f:1:8…backslash"},
		{`{"a": 1}}`, "f:1:9…already closed"},
		{"{}\n{}", "f:2:1…second JSON value"},
		{"a: 'x\nb: 1", "cut off…line 1, column 4"},
		{"{a: [1,\n 2", "cut off…line 1, column 5"},
		{"a: [1,", "cut off"},
		{"a: 1\nfoo", "f:2:1…cut off"},
		{"a: 1\nfoo\nb: 1", `f:2:1…no ": "`},
		{"a: b: c", "f:1:5…in quotes"},
		{"a:\n  b: 1\n c: 2", "f:3:2…indentation"},
		{"a:\n  b: 1\n\tc: 2", "f:3:…tab"},
		{"a: */*", "f:1:4…in quotes"},
		{`a: "\d"`, "f:1:5…backslash"},
		{"a: {{name}}", "f:1:5…template"},
		{"a: &a [*a]", "f:1:8…$ref"},
		{"a: {<<: [1]}", "f:1:10…merged"},
		{"openapi: 3.0\n---\nopenapi: 3.1", "f:3:1…second YAML document"},
		{"apiVersion: v1\nkind: Pod\n---\na: 1", "Kubernetes"},
		{"a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n", "f:2:1…merge conflict"},
		{"{\n<<<<<<< HEAD\n\"b\": 1\n=======\n}", "f:2:1…merge conflict"},
		{"<!DOCTYPE html><title>404 Not Found</title>", `HTML page titled "404 Not Found"…[source.kind]`},
		{`<html><div id="swagger-ui">`, "that the page loads"},
		{`<?xml version="1.0"?><definitions xmlns="http://schemas.xmlsoap.org/wsdl/">`, "WSDL"},
		{"<a/>", "XML"},
		{"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "git lfs pull"},
		{"#%RAML 1.0\ntitle: x", "RAML"},
		{"type Query {\n  a: Int\n}\n", "GraphQL"},
		{"syntax = \"proto3\";\n", "Protocol Buffers"},
		{"HTTP/1.1 200 OK\r\n\r\n{}", "headers"},
		{"%PDF-1.7\n", "PDF"},
		{"PK\x03\x04", "zip"},
		{"\x01\x02\x03\x04\x05\x06\x80", "binary"},
		{"\x1f\x8b\x08", "gzip file is cut off"},
		{strings.Repeat("[", 257) + strings.Repeat("]", 257), "f:1:257…256 levels…[source.limit]"},
		{strings.Repeat("- ", 257) + "x", "256 levels"},
		{"a: " + strings.Repeat("[", 20000), "256 levels"},
		{aliasBomb("x", 12), "aliases…[source.limit]"},
		{aliasBomb(strings.Repeat("x", 1<<16), 4), "aliases…[source.limit]"},
		{"a: [" + strings.Repeat("0,", maxYAMLValues) + "]", "million YAML keys"},
	} {
		file, findings := Parse("f", []byte(c[0]))
		wantFinding(t, findings, c[1])
		if file != nil || !findings.Has(ir.Error) {
			t.Errorf("%.40q is not refused", c[0])
		}
	}
}

func TestDeepestAllowed(t *testing.T) {
	mustParse(t, strings.Repeat("[", 256)+strings.Repeat("]", 256))
	mustParse(t, strings.Repeat("- ", 256)+"x")
}

func TestParseJSON(t *testing.T) {
	for _, c := range [][2]string{
		{`{"a": 1, "a": 2}`, "f:1:10: error…line 1, column 2…[source.duplicate_key]"},
		{`{a: 1}`, "f:1:2: error…double quotes…shell"},
		{`{'a': 1}`, "f:1:2: error…straight double quotes"},
		{`{"a": True}`, `error: "True" is not a JSON value`},
		{`{"a": 01}`, `error: "01" is not a JSON value`},
		{"a: 1", "error"},
	} {
		_, findings := ParseJSON("f", []byte(c[0]))
		wantFinding(t, findings, c[1])
	}
	if file, findings := ParseJSON("f", []byte("\ufeff{\"a\": 1, \"a\": 1,}")); findings != nil || file.Root.JSON() != `{"a":1}` {
		t.Errorf("a harmless repeat gives %v", findings)
	}
}

func TestRepeatsInLargeObject(t *testing.T) {
	var source strings.Builder
	for i := range 400 {
		fmt.Fprintf(&source, "k%d: %d\n", i%200, i)
	}
	file, findings := Parse("f", []byte(source.String()))
	if file.Root.Len() != 200 || file.Root.Get("k199").Str() != "399" || len(findings) != maxWarnings+1 {
		t.Errorf("got %d keys and %d findings", file.Root.Len(), len(findings))
	}
}

func TestPositions(t *testing.T) {
	for source, want := range map[string]string{
		`{"é😀": /* é */ "é", "k": [0, 1]}`:          "f:1:21 f:1:30",
		"{\r\n\"a\": \"x\ny\",\r\t\"k\": [0,\n 1]}": "f:4:2 f:5:2",
		"é: {\x01é: \"\\/\"}\nk:\n  - 0\n  - 1":     "f:2:1 f:4:5",
		"{é: \"\\/\x7f\", k: [0, 1]}":               "f:1:12 f:1:19",
		"k:\n\t- 0\n\t- 1":                          "f:1:1 f:3:4",
	} {
		k := mustParse(t, source).Get("k")
		if got := fmt.Sprint(k.Position(), k.Items[1].Position()); got != want {
			t.Errorf("%q: got %s, want %s", source, got, want)
		}
	}
}

func TestWritten(t *testing.T) {
	var got []string
	for item := range mustParse(t, "a: [007, +1, True, 1.50, x]").Get("a").Elements() {
		got = append(got, item.Written())
	}
	if want := "007 +1 True 1.50 x"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestEditsStayLocal(t *testing.T) {
	root := mustParse(t, "a: &a {x: {y: 1}}\nb: *a\nc: {z: 1}")
	before := root.Clone()
	root.Get("b").Get("x").Set("y", Node{})
	root.Get("a").Set("new", root.Get("c").Without("z"))
	if got, want := string(root.JSON()), `{"a":{"x":{"y":1},"new":{}},"b":{"x":{"y":null}},"c":{"z":1}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := string(before.JSON()), `{"a":{"x":{"y":1}},"b":{"x":{"y":1}},"c":{"z":1}}`; got != want {
		t.Errorf("the clone is %s, want %s", got, want)
	}
}

func TestIdentify(t *testing.T) {
	for source, want := range map[string]string{
		"{info: {_postman_id: x}, item: []}":         "Postman collection",
		"{__export_format: 4}":                       "Insomnia",
		"{log: {entries: []}}":                       "HAR",
		"{asyncapi: 3.0.0, info: {}}":                "AsyncAPI",
		"{$schema: x, definitions: {}}":              "JSON Schema",
		"{type: object, properties: {}}":             "JSON Schema",
		"{swaggerVersion: '1.2', info: {}}":          "Swagger 1.x",
		"{kind: 'discovery#restDescription'}":        "Google Discovery",
		"{data: {__schema: {}}}":                     "GraphQL",
		"{message: Bad credentials}":                 `error reply ("Bad credentials")`,
		"{apiVersion: v1, kind: Status, message: x}": "error reply",
		"{apiVersion: v1, kind: Pod}":                "Kubernetes",
		"{spec: {openapi: 3.0.0}}":                   `wrapped in the field "spec"`,
		"{info: {}, paths: {}}":                      "without its version",
		"{components: {}}":                           "main file",
		"404: Not Found":                             `error reply ("Not Found")`,
		"Not Found":                                  `plain text ("Not Found")`,
		`"{\"openapi\": 3}"`:                         "wrapped in a string",
		"[1]":                                        "a list",
		"a: 1":                                       `no "openapi"`,
	} {
		if got := Identify(mustParse(t, source)); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q in it", source, got, want)
		}
	}
}
