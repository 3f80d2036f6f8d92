// Package docs holds the manual, and the tests that keep it short and its links whole.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const maxWords = 7000

func TestLinksResolve(t *testing.T) {
	for _, page := range pages(t, "../README.md", "../CHANGELOG.md", "*.md", "*/*.md") {
		for _, link := range links(read(t, page)) {
			if !resolves(t, page, link) {
				t.Errorf("%s: the link %s leads nowhere", page, link)
			}
		}
	}
}

func TestManualIsShort(t *testing.T) {
	words := 0
	for _, page := range pages(t, "../README.md", "*.md") {
		words += len(strings.Fields(read(t, page)))
	}
	if words >= maxWords {
		t.Errorf("the README and the task pages have %d words, and must stay under %d", words, maxWords)
	}
}

func TestLinksAndAnchorsAreReadAsRendered(t *testing.T) {
	page := "# The `tool_call` wrapper\n" +
		"[a](a.md#b) ![two\nlines](c.png \"title\") [web](https://example.com) `.[0](code)`\n" +
		"````sh\n```\n# comment [d](d.md)\n````\n" +
		"## Loops, and [hours](#e) (`x`)\n## Again\n## Again\n[f]: f.md\n"
	if diff := cmp.Diff([]string{"a.md#b", "c.png", "#e", "f.md"}, links(page)); diff != "" {
		t.Error(diff)
	}
	want := []string{"the-tool_call-wrapper", "loops-and-hours-x", "again", "again-1"}
	if diff := cmp.Diff(want, anchors(page)); diff != "" {
		t.Error(diff)
	}
}

func resolves(t *testing.T, page, link string) bool {
	t.Helper()
	file, anchor, hasAnchor := strings.Cut(link, "#")
	target := page
	if file != "" {
		target = filepath.Join(filepath.Dir(page), file)
	}
	if _, err := os.Stat(target); err != nil {
		return false
	}
	return !hasAnchor || slices.Contains(anchors(read(t, target)), anchor)
}

// links returns the targets of a page's relative links and images.
func links(page string) []string {
	text := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(withoutCodeBlocks(page), "")
	link := regexp.MustCompile(`(?m)(?:\]\(|^\[[^\]]+\]: +)([^)\s]+)`)
	var targets []string
	for _, match := range link.FindAllStringSubmatch(text, -1) {
		if !strings.Contains(match[1], ":") {
			targets = append(targets, match[1])
		}
	}
	return targets
}

// anchors names a page's headings as GitHub does.
func anchors(page string) []string {
	heading := regexp.MustCompile(`(?m)^#+ (.*)`)
	targetsAndMarks := regexp.MustCompile(`\]\([^)]*\)|[^\pL\pN _-]`)
	seen := map[string]int{}
	var names []string
	for _, match := range heading.FindAllStringSubmatch(withoutCodeBlocks(page), -1) {
		words := targetsAndMarks.ReplaceAllString(strings.ToLower(match[1]), "")
		name := strings.ReplaceAll(words, " ", "-")
		repeats := seen[name]
		seen[name]++
		if repeats > 0 {
			name += "-" + strconv.Itoa(repeats)
		}
		names = append(names, name)
	}
	return names
}

func withoutCodeBlocks(page string) string {
	var text strings.Builder
	opening := ""
	for line := range strings.Lines(page) {
		trimmed := strings.TrimSpace(line)
		backticks := strings.TrimSuffix(trimmed, strings.TrimLeft(trimmed, "`"))
		switch {
		case opening == "" && len(backticks) >= 3:
			opening = backticks
		case opening == "":
			text.WriteString(line)
		case len(backticks) >= len(opening):
			opening = ""
		}
	}
	return text.String()
}

func pages(t *testing.T, patterns ...string) []string {
	t.Helper()
	var all []string
	for _, pattern := range patterns {
		found, err := filepath.Glob(pattern)
		if err != nil || len(found) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		all = append(all, found...)
	}
	return all
}

func read(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
