package host

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWithContent(t *testing.T) {
	for before, want := range map[string]string{
		"":                                     "content: none\n",
		"# only a comment":                     "# only a comment\ncontent: none\n",
		"---\n":                                "---\ncontent: none\n",
		"# why\n\ncontent: full  # not full\n": "# why\n\ncontent: none  # not full\n",
		"content: \"full\"\n":                  "content: \"none\"\n",
		"content:\nretention: 1d\n":            "content: none\nretention: 1d\n",
		"content: typo\n":                      "content: none\n",
		"{retention: 1d, content: tools}":      "{retention: 1d, content: none}",
		"  retention: 1d\n":                    "  retention: 1d\n  content: none\n",
		"\ufeffretention: 1d\r\n":              "retention: 1d\r\ncontent: none\r\n",
		"agents:\n  a:\n    content: full\n":   "agents:\n  a:\n    content: full\ncontent: none\n",
		"content: none # so already\n":         "",
		"{retention: 1d}":                      "error",
		"content: [":                           "error",
		"content: &a full\nagents: {b: {content: *a}}\n": "error",
	} {
		path := filepath.Join(t.TempDir(), "config.yaml")
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := withContent(path, "none")
		if err != nil {
			got = []byte("error")
		}
		if string(got) != want {
			t.Errorf("%q became %q (%v), want %q", before, got, err, want)
		}
	}
}
