package typescript

import (
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/runtime"
)

const (
	runtimePackage = "tangram-runtime"
	runtimeFolder  = "tangram"
	runtimeSources = "typescript/src"
)

// runtimeModule returns the quoted specifier of one of the runtime's entry points.
func (g *generator) runtimeModule(name string) string {
	if g.ImportRuntime {
		return quote(strings.TrimSuffix(runtimePackage+"/"+name, "/index"))
	}
	return quote("./" + runtimeFolder + "/" + name + ".js")
}

// runtimeFiles returns the runtime's copy, if there is to be one, and the index that exports its names.
func (g *generator) runtimeFiles() ([]gen.File, error) {
	var files []gen.File
	err := fs.WalkDir(runtime.TypeScript, runtimeSources, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := runtime.TypeScript.ReadFile(file)
		name := strings.TrimSuffix(path.Base(file), ".ts")
		if name == "index" {
			files = append(files, g.module(name, func(s *source) { g.emitIndex(s, data) }))
		}
		if !g.ImportRuntime {
			files = append(files, g.module(runtimeFolder+"/"+name, func(s *source) { s.Write(data) }))
		}
		return err
	})
	return files, err
}

// emitIndex exports the runtime's names one by one, so that they beat types of
// the same name. Those keep their names, in their own module.
func (g *generator) emitIndex(s *source, runtimeIndex []byte) {
	s.line(`export { type Client, createClient } from "./client.js";`)
	s.line(`export { createCore } from "./core.js";`)
	s.line(`export type * from "./types.js";`, "\n")
	s.Write(regexp.MustCompile(`"\./[\w-]+\.js"`).ReplaceAllLiteral(runtimeIndex, []byte(g.runtimeModule("index"))))
}
