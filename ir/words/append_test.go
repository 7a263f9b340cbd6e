package words

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAppendAgreesWithSplit(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("aAsSvVZz09_- @[é")
	for range 20000 {
		name := make([]rune, random.IntN(8))
		for i := range name {
			name[i] = letters[random.IntN(len(letters))]
		}
		if got, want := Append(nil, string(name)), Split(string(name)); !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", string(name), got, want)
		}
	}
}
