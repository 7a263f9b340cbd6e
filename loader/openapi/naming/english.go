package naming

import (
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir/words"
)

// These lists decide effects. docs/reference/names.md repeats them.
const (
	// mutatingVerbs change something, whatever the method that carries them.
	mutatingVerbs = `abort accept acknowledge activate add allocate append apply approve archive
		assign associate attach authorize ban block buy cancel capture clear clone close commit
		confirm connect copy create deactivate deauthorize decline decrement delete deploy
		deprovision deregister destroy detach disable disassociate disconnect dismiss drop edit
		enable erase exec execute expire flush follow grant import increment insert install
		invalidate invite invoke join kick kill launch leave lock login logoff logout mark merge
		migrate modify move mute open patch pause pay portforward promote provision proxy publish
		purchase purge push put reactivate reboot rebuild redeem refresh refund regenerate register
		reject reload remove rename renew reopen replace request resend reset resize restart restore
		resume retry revert revoke rollback rotate run save sell send set share shutdown signin
		signout signup start stop submit subscribe suspend sync terminate toggle transfer trigger
		truncate unarchive unassign unban unblock unfollow uninstall unlink unlock unmute unpublish
		unregister unset unshare unsubscribe update upgrade upload upsert void wipe withdraw write`

	// alsoNouns are the mutating verbs that may name a thing instead.
	alsoNouns = `buy capture clone close deploy drop follow install launch leave login move pay
		provision proxy push refresh restore run sell set signin signup start stop sync update upgrade`

	// mostlyNouns are the mutating verbs that in a path usually name a thing.
	mostlyNouns = `archive ban block commit copy edit grant import invite lock mark merge open patch
		purchase refund request share transfer trigger upload`

	readingVerbs = `browse calculate check compare count decode describe download estimate fetch
		filter find get head inspect list lookup preview query read retrieve search select show
		simulate validate view watch`
)

// These shape names only, or tell a noun from a verb.
const (
	plainVerbs = `advance analyze ask authenticate configure convert decrypt deliver detect encrypt
		evaluate fail finalize find generate initiate make notify parse predict present reconcile render
		resolve translate verify`
	nounVerbs    = "change complete export fund ping post process release reply return reverse ship sign test"
	crudVerbs    = "create delete destroy get list read retrieve update"
	adverbs      = "batch bulk force partial soft"
	prepositions = "as at by for from in into of on to with"
	// reportNouns end the name of something to read: "importStatus".
	reportNouns = `count detail details exists history info link log logs metadata options progress
		report result results settings state statistics stats status summary types url`
)

var (
	isMutating    = wordSet(mutatingVerbs)
	isAlsoNoun    = wordSet(alsoNouns)
	isReading     = wordSet(readingVerbs)
	isMostlyNoun  = wordSet(mostlyNouns)
	isPlainVerb   = wordSet(plainVerbs)
	isNounVerb    = wordSet(nounVerbs)
	isCRUD        = wordSet(crudVerbs)
	isAdverb      = wordSet(adverbs)
	isPreposition = wordSet(prepositions)
	isReport      = wordSet(reportNouns)
)

// wordSet returns a test for the words of a list, which is indexed on first use.
func wordSet(list string) func(word string) bool {
	set := sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(list) {
			set[word] = true
		}
		return set
	})
	return func(word string) bool { return set()[word] }
}

func isVerb(word string) bool {
	return isMutating(word) || isReading(word) || isPlainVerb(word) || isNounVerb(word)
}

// isOnlyVerb reports whether a word in a name can be nothing but a verb.
func isOnlyVerb(word string) bool {
	return isCRUD(word) || isPlainVerb(word) || isMutating(word) && !isAlsoNoun(word) && !isMostlyNoun(word)
}

func singular(word string) string { return words.Singular(word) }

// isPlural reports whether a phrase names several things.
func isPlural(phrase []string) bool { return singular(last(phrase)) != last(phrase) }

// singularPhrase returns a phrase in the singular.
func singularPhrase(phrase []string) []string {
	if !isPlural(phrase) {
		return phrase
	}
	return slices.Concat(phrase[:len(phrase)-1], []string{singular(last(phrase))})
}

// stem returns a key that two phrases share if they differ only in number.
func stem(phrase []string) string {
	if len(phrase) <= 1 {
		return singular(last(phrase))
	}
	joined := make([]byte, 0, 128) // on the stack
	for _, word := range phrase[:len(phrase)-1] {
		joined = append(joined, word...)
	}
	return string(append(joined, singular(last(phrase))...))
}

// prefixLen returns how many words at the start of name spell phrase, in
// either number and however they are divided, or 0.
func prefixLen(name, phrase []string) int { return spellingLen(name, stem(phrase)) }

// spellingLen is [prefixLen] for a phrase's stem.
func spellingLen(name []string, want string) int {
	for i, word := range name {
		if len(word) >= len(want) && singular(word) == want {
			return i + 1
		}
		var fits bool
		if want, fits = strings.CutPrefix(want, word); !fits {
			break
		}
	}
	return 0
}

// mentions reports whether phrase occurs anywhere in name.
func mentions(name, phrase []string) bool {
	want := stem(phrase)
	for i := range name {
		if spellingLen(name[i:], want) > 0 {
			return true
		}
	}
	return false
}

func first(phrase []string) string {
	if len(phrase) == 0 {
		return ""
	}
	return phrase[0]
}

func last(phrase []string) string {
	if len(phrase) == 0 {
		return ""
	}
	return phrase[len(phrase)-1]
}

// verbOf returns the first word of a phrase, after any "batch" or "bulk".
func verbOf(phrase []string) string {
	if len(phrase) > 1 && isAdverb(phrase[0]) {
		return phrase[1]
	}
	return first(phrase)
}
