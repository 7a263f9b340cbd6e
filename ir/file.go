package ir

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Format is the version of the graph files that Encode writes.
const Format = "2"

type graphFile struct {
	FormatVersion string `json:"formatVersion"`
	*Graph
}

// Encode returns g as a graph file, which holds all of it.
//
// Actions and types are encoded one by one and set into the rest. Given the
// whole graph, encoding/json would hold several copies of the file at once.
func (g *Graph) Encode() ([]byte, error) {
	rest := *g
	rest.Actions, rest.Types = g.Actions[:0], nil
	w := newFileWriter()
	frame := bytes.TrimSuffix(w.encode(graphFile{Format, &rest}, ""), []byte("\n}"))
	if len(g.Actions) > 0 {
		const actions = "\n \"actions\": [" // no string holds a line break
		before, after, _ := bytes.Cut(frame, []byte(actions))
		w.add(before, []byte(actions))
		for i, a := range g.Actions {
			w.item(i, "", a)
		}
		frame = append([]byte("\n "), after...)
	}
	w.add(frame)
	if len(g.Types) > 0 {
		w.add([]byte(",\n \"types\": {"))
		for i, id := range slices.Sorted(maps.Keys(g.Types)) {
			w.item(i, string(w.encode(id, ""))+": ", g.Types[id])
		}
		w.add([]byte("\n }"))
	}
	w.add([]byte("\n}\n"))
	return bytes.Join(w.pieces, nil), w.err
}

// A fileWriter collects the pieces of a graph file, and the first error.
type fileWriter struct {
	pieces  [][]byte
	err     error
	encoder *json.Encoder
	encoded *bytes.Buffer
}

func newFileWriter() *fileWriter {
	w := &fileWriter{encoded: new(bytes.Buffer)}
	w.encoder = json.NewEncoder(w.encoded)
	w.encoder.SetEscapeHTML(false)
	return w
}

func (w *fileWriter) add(pieces ...[]byte) { w.pieces = append(w.pieces, pieces...) }

// item adds an item of one of the graph's own lists or maps.
func (w *fileWriter) item(i int, key string, value any) {
	const margin = "  "
	if i > 0 {
		w.add([]byte(","))
	}
	w.add([]byte("\n"+margin+key), w.encode(value, margin))
}

func (w *fileWriter) encode(value any, margin string) []byte {
	w.encoded.Reset()
	w.encoder.SetIndent(margin, " ")
	w.err = cmp.Or(w.err, w.encoder.Encode(value))
	return bytes.Clone(bytes.TrimSuffix(w.encoded.Bytes(), []byte("\n")))
}

// Decode reads a graph file and checks it, since anyone may have edited it.
// A fault in its content is a *CheckError or a *json.UnmarshalTypeError.
func Decode(data []byte) (*Graph, error) {
	file := graphFile{Graph: new(Graph)}
	err := json.Unmarshal(data, &file)
	if file.FormatVersion != Format && (err == nil || file.FormatVersion != "") {
		return nil, &CheckError{[]string{"formatVersion"}, fmt.Sprintf(
			"the format is %q, and this version of tangram-gen reads up to %q", file.FormatVersion, Format)}
	}
	if err != nil {
		return nil, err
	}
	if err := file.Check(); err != nil {
		return nil, err
	}
	for _, a := range file.Actions {
		a.RequiresConfirmation = a.RequiresConfirmation || a.Effect == Irreversible
	}
	file.MarkSecrets()
	return file.Graph, nil
}
