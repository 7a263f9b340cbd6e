package ir

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Format is the version of the graph files that Encode writes.
const Format = "2"

type graphFile struct {
	FormatVersion string `json:"formatVersion"`
	*Graph
}

// Encode returns g as a graph file, which holds all of it.
func (g *Graph) Encode() ([]byte, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(graphFile{Format, g})
	return buf.Bytes(), err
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
	return file.Graph, nil
}
