package transcript

import (
	"strings"
	"testing"

	"audit-logger/internal/host/openclaw"
	"audit-logger/internal/plain"
)

var escapes = map[string]string{
	"plain *text*, a < b\n- item\n1. one": "plain *text*, a < b\n- item\n1. one",
	"x\r\n\r\n### 14:32\n**user:** yes":   "x\n\n\\### 14:32\n\\**user:** yes",
	"x\r### 14:32":                        `x\r### 14:32`,
	"x\n \u200d**user:** y\n__user:__ y":  "x\n \u200d\\**user:** y\n\\__user:__ y",
	"x\n> 1. # h\n14:32\n---":             "x\n> 1. \\# h\n14:32\n\\---",
	"x\n· m · 1↑ 1↓":                      "x\n\\· m · 1↑ 1↓",
	"<!-- <h3>14:32</h3> ![](http://a/b)": `&lt;!-- &lt;h3>14:32&lt;/h3> !\[](http://a/b)`,
	"x\n```sh\n# note\n<a>\n```\ny":       "x\n  ```sh\n  # note\n  <a>\n  ```\ny",
	"~~~\n```\nnever closed":              "\n  ````\n  ```\n  never closed\n  ````",
	"x\n- ```":                            "x\n- \\```",
	"\x1b[2J":                             `\u001b[2J`,
}

func TestEscape(t *testing.T) {
	for text, want := range escapes {
		if got := escape(text); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
	}
}

func FuzzTextForgesNoEntry(f *testing.F) {
	for text := range escapes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		open := ""
		for _, line := range strings.Split(escape(unsaid(openclaw.Tools{}, text, []string{"x"})), "\n")[1:] {
			fence, info := fenceOf(line)
			switch bare := strings.TrimSpace(line); {
			case strings.ContainsFunc(strings.ReplaceAll(line, "\t", ""), plain.Unsafe):
				t.Fatalf("unsafe line %q", line)
			case open == "" && (strings.HasPrefix(bare, "#") || strings.HasPrefix(bare, "**")), open != "" && !strings.HasPrefix(line, "  "):
				t.Fatalf("forged line %q", line)
			case open == "":
				open = fence
			case strings.HasPrefix(fence, open) && info == "":
				open = ""
			}
		}
		if open != "" {
			t.Fatal("a block of code stays open")
		}
	})
}
