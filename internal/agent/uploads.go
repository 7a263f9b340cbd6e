package agent

import (
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// CheckUploads refuses a file of the folder that was saved with its secrets hidden.
// It leaves a file that cannot be read for the call to report.
func (g Guard) CheckUploads(input json.RawMessage, folder fs.FS) *Refusal {
	if g.target.Binding.Body == nil || !bytes.Contains(input, []byte(`"file"`)) {
		return nil
	}
	for _, name := range namedFiles(parseInput(input)) {
		if holdsMarker(folder, path.Clean(name)) {
			return g.refuse(tangram.CodeInvalidInput, "the file %s holds the marker of a secret that was hidden, and would overwrite the secret; leave those fields out of it", name)
		}
	}
	return nil
}

func namedFiles(value any) (names []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			names = append(names, namedFiles(item)...)
		}
	case map[string]any:
		if name, ok := value["file"].(string); ok {
			names = append(names, name)
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			names = append(names, namedFiles(value[key])...)
		}
	}
	return names
}

// holdsMarker reads only a regular file that starts as JSON or XML does.
func holdsMarker(folder fs.FS, name string) bool {
	if info, err := fs.Stat(folder, name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := folder.Open(name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 64))
	if trimmed := bytes.TrimSpace(start); len(trimmed) == 0 || !bytes.ContainsAny(trimmed[:1], "{[<") {
		return false
	}
	text, _ := io.ReadAll(io.MultiReader(bytes.NewReader(start), io.LimitReader(file, mostHeld)))
	return bytes.Contains(text, []byte(Marker)) && sentMarker.Match(text)
}
