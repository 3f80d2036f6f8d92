package review

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

func FuzzClockReadingsAreWhatAPatternFinds(f *testing.F) {
	pattern := regexp.MustCompile(`\d+:\d\d(:\d\d)?([.,]\d+)?|\d+(\.\d+)? ?(ms|s|secs?|seconds?)\b`)
	pieces := []string{"1", "23", "456", ":", ":07", ".", ",", " ", "s", "ms", "sec", "second", "x", "_", "é"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		var text []byte
		for range 2000 {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		f.Add(string(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := string(withoutClockReadings(text)), pattern.ReplaceAllString(text, ""); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	})
}
