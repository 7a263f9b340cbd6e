package config

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/internal/project/targets"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// Options returns the settings that are for t's back end alone. [Source.Check] has accepted them.
func (t *Target) Options() targets.Options {
	parse := func(entries Map[Text]) map[string]golang.OwnType {
		types := map[string]golang.OwnType{}
		for _, entry := range entries {
			types[entry.Key.Value], _ = golang.ParseOwnType(entry.Value.Value)
		}
		return types
	}
	return targets.Options{
		GoModule: t.Module.Value, GoTypes: golang.OwnTypes{Schemas: parse(t.Types), Formats: parse(t.Formats)},
		MCPMode: t.Mode.Value, SkillBackends: valuesOf(t.Backends), SkillFiles: t.filesFolder(),
	}
}

// filesFolder keeps a relative folder relative, however the configuration itself was named.
func (t *Target) filesFolder() string {
	if t.Files.Value == "" || filepath.IsAbs(t.Files.Value) {
		return t.Files.Value
	}
	folder := gen.RealPath(filepath.Join(filepath.Dir(t.Files.At.File), strings.ReplaceAll(t.Files.Value, `\`, "/")))
	if relative, err := filepath.Rel(gen.RealPath("."), folder); err == nil {
		return relative
	}
	return folder
}

func (t *Target) checkGoTypes(g *ir.Graph) (findings ir.Findings) {
	check := func(what string, entries Map[Text], known func(*ir.Graph) []string) {
		for _, entry := range entries {
			_, err := golang.ParseOwnType(entry.Value.Value)
			if names := known(g); !slices.Contains(names, entry.Key.Value) {
				err = loader.NoSuch(what, entry.Key.Value, names)
			}
			if err != nil && entry.Value.Value != "" {
				findings.Add(ir.Error, entry.Key.At, CodeValue, "%v", err)
			}
		}
	}
	check("schema", t.Types, loader.SchemaNames)
	check("format", t.Formats, formatsOf)
	return findings
}

// formatsOf lists the formats that can be mapped. A file is not a JSON value.
func formatsOf(g *ir.Graph) []string {
	formats := map[string]bool{}
	note := func(s *ir.Schema) { formats[s.Format] = true }
	for s := range g.Roots() {
		s.Walk(note)
	}
	for _, t := range g.Types {
		t.Schema.Walk(note)
	}
	delete(formats, "")
	delete(formats, "binary")
	return slices.Sorted(maps.Keys(formats))
}
