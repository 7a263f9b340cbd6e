package openapi_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/tangram-gen/tangram-gen/loader/openapi"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func TestADraftLetsItsTreeBeCollected(t *testing.T) {
	file, _ := tree.Parse("api.yaml", []byte("openapi: 3.0.3\npaths: {/pets/search: {post: {operationId: searchPets, responses: {200: {description: ok}}}}}\n"))
	held := weak.Make(file) // every node points to it
	draft, findings := openapi.NewDraft(file, openapi.Options{})
	if draft == nil {
		t.Fatal(findings)
	}
	for try := 0; held.Value() != nil; try++ { // a goroutine may still be ending
		if try == 100 {
			t.Fatal("the tree is still alive")
		}
		runtime.GC()
	}
	if _, notes := draft.Finish(); len(notes) != 1 || notes[0].Line != 2 || notes[0].Path != "POST /pets/search" {
		t.Errorf("got %v", notes)
	}
}
