package state_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/mock/state"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func clientOf(t testing.TB, g *ir.Graph, options state.Options) *tangram.Client {
	service := httptest.NewServer(start(t, g, options))
	t.Cleanup(service.Close)
	return tangram.NewClient(tangram.NewTable(string(g.Table(ir.Policy{}).JSON())), tangram.WithBaseURL(service.URL), tangram.WithResponseCheck(), tangram.WithRetries(0),
		tangram.WithPolicy(tangram.Policy{Decide: func(tangram.Binding) tangram.Decision { return tangram.Allowed }}))
}

type thing struct{ ID, Color string }

// TestPaging holds every style to a model: a walk yields the items that pass the filter, once and in order.
func TestPaging(t *testing.T) {
	g, random, kinds := load(t, "testdata/paging.yaml"), rand.New(rand.NewPCG(22, 1)), map[ir.PagingKind]bool{}
	for list := range g.Targets() {
		if list.Binding.Method != http.MethodGet {
			continue
		} else if list.Binding.Paging == nil {
			t.Fatalf("%s is not paged", list.Binding.Path)
		}
		kinds[list.Binding.Paging.Kind] = true
		t.Run(list.Binding.Path[1:], func(t *testing.T) {
			client := clientOf(t, g, state.Options{})
			var things []thing
			for round := range 12 {
				for range min(round, random.IntN(10)) {
					result, err := client.Call(t.Context(), "POST "+list.Binding.Path, ir.Marshal(map[string]any{"color": []string{"red", "blue"}[random.IntN(2)]}))
					things = append(things, thing{})
					if err != nil || json.Unmarshal(result.Body, &things[len(things)-1]) != nil {
						t.Fatal(err)
					}
				}
				input, want := map[string]any{}, things
				if size := random.IntN(8); size > 0 {
					input["limit"] = size
				}
				if random.IntN(2) == 0 {
					input["color"], want = "red", slices.DeleteFunc(slices.Clone(things), func(one thing) bool { return one.Color != "red" })
				}
				checkWalk(t, client, list.Binding, input, want)
			}
		})
	}
	if len(kinds) != 6 {
		t.Errorf("only these kinds were tried: %v", kinds)
	}
}

func checkWalk(t *testing.T, client *tangram.Client, b *ir.Binding, input map[string]any, want []thing) {
	var got []thing
	for item, err := range client.Items(t.Context(), b.ID, ir.Marshal(input)) {
		got = append(got, thing{})
		if err != nil || json.Unmarshal(item, &got[len(got)-1]) != nil {
			t.Fatalf("%v, with %d items: %v", input, len(want), err)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%v gave %v, want %v", input, got, want)
	}
	first, err := client.Call(t.Context(), b.ID, ir.Marshal(input))
	if err != nil {
		t.Fatal(err)
	}
	size := 20
	if limit, given := input["limit"].(int); given {
		size = limit
	}
	var page struct {
		Total   *int
		HasMore *bool `json:"has_more"`
	}
	_ = json.Unmarshal(first.Body, &page) // a bare list has neither
	if page.Total != nil && *page.Total != len(want) || page.HasMore != nil && *page.HasMore != (len(want) > size) || len(want) > size && !first.More {
		t.Fatalf("%v: with %d items, the first page is %s", input, len(want), first.Body)
	}
}

func TestDeletingWhilePaging(t *testing.T) {
	g := load(t, "testdata/paging.yaml")
	for _, path := range []string{"/ids", "/cursors"} {
		client, count := clientOf(t, g, state.Options{Items: 11}), 0
		for item, err := range client.Items(t.Context(), "GET "+path, []byte(`{"limit":2}`)) {
			var one thing
			if err != nil || json.Unmarshal(item, &one) != nil {
				t.Fatal(path, err)
			} else if _, err := client.Call(t.Context(), "DELETE "+path+"/{id}", fmt.Appendf(nil, `{"id":%q}`, one.ID)); err != nil {
				t.Fatal(path, err)
			}
			count++
		}
		if count != 11 {
			t.Errorf("%s gave %d of 11 items", path, count)
		}
	}
	play(t, start(t, g, state.Options{Items: 3}), `GET /ids?starting_after=unknown`, `400`, `GET /cursors?cursor=x`, `400`, `GET /pages?page=99999999999999999999`, `200 data=[] total=3`)
}
