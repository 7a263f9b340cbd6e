package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Guard applies a grant to one call: to its input, to the other actions that
// it could reach, and to what comes back.
type Guard struct {
	target  Target
	secrets *secrets
	rules   ir.Guard
	reveal  bool
	reached []int // the shapes of other actions that the call may reach
}

// NoGuard hides nothing. It is for a person's own call, and for what has been hidden already.
var NoGuard = Guard{reveal: true}

// Guard returns the guard of a call of t.
func (t Target) Guard() Guard {
	secrets := t.secrets()
	return Guard{target: t, secrets: secrets, rules: secrets.Bindings[t.Key()], reveal: t.Grant.Reveals(t.Target)}
}

// RawGuard returns the guard of a raw request that may be a call of any of the reached actions.
// It hides what each of them would.
func (t Target) RawGuard(reached []ir.Target) Guard {
	g := t.Guard()
	g.reveal = len(reached) > 0
	for _, other := range reached {
		if !t.Grant.Reveals(other) {
			g = g.Reaching(other)
			g.reveal = false
		}
	}
	return g
}

// Reaching returns a guard that also hides what a call of other would.
func (g Guard) Reaching(other ir.Target) Guard {
	theirs := g.secrets.Bindings[other.Key()]
	g.rules.Holds, g.rules.Mints = g.rules.Holds || theirs.Holds, g.rules.Mints || theirs.Mints
	g.rules.Marked, g.rules.XML = g.rules.Marked || theirs.Marked, slices.Concat(g.rules.XML, theirs.XML)
	g.reached = append(slices.Clip(g.reached), theirs.Result)
	return g
}

// MayReach reports whether the call may end at another action, through its arguments, a link
// or a redirect, if the grant allows that action. A read may not become a mutation, and no
// secret that the other action would hide may come back.
func (g Guard) MayReach(other ir.Target) bool {
	if g.target.Action.Effect == ir.Stateless && other.Action.Effect != ir.Stateless {
		return false
	}
	theirs := g.secrets.Bindings[other.Key()]
	hidesResult := theirs.Result == 0 || theirs.Result == g.rules.Result || slices.Contains(g.reached, theirs.Result)
	hidesResult = hidesResult && !slices.ContainsFunc(theirs.XML, func(name string) bool { return !slices.Contains(g.rules.XML, name) })
	hidesNothing := theirs.Result == 0 && !theirs.Holds
	return hidesNothing || g.target.Grant.Reveals(other) || !g.reveal && hidesResult && (g.rules.Holds || !theirs.Holds)
}

// DecideReached returns what becomes of the call if it could end at another action.
func (g Guard) DecideReached(other ir.Target) ir.Decision {
	if !g.MayReach(other) {
		return ir.Denied
	}
	return g.target.Grant.Decide(other)
}

// A Request is what [Guard.Check] looks at.
type Request struct {
	Input   json.RawMessage
	Accept  string // the header, if the caller chose it
	Model   bool   // a model wrote the input, and not a program
	Uploads fs.FS  // where the files that the input names can be read, or nil
}

// Check refuses a call that would mint a secret nobody can see, change the request's method,
// overwrite a secret, or bring one back unhidden. It leaves any other fault to validation.
func (g Guard) Check(r Request) *Error {
	if g.rules.Mints && !g.reveal {
		return g.refuse(tangram.CodePolicyDenied, "it makes a credential, which would be hidden and so lost; the operator must allow it and name it with --reveal")
	}
	if refusal := g.checkInput(r); refusal != nil {
		return refusal
	}
	declared := g.target.Binding.Result
	hasSecrets := !g.reveal && (g.rules.Result != 0 || len(g.reached) > 0)
	if hasSecrets && r.Accept != "" && (declared == nil || r.Accept != declared.Accept) && unreadable().MatchString(r.Accept) {
		return g.refuse(tangram.CodePolicyDenied, "secrets cannot be hidden in that format; ask for JSON, or have the operator grant the action with --reveal")
	}
	return nil
}

