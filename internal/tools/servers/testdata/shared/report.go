// Package report prints what a program saw, as a line of JSON for each job.
package report

import (
	"encoding/json"
	"io"
	"iter"
	"log"
	"os"

	"user/api/tangram"
)

// Job does a job and prints its result or its error. A download is printed in base64.
func Job(name string, do func() (any, error)) {
	saw, err := do()
	if body, ok := saw.(io.ReadCloser); ok && err == nil {
		defer body.Close()
		saw, err = io.ReadAll(body)
	}
	line := map[string]any{"name": name, "saw": saw}
	if err != nil {
		line = map[string]any{"name": name, "error": err.Error()}
	}
	if err := json.NewEncoder(os.Stdout).Encode(line); err != nil {
		log.Fatal(err)
	}
}

// Each returns one field of every item.
func Each[T any](items iter.Seq2[T, error], field func(T) any) (fields []any, _ error) {
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		fields = append(fields, field(item))
	}
	return fields, nil
}

// Must is for a step without which no later job can be done.
func Must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Photo is the file to upload.
func Photo() tangram.File {
	return tangram.File{Name: "photo.png", Body: Must(os.Open("files/photo.png"))}
}
