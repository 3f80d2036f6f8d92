package transcript

import (
	"cmp"
	"path/filepath"
	"strings"
	"unicode"

	"audit-logger/internal/config"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// fileName returns a day's file, relative to the transcripts' folder.
func (c *composer) fileName(date, channel, agent string) string {
	settings := &c.Config.Transcript
	template, channel := cmp.Or(settings.File, defaultFile), cmp.Or(channel, noChannel)
	if name := settings.Channels[channel]; config.IsTemplate(name) {
		template = name
	} else if name != "" {
		channel = name
	}
	name := strings.ReplaceAll(template, "{date}", date)
	name = strings.ReplaceAll(name, "{channel}", filePart(channel))
	return filepath.FromSlash(strings.ReplaceAll(name, "{agent}", filePart(cmp.Or(agent, "main"))))
}

// filePart keeps only what is safe in a file name everywhere.
func filePart(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' {
			return r
		}
		return '_'
	}, plain.Prefix(name, 64))
}

// label makes a name fit between Markdown's marks.
func label(name string) string {
	name = strings.Map(func(r rune) rune {
		if plain.Unsafe(r) || strings.ContainsRune("*`<>[]\\&", r) {
			return ' '
		}
		return r
	}, plain.Prefix(name, 120))
	return strings.Join(strings.Fields(name), " ")
}

func (c *composer) user() string { return cmp.Or(label(c.Config.Transcript.User), "user") }

// assistant returns the configured name, or else what the agent calls itself.
func (c *composer) assistant(h history, t *turn, agent string) string {
	if name := label(c.Config.Transcript.Assistant); name != "" {
		return name
	}
	start, floor := t.start, h.answer.Seq-store.WindowSize
	if start == nil {
		for r := range h.session(h.answer, &floor) {
			if r.Event == record.RunStart {
				start = r
				break
			}
		}
	}
	key := agentAt{agent: agent}
	if start != nil {
		key.workspace = start.Str("workspace")
	}
	if _, known := c.names[key]; !known {
		name := label(h.host.AgentName(c.Paths.State, filePart(agent), key.workspace))
		// The agent can edit that file, and must not thereby speak as the user.
		if name == "" || strings.Contains(name, ":") || strings.EqualFold(name, c.user()) {
			name = "assistant"
		}
		c.names[key] = name
	}
	return c.names[key]
}
