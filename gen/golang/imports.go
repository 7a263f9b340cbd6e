package golang

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// An importSet has the packages that a file uses.
type importSet struct {
	context, embed, io, iter, json, time, runtime bool

	own map[string]bool // by import path
}

// runtimeAlias returns the name that must stand before the runtime's import path, or "" if
// the path says it. The folder of a shared runtime can have any name.
func runtimeAlias(importPath string) string {
	if path.Base(importPath) == runtimeFolder {
		return ""
	}
	return runtimeFolder
}

// importDeclaration returns the file's imports after a blank line, or "" if it has none.
func (f *file) importDeclaration() string {
	used, names := f.imported, map[string]string{}
	for path, is := range map[string]bool{"context": used.context, "encoding/json": used.json, "io": used.io, "iter": used.iter, "time": used.time} {
		if is {
			names[path] = ""
		}
	}
	if used.embed {
		names["embed"] = "_"
	}
	if used.runtime {
		names[f.runtimePath] = runtimeAlias(f.runtimePath)
	}
	for path := range used.own {
		names[path] = f.ownPackages[path].alias
	}
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(names)) {
		lines = append(lines, "\t"+strings.TrimSpace(names[path]+" "+strconv.Quote(path)))
	}
	switch len(lines) {
	case 0:
		return ""
	case 1:
		return "\nimport " + lines[0][1:] + "\n"
	}
	return "\nimport (\n" + importGroups(lines) + "\n)\n"
}

// importGroups joins sorted lines, with the standard library first. A module without a
// dot in its name gets a group too: goimports never joins groups, though it would not make that one.
func importGroups(lines []string) string {
	var standard, local, remote []string
	for _, line := range lines {
		quote := strings.IndexByte(line, '"')
		importPath, _ := strconv.Unquote(line[quote:])
		switch root, _, _ := strings.Cut(importPath, "/"); {
		case strings.Contains(root, "."):
			remote = append(remote, line)
		case isStandardRoot(root):
			standard = append(standard, line)
		default:
			local = append(local, line)
		}
	}
	groups := []string{strings.Join(standard, "\n"), strings.Join(local, "\n"), strings.Join(remote, "\n")}
	return strings.Join(slices.DeleteFunc(groups, func(group string) bool { return group == "" }), "\n\n")
}
