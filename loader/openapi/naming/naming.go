// Package naming derives what a manifest would have said about the operations
// of a bare OpenAPI document: their resource and action names, and their effects.
package naming

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// An Operation is one method of one path.
type Operation struct {
	Method string     // upper case
	Path   string     // as the document writes it
	Node   *tree.Node // the operation object
}

// A Name is an action's name and its resource's.
type Name struct {
	Resource, Action string
	Formerly         string // the action's name in earlier releases, if that was another
	Inference               // holds if the operation declares no effect
}

// Assign returns a name for each operation, in order. The names differ even
// when resource and action are joined and letter case is ignored. Each depends
// only on its own operation and those it clashes with, in its name or in
// the word "collection", and never on their order.
func Assign(root *tree.Node, ops []Operation) []Name {
	renames := rootRenames(root)
	drafts := make([]*draft, len(ops))
	parallel.For(len(ops), func(i int) { drafts[i] = newDraft(ops[i], renames) })
	resolveClashes(drafts)
	sayAll(drafts)

	// "Webhooks" and "WebHooks" are one resource, so they get one spelling.
	names, spellings := make([]Name, len(ops)), map[string]string{}
	for i, d := range drafts {
		names[i] = Name{words.Pascal(d.resource), words.Pascal(d.action), d.formerly, d.inference}
		key := d.resourceKey
		if old, ok := spellings[key]; !ok || names[i].Resource < old {
			spellings[key] = names[i].Resource
		}
	}
	for i, d := range drafts {
		names[i].Resource = spellings[d.resourceKey]
	}
	return names
}

// fold joins words into a key that ignores letter case and word boundaries.
func fold(name []string) string {
	joined := strings.Join(name, "")
	for i := range len(joined) {
		if joined[i] >= utf8.RuneSelf { // where two small letters may share a capital
			return strings.ToLower(strings.ToUpper(joined))
		}
	}
	return strings.ToLower(joined)
}

const maxTitleWords = 3

var (
	isTitleFiller = wordSet(`a an and client definition description doc docs documentation for http json
		of official public reference rest restful sdk swagger the version`)
	// What follows one of these is a subtitle.
	endsTitle = wordSet("api apis openapi spec specification")
)

// DocumentName returns a short, lower-case, hyphenated ASCII name for the
// document with the given title. It starts with a letter.
func DocumentName(title string) string {
	var name []string
	fields := titleWords(title)
	for i, word := range fields {
		if len(name) == maxTitleWords || len(name) > 0 && endsTitle(word) {
			break
		}
		kindOfAPI := (word == "web" || word == "open") && i+1 < len(fields) && fields[i+1] == "api"
		if !kindOfAPI && !endsTitle(word) && !isTitleFiller(word) && !isVersion(word) {
			name = append(name, word)
		}
	}
	joined := strings.Join(name, "-")
	if joined == "" || joined[0] < 'a' {
		return strings.TrimSuffix("api-"+joined, "-")
	}
	return joined
}

// titleWords splits at punctuation only, so that "GitHub" stays one word, and
// drops accents and possessives.
func titleWords(title string) []string {
	plain := strings.Map(func(c rune) rune {
		if unicode.Is(unicode.Mn, c) {
			return -1
		}
		return unicode.ToLower(c)
	}, norm.NFKD.String(title))
	plain = strings.NewReplacer("'s ", " ", "’s ", " ", "ß", "ss").Replace(plain)
	return strings.FieldsFunc(plain, func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') })
}

// declaredResource returns the resource that an extension gives an operation.
func declaredResource(op *tree.Node) []string {
	return declared(op, "x-tangram-resource", "x-speakeasy-group", "x-fern-sdk-group-name",
		"x-sdk-resource", "x-sdk-group", "x-sdk-group-name")
}

// declaredAction returns the action that an extension gives an operation.
func declaredAction(op *tree.Node, renames []rename) []string {
	name := declared(op, "x-tangram-action", "x-speakeasy-name-override", "x-fern-sdk-method-name",
		"x-ms-client-name", "x-sdk-method-name", "x-codegen-method-name", "x-operation-name", "x-methodName")
	if len(name) > 0 {
		return name
	}
	id := op.Get("operationId").Str()
	for _, r := range renames {
		if id != "" && r.id.MatchString(id) {
			return r.action
		}
	}
	return nil
}

// declared returns the words of the first key that has any. A list, which is
// how Fern nests groups, is joined.
func declared(op *tree.Node, keys ...string) []string {
	for _, key := range keys {
		value := op.Get(key)
		if value == nil {
			continue
		}
		name := words.Split(value.Str())
		for item := range value.Elements() {
			name = append(name, words.Split(item.Str())...)
		}
		if len(name) > 0 {
			return name
		}
	}
	return nil
}

// A rename gives one action name to the operations whose ids match.
type rename struct {
	id     *regexp.Regexp
	action []string
}

// rootRenames reads Speakeasy's document-wide overrides.
func rootRenames(root *tree.Node) []rename {
	var renames []rename
	for rule := range root.Get("x-speakeasy-name-override").Elements() {
		pattern, action := rule.Get("operationId").Str(), declared(rule, "methodNameOverride")
		if id, err := regexp.Compile(pattern); err == nil && pattern != "" && len(action) > 0 {
			renames = append(renames, rename{id, action})
		}
	}
	return renames
}
