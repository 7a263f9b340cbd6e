package naming

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// An Inference is what an operation's method and verb say about its effect.
type Inference struct {
	Effect ir.Effect
	// Verb is the mutating verb that made a safe method Irreversible.
	Verb string
	// LooksLikeRead marks a POST that is named and answers as a read does. It stays Irreversible.
	LooksLikeRead bool
}

// infer returns the effect of an operation that declares none. Naming
// extensions play no part, so renaming an action never changes its effect.
func (d *draft) infer() Inference {
	switch d.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, "QUERY":
		if verb := d.mutatingVerb(); verb != "" {
			return Inference{Effect: ir.Irreversible, Verb: verb}
		}
		return Inference{Effect: ir.Stateless}
	case http.MethodPut, http.MethodPatch:
		return Inference{Effect: ir.Reversible}
	case http.MethodPost:
		return Inference{Effect: ir.Irreversible, LooksLikeRead: d.looksLikeRead()}
	}
	return Inference{Effect: ir.Irreversible}
}

// mutatingVerb returns the operation's own verb if it is a mutating one.
func (d *draft) mutatingVerb() string {
	if verb := verbOf(words.Split(d.route.queryValue("Action"))); verb != "" {
		// In "/?Action=RunInstances" the method means nothing, and the name
		// surely starts with a verb, so any but a reading one counts.
		if isReading(verb) {
			return ""
		}
		return verb
	}
	if verb := d.verblessMutation(); verb != "" {
		return verb
	}
	if len(d.id.words) == 0 {
		return d.pathVerb()
	}
	return d.idVerb()
}

// verblessMutation recognizes two kinds of procedure that are not named by a
// verb: OAuth's exchange of a code, and the report of an outcome.
func (d *draft) verblessMutation() string {
	name := d.route.end().words
	word := last(name)
	if !d.route.procedure || isReading(verbOf(name)) {
		return ""
	}
	if (word == "access" || word == "token") && strings.HasPrefix(fold(d.route.segments[0].words), "oauth") ||
		(word == "completed" || word == "failed") && len(name) > 1 {
		return word
	}
	return ""
}

var isQuestion = wordSet("are can has is should")

// takesAnyObject marks the nouns that are verbs whenever another word follows.
func takesAnyObject(verb string) bool { return verb == "update" || verb == "set" }

// idVerb judges an operation by its id, with the path as evidence where the
// id's verb could be a noun.
func (d *draft) idVerb() string {
	name, end := d.fullAction, d.route.end()
	verb := verbOf(name)
	switch {
	case isQuestion(verb), !isMutating(verb) && slices.ContainsFunc(name, isReading):
		return ""
	case !isMutating(verb):
		return d.pathVerb() // "userLogout"
	case !isAlsoNoun(verb) && !isMostlyNoun(verb):
		return verb
	case isReport(last(name)) && !takesAnyObject(verb), isReading(last(name)):
		return "" // "importStatus"
	}
	leads := verbOf(d.id.words) == verb
	hasObject := leads && len(d.id.words) > 1 && !isPreposition(d.id.words[1])
	inPath := verbOf(end.words) == verb && (hasObject || !end.keyed && (leads && len(d.route.segments) > 1 || isAlsoNoun(verb)))
	if inPath || verb == d.pathVerb() || hasObject && takesAnyObject(verb) {
		return verb
	}
	return ""
}

// pathVerb returns the mutating verb that the path ends in, if any.
func (d *draft) pathVerb() string {
	end := d.route.end()
	verb := verbOf(end.words)
	switch {
	case !isMutating(verb), isReport(last(end.words)) && !isOnlyVerb(verb) && !takesAnyObject(verb):
		return ""
	case d.route.procedure:
		return verb
	case isMostlyNoun(verb), !end.isCommand() && !takesAnyObject(verb):
		return ""
	case !isAlsoNoun(verb):
		return verb
	}
	// A word that may be a noun counts unless the id says that it is got, or it
	// starts a longer noun, as in "/run-queue".
	got := slices.ContainsFunc(words.Split(d.writtenID()), isReading)
	if got || end.keyed && len(end.words) == 1 && verb != "update" || len(end.words) > 1 && !takesAnyObject(verb) {
		return ""
	}
	return verb
}

