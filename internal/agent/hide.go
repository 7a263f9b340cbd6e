package agent

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func (g Guard) scanner(shapes ...int) *scanner {
	return &scanner{secrets: g.secrets, xml: g.rules.XML, plain: g.rules.XMLPlain, root: g.secrets.placeOf(g.rules.Holds, append(shapes, g.reached...)...)}
}

// HideResult hides the secrets in the result of one call, which may be nil.
func (g Guard) HideResult(result *tangram.Result) {
	if g.reveal || result == nil {
		return
	}
	g.HideHeader(result.Header)
	if result.Kind == tangram.KindEmpty {
		return
	}
	syntax := g.syntaxOf(result.Header).seeing(result.Body)
	if g.isAllSecret(result.Body) || syntax == unsearchable && result.Kind != tangram.KindJSON {
		result.Kind, result.Body = tangram.KindText, []byte(Marker)
		return
	}
	if result.Kind == tangram.KindJSON {
		result.Body = g.scanner(g.rules.Result).scan(nil, result.Body, true)
	} else if syntax != opaque {
		result.Body = g.scanner(g.rules.Result).scanWhole(result.Body, syntax)
	}
}

// HideHeader hides the secrets in the query of a response's Location.
func (g Guard) HideHeader(header http.Header) {
	if location := header.Get("Location"); location != "" && !g.reveal {
		header.Set("Location", string(g.scanner().scanWhole([]byte(location), xmlOrForm)))
	}
}

// HideItems hides the secrets in the items that were collected, which may be nil.
func (g Guard) HideItems(result *tangram.Result) {
	if !g.reveal && result != nil {
		result.Body = g.scanner(g.rules.Item).scan(nil, result.Body, true)
	}
}

// HidePayload returns the JSON of a webhook without the secrets that their names or values give away.
func (api *API) HidePayload(payload []byte) []byte {
	s := scanner{secrets: api.secrets()}
	return s.scan(nil, payload, true)
}

// notJSON is followed, in an error of the runtime, by the start of a body that cannot be searched.
const notJSON = "the response is not JSON: "

// HideError hides the secrets that err quotes or holds from a response. It changes err in place.
func (g Guard) HideError(err error) {
	base, ok := errtype.As[*tangram.Error](err)
	if g.reveal || !ok {
		return
	}
	hide := func(text []byte, typed bool) []byte {
		s := g.scanner(g.rules.Result)
		s.prose, s.typed = true, typed
		return s.scanWhole(text, xmlOrForm)
	}
	if answer, ok := errtype.As[*tangram.APIError](err); ok {
		answer.Body = hide(answer.Body, true)
	} else if _, ok := errtype.As[*tangram.DecodeError](err); !ok {
		return
	}
	if before, _, quotes := strings.Cut(base.Message, notJSON); quotes && (g.rules.Holds || g.rules.Marked) {
		base.Message = before + notJSON + Marker
	}
	base.Message = string(hide([]byte(base.Message), false))
}

// isAllSecret reports whether a body is the secret itself: it is declared as one or a read of one, and has no fields.
func (g Guard) isAllSecret(start []byte) bool {
	if (!g.rules.Holds || g.target.Action.Effect != ir.Stateless) && !g.isDeclaredSecret() {
		return false
	}
	start = bytes.TrimSpace(bytes.TrimPrefix(start, []byte("\ufeff")))
	return len(start) > 0 && !structured().Match(start)
}

func (g Guard) isDeclaredSecret() bool {
	root := g.secrets.placeOf(false, g.rules.Result)
	return root.isSecret()
}

var structured = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([{\[<:]|(data|event|id|retry):|(null|true|false)$)`)
})

// A syntax says how a body's fields can be found.
type syntax int

const (
	opaque       syntax = iota // a file, which is passed on as it is
	jsonLike                   // JSON, alone or in lines or events
	xmlOrForm                  // XML or a form, and any JSON in it
	unsearchable               // it has a secret that cannot be told from the rest, so all of it is hidden
)

// seeing corrects the label of JSON by the start of a body that is markup.
func (s syntax) seeing(start []byte) syntax {
	if s == jsonLike && bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \t\r\n"), []byte("<")) {
		return xmlOrForm
	}
	return s
}

func (g Guard) syntaxOf(header http.Header) syntax {
	mediaType, _, _ := strings.Cut(strings.ToLower(header.Get("Content-Type")), ";")
	switch {
	case strings.HasSuffix(mediaType, "/xml"), strings.HasSuffix(mediaType, "urlencoded"):
		return xmlOrForm
	case (g.target.Binding.ReadsXML() || g.rules.XML != nil) && mayBeXML().MatchString(mediaType):
		return xmlOrForm
	case strings.Contains(mediaType, "json"), mediaType == "text/event-stream", mediaType == "":
		return jsonLike
	case g.isDeclaredSecret(), (g.rules.Holds || g.rules.Marked) && unreadable().MatchString(mediaType):
		return unsearchable
	case g.rules.Holds:
		return xmlOrForm
	case mediaType == "text/plain" && g.expectsJSON():
		return jsonLike
	}
	return opaque
}

// mayBeXML matches the other labels that servers give to the XML that is expected of them.
var mayBeXML = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\+xml$|^text/(plain|html)$|/octet-stream$|^$`)
})

// ExpectsSecrets reports whether a success is known to hold something that g hides.
func (g Guard) ExpectsSecrets() bool { return !g.reveal && (g.rules.Holds || g.rules.Marked) }