// unreadable matches the formats that hold the same fields as JSON, where no Filter finds them.
var unreadable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)yaml|yml|toml|csv|tab-separated|proto|msgpack|cbor|bson|smile`)
})

func (g Guard) checkInput(r Request) *Error {
	if len(r.Input) <= len("{}") {
		return nil
	}
	input := parseInput(r.Input)
	if place := findOverride(g.target.Binding, input); place != "" {
		return g.refuse(tangram.CodeInvalidInput, "%s could make the server take the request for another method; leave it out, and call the action that has that method", place)
	}
	return g.checkValue(input, "$", nil, r)
}

// checkValue looks at a value of the input and all that is in it. Keys lead to it, through any lists.
func (g Guard) checkValue(value any, place string, keys ir.Path, r Request) (refusal *Error) {
	const invalid, overwrites = tangram.CodeInvalidInput, "holds the marker of a secret that was hidden, and would overwrite the secret"
	mutates := g.target.Action.Effect != ir.Stateless
	switch value := value.(type) {
	case nil:
		if mutates && !r.Model && !g.reveal && g.hidesAsNull(keys) {
			return g.refuse(invalid, "%s is null, as a hidden secret is for a typed client, and would clear the secret; leave that field out, or have the operator grant the action with --reveal", place)
		}
	case string:
		if mutates && sentMarker().MatchString(value) {
			return g.refuse(invalid, "%s %s; leave that field out", place, overwrites)
		}
		// A model that means a file often gives its name or its base64. A program sends text on purpose.
		if r.Model && g.takesFile(keys) && notContent().MatchString(strings.TrimSpace(value)) {
			return g.refuse(invalid, `$.%s takes a file, and this text would be stored as its content; give {"file": NAME} for one in the operator's folder for files`, keys)
		}
		if r.Model && g.isTextBody(keys) && isFile(r.Uploads, path.Clean(strings.TrimSpace(value))) {
			return g.refuse(invalid, `%s is the name of a file, and would be sent in the place of its content; give {"file": NAME}`, place)
		}
	case []any:
		for i := 0; i < len(value) && refusal == nil; i++ {
			refusal = g.checkValue(value[i], place+"["+strconv.Itoa(i)+"]", keys, r)
		}
	case map[string]any:
		if name, ok := value["file"].(string); ok && g.target.Binding.Body != nil && holdsMarker(r.Uploads, path.Clean(name)) {
			return g.refuse(invalid, "the file %s %s; leave those fields out of it", name, overwrites)
		}
		if r.Model && g.isStrayFile(value, keys) {
			return g.refuse(invalid, "$.%s is not declared as a file, so only the file's name would be sent; the operator can give it format: binary with an overlay", keys)
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			refusal = cmp.Or(refusal, g.checkValue(value[name], place+"."+name, append(keys, name), r))
		}
	}
	return refusal
}

func (g Guard) takesFile(keys ir.Path) bool {
	return slices.ContainsFunc(g.rules.Files, func(file ir.Path) bool { return slices.Equal(file, keys) })
}

// isTextBody reports whether keys lead to the whole of a body in a format of text. Plain text may well be a name.
func (g Guard) isTextBody(keys ir.Path) bool {
	b := g.target.Binding
	if b.Body == nil || b.Body.Encoding != ir.Text || strings.HasPrefix(b.Body.ContentType, "text/plain") || len(keys) != 1 {
		return false
	}
	in := b.Input(keys[0])
	return in == nil || in.In == ir.InBody
}

// isStrayFile reports whether a value is {"file": NAME} in a part of a multipart body that takes no file.
func (g Guard) isStrayFile(value map[string]any, keys ir.Path) bool {
	body := g.target.Binding.Body
	_, isNamed := value["file"].(string)
	isReference := isNamed && (len(value) == 1 || len(value) == 2 && value["contentType"] != nil)
	isPart := len(keys) > 1 || len(keys) == 1 && keys[0] != "body"
	return isReference && isPart && body != nil && body.Encoding == ir.Multipart && !g.takesFile(keys) && !g.takesFile(append(slices.Clip(keys), "file"))
}

// hidesAsNull reports whether a place in the input is in or under a secret that a [Filter] replaces by null.
func (g Guard) hidesAsNull(keys ir.Path) bool {
	b, view := g.target.Binding, describe.View{Graph: g.target.Graph}
	s := describe.Input(b)
	if b.Body != nil && b.Body.Schema != nil { // it may be given whole
		s.Properties = append(s.Properties, ir.Property{Name: "body", Schema: b.Body.Schema})
	}
	return slices.ContainsFunc(keys, func(key string) bool {
		s = view.Property(s, key)
		return s != nil && view.Graph.MarkOf(s) == ir.SecretOther
	})
}

