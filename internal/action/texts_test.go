package action

import (
	"fmt"
	"strings"
	"testing"
)

func TestFilesThatAreWrittenTwiceDoNotEachGetACopyOfALongText(t *testing.T) {
	long := strings.Repeat("x", 50_000)
	for _, order := range [][]string{{"short", long}, {long, "short"}} {
		var l effectList
		for _, text := range order {
			for i := range 2000 {
				l.add(Effect{Kind: Write, Target: fmt.Sprint(i), Text: text})
			}
		}
		var texts Texts
		held := 0
		for _, e := range l.all {
			if texts.Earlier(e) == "" {
				held += len(e.Text)
			}
		}
		if l.all[0].Text != strings.Join(order, "\n") || len(l.all) != 2000 || held > 2<<20 {
			t.Errorf("%d effects hold %d bytes", len(l.all), held)
		}
	}
}
