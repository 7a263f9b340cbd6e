package naming

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// maxResourceParts bounds how many path segments or id groups are joined into
// a resource's name. Deeper ones go into the action's.
const maxResourceParts = 3

// A draft is the name that an operation would have if it were alone.
type draft struct {
	Operation
	route     route
	id        operationID
	inference Inference

	resource, action []string
	resourceKey      string   // the resource, folded
	fullAction       []string // the action with the resource's words left in
	declared         bool     // an extension gave the action
	final            bool
	collectionAt     int    // where byCollection put its word in the action, or 0
	formerly         string // see Name.Formerly
}

func newDraft(op Operation, renames []rename) *draft {
	d := derive(op)
	d.inference = d.infer()
	if resource := declaredResource(op.Node); resource != nil {
		d.nameWithin(resource, nil)
	}
	if action := declaredAction(op.Node, renames); action != nil {
		d.action, d.fullAction, d.declared = action, action, true
	}
	d.resourceKey = fold(d.resource)
	return d
}

// derive names an operation from its tags, id and path.
func derive(op Operation) *draft {
	d := &draft{Operation: op, route: parseRoute(op.Path)}
	d.id = parseID(op, &d.route)
	tag := firstTag(op.Node)
	if groups := d.resourceGroups(tag); len(groups) > 0 {
		n := min(len(groups), maxResourceParts)
		d.nameWithin(slices.Concat(groups[:n]...), slices.Concat(groups[n:]...))
	} else if tag != nil {
		d.nameWithin(tag, nil)
	} else if resource := d.route.resource(); resource != nil {
		d.nameWithin(resource, nil)
	} else {
		d.nameWithin([]string{"api"}, nil)
	}
	return d
}

func firstTag(op *tree.Node) []string {
	for tag := range op.Get("tags").Elements() {
		if name := groupWords(tag.Str()); len(name) > 1 || len(name) == 1 && !isAPIPrefix(name[0]) {
			return name
		}
	}
	return nil
}

var isModule = wordSet("api app controllers endpoints handlers main routes server views")

// resourceGroups returns the groups of a qualified id that name its resource.
// They start at the one that the tag or the path confirms; any before it name
// a service or a module.
func (d *draft) resourceGroups(tag []string) [][]string {
	groups := slices.CompactFunc(slices.Clone(d.id.groups), slices.Equal)
	if len(groups) == 0 {
		return nil
	}
	tagStem := stem(tag)
	if i := slices.IndexFunc(groups, func(g []string) bool { return stem(g) == tagStem }); i >= 0 {
		groups[i] = tag
		return groups[i:]
	}
	path := literals(d.route.segments[d.route.mount:])
	if i := slices.IndexFunc(groups, func(g []string) bool { return mentions(path, g) || mentions(path, g[len(g)-1:]) }); i >= 0 {
		return groups[i:]
	}
	if tag == nil && !isModule(last(groups[len(groups)-1])) {
		return groups[len(groups)-1:]
	}
	return nil
}

// nameWithin names the operation as an action of resource, or of something
// nested in it.
func (d *draft) nameWithin(resource, nested []string) {
	d.resource = resource
	name := d.id.words
	// An id that only repeats the resource adds nothing to the path.
	if prefixLen(name, resource) == len(name) && !isVerb(first(name)) {
		d.action = d.actionFromPath()
		d.fullAction = d.action
		return
	}
	rest := trimLeading(name, resource)
	name = d.verbFirst(rest, len(rest) < len(name))
	d.fullAction = slices.Insert(slices.Clone(name), verbLen(name), nested...)
	d.action = trimObject(trimQualifiers(d.fullAction, resource), resource)
	// "read_items" lists them, and leaves Read to "read_item".
	if len(d.action) == 1 && isGetter(d.action[0]) && isPlural(name) && d.Method == http.MethodGet && !d.route.isItem() {
		d.action = []string{"list"}
	}
}

var isGetter = wordSet("get read retrieve")

// trimLeading removes the resource from the start of a name: "chat_postMessage".
func trimLeading(name, resource []string) []string {
	n := prefixLen(name, resource)
	if n == 0 || n == len(name) {
		return name
	}
	if isVerb(name[0]) && !isVerb(name[n]) && !slices.Equal(name[:n], resource) {
		return name // the verb of "uploadFile" in Uploads
	}
	return name[n:]
}