var (
	// isAlsoCommand marks the reading verbs that as often change something: mark as read, watch a repository, fetch from a remote.
	isAlsoCommand = wordSet("check fetch head read select show view watch")
	// isQueryWord marks the words that end the path of a query, besides the reading verbs.
	isQueryWord   = wordSet("aggregate autocomplete exists history paginate statistics stats")
	isCredential  = wordSet("credential credentials jwt nonce otp password sas secret session token")
	isSignIn      = wordSet("auth login oauth oauth2 sso")
	isListing     = wordSet("count describe list search")
	isConjunction = wordSet("and or then")
)

// looksLikeRead reports whether a POST's name says that it reads, and nothing about it says otherwise.
func (d *draft) looksLikeRead() bool {
	return d.isNamedAsRead() && !d.namesAChange() && !d.getsACredential() && answersAsRead(d.Node.Get("responses"))
}

func (d *draft) isNamedAsRead() bool {
	name := slices.DeleteFunc(slices.Clone(d.fullAction), func(word string) bool { return word == "transact" })
	verb, end := verbOf(name), d.route.end()
	endsInQuery := !end.keyed && (isQueryWord(last(end.words)) || isReading(last(end.words)) && !isAlsoCommand(last(end.words)))
	switch {
	case verb == "watch":
		return false
	case verb == "scan": // of a table, and not for viruses
		return len(name) == 1 && d.route.query != ""
	case isAlsoCommand(verb):
		return endsInQuery || verbOf(end.words) != verb && !d.route.isItem() || verb == "check" && len(name) > 1
	case isReading(verb):
		return true
	}
	return endsInQuery && len(d.id.words) > 0 && !slices.ContainsFunc(name, isCommandVerb) || isQueryWord(verb) && verb != "history"
}

func isCommandVerb(word string) bool {
	return isVerb(word) && !isReading(word) && !isAlsoNoun(word) && !isMostlyNoun(word) || word == "new"
}

// namesAChange recognizes "getOrCreate", "checkIn", and a read's name on a path that ends in a mutating verb.
func (d *draft) namesAChange() bool {
	name, end := d.fullAction, d.route.end()
	changes := func(verb string) bool { return isMutating(verb) && !isAlsoNoun(verb) && !isMostlyNoun(verb) }
	checksIn := first(name) == "check" && (slices.Contains(name, "in") || slices.Contains(name, "out"))
	described := describedVerb(d.Node)
	return slices.ContainsFunc(name, isConjunction) || checksIn || isMutating(verbOf(name)) ||
		changes(verbOf(end.words)) && !end.keyed || changes(described) || described == "generate" || described == "report"
}

// getsACredential reports whether the name asks for one, which a server often makes on request.
func (d *draft) getsACredential() bool {
	name := slices.Concat(d.fullAction, d.route.end().words)
	if isListing(verbOf(name)) { // of the tokens that exist, unlike "listStreamingToken"
		return isCredential(last(name))
	}
	return slices.ContainsFunc(name, func(word string) bool { return isCredential(word) || isCredential(singular(word)) }) ||
		slices.ContainsFunc(d.route.segments, func(s segment) bool { return isSignIn(fold(s.words)) })
}

// describedVerb returns the first word of an operation's summary or description: "create" for "<p>Creates a table".
func describedVerb(op *tree.Node) string {
	text := strings.TrimPrefix(cmp.Or(op.Get("summary").Str(), op.Get("description").Str()), "<p>")
	word, _, _ := strings.Cut(strings.TrimSpace(text), " ")
	return strings.TrimSuffix(strings.ToLower(word), "s")
}

// answersAsRead reports whether the responses return something, and neither make a resource nor start a job.
func answersAsRead(responses *tree.Node) bool {
	if responses.Get("201") != nil {
		return false
	}
	return responses.Get("200") != nil || responses.Get("202") == nil && responses.Get("204") == nil
}
