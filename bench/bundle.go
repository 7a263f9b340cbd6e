package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// oneActionBundles bundles each of GitHub's actions alone, and reports percentiles of their sizes.
func oneActionBundles() benchmark {
	return benchmark{"bundle/github", func(w *workspace) []candidate {
		dir := w.folder()
		w.run(dir, w.generator(), "generate", w.document(github), "--typescript", ".")
		w.run(dir, append([]string{w.tool("node/node_modules/.bin/esbuild"),
			"--bundle", "--minify", "--format=esm", "--outdir=bundles"}, w.writeCallers(dir)...)...)
		sizes := w.gzippedSizes(filepath.Join(dir, "bundles"))
		percentile := func(name string, percent int) candidate {
			return candidate{name, func() (cost, error) {
				if len(sizes) == 0 {
					return cost{}, errors.New("the client has no function to bundle")
				}
				return cost{size: float64(sizes[(len(sizes)-1)*percent/100])}, nil
			}}
		}
		return []candidate{
			percentile("smallest", 0), percentile("median", 50), percentile("75th percentile", 75),
			percentile("90th percentile", 90), percentile("largest", 100),
		}
	}, []goal{{size, "median", "", 15_000}, {size, "largest", "", 15_000}}}
}

// action matches a function of a resource's module that makes one call.
var action = regexp.MustCompile(`function (\w+)\(core: .*\n  return tangram\.invoke\(.*\n}(?:\nexport { \w+ as (\w+) })?`)

// writeCallers writes a program for each action of the client in dir, and returns their paths.
func (w *workspace) writeCallers(dir string) (programs []string) {
	modules, err := filepath.Glob(filepath.Join(dir, "src/*.ts"))
	w.check(err)
	for _, path := range modules {
		source, err := os.ReadFile(path)
		w.check(err)
		module := strings.TrimSuffix(filepath.Base(path), ".ts")
		for _, names := range action.FindAllStringSubmatch(string(source), -1) {
			function := cmp.Or(names[2], names[1])
			program := "callers/" + module + "." + function + ".js"
			w.write(filepath.Join(dir, program), fmt.Sprintf(`import { createCore } from "../src/core.js";
import * as resource from "../src/%s.js";
console.log(await resource.%s(createCore({ token: "t" }), {}));`, module, function))
			programs = append(programs, program)
		}
	}
	return programs
}

// gzippedSizes returns the gzipped sizes of the files in dir, smallest first.
func (w *workspace) gzippedSizes(dir string) (sizes []int) {
	files, err := os.ReadDir(dir)
	w.check(err)
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(dir, file.Name()))
		w.check(err)
		var packed bytes.Buffer
		zip := gzip.NewWriter(&packed)
		_, err = zip.Write(text)
		w.check(errors.Join(err, zip.Close()))
		sizes = append(sizes, packed.Len())
	}
	slices.Sort(sizes)
	return sizes
}
