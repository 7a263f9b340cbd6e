package naming

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/ir/words"
)

// An operationID is an id without what a framework added to it.
type operationID struct {
	groups [][]string // "drive" and "files" in "drive.files.list"
	words  []string   // empty if the id says nothing that method and path do not
}

var isArticle = wordSet("a an the")

func parseID(op Operation, r *route) operationID {
	method := methodWord(op.Method)
	text := trimFramework(op)
	parts := splitID(text, method)
	var id operationID
	for _, part := range parts[:len(parts)-1] {
		if group := groupWords(part); len(group) > 0 {
			id.groups = append(id.groups, group)
		}
	}
	id.words = ownWords(last(parts), op.Method)
	// A short name in a group was chosen, even if the path has the same words.
	chosen := len(parts) > 2 || len(parts) == 2 && len(id.words) == 1
	if !chosen && restates(words.Split(text), method, r) {
		id.words = nil
	}
	return id
}

// ownWords returns the words of an id's last part, in the order of a sentence.
func ownWords(text, method string) []string {
	name, lower := words.Split(text), strings.ToLower(method)
	n := len(name)
	switch {
	case n > 2 && name[0] == "post" && (name[1] == "get" || name[1] == "create"):
		return name[1:] // "post-getOnboardingUrl"
	case n > 1 && !isVerb(name[0]) && (strings.HasSuffix(text, "_"+lower) || strings.HasSuffix(text, method)):
		return slices.Concat(name[n-1:], name[:n-1]) // "auth_key_put"
	case strings.ContainsAny(text, " -_"):
		return trimArticles(name)
	}
	return name
}

// trimArticles shortens "add a label to an issue", and leaves "get plan a".
func trimArticles(name []string) []string {
	var kept []string
	for i, word := range name {
		if !isArticle(word) || i == 0 || i == len(name)-1 || i > 1 && !isPreposition(name[i-1]) {
			kept = append(kept, word)
		}
	}
	return kept
}

// writtenID returns the operation's id, unless it holds no words.
func (op Operation) writtenID() string {
	if id := strings.TrimSpace(op.Node.Get("operationId").Str()); !isOpaque(id) {
		return id
	}
	return ""
}

// isOpaque recognizes a UUID, a hash or a number.
func isOpaque(id string) bool {
	if !strings.ContainsFunc(id, unicode.IsLetter) {
		return true
	}
	return len(id) >= 12 && strings.Trim(id, "0123456789abcdefABCDEF-") == "" && strings.ContainsAny(id, "0123456789")
}

var isConnective = wordSet("api apis rest by id and json format")

// restates reports whether an id is only the method and the path over again,
// as "PostPaymentIntentsIntent" and "users_id_get" are.
func restates(id []string, method string, r *route) bool {
	switch method {
	case first(id):
		id = id[1:]
	case last(id):
		id = id[:len(id)-1]
	default:
		return false
	}
	if r.isCollection() && !slices.Contains(id, last(r.end().words)) {
		return false // "getUser" on "/users" knows that it returns one
	}
	path := literals(r.segments)
	known := slices.Concat(path, r.version, slices.Concat(r.params...))
	return covers(id, path, func(string) bool { return false }) && covers(known, id, isConnective)
}

// covers reports whether each wanted word is in have, in either number, or is excused.
func covers(have, wanted []string, ignored func(string) bool) bool {
	stems := make(map[string]bool, len(have))
	for _, word := range have {
		stems[singular(word)] = true
	}
	return !slices.ContainsFunc(wanted, func(word string) bool { return !stems[singular(word)] && !ignored(word) })
}

// trimFramework removes what frameworks add to keep ids distinct.
func trimFramework(op Operation) string {
	id := op.writtenID()
	// FastAPI: "list_items" + "_api_v1_items_" + "_get".
	if rest, ok := strings.CutSuffix(id, "_"+strings.ToLower(op.Method)); ok {
		if name, ok := strings.CutSuffix(rest, underscored(op.Path)); ok {
			return name
		}
	}
	// The whole path in front: "put-/events/{id}_replace".
	if len(op.Path) > 1 && strings.Contains(id, "-/") && strings.HasPrefix(id, strings.ToLower(op.Method)+"-/") {
		if _, name, ok := strings.Cut(id, op.Path+"_"); ok {
			return name
		}
	}
	// AWS: "GET_RunInstances", but not "GET_Invoice".
	if name, ok := strings.CutPrefix(id, op.Method+"_"); ok &&
		(strings.HasSuffix(op.Path, "="+name) || isOnlyVerb(first(words.Split(name)))) {
		return name
	}
	// Spring and Django: "addPetUsingPOST_1", "findAll_2", "users_list_2".
	if i := strings.LastIndexByte(id, '_'); i > 0 && i >= len(id)-3 && isOpaque(id[i:]) {
		if name := strings.TrimRight(id[:i], "_"); !strings.Contains(name, "_") && name != strings.ToLower(name) || isCRUD(last(words.Split(name))) {
			id = name
		}
	}
	return strings.TrimSuffix(id, "Using"+op.Method)
}

func underscored(path string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return c
		}
		return '_'
	}, path)
}

// splitID cuts a qualified id into its groups and, last, its own name.
func splitID(id, method string) []string {
	parts := strings.FieldsFunc(id, func(c rune) bool { return c == '.' || c == '/' || c == ':' || c == '#' })
	if len(parts) == 1 && startsUpper(id) {
		// AutoRest's "WebApps_Get" and NestJS's "CatsController_findAll".
		group, name, _ := strings.Cut(id, "_")
		if startsUpper(name) && !isCRUD(strings.ToLower(group)) || name != "" && strings.HasSuffix(group, "Controller") {
			parts = []string{group, name}
		}
	}
	if len(parts) < 2 || strings.ContainsAny(id, " {") || first(words.Split(parts[0])) == method ||
		!unicode.IsLetter([]rune(last(parts))[0]) {
		return []string{id}
	}
	return parts
}

func startsUpper(text string) bool { return strings.IndexFunc(text, unicode.IsUpper) == 0 }

var isGroupSuffix = wordSet("api apis controller")

// groupWords returns the words of a tag or an id's group that name a resource:
// "pet" for "pet-controller", and none for "default" or "Version 3".
func groupWords(text string) []string {
	name := words.Split(text)
	if len(name) > 1 && name[0] == "version" && isVersion(name[1]) {
		name = name[1:]
	}
	for len(name) > 0 && isVersion(name[0]) {
		name = name[1:]
	}
	if n := len(name); n > 1 && isGroupSuffix(name[n-1]) {
		name = name[:n-1]
	}
	if len(name) == 1 && name[0] == "default" {
		return nil
	}
	return name
}
