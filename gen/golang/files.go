package golang

import (
	"maps"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// A file's name is a prefix, hyphenated lower-case ASCII and ".gen.go". The
// prefix keeps it from being a Windows device, and without an underscore it has
// no suffix that the go command reads. Things that get the same name share the file.

const (
	longestStem = 60
	// crowded is the number of types above which a file is split by one more word.
	crowded = 400
)

func fileName(prefix string, words []string) string {
	stem := strings.Map(func(r rune) rune {
		if r > 'z' {
			return -1
		}
		return r
	}, strings.Join(words, "-"))
	if stem = strings.Trim(stem[:min(len(stem), longestStem)], "-"); stem == "" {
		stem = "other"
	}
	return prefix + "-" + stem + ".gen.go"
}

func (g *generator) resourceJobs() []job {
	files := map[string][]*model.Resource{}
	for _, r := range g.api.Resources {
		name := fileName("api", r.Name.Words())
		files[name] = append(files[name], r)
	}
	return jobsFor(g, files, g.emitResource)
}

func (g *generator) typeJobs() []job {
	files := map[string][]*model.Decl{}
	spread(files, slices.Concat(g.api.Decls, g.api.WebhookDecls), 1)
	return jobsFor(g, files, g.emitDecl)
}

// spread files types under the first words of their names, so that a type stands
// beside those named after it and stays in its file when others are added.
func spread(files map[string][]*model.Decl, decls []*model.Decl, depth int) {
	const deepest = 8
	groups := map[string][]*model.Decl{}
	for _, d := range decls {
		words := model.Name{Parts: d.Name.Parts[:min(depth, len(d.Name.Parts))]}.Words()
		name := fileName("types", words[:min(depth, len(words))])
		groups[name] = append(groups[name], d)
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if group := groups[name]; len(group) > crowded && depth < deepest {
			spread(files, group, depth+1)
		} else {
			files[name] = append(files[name], group...)
		}
	}
}

func jobsFor[T any](g *generator, files map[string][]T, emit func(*jen.File, T)) []job {
	var jobs []job
	for _, name := range slices.Sorted(maps.Keys(files)) {
		jobs = append(jobs, g.source(name, func(f *jen.File) {
			for _, thing := range files[name] {
				emit(f, thing)
			}
		}))
	}
	return jobs
}
