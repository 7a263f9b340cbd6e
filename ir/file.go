package ir

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
)

// Format is the version of the graph files that Encode writes.
const Format = "2"

type graphFile struct {
	FormatVersion string `json:"formatVersion"`
	Graph
}

// Encode returns g as a graph file, which holds all of it.
func (g *Graph) Encode() ([]byte, error) {
	var file bytes.Buffer
	err := g.EncodeTo(&file)
	return file.Bytes(), err
}

// EncodeTo writes what [Graph.Encode] returns, a piece at a time.
func (g *Graph) EncodeTo(w io.Writer) error {
	e := encoder{indented: true, out: w}
	e.dynamic(reflect.ValueOf(graphFile{Format, *g}))
	e.buf = append(e.buf, '\n')
	e.flush()
	return e.err
}

// Decode reads a graph file and checks it, since anyone may have edited it.
// A fault in its content is a *CheckError or a *json.UnmarshalTypeError.
func Decode(data []byte) (*Graph, error) {
	var file graphFile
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
	return &file.Graph, nil
}
