package project

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// GraphPath returns the absolute path that build writes for source: output, or
// by default dist/tangram-app.json in a package or beside a file. It refuses to
// replace anything but an earlier graph or call table.
func GraphPath(source, output string) (string, error) {
	info, _ := os.Stat(source) // standard input has none
	if output == "" {
		if loader.IsURL(source) {
			source = "."
		} else if !isFolder(source) {
			source = filepath.Dir(source)
		}
		output = filepath.Join(source, "dist", "tangram-app.json")
	}
	if existing, err := os.Stat(output); err == nil && os.SameFile(existing, info) {
		return "", fmt.Errorf("%s is the source itself; choose another --output", output)
	}
	if isForeignFile(output) {
		return "", fmt.Errorf("%s exists and is neither a graph nor a call table; choose another --output, or remove the file", output)
	}
	return filepath.Abs(output)
}

// isForeignFile reports whether path is a file with content that build did not write.
func isForeignFile(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	data, _ := tree.ReadFile(path) // what cannot be read or parsed is not ours
	file, _ := tree.ParseJSON(path, data)
	if file == nil {
		return true
	}
	has := func(key string) bool { return file.Root.Get(key) != nil }
	isGraph := has("formatVersion") && has("package") && has("actions")
	isTable := has("format") && has("api") && has("bindings")
	return !isGraph && !isTable
}

// ReplaceFile writes a file whole or not at all. It follows a link.
func ReplaceFile(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o644) // a device or a pipe must not be renamed over
	}
	return atomicfile.Write(path, data, 0o644)
}
