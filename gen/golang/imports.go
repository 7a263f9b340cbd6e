package golang

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"
)

// runtimeAlias returns the name that must stand before the runtime's import path, or "" if
// the path says it. The folder of a shared runtime can have any name.
func runtimeAlias(importPath string) string {
	if path.Base(importPath) == runtimeFolder {
		return ""
	}
	return runtimeFolder
}

func (g *generator) nameRuntime(f *jen.File) {
	f.ImportName(g.runtimePath, runtimeFolder)
	if alias := runtimeAlias(g.runtimePath); alias != "" {
		f.ImportAlias(g.runtimePath, alias)
	}
}

// groupImports parts a formatted file's one sorted block of imports as goimports would.
func groupImports(file []byte) []byte {
	before, rest, _ := bytes.Cut(file, []byte("\nimport (\n"))
	block, after, found := bytes.Cut(rest, []byte("\n)\n"))
	if !found {
		return file
	}
	return slices.Concat(before, []byte("\nimport (\n"+importGroups(strings.Split(string(block), "\n"))+"\n)\n"), after)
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
