package inputs

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// shop returns the test's graph, and moves to a folder with some files.
func shop(t *testing.T) *ir.Graph {
	g, findings := loader.Load(t.Context(), "testdata/shop.yaml", loader.Options{})
	if g == nil {
		t.Fatal(findings.Err())
	}
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"a.txt": "one\r\n", "n.txt": "\ufeff14\n", "wide.txt": "\xff\xfeh\x00i\x00", "latin.txt": "caf\xe9", "a.json": `{"born": 1819}`,
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return g
}

func bindingOf(t *testing.T, g *ir.Graph, ref string) *ir.Binding {
	target, err := g.Lookup(ref)
	if err != nil {
		t.Fatal(err)
	}
	return target.Binding
}

// build returns the input of words that "|" separates, or the error.
func build(line string, opts Options) string {
	words, err := Parse(strings.Split(line, "|"))
	if err != nil {
		return err.Error()
	}
	opts.Stdin = strings.NewReader("piped")
	input, _, err := Build(words, opts)
	if err != nil {
		return err.Error()
	}
	return string(input.JSON())
}

func TestWords(t *testing.T) {
	g := shop(t)
	for line, want := range map[string]string{
		"title=14|days=14|used=True":                   `{"title":"14","days":14,"used":true}`,
		"title=null|days=null":                         `{"title":"null","days":null}`,
		"title:=null|labels:=[]":                       `{"title":null,"labels":[]}`,
		"title=a=b:=c":                                 `{"title":"a=b:=c"}`,
		"title=":                                       `{"title":""}`,
		"days=123456789012345678901234567890":          `{"days":123456789012345678901234567890}`,
		"price=0.10000000000000000000010|days=08":      `{"price":0.10000000000000000000010,"days":8}`,
		"price=-.5e3":                                  `{"price":-0.5e3}`,
		"state=7":                                      `{"state":7}`,
		"labels[]=bug|labels=a,b|labels[2]=1":          `{"labels":["bug","a,b","1"]}`,
		`labels=["a"]|labels[]=["b"]`:                  `{"labels":["a","[\"b\"]"]}`,
		"page.size=5|ids[]=1|ids[]=2":                  `{"page.size":5,"ids[]":[1,2]}`,
		"either=14|owner=14":                           `{"either":"14","owner":14}`,
		"to=a":                                         `{"to":"a"}`,
		"to=a|to=b|to=c":                               `{"to":["a","b","c"]}`,
		"author.name=1|author[born]=2|author[nam]=3":   `{"author":{"name":"1","born":2,"nam":3}}`,
		`author={"born":1}|author.name=H`:              `{"author":{"born":1,"name":"H"}}`,
		"tags.a.b/c=1|tags[0]=2":                       `{"tags":{"a.b/c":"1","0":"2"}}`,
		"lines[].sku=1|lines[].n=2|lines[].sku=3":      `{"lines":[{"sku":"1","n":2},{"sku":"3"}]}`,
		"lines[].notes[]=a|lines[].notes[]=b":          `{"lines":[{"notes":["a","b"]}]}`,
		`extra.a=1|extra.b=01|extra.c[]=x|extra.d="q"`: `{"extra":{"a":1,"b":"01","c":["x"],"d":"\"q\""}}`,
		"pay.code=7|pay.by=cash":                       `{"pay":{"code":7,"by":"cash"}}`,
		"pay.code=7|pay.by=card":                       `{"pay":{"code":"7","by":"card"}}`,
		"body.days=1|body.other=x":                     `{"body":{"days":1,"other":"x"}}`,
		"title=@ishmael":                               `{"title":"@ishmael"}`,
		"title@=a.txt|days@=n.txt|author:=@a.json":     `{"title":"one\u000d\n","days":14,"author":{"born":1819}}`,
		"title@=wide.txt|labels@=-|blob=@a.txt":        `{"title":"hi","labels":["piped"],"blob":"b25lDQo="}`,
	} {
		if got := build(line, Options{Graph: g, Binding: bindingOf(t, g, "create")}); got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestBadWords(t *testing.T) {
	g := shop(t)
	for line, want := range map[string]string{
		"Moby":                    `"Moby" is not NAME=VALUE`,
		"titel=x":                 "titel: there is no such input; did you mean title?",
		"zzzzzz=x":                "use one of page.size, ids[], title",
		"author.nam=x":            "author.nam: did you mean author.name? To send a field that is not declared, write author[nam]",
		"days=soon":               "days=soon: it takes an integer",
		"price=1,5":               "price=1,5: it takes a number, such as 1234.5",
		"used=yes":                "used=yes: it takes true or false",
		"pin=hunter2":             "pin=…: it takes an integer",
		"state=opne":              "did you mean open?",
		"state=x":                 "it takes one of open, in progress, 7",
		"author=Herman":           "as author.FIELD=VALUE",
		"title=a|title=b":         "title is given twice",
		"author.born=1|author:=1": "author is given twice",
		"extra=1|extra.a=2":       "extra already has a value of another kind",
		"title[]=a":               "title is not a list",
		"title.a=b":               "title has no fields",
		"lines.sku=a":             "write lines[].sku",
		"labels[999999999]=a":     "the next is labels[0]",
		"labels[=a":               "the name is malformed",
		"author..name=a":          "the name is malformed",
		"labels:=[a]":             "labels:=[a]: it is not JSON",
		"author:=@a.txt":          "a.txt:1:1",
		"title=@a.txt":            "write title@=FILE to send a file's text",
		"title@=none":             "title@=none: the file cannot be read",
		"title@=.":                "that is a folder",
		"title@=latin.txt":        "not text in UTF-8",
		"title=caf\xe9":           "not UTF-8",
		"title@=-|blob=@-":        "standard input can be read only once",
	} {
		if got := build(line, Options{Graph: g, Binding: bindingOf(t, g, "create")}); !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestWordsOverJSON(t *testing.T) {
	g := shop(t)
	base, _ := parseJSON("", []byte(`{"title":"a","labels":["x"],"lines":[{"n":1}],"author":{"born":1}}`))
	got := build("title=b|labels=y|labels=z|lines[].sku=s|author.name=H|days=soon", Options{Graph: g, Binding: bindingOf(t, g, "create"), Base: &base, Lenient: true})
	if want := `{"title":"b","labels":["y","z"],"lines":[{"n":1},{"sku":"s"}],"author":{"born":1,"name":"H"},"days":"soon"}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestUploads(t *testing.T) {
	g := shop(t)
	opts := Options{Graph: g, Binding: bindingOf(t, g, "upload")}
	words, _ := Parse([]string{"cover=@a.txt", "pages=@./a.txt", "pages[]=@n.txt"})
	input, uploads, err := Build(words, opts)
	if want := `{"cover":{"file":"@0/a.txt"},"pages":[{"file":"@1/a.txt"},{"file":"@2/n.txt"}]}`; err != nil || string(input.JSON()) != want {
		t.Fatalf("got %s, %v", input.JSON(), err)
	}
	if data, err := fs.ReadFile(uploads.Over(nil), "@1/a.txt"); string(data) != "one\r\n" {
		t.Errorf("read %q, %v", data, err)
	}
	if _, err := uploads.Over(nil).Open("a.json"); err == nil {
		t.Error("a file that no word names was opened")
	}
	if got := build("cover=none.png", opts); !strings.Contains(got, "write cover=@FILE") {
		t.Errorf("a name without @ gave %s", got)
	}
	opts.Binding = bindingOf(t, g, "write")
	if got := build("body=14", opts) + build("body=@a.txt", opts); got != `{"body":"14"}{"body":{"file":"@0/a.txt"}}` {
		t.Errorf("a body of text gave %s", got)
	}
}

func TestAnyWordsGiveJSONOrAnError(t *testing.T) {
	g, random := shop(t), rand.New(rand.NewPCG(1, 2))
	pieces := strings.Fields(`lines labels extra pay to tags body sku by . . [ ] [] [0] [1] = = = := @= | | 1 null {} cash "`)
	for i := range 20000 {
		var line string
		for range 1 + random.IntN(12) {
			line += pieces[random.IntN(len(pieces))]
		}
		got := build(line, Options{Graph: g, Binding: bindingOf(t, g, "create"), Lenient: i%2 == 0})
		if _, err := parseJSON("", []byte(got)); err != nil && strings.HasPrefix(got, `{"`) {
			t.Fatalf("%s gave %s", line, got)
		}
		Complete(g, bindingOf(t, g, "create"), nil, line)
	}
}

func TestComplete(t *testing.T) {
	g := shop(t)
	for partial, want := range map[string]string{
		"t": "to=|tags.", "l": "labels=|lines[].", "au": "author.", "author.": "author.name=|author.born=", "lines[].s": "lines[].sku=",
		"state=": "state=open|state=in progress|state=7", "used=t": "used=true", "pay.by=": "pay.by=card|pay.by=cash",
		"title=": "", "title=@": "", "title@=a": "title@=a.json|title@=a.txt", "blob=@n": "blob=@n.txt",
	} {
		found := Complete(g, bindingOf(t, g, "create"), []string{"title=a", "labels=b"}, partial)
		found = slices.DeleteFunc(found, func(candidate string) bool { return !strings.HasPrefix(candidate, partial) })
		if got := strings.Join(found, "|"); got != want {
			t.Errorf("%s: got %s, want %s", partial, got, want)
		}
	}
}
