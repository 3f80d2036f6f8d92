package transcript

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// maxPrefix is how many bytes the host may put before a reply, such as the agent's name.
const maxPrefix = 40

// unsaid returns the paragraphs of text that the earlier texts do not have.
func unsaid(host action.Talk, text string, earlier []string) string {
	text = host.Spoken(text)
	if len(earlier) == 0 {
		return text
	}
	known, opening := "", ""
	for _, e := range earlier {
		if _, length := record.BeforeCut(e); length > 0 || e == erasedMark {
			return "" // there is no telling what it said, and its parts must not come back as replies
		}
		first, _, _ := strings.Cut(host.Spoken(e), "\n\n")
		known, opening = known+plain.Wording(host.Spoken(e)), cmp.Or(opening, plain.Wording(first))
	}
	fresh := slices.DeleteFunc(strings.Split(text, "\n\n"), func(paragraph string) bool {
		paragraph, _ = record.BeforeCut(paragraph)
		words := plain.Wording(paragraph)
		prefix, prefixed := strings.CutSuffix(words, opening)
		return strings.Contains(known, words) || prefixed && opening != "" && len(prefix) <= maxPrefix
	})
	return strings.TrimSpace(strings.Join(fresh, "\n\n"))
}

// shorten cuts a reply to the limit, and notes its full length as the log does.
func (c *composer) shorten(text string) string {
	limit := defaultMaxReply
	if c.Config.Transcript.MaxReply != nil {
		limit = *c.Config.Transcript.MaxReply
	}
	kept, length := record.BeforeCut(text)
	if n := utf8.RuneCountInString(kept); limit > 0 && n > limit {
		return string([]rune(kept)[:limit]) + record.CutNote(max(n, length))
	}
	return text
}

// escape returns text as Markdown that follows a speaker's name, and can neither pass for an entry nor swallow the next.
// This holds for a program that reads lines, and in a CommonMark viewer.
func escape(text string) string {
	lines := strings.Split(plain.Block(strings.ReplaceAll(text, "\r\n", "\n")), "\n")
	var out []string
	for i := 0; i < len(lines); i++ {
		fence, info := fenceOf(lines[i])
		if fence == "" {
			line := withoutTags(strings.ReplaceAll(lines[i], "![", `!\[`))
			if i > 0 {
				line = defuse(line)
			}
			out = append(out, line)
			continue
		}
		if i == 0 {
			out = append(out, "") // a fence cannot share the speaker's line
		}
		code := lines[i+1:]
		if end := slices.IndexFunc(code, func(line string) bool {
			closing, rest := fenceOf(line)
			return strings.HasPrefix(closing, fence) && rest == ""
		}); end >= 0 {
			code = code[:end]
		}
		out, i = appendCode(out, info, code), i+len(code)+1
	}
	return strings.Join(out, "\n")
}

// fenceOf returns the marks with which a line opens or closes a block of code, and what follows them.
func fenceOf(line string) (fence, info string) {
	line = strings.TrimSpace(line)
	for _, mark := range []string{"`", "~"} {
		if info := strings.TrimLeft(line, mark); len(line)-len(info) >= 3 && !strings.Contains(info, "`") {
			return line[:len(line)-len(info)], info
		}
	}
	return "", ""
}

// appendCode fences code so that nothing in it can end the block. The indent, which viewers drop, keeps it off the margin.
func appendCode(out []string, info string, code []string) []string {
	longest := 2
	for _, line := range code {
		line = strings.TrimSpace(line)
		longest = max(longest, len(line)-len(strings.TrimLeft(line, "`")))
	}
	fence := "  " + strings.Repeat("`", longest+1)
	out = append(out, fence+info)
	for _, line := range code {
		out = append(out, "  "+line)
	}
	return append(out, fence)
}

// withoutTags keeps HTML from being taken as such.
func withoutTags(line string) string {
	parts := strings.Split(line, "<")
	for i, part := range parts[1:] {
		if first, _ := utf8.DecodeRuneInString(part); first < utf8.RuneSelf && (unicode.IsLetter(first) || strings.ContainsRune("/!?", first)) {
			parts[i+1] = "&lt;" + part
		} else {
			parts[i+1] = "<" + part
		}
	}
	return strings.Join(parts, "")
}

// defuse puts a backslash before whatever would make a line a heading, a speaker's name, a usage line or a fence.
func defuse(line string) string {
	unseen := func(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Mn) }
	rest := strings.TrimLeftFunc(line, unseen)
	startsWith := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(rest, mark) })
	}
	underline := rest != "" && (strings.Trim(rest, "= \t") == "" || strings.Trim(rest, "- \t") == "")
	entity := startsWith("&") && !startsWith("&lt;")
	if !underline && !entity && !startsWith("**", "__", "·", "[]") {
		// A heading or a fence may also stand in a quote or a list.
		if rest = strings.TrimLeft(rest, " \t>-+*0123456789.)"); !startsWith("#", "```", "~~~") {
			return line
		}
	}
	return line[:len(line)-len(rest)] + `\` + rest
}
