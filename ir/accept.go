package ir

import "strings"

// accept returns the Accept header of a call that has one response.
//
// Some frameworks answer 406 unless JSON is accepted, whatever the operation sends. A call
// that can be repeated asks exactly, and for any type after a 406; another has one chance.
func (t Target) accept(origin Origin) string {
	result := t.Binding.Result
	repeatable := t.Action.Effect == Stateless || t.Action.Effect == Reversible && t.Action.Idempotent
	switch {
	case result == nil && origin == FromManifest:
		return "application/json" // as Tangram asks
	case result == nil:
		return "*/*"
	case repeatable || origin == FromManifest:
		return result.Accept
	}
	return orJSON(result.Accept)
}

// accept returns the Accept header of a streaming call. It stays exact where it is what asks for the stream.
func (s *Stream) accept() string {
	if !s.Only && len(s.When) == 0 {
		return s.Accept
	}
	return orJSON(s.Accept)
}

// orJSON adds JSON as a last resort. It adds no "*/*", for which Rails ignores the whole header.
func orJSON(accept string) string {
	for mediaType := range strings.SplitSeq(accept, ",") {
		switch essence, _, _ := strings.Cut(mediaType, ";"); strings.TrimSpace(essence) {
		case "", "application/json", "application/*", "*/*":
			return accept
		}
	}
	return accept + ", application/json;q=0.1"
}
