package model

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func randomText(random *rand.Rand, most int, pieces ...string) (text string) {
	for range random.IntN(most + 1) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func randomName(random *rand.Rand) string {
	return randomText(random, 4, "a", "B", "s", "1", "_", "-", ".", " ", "+", "<", "!", "=", "[]", "é", "ﬁ")
}

func TestOrdinaryNamesHaveTheWordsOfAnyOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		part := randomName(random)
		if got, want := (Name{Parts: []string{part}}).Words(), wordsOf(part, false); !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", part, got, want)
		}
	}
}

func TestAFieldScopeSettlesAsANewScopeDoes(t *testing.T) {
	random, b := rand.New(rand.NewPCG(3, 4)), newBuilder(nil, nil)
	types := make([][]*Field, 2000)
	for i := range types {
		for range random.IntN(6) {
			types[i] = append(types[i], &Field{Name: b.fieldName(randomName(random))})
		}
	}
	scope := (&API{fieldNames: b.fieldNames}).FieldScope(Pascal, "A")
	for _, fields := range types {
		want := SettleEach(NewScope(Pascal, "A"), fields, func(f *Field) Name { return f.Name.Name })
		if got := scope.Settle(fields); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func TestALineIsItsWordsAndStartsWithItsStart(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"a", "a", "b", " ", "\n", "\t", "&", "&amp;", "<p>", "`", "\u00a0", "\ufeff"}
	for range 20000 {
		text, start := Text(randomText(random, 6, pieces...)), Text(randomText(random, 3, pieces...)).Line()
		line := strings.Join(strings.Fields(text.clean()), " ")
		if text.Line() != line || text.startsWith(start) != strings.HasPrefix(line, start) {
			t.Fatalf("%q is the line %q, and starts with %q: %t", text, text.Line(), start, text.startsWith(start))
		}
	}
}
