package agent

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// Check refuses a call that would mint a secret nobody can see, change the request's
// method, or write a marker over a secret. It leaves any other fault to validation.
func (g Guard) Check(input json.RawMessage) *Refusal {
	if g.rules.Mints && !g.reveal {
		return g.refuse(tangram.CodePolicyDenied, "it makes a credential, which would be hidden and so lost; the operator must allow it and name it with --reveal")
	}
	if len(input) <= len("{}") {
		return nil
	}
	members := parseInput(input)
	if place := g.findOverride(members); place != "" {
		return g.refuse(tangram.CodeInvalidInput, "%s could make the server take the request for another method; leave it out, and call the action that has that method", place)
	}
	if g.target.Action.Effect == ir.Stateless {
		return nil
	}
	if place := findMarker(members, "$"); place != "" {
		return g.refuse(tangram.CodeInvalidInput, "%s holds the marker of a secret that was hidden, and would overwrite the secret; leave that field out", place)
	}
	return nil
}

// CheckFiles refuses text in the place of a file, unless it can only be the file's content.
// A model that means a file often gives its name or its base64, and the server would store that.
func (g Guard) CheckFiles(input json.RawMessage) *Refusal {
	if len(g.rules.Files) == 0 {
		return nil
	}
	members := parseInput(input)
	for _, path := range g.rules.Files {
		if misnamesFile(members, path) {
			return g.refuse(tangram.CodeInvalidInput, `$.%s takes a file, and this text would be stored as its content; give {"file": NAME} for one in the operator's folder for files`, path)
		}
	}
	return nil
}

func parseInput(input json.RawMessage) (members map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(bytes.TrimSpace(input), []byte("\ufeff"))))
	decoder.UseNumber()
	_ = decoder.Decode(&members) // validation reports what is not an object
	return members
}

// overrideName matches what frameworks read as the method. PHP takes a dot for an underscore.
var overrideName = regexp.MustCompile(`(?i)^ *([_.]method|\$httpmethod|x-http-method(-override)?|x-method-override)(\[|$)`)

// findOverride returns the place of a name that would reach the top of the query, the headers or the body.
func (g Guard) findOverride(members map[string]any) string {
	b := g.target.Binding
	for _, name := range slices.Sorted(maps.Keys(members)) {
		in, value := b.Input(name), members[name]
		if in == nil && name == "body" {
			in = &ir.Input{In: ir.InBody}
		}
		if in == nil || in.In == ir.InPath || value == nil {
			continue
		}
		if text, _ := value.(string); overrideName.MatchString(in.Wire) && !strings.EqualFold(text, b.Method) {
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
	if i := slices.IndexFunc(names, overrideName.MatchString); i >= 0 {
		return names[i]
	}
	return ""
}

var (
	formName = regexp.MustCompile(`(?:^|[&;?])([^&;=?]{1,80})=`)
	partName = regexp.MustCompile(`(?i)form-data; *name="?([^";\r\n]{1,80})`)
)

// namesInText returns the fields of a body that was given as the text of JSON, a form or parts.
func namesInText(text string) []string {
	names := slices.Sorted(maps.Keys(parseInput([]byte(text))))
	for _, match := range slices.Concat(formName.FindAllStringSubmatch(text, -1), partName.FindAllStringSubmatch(text, -1)) {
		if name, err := url.QueryUnescape(match[1]); err == nil {
			names = append(names, name)
		}
	}
	return names
}

// sentMarker matches a marker as a whole value, or where hiding puts one inside a text.
var sentMarker = regexp.MustCompile(`^(\[hidden\]|\[redacted\]|` + markerBase64 + `)$|":\s*"\[hidden\]"|:\[hidden\]@|>\[hidden\]</`)

func findMarker(value any, place string) string {
	switch value := value.(type) {
	case string:
		if sentMarker.MatchString(value) {
			return place
		}
	case []any:
		for i, item := range value {
			if found := findMarker(item, place+"["+strconv.Itoa(i)+"]"); found != "" {
				return found
			}
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if found := findMarker(value[name], place+"."+name); found != "" {
				return found
			}
		}
	}
	return ""
}

func misnamesFile(value any, path ir.Path) bool {
	switch value := value.(type) {
	case string:
		return len(path) == 0 && notContent.MatchString(value)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return misnamesFile(item, path) })
	case map[string]any:
		return len(path) > 0 && misnamesFile(value[path[0]], path[1:])
	}
	return false
}

// notContent matches one word or URL, a line that is a path or ends in an extension, and lines of base64.
var notContent = regexp.MustCompile(`^(?:[^\s{\[<]\S*|[^\n]*\.[A-Za-z0-9]{1,5}|(?:[~.]*/|[A-Za-z]:\\)[^\n]*|(?:data:\S*,)?[\w+/-]{16}[\w+/=\r\n-]*)$`)
