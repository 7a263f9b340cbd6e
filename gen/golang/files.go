package golang

import (
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// A file's name is a prefix, hyphenated lower-case ASCII and ".gen.go". The
// prefix keeps it from being a Windows device, and without an underscore it has
// no suffix that the go command reads. Things that get the same name share the file.

const (
	clientFile      = "client.gen.go"
	longestStem     = 60
	maxSmallActions = 50
	// maxFileTypes is the number of types above which a file is split by one more word.
	maxFileTypes = 400
)

func fileName(prefix string, words []string) string {
	stem := strings.Map(func(r rune) rune {
		if r > 'z' {
			return -1
		}
		return r
	}, strings.Join(words, "-"))
	stem = strings.Trim(stem[:min(len(stem), longestStem)], "-")
	if stem == "" {
		stem = "other"
	}
	return prefix + "-" + stem + ".gen.go"
}

// sourceJobs gives a small API one file for its methods and one for its types. A
// larger one has a file for each resource, and for the types that start with each word.
func (g *generator) sourceJobs() (jobs []job) {
	decls := slices.Concat(g.api.Decls, g.api.WebhookDecls)
	small := len(g.graph.Actions) <= maxSmallActions && len(decls) <= maxFileTypes
	files := map[string][]func(*file){clientFile: {(*file).emitClient}}
	add := func(name, ifSmall string, emit func(*file)) string {
		if small {
			name = ifSmall
		}
		files[name] = append(files[name], emit)
		return name
	}
	for _, r := range g.api.Resources {
		add(fileName("api", r.Name.Words()), clientFile, func(f *file) { f.emitResource(r) })
	}
	if len(g.api.Webhooks) > 0 {
		add("webhooks.gen.go", clientFile, (*file).emitWebhooks)
	}
	types, declared := map[string][]*model.Decl{}, map[string][]*model.Decl{}
	spread(types, decls, 1)
	for _, name := range slices.Sorted(maps.Keys(types)) {
		for _, d := range types[name] {
			path := add(name, "types.gen.go", func(f *file) { f.emitDecl(d) })
			declared[path] = append(declared[path], d)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		jobs = append(jobs, g.source(name, files[name], declared[name]))
	}
	return jobs
}

// spread files types under the first words of their names, so that a type stands
// beside those named after it and stays in its file when others are added.
func spread(files map[string][]*model.Decl, decls []*model.Decl, depth int) {
	const deepest = 8
	groups := map[string][]*model.Decl{}
	var stem []string
	var name string
	for _, d := range decls {
		if parts := d.Name.Parts[:min(depth, len(d.Name.Parts))]; name == "" || !slices.Equal(parts, stem) {
			words := model.Name{Parts: parts}.Words()
			stem, name = parts, fileName("types", words[:min(depth, len(words))])
		}
		groups[name] = append(groups[name], d)
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if group := groups[name]; len(group) > maxFileTypes && depth < deepest {
			spread(files, group, depth+1)
		} else {
			files[name] = append(files[name], group...)
		}
	}
}