func (g Guard) expectsJSON() bool {
	declared := g.target.Binding.Result
	return declared == nil || declared.Encoding == ir.JSON
}

// Each alternative of these captures a name and its value. The second kind may lie inside the first.
var (
	elementOrField = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`<([\w:.-]+)(?:\s[^<>]*)?>((?:\s*(?:<!\[CDATA\[(?s:.*?)(?:\]\]>|$)|[^<\s][^<]*))+)|(?:^|[?&\s])([\w.%-]+)=([^&\s"<>]+)`)
	})
	singleQuoted        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\s([\w:.-]+)='([^'<]+)`) })
	attributeOrFragment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\s([\w:.-]+)="([^"<]+)|#([\w.%-]+)=([^&\s"<>]+)`)
	})
)

// scanWhole also finds the elements and attributes of XML and the fields of a form, by their names alone.
func (s *scanner) scanWhole(text []byte, in syntax) []byte {
	text = s.scan(nil, text, true)
	if in != xmlOrForm {
		return text
	}
	return s.hideFields(s.hideFields(s.hideFields(text, singleQuoted()), elementOrField()), attributeOrFragment())
}

func (s *scanner) hideFields(text []byte, field *regexp.Regexp) []byte {
	var out []byte
	copied := 0
	for _, match := range field.FindAllSubmatchIndex(text, -1) {
		match = match[2:]
		if match[0] < 0 { // the second alternative
			match = match[4:]
		}
		if s.isSecretField(string(text[match[0]:match[1]])) && !bytes.HasPrefix(text[match[2]:], []byte("'"+Marker)) {
			out, copied = append(append(out, text[copied:match[2]]...), Marker...), match[3]
			s.hidden++
		}
	}
	return append(out, text[copied:]...)
}

func (s *scanner) isSecretField(name string) bool {
	kind, local := s.secrets.classify(name), strings.ToLower(name[strings.IndexByte(name, ':')+1:])
	isMarkup := strings.HasPrefix(name, "xml") || name == "version" || name == "encoding"
	return kind&isListed != 0 || kind&isOwned != 0 && s.root.owners > 0 ||
		slices.Contains(s.xml, local) || slices.Contains(s.xml, ir.AnyXMLName) && !isMarkup
}

// maxBuffered bounds what a Filter keeps in memory: one string, or a whole body that is not JSON.
const maxBuffered, maxDepth = 64 << 20, 10000

// ErrTooLarge is the failure of a Filter that would have to keep too much in memory.
var ErrTooLarge = errors.New("the response is too large or too deep to be checked for secrets; the operator can let it pass with --reveal")

// A Filter hides the secrets in a successful response as it is written.
type Filter struct {
	guard   Guard
	to      io.Writer
	syntax  syntax
	scanner *scanner
	whole   []byte // of a body that cannot be scanned in pieces
	buffers bool
	sniffs  bool // it is labelled as text or bytes, and its start will show whether it is the JSON that was expected
	started bool
	out     []byte
}

// Filter returns a writer that passes a body on to w. With typed, a secret that is not
// plain text is replaced by what a generated client can decode: base64, or null.
func (g Guard) Filter(w io.Writer, header http.Header, typed bool) *Filter {
	if g.reveal {
		return &Filter{to: w, scanner: new(scanner)}
	}
	f := &Filter{guard: g, to: w, scanner: g.scanner(g.rules.Result), syntax: g.syntaxOf(header)}
	label := strings.ToLower(header.Get("Content-Type"))
	f.sniffs = f.syntax == opaque && g.expectsJSON() && (strings.HasPrefix(label, "text/") || strings.Contains(label, "/octet-stream"))
	f.scanner.typed = typed
	return f
}

// Write implements [io.Writer].
func (f *Filter) Write(piece []byte) (int, error) {
	if start := bytes.TrimSpace(piece); f.sniffs && len(start) > 0 {
		f.sniffs = false
		if start[0] == '{' || start[0] == '[' {
			f.syntax = jsonLike
		}
	}
	if f.syntax == opaque {
		return f.to.Write(piece)
	}
	if !f.started && len(bytes.TrimSpace(piece)) > 0 {
		f.syntax = f.syntax.seeing(piece)
		f.started, f.buffers = true, f.syntax != jsonLike || f.guard.isAllSecret(piece)
	}
	if len(f.whole)+len(f.scanner.held)+len(f.scanner.unsent) > maxBuffered || len(f.scanner.open) > maxDepth {
		return 0, ErrTooLarge
	}
	if f.buffers {
		f.whole = append(f.whole, piece...)
		return len(piece), nil
	}
	f.out = f.scanner.scan(f.out[:0], piece, false)
	_, err := f.to.Write(f.out)
	return len(piece), err
}

// Close writes what was held back. It does not close the writer underneath.
func (f *Filter) Close() error {
	var rest []byte
	switch {
	case !f.buffers:
		rest = f.scanner.scan(nil, nil, true)
	case f.syntax != unsearchable && !f.guard.isAllSecret(f.whole):
		rest = f.scanner.scanWhole(f.whole, f.syntax)
	case f.syntax == jsonLike:
		rest, f.scanner.hidden = []byte(`"`+Marker+`"`), 1
	default:
		rest, f.scanner.hidden = []byte(Marker), 1
	}
	if len(rest) == 0 {
		return nil
	}
	_, err := f.to.Write(rest)
	return err
}
