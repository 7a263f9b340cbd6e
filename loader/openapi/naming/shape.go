package naming

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir/words"
)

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
		object = one(object)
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
		unknownVerb := nested && end.afterParam && len(end.words) == 1 && !end.keyed && !isPlural(end.words) && !isSingleton(verb)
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
	if word := strings.Join(words.Split(method), ""); word != "" {
		return word
	}
	return "call"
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