func (g Guard) refuse(code, format string, args ...any) *Error {
	return NotSent(g.target.Target, code, format, args...)
}

func parseInput(input json.RawMessage) (members map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(bytes.TrimSpace(input), []byte("\ufeff"))))
	decoder.UseNumber()
	_ = decoder.Decode(&members) // validation reports what is not an object
	return members
}

// findOverride returns the place of a name that would reach the top of the query, the headers or the body.
func findOverride(b *ir.Binding, members map[string]any) string {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		in, value := b.Input(name), members[name]
		if in == nil && name == "body" {
			in = &ir.Input{In: ir.InBody}
		}
		if in == nil || in.In == ir.InPath || value == nil {
			continue
		}
		if text, _ := value.(string); tangram.IsMethodOverride(in.Wire) && !strings.EqualFold(text, b.Method) {
			return "$." + name
		}
		if inner := overrideIn(b, in, value); inner != "" {
			return "$." + name + "." + inner
		}
	}
	return ""
}

// overrideIn looks into the inputs whose own members become fields of the request.
func overrideIn(b *ir.Binding, in *ir.Input, value any) string {
	whole := in.In == ir.InBody || in.In == ir.InQueryString
	spread := in.In == ir.InQuery && in.Explode && in.Style != "deepObject" || in.In == ir.InField && b.Body.Encoding != ir.JSON
	var names []string
	switch value := value.(type) {
	case map[string]any:
		if whole || spread {
			names = slices.Sorted(maps.Keys(value))
		}
	case string:
		if whole {
			names = namesInText(value)
		}
	}
	if i := slices.IndexFunc(names, tangram.IsMethodOverride); i >= 0 {
		return names[i]
	}
	return ""
}

var (
	formName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[&;?])([^&;=?]{1,80})=`) })
	partName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)form-data; *name="?([^";\r\n]{1,80})`)
	})
)

// namesInText returns the fields of a body that was given as the text of JSON, a form or parts.
func namesInText(text string) []string {
	names := slices.Sorted(maps.Keys(parseInput([]byte(text))))
	for _, match := range slices.Concat(formName().FindAllStringSubmatch(text, -1), partName().FindAllStringSubmatch(text, -1)) {
		if name, err := url.QueryUnescape(match[1]); err == nil {
			names = append(names, name)
		}
	}
	return names
}

// sentMarker matches a marker as a whole value, or where hiding puts one inside a text.
var sentMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\[hidden\]|\[redacted\]|` + MarkerBase64 + `)$|":\s*"\[hidden\]"|:\[hidden\]@|>\[hidden\]</|="\[hidden\]"|(?:^|[?&#"]|; ?)[\w.%-]+=\[hidden\]`)
})

// notContent matches one word or URL, a line that is a path or ends in an extension, and lines of base64.
var notContent = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[^\s{\[<]\S*|[^\n]*\.[A-Za-z0-9]{1,5}|(?:[~.]*/|[A-Za-z]:\\)[^\n]*|(?:data:\S*,)?[\w+/-]{16}[\w+/=\r\n-]*)$`)
})

// isFile reports whether a folder, which may be nil, has a regular file of this name.
func isFile(folder fs.FS, name string) bool {
	if folder == nil {
		return false
	}
	info, err := fs.Stat(folder, name)
	return err == nil && info.Mode().IsRegular()
}

// holdsMarker reads only a regular file that starts as JSON or XML does. The call reports one that cannot be read.
func holdsMarker(folder fs.FS, name string) bool {
	if !isFile(folder, name) {
		return false
	}
	file, err := folder.Open(name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 64))
	if trimmed := bytes.TrimSpace(start); len(trimmed) == 0 || !bytes.ContainsAny(trimmed[:1], "{[<") {
		return false
	}
	text, _ := io.ReadAll(io.MultiReader(bytes.NewReader(start), io.LimitReader(file, maxBuffered)))
	return bytes.Contains(text, []byte(Marker)) && sentMarker().Match(text)
}