// verbFirst turns "avatar_update" into "update_avatar". Since "shopping_list"
// has the same form, the name must have followed its resource, or the path
// must end in its object or its verb.
func (d *draft) verbFirst(name []string, afterResource bool) []string {
	at, end := len(name)-1, d.route.end()
	for at > 0 && isAdverb(name[at-1]) {
		at--
	}
	object, verb := name[:at], last(name)
	if isPreposition(last(object)) || isQuestion(first(object)) || isVerb(verbOf(object)) ||
		slices.ContainsFunc(object, isOnlyVerb) {
		return name
	}
	if isCRUD(verb) && (afterResource || singular(last(object)) == singular(last(end.words))) ||
		d.Method == http.MethodPost && end.isCommand() && slices.Equal(end.words, []string{verb}) {
		return slices.Concat(name[at:], object)
	}
	return name
}

// trimQualifiers removes what leads up to the resource and its verb, as in
// "api_v1_admin_users_list".
func trimQualifiers(name, resource []string) []string {
	for i := 0; i < len(name) && !isVerb(name[i]) && !isPreposition(name[i]); i++ {
		if n := prefixLen(name[i:], resource); n > 0 && isCRUD(verbOf(name[i+n:])) {
			return name[i+n:]
		}
	}
	return name
}

// verbLen returns how many words a name's verb has: two in "batchGetItems",
// three in "createOrUpdateUser".
func verbLen(name []string) int {
	n := 1
	for n < len(name) && isAdverb(name[n-1]) {
		n++
	}
	for len(name) > n+1 && name[n] == "or" {
		n += 2
	}
	return n
}

// trimObject removes the resource where it is the verb's object. Elsewhere it
// is part of another noun, as in "addSubIssue".
func trimObject(name, resource []string) []string {
	at := verbLen(name)
	if len(name) > at+1 && name[at] == "all" {
		at++
	}
	if isPreposition(name[at-1]) || !isVerb(name[0]) && name[0] == resource[0] {
		return name
	}
	for i := range resource {
		n := prefixLen(name[at:], resource[i:])
		rest := name[at+n:]
		// The resource's last words alone count only as the whole object.
		if n > 0 && (len(rest) == 0 || isPreposition(rest[0]) || i == 0 && rest[0] != "and" && rest[0] != "or") {
			return slices.Concat(name[:at], rest)
		}
	}
	return name
}

// actionFromPath derives an action from the method and the path's shape.
func (d *draft) actionFromPath() []string {
	segments := d.route.below(d.resource)
	var verb, object []string
	if end := d.route.end(); d.endsInVerb(len(segments) > 0) {
		verb, segments = end.words, segments[:max(0, len(segments)-1)]
	}
	for _, s := range segments {
		object = append(object, s.noun()...)
	}
	switch {
	case len(verb) > 1:
		return trimObject(verb, d.resource)
	case len(verb) == 1:
		return slices.Concat(verb, object)
	}
	crud := d.crudVerb(len(object) > 0)
	if crud == "create" {
		object = singularPhrase(object)
	}
	return trimObject(slices.Concat([]string{crud}, object), d.resource)
}

// endsInVerb reports whether the path's last segment says what is done. It is
// nested unless it also names the resource.
func (d *draft) endsInVerb(nested bool) bool {
	end := d.route.end()
	verb := verbOf(end.words)
	switch {
	case d.route.procedure && nested && !isPlural(end.words) && (d.Method == http.MethodPost || isVerb(verb)):
		return true
	case d.Method == http.MethodPost:
		unknownVerb := nested && end.afterParam && len(end.words) == 1 && !end.keyed && !isPlural(end.words) && !words.IsSingleton(verb)
		return end.isCommand() && (nested || !isMostlyNoun(verb)) || unknownVerb
	case d.Method == http.MethodGet:
		return end.isCommand() && (isReading(verb) || d.pathVerb() != "")
	case d.Method == http.MethodDelete:
		return nested && (verb == "delete" || verb == "remove" || verb == "cancel")
	}
	return nested && end.isCommand() && !isReading(verb)
}

func (d *draft) crudVerb(nested bool) string {
	switch d.Method {
	case http.MethodGet:
		if d.route.isCollection() || !d.route.isItem() && d.returnsArray() {
			return "list"
		}
	case http.MethodPost:
		if d.route.isItem() {
			return "update"
		}
		if d.route.isCollection() || !nested {
			return "create"
		}
	case http.MethodPut, http.MethodPatch:
		return "update"
	}
	return methodWord(d.Method)
}

// methodWord returns a method as one word, though a custom one may have
// punctuation ("M-SEARCH") or nothing else.
func methodWord(method string) string {
	return cmp.Or(words.Key(method), "call")
}

func (d *draft) returnsArray() bool {
	response := d.Node.Get("responses").Get("200")
	for media := range response.Get("content").Members() {
		if media.Get("schema").Get("type").Str() == "array" {
			return true
		}
	}
	return response.Get("schema").Get("type").Str() == "array"
}
