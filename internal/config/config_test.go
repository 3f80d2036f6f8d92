package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func loadText(t *testing.T, text string) (*Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestConfigAsPeopleSaveIt(t *testing.T) {
	const clean = "content: tools\nagents:\n  Private:\n    content: none\n  open:\n    content: full\nretention: 2w\nredact:\n  patterns: x+\n"
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n\r\n"), "---\n" + clean + "---\n"} {
		c, err := loadText(t, text)
		if err != nil {
			t.Fatal(err)
		}
		if c.ContentFor("main") != Tools || c.ContentFor("private") != None || c.ContentFor("open") != Full || c.ContentFor("") != None ||
			c.Retention.Duration != 14*24*time.Hour || len(c.Patterns()) != 1 {
			t.Errorf("%q gave %+v", text, c)
		}
	}
	if c, err := loadText(t, "# nothing yet\n"); err != nil || c.ContentFor("main") != Full {
		t.Errorf("an empty config gave %+v, %v", c, err)
	}
}

func TestConfigErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"\ncontnet: none\n":                      "line 2: unknown key contnet",
		"agents:\n  a:\n    level: none\n":       "line 3: unknown key level",
		"content: some\n":                        `line 1: content is full, tools or none, not "some"`,
		"redact:\n  patterns:\n    - '('\n":      "line 3: error parsing regexp",
		"encrypt_to: AGE-SECRET-KEY-1XYZ\n":      "line 1: not an age recipient",
		"content: full\ncontent: none\n":         "line 2",
		"content: full\n---\ncontent: none\n":    "a second document",
		"content: full\nagents: [main, other]\n": "line 2: this key does not take a seq",
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "XYZ") {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestInvisibleMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"agents:\n\tmain: {content: none}\n":              "line 2 is indented with a tab",
		"agents:\n\u00a0\u00a0main:\u00a0{content: none}": "line 2 has a no-break space",
	} {
		if err := DecodeYAML([]byte(text), &Config{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
