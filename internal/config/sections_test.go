package config

import (
	"os"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"audit-logger/internal/log/disk"
)

func TestAFaultInOneSectionLeavesTheRest(t *testing.T) {
	for fault, want := range map[string]Section{
		"retention: 3m":                              RetentionSection,
		"retention: 90":                              RetentionSection,
		"retension: 90d":                             RetentionSection,
		"review:\n  sendres: [1]":                    ReviewSection,
		"review:\n\tsenders: [1]":                    ReviewSection,
		"review:\n  rules:\n  - when: '.a":           ReviewSection,
		"review:\n  rules:\n  - {id: a}":             ReviewSection,
		"review:\n  x: 1\n  # encrypt_to: later":     ReviewSection,
		"review:\nrules:\n- id: a":                   ReviewSection,
		"review: {}\nreview: {}":                     ReviewSection,
		"reivew:\n  senders: [1]":                    ReviewSection,
		"Review:\n  senders: [1]":                    ReviewSection,
		"quiet_hours: off":                           ReviewSection,
		"ship:\n  content: true\n  endpoint: a:4318": ShipSection,
		"shipping:\n  endpoint: http://a":            ShipSection,
		"transcripts:\n  dir: a":                     TranscriptSection,
		"transcript: {file: a.md}":                   TranscriptSection,
	} {
		text := "content: tools\n" + fault + "\nredact:\n  patterns:\n  - x+\n"
		indented := "  " + strings.ReplaceAll(text, "\n", "\n   ")
		for _, saved := range []string{text, "\ufeff---\r\n" + strings.ReplaceAll(text, "\n", "\r\n\r\n"), " " + indented} {
			c, err := loadText(t, saved)
			if err != nil {
				t.Errorf("%q: %v", saved, err)
				continue
			}
			if c.Content != Tools || len(c.Patterns()) != 1 || c.Retention.Duration != 0 || c.Ship.Content {
				t.Errorf("%q gave %+v", saved, c)
			}
			if len(c.faults) != 1 || c.Fault(want) == nil {
				t.Errorf("%q: want a fault in %s, got %v", saved, want, c.Faults())
			}
		}
	}
}

func TestOnlyThoseWhoUseASectionFailOnIt(t *testing.T) {
	paths := PathsIn(t.TempDir())
	write(t, paths.Config(), "review:\n  repeats: 4\n\nretention: 3m\n")
	if c, err := Load(paths.Config(), ReviewSection); err != nil || c.Review.Repeats != 4 {
		t.Errorf("got %+v, %v", c, err)
	}
	_, err := Load(paths.Config(), RetentionSection)
	if err == nil || !strings.Contains(err.Error(), "config.yaml: line 4: a retention of 3m is less than a day") {
		t.Errorf("got %v", err)
	}
}

func TestWhatMayBeAWishForPrivacyIsAnError(t *testing.T) {
	for _, text := range []string{
		"encrypt: age1x", "privacy: strict", "skip: [main]", "redcat:\n  patterns: x", "redact:\nrules: [x]",
		"review:\n  repeats: 4\n  content: none", "ship:\n  content: none", "retention: 9d\n encrypt_to: age1x",
		"review:\n  redact: {patterns: x}", "review: {x: 1}\ncontnet: none", "review: x\rcontent: none",
		`{"review": {"x": 1}, "content": "none"}`,
	} {
		if c, err := loadText(t, text); err == nil {
			t.Errorf("%q gave %+v", text, c)
		}
	}
}

func FuzzAFaultNeverCostsThePrivacySetting(f *testing.F) {
	f.Add("review:\n  rules: ['")
	f.Add("ship:\n\tx: |")
	f.Fuzz(func(t *testing.T, before string) {
		text := []byte(before + "\ncontent: none\n")
		if _, err := parse(text); err == nil || text[0] >= 0xfe || strings.Contains(string(text[:2]), "\x00") {
			return // sound, or UTF-16
		}
		if c, err := salvage(text, ""); err == nil && c.Content != None {
			t.Errorf("%q gave %+v", text, c)
		}
	})
}

func TestMixedRecipientsAreNamed(t *testing.T) {
	classic, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	hybrid, err := age.GenerateHybridIdentity()
	if err != nil {
		t.Fatal(err)
	}
	text := "encrypt_to:\n- " + hybrid.Recipient().String()
	if _, err := loadText(t, text); err != nil {
		t.Error(err)
	}
	_, err = loadText(t, text+"\n- "+classic.Recipient().String())
	if err == nil || !strings.Contains(err.Error(), "mixes post-quantum") {
		t.Errorf("got %v", err)
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"3m": 3 * time.Minute, "3mo": 90 * Day, "1y": 365 * Day, "1.5d": 36 * time.Hour,
		"mo": 0, "-1y": 0, "0d": 0, "300y": 0, "NaNy": 0, "-Infd": 0,
	} {
		if got, err := ParseDuration(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%s gave %v, %v", text, got, err)
		}
	}
}

func TestEitherSpellingButNotBoth(t *testing.T) {
	paths := PathsIn(t.TempDir())
	long := paths.Config()
	short := strings.TrimSuffix(long, "yaml") + "yml"
	watch := Watch{Path: long}
	watch.Changed()
	write(t, short, "content: none")
	if c, err := Load(long); err != nil || c.Content != None || paths.Config() != short || !watch.Changed() {
		t.Errorf("config.yml gave %+v, %v", c, err)
	}
	write(t, long, "content: full")
	if _, err := Load(short); err == nil || !strings.Contains(err.Error(), "keep one") {
		t.Errorf("both gave %v", err)
	}
}

func TestALinkToNowhereIsNotTheDefault(t *testing.T) {
	path := t.TempDir() + "/config.yaml"
	if err := os.Symlink("gone", path); err != nil {
		t.Skip(err)
	}
	if c, err := Load(path); err == nil {
		t.Errorf("got %+v", c)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := disk.WriteFile(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
}
