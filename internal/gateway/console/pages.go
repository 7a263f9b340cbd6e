package console

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

//go:embed web
var files embed.FS

func parseTemplates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"json": indented, "sentence": sentence, "count": count, "number": number, "effect": effectOf, "outcome": outcomeOf, "shorten": describe.Shorten, "label": label,
		"quote":  func(value any) string { return string(ir.Marshal(value)) },
		"within": func(p page, data any) page { return page{p.Title, p.Who, data} },
		"iso":    func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"utc":    func(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" },
		"words":  func(name string) string { return strings.ReplaceAll(name, "_", " ") },
	}).ParseFS(files, "web/*.html"))
}

// A page is what a template is given.
type page struct {
	Title string
	Who   person
	Data  any
}

// render spells out every invisible character of the finished page, so that no template can forget to.
func (c *Console) render(r *request, status int, name string, data any) error {
	var html strings.Builder
	if err := c.templates.ExecuteTemplate(&html, name, data); err != nil {
		return err
	}
	r.write(status, "text/html; charset=utf-8", describe.EscapeInvisible(html.String()))
	return nil
}

// notice answers with a page of one sentence.
func (c *Console) notice(r *request, status int, title, text string) {
	if err := c.render(r, status, "notice", page{title, r.who, text}); err != nil {
		http.Error(r.w, title, status)
	}
}

// file serves one of the embedded files.
func file(name, contentType string) func(*request) error {
	return func(r *request) error {
		content, err := files.ReadFile("web/" + name)
		if err == nil {
			r.write(http.StatusOK, contentType, string(content))
		}
		return err
	}
}

// indented shows a value as JSON, so that none can pass for our own words. One
// that is large or deep stays on one line, since indenting could multiply its size.
func indented(value json.RawMessage) string {
	const maxBytes, maxGrowth = 8 << 10, 4
	var text bytes.Buffer
	if value = respelled(value); len(value) > maxBytes || json.Indent(&text, value, "", "  ") != nil || text.Len() > maxGrowth*len(value) {
		return string(value)
	}
	return text.String()
}

var jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })

// respelled undoes the needless escapes in a value's strings, such as \u00e9, which many servers write.
func respelled(value json.RawMessage) json.RawMessage {
	if !bytes.Contains(value, []byte(`\u`)) && !bytes.Contains(value, []byte(`\/`)) {
		return value
	}
	return jsonString().ReplaceAllFunc(value, func(written []byte) []byte {
		var text string
		if json.Unmarshal(written, &text) != nil || strings.ContainsRune(text, utf8.RuneError) { // half a surrogate pair would be lost
			return written
		}
		return ir.Marshal(text)
	})
}

// label quotes a name that is not plainly one.
func label(name string) string {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.$@-", r)
	}
	if name == "" || strings.ContainsFunc(name, odd) {
		return string(ir.Marshal(name))
	}
	return name
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%s %ss", number(n), noun)
}

// number groups the digits of a count.
func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// A badge is a few words, with the class of their colour.
type badge struct{ Text, Tone string }

func effectOf(effect ir.Effect) badge {
	switch effect {
	case ir.Stateless:
		return badge{"Reads", ""}
	case ir.Irreversible:
		return badge{"Irreversible", "bad"}
	}
	return badge{string(effect), "warn"}
}
