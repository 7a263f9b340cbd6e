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

// The functions that make the core of a small bundle.
const (
	leanCore  = "createLeanCore"
	wholeCore = "createCore"
)

// oneActionBundles bundles each action of a document alone, and reports percentiles of their sizes.
func oneActionBundles() []benchmark {
	return []benchmark{
		{"bundle/github", func(w *workspace) (candidates []candidate) {
			for _, core := range []string{leanCore, wholeCore} {
				sizes := w.ourBundles(w.document(github), core)
				candidates = append(candidates, percentile(core+": smallest", sizes, 0), percentile(core+": median", sizes, 50),
					percentile(core+": 90th percentile", sizes, 90), percentile(core+": largest", sizes, 100))
			}
			return candidates
		}, []goal{{size, leanCore + ": median", "", 10_000}, {size, leanCore + ": largest", "", 14_000}}},
		{"bundle/gitea", func(w *workspace) []candidate {
			sizes, theirs := w.ourBundles(w.document(gitea), leanCore), w.heyAPIBundles(w.document(gitea))
			return []candidate{
				percentile(leanCore+": median", sizes, 50), percentile(leanCore+": largest", sizes, 100),
				percentile(heyAPI+": median", theirs, 50), percentile(heyAPI+": largest", theirs, 100),
			}
		}, nil},
	}
}

func percentile(name string, sorted []int, percent int) candidate {
	return candidate{name, func() (cost, error) {
		if len(sorted) == 0 {
			return cost{}, errors.New("the client has no function to bundle")
		}
		return cost{size: float64(sorted[(len(sorted)-1)*percent/100])}, nil
	}}
}

func (w *workspace) ourBundles(source, core string) []int {
	dir := w.folder()
	w.run(dir, w.generator(), "generate", source, "--typescript", ".")
	return w.bundle(dir, w.writeCallers(dir, core))
}

var heyAPIAction = regexp.MustCompile(`(?m)^export const (\w+) = `)

func (w *workspace) heyAPIBundles(source string) []int {
	dir := w.folder()
	w.run(dir, w.heyAPIGenerator(source)...)
	sdk, err := os.ReadFile(filepath.Join(dir, "client/sdk.gen.ts"))
	w.check(err)
	var programs []string
	for _, names := range heyAPIAction.FindAllStringSubmatch(string(sdk), -1) {
		program := "callers/" + names[1] + ".js"
		w.write(filepath.Join(dir, program), fmt.Sprintf(`import { %[1]s } from "../client/sdk.gen.js";
console.log(await %[1]s({ auth: "t" }));`, names[1]))
		programs = append(programs, program)
	}
	return w.bundle(dir, programs)
}

// bundle bundles each program alone, and returns their gzipped sizes, smallest first.
func (w *workspace) bundle(dir string, programs []string) []int {
	w.run(dir, append([]string{w.tool("node/node_modules/.bin/esbuild"), "--bundle", "--minify", "--format=esm", "--outdir=bundles"}, programs...)...)
	return w.gzippedSizes(filepath.Join(dir, "bundles"))
}

// action matches a function of a resource's module that makes one call.
var action = regexp.MustCompile(`function (\w+)\(core: .*\n  return tangram\.invoke\(.*\n}(?:\nexport { \w+ as (\w+) })?`)

// writeCallers writes a program for each action of the client in dir, and returns their paths.
func (w *workspace) writeCallers(dir, core string) (programs []string) {
	modules, err := filepath.Glob(filepath.Join(dir, "src/*.ts"))
	w.check(err)
	for _, path := range modules {
		source, err := os.ReadFile(path)
		w.check(err)
		module := strings.TrimSuffix(filepath.Base(path), ".ts")
		for _, names := range action.FindAllStringSubmatch(string(source), -1) {
			function := cmp.Or(names[2], names[1])
			program := "callers/" + module + "." + function + ".js"
			w.write(filepath.Join(dir, program), fmt.Sprintf(`import { %[1]s } from "../src/core.js";
import * as resource from "../src/%[2]s.js";
console.log(await resource.%[3]s(%[1]s({ token: "t" }), {}));`, core, module, function))
			programs = append(programs, program)
		}
	}
	return programs
}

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
