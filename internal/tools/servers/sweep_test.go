package servers

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// A read is an operation that changes nothing and needs no input.
type read struct {
	method, route string // as the document has them
	ref           string
	path          string // what is asked for, with the base URL's path
}

// An operation is the part of one that says whether it needs input, and whether it streams.
type operation struct {
	ID         string `yaml:"operationId"`
	Parameters []struct {
		In       string
		Required bool
	}
	RequestBody struct{ Required bool } `yaml:"requestBody"`
	Responses   map[string]struct {
		Content map[string]struct {
			ItemSchema any `yaml:"itemSchema"`
		}
	}
}

func (o *operation) canBeSwept() bool {
	for _, p := range o.Parameters {
		if p.Required && p.In != "body" { // Swagger's body may be {}
			return false
		}
	}
	for _, content := range o.Responses["200"].Content {
		if content.ItemSchema != nil { // streams have jobs
			return false
		}
	}
	return !o.RequestBody.Required
}

// reads finds them in the document itself, so that one which the loader loses is missed.
func (s *server) reads(t *testing.T, w *workspace) (reads []read) {
	var document struct {
		Paths map[string]struct{ Get, Post *operation }
	}
	must(t, yaml.Unmarshal(s.document, &document))
	base, err := url.Parse(s.url)
	must(t, err)
	mutations := mutations(t, w)
	for route, item := range document.Paths {
		method, o := http.MethodGet, item.Get
		if s.postReads != nil && s.postReads.MatchString(route) {
			method, o = http.MethodPost, item.Post
		}
		if o == nil || strings.Contains(route, "{") || !o.canBeSwept() || o == item.Get && slices.Contains(mutations, o.ID) {
			continue
		}
		reads = append(reads, read{method, route, method + " " + route, base.Path + route})
	}
	if len(reads) == 0 {
		t.Fatal("the document has no read to sweep")
	}
	t.Logf("%d reads need no input", len(reads))
	slices.SortFunc(reads, func(a, b read) int { return cmp.Compare(a.route, b.route) })
	return reads
}

// mutations returns their operation ids. A GET that makes a credential is among them.
func mutations(t *testing.T, w *workspace) (ids []string) {
	var listing struct {
		Data struct {
			Actions []struct {
				Effect   string
				Bindings []string
			}
		}
	}
	decodeInto(t, w.run(t, nil, w.tangramGen("actions")...), &listing)
	for _, action := range listing.Data.Actions {
		if action.Effect != "Stateless" {
			ids = append(ids, action.Bindings...)
		}
	}
	return ids
}

var pointsToRawResponse = regexp.MustCompile(`succeeded.*(?i:raw_?response)`)

// sweep holds what a surface saw of each read, by path, against plain HTTP just before and after.
func (s *server) sweep(t *testing.T, surface string, reads []read, see func(*testing.T) map[string]any) {
	t.Run("sweep", func(t *testing.T) {
		h := s.plain(t, surface)
		before, seen, after := h.tryAll(reads), see(t), h.tryAll(reads)
		for i, r := range reads {
			saw, made := seen[r.path]
			message, failed := saw.(failure)
			switch status := before[i].status; {
			case !made:
				t.Errorf("%s: no method made this call", r.ref)
			case status >= 400 && !strings.Contains(string(message), strconv.Itoa(status)):
				t.Errorf("%s: saw %s, want a failure that says %d", r.ref, brief(saw), status)
			case failed && slices.Contains(typed, surface) && slices.Contains(s.misdeclared, r.route):
				if !pointsToRawResponse.MatchString(string(message)) {
					t.Errorf("%s: the failure lacks the remedy: %s", r.ref, message)
				}
			case status < 400 && failed:
				t.Errorf("%s: it failed: %s", r.ref, message)
			case status < 400:
				for _, difference := range differences(surface, saw, before[i].value(t), after[i].value(t)) {
					t.Errorf("%s: %s", r.ref, difference)
				}
			}
		}
	})
}

func (h *plain) tryAll(reads []read) (answers []answer) {
	for _, r := range reads {
		var body any
		if r.method == http.MethodPost {
			body = object{}
		}
		answers = append(answers, h.try(r.method, r.route, body))
	}
	return answers
}
