package search

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

func shop() *ir.Graph {
	g := new(ir.Graph)
	for _, row := range [][4]string{
		{"List", "GET", "/orders", "List orders"},
		{"Get", "GET", "/orders/{id}", "Get an order"},
		{"Create", "POST", "/orders", "Create an order"},
		{"CreateNote", "POST", "/orders/{id}/notes", "Create an order note"},
		{"Update", "PATCH", "/orders/{id}", "Update an order"},
		{"Delete", "DELETE", "/orders/{id}", "注文を削除する"},
	} {
		b := &ir.Binding{ID: row[0] + "@" + row[1], Method: row[1], Path: row[2], Summary: row[3]}
		a := &ir.Action{Resource: "Orders", Name: row[0], Effect: ir.Irreversible, Bindings: []*ir.Binding{b}}
		switch a.Name {
		case "List", "Get":
			a.Effect = ir.Stateless
		case "Update":
			b.Inputs = []*ir.Input{{Name: "state", In: ir.InField, Schema: &ir.Schema{Enum: []ir.Value{`"open"`, `"shipped"`}}}}
		}
		g.Actions = append(g.Actions, a)
	}
	return g
}

func TestFirstHit(t *testing.T) {
	x := Build(shop())
	for query, want := range map[string]string{
		"show all orders":     "Orders.List",
		"show one order":      "Orders.Get",
		"place an order":      "Orders.Create",
		"comment on an order": "Orders.CreateNote",
		"ship the order":      "Orders.Update",
		"erase that order":    "Orders.Delete",
		"Orders.CreateNote":   "Orders.CreateNote",
		"削除":                  "Orders.Delete",
	} {
		if hits := x.Search(query, 1); len(hits) != 1 || hits[0].Ref != want {
			t.Errorf("%q finds %+v, want %s", query, hits, want)
		}
	}
}

func TestNothingFoundIsAnEmptyList(t *testing.T) {
	for _, x := range []*Index{Build(shop()), Build(new(ir.Graph))} {
		for _, query := range []string{"", "of the", "zebra", "\xff^=@"} {
			if hits := x.Search(query, 0); hits == nil || len(hits) > 0 {
				t.Errorf("%q finds %#v", query, hits)
			}
		}
	}
}

func TestAnActionWithSeveralBindingsIsNamedByBinding(t *testing.T) {
	g := shop()
	g.Actions[0].Bindings = append(g.Actions[0].Bindings, &ir.Binding{ID: "List@old", OperationID: "old", Method: "GET", Path: "/legacy"})
	if hit := Build(g).Search("legacy", 1)[0]; hit.Ref != "List@old" || hit.Key != "Orders.List@old" {
		t.Errorf("%+v", hit)
	}
}

func TestFormsOfAWordShareAStem(t *testing.T) {
	var stems []string
	for _, forms := range []string{
		"create creates created creating creation", "repository repositories", "status statuses", "branch branches",
		"cancel cancelled canceled cancellation", "notify notification notified", "subscribe subscription",
		"configure configuration", "tag tagged tags", "set sets", "setting settings", "new", "news", "add added",
	} {
		words := strings.Fields(forms)
		for _, word := range words {
			if stem(word) != stem(words[0]) || slices.Contains(stems, stem(word)) {
				t.Errorf("%s gives %s, and %s gives %s", word, stem(word), words[0], stem(words[0]))
			}
		}
		stems = append(stems, stem(words[0]))
	}
}

func TestASummaryIsOnePlainLine(t *testing.T) {
	for text, want := range map[string]string{
		"> [!NOTE]\n<p>Lists a user&#39;s\n[orders](https://x.test/a). Then more.</p>": "Lists a user's orders.",
		"Keeps a < b and [this]":  "Keeps a < b and [this]",
		strings.Repeat("é", 5000): strings.Repeat("é", maxSummary-3) + "...",
	} {
		if got := Summary(ir.Target{Action: &ir.Action{Description: text}, Binding: &ir.Binding{}}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheIndexIsSmallAndTheSameEachTime(t *testing.T) {
	g := load(t, "github")
	if index := Build(g).JSON(); len(index) > 700_000 || !bytes.Equal(index, Build(g).JSON()) {
		t.Errorf("the index has %d bytes, or differs from a second one", len(index))
	}
}
