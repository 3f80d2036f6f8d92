package config

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestParseWhen(t *testing.T) {
	zone, err := time.LoadLocation("America/Havana") // 2027-03-14 has no midnight there
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2027, 3, 15, 0, 30, 0, 0, zone)
	for text, want := range map[string]string{
		"today":            "03-15 00:00 to 03-16 00:00",
		"Yesterday":        "03-14 01:00 to 03-15 00:00",
		"2027-03-13":       "03-13 00:00 to 03-14 01:00",
		"2026-12":          "12-01 00:00 to 01-01 00:00",
		"1h":               "03-14 23:30 to 03-14 23:30",
		"2027-01-02T03:04": "01-02 03:04 to 01-02 03:04",
	} {
		start, end, err := ParseWhen(" "+text, now)
		if got := start.Format("01-02 15:04 to ") + end.Format("01-02 15:04"); err != nil || got != want {
			t.Errorf("%q gave %s, %v, want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"2027-13", "tomorrow", "2027-02-30"} {
		if _, _, err := ParseWhen(text, now); err == nil {
			t.Errorf("%q was taken for a time", text)
		}
	}
}
