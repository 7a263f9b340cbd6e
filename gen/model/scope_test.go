package model_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

func snake(prefix string, words []string) string { return prefix + strings.Join(words, "_") }

func fields(texts ...string) []model.Name {
	var names []model.Name
	for _, text := range texts {
		names = append(names, model.Name{Parts: []string{text}, Kind: "field"})
	}
	return names
}

func TestSettleSaysWhatDiffers(t *testing.T) {
	for _, c := range []struct {
		names []model.Name
		want  string
	}{
		{fields("+1", "-1", "1", "-", "", "👍"), "plus_1 minus_1 1 minus empty u1f44d"},
		{fields("taken", "taken<", "taken>=", "$filter", "kinds[]"), "taken taken_lt taken_gte filter kinds"},
		{fields("$filter", "filter", "kinds[]", "kinds"), "dollar_filter filter kinds_list kinds"},
		{fields("_id", "ID", "Id", "id"), "underscore_id id_upper id_title id"},
		{fields("a.b", "a_b", "a-b"), "a_dot_b a_b a_dash_b"},
		{fields("reserved", "a\u0301", "\u00e1"), "reserved_field á_field á"},
		{fields("x", "x", "x", "x field"), "x x_2 x_3 x_field"},
		{[]model.Name{
			{Parts: []string{"order", "status"}, Kind: "enum", Rank: model.Anonymous},
			{Parts: []string{"OrderStatus"}, Kind: "object"},
		}, "order_status_enum order_status"},
	} {
		if got := strings.Join(model.NewScope(snake, "reserved").Settle(c.names), " "); got != c.want {
			t.Errorf("%v:\n got %s\nwant %s", c.names, got, c.want)
		}
	}
}

func TestSettleIsDistinctStableAndIndependentOfOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "A", "b", "_", "-", ".", "2", "field", "dot", "é"}
	for range 300 {
		var texts []string
		for range 30 {
			var text string
			for range random.IntN(4) {
				text += pieces[random.IntN(len(pieces))]
			}
			texts = append(texts, text)
		}
		slices.Sort(texts)
		texts = slices.Compact(texts)
		settled := map[string]string{}
		for i, identifier := range model.NewScope(snake).Settle(fields(texts...)) {
			if other, taken := settled[identifier]; taken {
				t.Fatalf("%q and %q are both %s", other, texts[i], identifier)
			}
			settled[identifier] = texts[i]
		}
		settled["newcomer"], texts = "newcomer", append(texts, "newcomer")
		random.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
		for i, identifier := range model.NewScope(snake).Settle(fields(texts...)) {
			if settled[identifier] != texts[i] {
				t.Fatalf("among %q, %q was renamed to %s", texts, texts[i], identifier)
			}
		}
	}
}
