package plain

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestGlobAgreesWithARegularExpression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string {
		letters := make([]byte, random.IntN(5))
		for i := range letters {
			letters[i] = "ab*"[random.IntN(3)]
		}
		return string(letters)
	}
	for range 3000 {
		pattern, text := word(), word()
		want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(text)
		if Glob(pattern, text) != want || AnyGlob(text, "c", pattern) != want {
			t.Fatalf("%q on %q must be %v", pattern, text, want)
		}
	}
}
