package naming

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir/words"
)

// A route is a path reduced to the parts that carry meaning.
type route struct {
	segments []segment  // the literal ones, without versions and a leading "api"
	params   [][]string // the words of each parameter's name
	version  []string
	mount    int    // how many segments come before the version
	query    string // whatever follows a "?" or "#"
	// procedure is set when the last segment is marked as a procedure's name:
	// "/chat.postMessage", "/jobs/{id}:cancel", "/rest?method=photos.delete".
	procedure bool
}

// A segment is a literal part of a path.
type segment struct {
	words      []string
	keyed      bool // a parameter follows, so it stands for one item
	afterParam bool
}

var (
	isAPIPrefix = wordSet("api apis rest restapi")
	isFormat    = wordSet("json xml yaml php asp aspx cgi do jsp")
)

func parseRoute(path string) route {
	var r route
	if i := strings.IndexAny(path, "?#"); i >= 0 {
		path, r.query = strings.TrimSuffix(path[:i], "{"), path[i+1:]
	}
	params := strings.Count(path, "{")
	r.segments, r.params = make([]segment, 0, max(0, strings.Count(path, "/")-params)), make([][]string, 0, params)
	for text := range strings.SplitSeq(trimFormat(path), "/") {
		r.add(text)
	}
	if name := cmp.Or(r.queryValue("method"), r.queryValue("action")); name != "" && name[0] != '{' {
		r.addLiteral("." + name)
	}
	return r
}

// queryValue returns the value that the path fixes for a query parameter.
func (r *route) queryValue(key string) string {
	for pair := range strings.SplitSeq(r.query, "&") {
		if name, value, _ := strings.Cut(pair, "="); name == key {
			return value
		}
	}
	return ""
}

// trimFormat removes a final ".json" or ".{format}".
func trimFormat(path string) string {
	i := strings.LastIndexByte(path, '.')
	if ending := path[i+1:]; i >= 0 && (isFormat(ending) || strings.HasSuffix(strings.ToLower(ending), "format}")) {
		return path[:i]
	}
	return path
}

// add takes the text between two slashes.
func (r *route) add(text string) {
	if isVersion(text) {
		r.version, r.mount = append(r.version, words.Split(text)...), len(r.segments)
		return
	}
	if name, ok := strings.CutPrefix(text, ":"); ok {
		text = "{" + name + "}"
	} else if strings.HasPrefix(text, "v{") {
		return
	}
	for text != "" {
		literal, rest, found := strings.Cut(text, "{")
		r.addLiteral(literal)
		if !found {
			return
		}
		var name string
		name, text, _ = strings.Cut(rest, "}")
		r.params, r.procedure = append(r.params, words.Split(name)), false
		if n := len(r.segments); n > 0 {
			r.segments[n-1].keyed = true
		}
	}
}

func (r *route) addLiteral(text string) {
	marked := strings.ContainsAny(text, ".:")
	for part := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '.' || c == ':' }) {
		name := words.Split(part)
		if len(name) == 0 {
			continue
		}
		if len(r.segments) == 0 && !marked && isAPIPrefix(name[0]) && (len(name) == 1 || isVersion(name[1])) {
			r.version = append(r.version, name[1:]...)
			continue
		}
		r.segments, r.procedure = append(r.segments, segment{words: name, afterParam: r.end().keyed}), marked
	}
}

// isVersion recognizes "v2", "v1beta1", "2.0" and "2015-03-31".
func isVersion(text string) bool {
	number := strings.TrimLeft(text, "vV")
	rest := strings.TrimLeft(number, "0123456789._-")
	if rest == number || number[0] < '0' || number[0] > '9' {
		return false
	}
	return rest == "" || strings.Contains(rest, "alpha") || strings.Contains(rest, "beta") || rest == "preview"
}

// end returns the last literal segment, which is empty if there is none.
func (r *route) end() segment {
	if len(r.segments) == 0 {
		return segment{}
	}
	return r.segments[len(r.segments)-1]
}

// isItem reports whether the path ends in a parameter.
func (r *route) isItem() bool { return r.end().keyed || len(r.segments) == 0 && len(r.params) > 0 }

// isCollection reports whether the path ends in a plural.
func (r *route) isCollection() bool { return !r.isItem() && isPlural(r.end().words) }

// literals returns the words of the segments.
func literals(segments []segment) []string {
	size := 0
	for _, s := range segments {
		size += len(s.words)
	}
	all := slices.Grow([]string(nil), size)
	for _, s := range segments {
		all = append(all, s.words...)
	}
	return all
}

// noun returns what a segment stands for: "/users/{id}" is one user.
func (s segment) noun() []string {
	if s.keyed {
		return singularPhrase(s.words)
	}
	return s.words
}

// isCommand reports whether a segment is a verb, or a phrase that one begins.
// "/search" and "/sendMessage" are; "/upload_sessions" and "/run/{id}" are not.
func (s segment) isCommand() bool {
	verb := verbOf(s.words)
	if s.keyed && len(s.words) > 1 && isPlural(s.words) && !isCRUD(verb) {
		return false
	}
	return isOnlyVerb(verb) || isVerb(verb) && !s.keyed && !isPlural(s.words)
}

// resource returns the collection that the path starts with, along with any
// namespace before it: "checkout sessions" in "/checkout/sessions/{id}/expire".
func (r *route) resource() []string {
	nouns := r.segments[:min(len(r.segments), maxResourceParts)]
	if r.procedure && len(nouns) == len(r.segments) {
		nouns = nouns[:len(nouns)-1]
	}
	if len(nouns) == 0 || nouns[0].isCommand() && (len(r.segments) == 1 || len(nouns[0].words) > 1) {
		return nil
	}
	length := 1
	for i := 1; i < len(nouns) && !nouns[i].afterParam && !nouns[i].isCommand(); i++ {
		if isPlural(nouns[i].words) || r.procedure && len(r.params) == 0 && !isPlural(nouns[i-1].words) {
			length = i + 1
		} else if isPlural(nouns[i-1].words) {
			break
		}
	}
	return literals(nouns[:length])
}

// below returns the segments after the one that names the resource or, if
// none does, the last two.
func (r *route) below(resource []string) []segment {
	var before []string
	for i, s := range r.segments {
		before = append(before, s.words...)
		if stem(before) == stem(resource) {
			return r.segments[i+1:]
		}
	}
	for i, s := range slices.Backward(r.segments) {
		if strings.HasSuffix(stem(resource), stem(s.words)) && mentions(resource, s.words) {
			return r.segments[i+1:]
		}
	}
	rest := r.segments[max(0, len(r.segments)-2):]
	if len(rest) == 2 && mentions(resource, rest[0].words) {
		return rest[1:]
	}
	return rest
}
