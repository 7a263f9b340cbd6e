package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// release is the commit of the last release, and the name of its candidate.
const release = "88b52ce"

// released returns the tangram-gen of that commit, which it builds on first use. A smoke run makes do with ours.
func (w *workspace) released() string {
	if w.smoke {
		return w.generator()
	}
	program := filepath.Join(w.temp, release)
	if _, err := os.Stat(program); err != nil {
		dir := w.folder()
		w.run(w.root, "git", "archive", "--output", filepath.Join(dir, "source.tar"), release)
		w.run(dir, "tar", "-xf", "source.tar")
		w.run(dir, "go", "build", "-o", program, "./cmd/tangram-gen")
	}
	return program
}

// The candidates that do only what no generator can leave out.
const (
	decoding = "floor: decoding the source"
	writing  = "floor: writing the output"
	hashing  = "floor: hashing both"
)

// floors returns candidates for decoding a JSON source, and for writing what flag makes of it.
func (w *workspace) floors(source, flag string) []candidate {
	dir := w.folder()
	w.run(dir, w.generator(), "generate", source, flag, "client")
	if w.smoke {
		source = w.file("bench/clients/issue.json") // the small document is YAML
	}
	return []candidate{w.floor(decoding, "decode", source), w.floor(writing, "write", dir)}
}

// floor returns a candidate for bench/floor, which times itself.
func (w *workspace) floor(name string, args ...string) candidate {
	w.run(w.root, "go", "build", "-o", w.temp, "./bench/floor")
	return w.inNewFolder(name, func(dir string) (cost, error) {
		var printed bytes.Buffer
		cmd := w.command(dir, append([]string{filepath.Join(w.temp, "floor")}, args...)...)
		cmd.Stdout = &printed
		spent, err := timed(cmd)
		if err == nil {
			spent[seconds], err = strconv.ParseFloat(strings.TrimSpace(printed.String()), 64)
		}
		return spent, err
	})
}
