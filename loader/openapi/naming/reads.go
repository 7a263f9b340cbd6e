package naming

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

var (
	// isAlsoCommand marks the reading verbs that as often change something: mark as read, watch a repository, fetch from a remote.
	isAlsoCommand = oneOf("check fetch head read select show view watch")
	// isQueryWord marks the words that end the path of a query, besides the reading verbs.
	isQueryWord  = oneOf("aggregate autocomplete exists history paginate statistics stats")
	isCredential = oneOf("credential credentials jwt nonce otp password sas secret session token")
	isSignIn     = oneOf("auth login oauth oauth2 sso")
	isSurvey     = oneOf("count describe list search")
	isJoiner     = oneOf("and or then")
)

// looksLikeRead reports whether a POST's name says that it reads, and nothing about it says otherwise.
func (d *draft) looksLikeRead() bool {
	return d.isNamedAsRead() && !d.namesAChange() && !d.getsACredential() && answersAsRead(d.Node.Get("responses"))
}

func (d *draft) isNamedAsRead() bool {
	name := slices.DeleteFunc(slices.Clone(d.unabridged), func(word string) bool { return word == "transact" })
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
	name, end := d.unabridged, d.route.end()
	changes := func(verb string) bool { return isMutating(verb) && !isAlsoNoun(verb) && !isMostlyNoun(verb) }
	checksIn := first(name) == "check" && (slices.Contains(name, "in") || slices.Contains(name, "out"))
	described := describedVerb(d.Node)
	return slices.ContainsFunc(name, isJoiner) || checksIn || isMutating(verbOf(name)) ||
		changes(verbOf(end.words)) && !end.keyed || changes(described) || described == "generate" || described == "report"
}

// getsACredential reports whether the name asks for one, which a server often makes on request.
func (d *draft) getsACredential() bool {
	name := slices.Concat(d.unabridged, d.route.end().words)
	if isSurvey(verbOf(name)) { // of the tokens that exist, unlike "listStreamingToken"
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
