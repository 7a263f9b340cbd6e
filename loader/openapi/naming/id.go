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

var isArticle = oneOf("a an the")

func parseID(op Operation, r *route) operationID {
	text := strings.TrimSpace(op.Node.Get("operationId").Str())
	method := strings.ToLower(op.Method)
	if isOpaque(text) || restates(words.Split(text), method, r) {
		return operationID{}
	}
	parts := splitID(trimFramework(text, op), method)
	var id operationID
	for _, part := range parts[:len(parts)-1] {
		if group := groupWords(part); len(group) > 0 {
			id.groups = append(id.groups, group)
		}
	}
	id.words = words.Split(last(parts))
	if len(id.words) > 2 && id.words[0] == "post" && (id.words[1] == "get" || id.words[1] == "create") {
		id.words = id.words[1:] // "post-getOnboardingUrl"
	}
	if len(id.words) > 2 && isArticle(id.words[1]) && strings.ContainsAny(text, " -_") {
		id.words = slices.Delete(id.words, 1, 2)
	}
	return id
}

// isOpaque recognizes a UUID, a hash or a number.
func isOpaque(id string) bool {
	if !strings.ContainsFunc(id, unicode.IsLetter) {
		return true
	}
	return len(id) >= 12 && strings.Trim(id, "0123456789abcdefABCDEF-") == "" && strings.ContainsAny(id, "0123456789")
}

var isGlue = oneOf("api apis rest by id and json format")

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
	literals := r.literals()
	known := slices.Concat(literals, r.version, slices.Concat(r.params...))
	return covers(id, literals, func(string) bool { return false }) && covers(known, id, isGlue)
}

// covers reports whether each wanted word is in have, in either number, or is excused.
func covers(have, wanted []string, excused func(string) bool) bool {
	stems := make(map[string]bool, len(have))
	for _, word := range have {
		stems[singular(word)] = true
	}
	return !slices.ContainsFunc(wanted, func(word string) bool { return !stems[singular(word)] && !excused(word) })
}

// trimFramework removes what frameworks add to keep ids distinct.
func trimFramework(id string, op Operation) string {
	// FastAPI: "list_items" + "_api_v1_items_" + "_get".
	path := strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return c
		}
		return '_'
	}, op.Path)
	if name, ok := strings.CutSuffix(id, path+"_"+strings.ToLower(op.Method)); ok {
		return name
	}
	// AWS: "GET_RunInstances".
	if name, ok := strings.CutPrefix(id, op.Method+"_"); ok && startsUpper(name) {
		return name
	}
	// Spring: "addPetUsingPOST_1" and "findAll_2".
	if name, count, _ := strings.Cut(id, "_"); isOpaque(count) && len(count) <= 2 && name != strings.ToLower(name) {
		id = name
	}
	return strings.TrimSuffix(id, "Using"+op.Method)
}

// splitID cuts a qualified id into its groups and, last, its own name.
func splitID(id, method string) []string {
	parts := strings.FieldsFunc(id, func(c rune) bool { return strings.ContainsRune("./:#", c) })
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

var isGroupSuffix = oneOf("api apis controller")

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
	if n := len(name); n > 0 && isGroupSuffix(name[n-1]) {
		name = name[:n-1]
	}
	if len(name) == 1 && name[0] == "default" {
		return nil
	}
	return name
}
