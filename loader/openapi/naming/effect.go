package naming

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// An Inference is what an operation's method and verb say about its effect.
type Inference struct {
	Effect ir.Effect
	// Verb is the mutating verb that made a safe method Irreversible.
	Verb string
	// LooksLikeRead marks a POST whose verb is a reading one. It stays Irreversible.
	LooksLikeRead bool
}

// Infer returns the effect of an operation that declares none. Naming
// extensions play no part, so renaming an action never changes its effect.
func Infer(op Operation) Inference {
	switch op.Method {
	case "GET", "HEAD", "OPTIONS", "QUERY":
		if verb := derive(op).mutatingVerb(); verb != "" {
			return Inference{Effect: ir.Irreversible, Verb: verb}
		}
		return Inference{Effect: ir.Stateless}
	case "PUT", "PATCH":
		return Inference{Effect: ir.Reversible}
	case "POST":
		return Inference{Effect: ir.Irreversible, LooksLikeRead: derive(op).looksLikeRead()}
	}
	return Inference{Effect: ir.Irreversible}
}

func (d *draft) looksLikeRead() bool {
	// "getOrCreate" and "checkIn" start like reads.
	return isReading(verbOf(d.action)) && !slices.Contains(d.action, "or") && !slices.Contains(d.action, "and") &&
		last(d.action) != "in" && last(d.action) != "out"
}

// mutatingVerb returns the operation's own verb if it is a mutating one.
func (d *draft) mutatingVerb() string {
	if verb := d.queryVerb(); verb != "" {
		// Here the method means nothing and the first word is surely a verb.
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

// queryVerb returns the verb of a path such as "/?Action=RunInstances".
func (d *draft) queryVerb() string {
	for pair := range strings.SplitSeq(d.route.query, "&") {
		if name, ok := strings.CutPrefix(pair, "Action="); ok {
			return verbOf(words.Split(name))
		}
	}
	return ""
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

// idVerb judges an operation by its id, with the path as a witness where the
// id's verb could be a noun.
func (d *draft) idVerb() string {
	name, end := d.unabridged, d.route.end()
	verb := verbOf(name)
	switch {
	case isMutating(verb) && !isAlsoNoun(verb):
		return verb
	case isMutating(verb):
		confirmed := verb == "update" || verb == "set" || verb == d.pathVerb() ||
			!end.keyed && verbOf(end.words) == verb && len(d.route.segments) > 1 && len(end.words) == 1
		if confirmed && !isReport(last(name)) && !isReading(last(name)) {
			return verb
		}
		return ""
	case slices.ContainsFunc(name, isReading):
		return ""
	}
	// The id has no verb in front ("userLogout"), so the path decides.
	return d.pathVerb()
}

// pathVerb returns the mutating verb that the path ends in, if any.
func (d *draft) pathVerb() string {
	end := d.route.end()
	verb := verbOf(end.words)
	if !isMutating(verb) || isReport(last(end.words)) && !d.route.procedure {
		return ""
	}
	if !isAlsoNoun(verb) || d.route.procedure {
		return verb
	}
	// A word that may be a noun counts when it alone is applied to an item,
	// unless the id says that it is got: "/jobs/{id}/run".
	got := slices.ContainsFunc(words.Split(d.Node.Get("operationId").Str()), isReading)
	if end.afterParam && !end.keyed && len(end.words) == 1 && !got {
		return verb
	}
	return ""
}
