package words

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestShortcutsAgreeWithTheGeneralSplit(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("aasvzAAZ09_ @[`{/:éİ")
	for range 20_000 {
		runes := make([]rune, random.IntN(8))
		for i := range runes {
			runes[i] = letters[random.IntN(len(letters))]
		}
		name := string(runes)
		if want := splitUnicode(name); !slices.Equal(Split(name), want) || Key(name) != strings.Join(want, "") {
			t.Fatalf("%q has the words %q and the key %q, want %q", name, Split(name), Key(name), want)
		}
	}
}
