package model_test

import (
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

func TestBlocks(t *testing.T) {
	long := strings.Repeat("word ", 18) + "last"
	for text, want := range map[model.Text]string{
		"a\r\nb\rc\u2028d\n\n\n  e\t":                          "a/b/c/d | e",
		"N\x00U\u202eL\ufeff \xff":                             "NUL \ufffd",
		"Either:\n* one\n  more\n2) two":                       "Either: | -one/more | 2.two",
		"Run\n```sh\n\n  a\n\n    b\n\n```\nit":                "Run | code:a//  b | it",
		"```\nnever closed":                                    "code:never closed",
		model.Text(long + " next"):                             long + "/next",
		"<p>Use <code>a &lt; b</code></p><ul><li> <p>x</p>":    "Use `a < b` | -x",
		`<a href="https://a.test">docs</a>, Bearer <token>`:    "docs (https://a.test), Bearer <token>",
		"Send `<b>bold</b>` text":                              "Send `<b>bold</b>` text",
		"With no closing tag, <b> and &amp; stay as they are.": "With no closing tag, <b> and &amp; stay as they are.",
	} {
		var got []string
		for _, block := range text.Blocks() {
			if block.Code {
				block.Marker = "code:"
			}
			got = append(got, block.Marker+strings.Join(block.Lines, "/"))
		}
		if got := strings.Join(got, " | "); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestMarkdownStaysText(t *testing.T) {
	if got, want := model.Text("a|b\n# <img> [x](y)").Markdown(), `a\|b \# \<img\> \[x\](y)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPlainLinks(t *testing.T) {
	got := model.Text("a[0](x), [the docs](https://a.test), b](http://c)").PlainLinks()
	if want := model.Text("a[0](x), the docs (https://a.test), b](http://c)"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
