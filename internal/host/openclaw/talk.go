package openclaw

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// Spoken implements action.Talk. It takes out directives, and the words that mean silence.
func (Tools) Spoken(text string) string {
	for _, directive := range []string{"[[reply_to", "[[audio_as_voice"} {
		var kept strings.Builder
		for {
			before, rest, _ := strings.Cut(text, directive)
			_, after, closed := strings.Cut(rest[:min(len(rest), 100)], "]]")
			if !closed {
				break
			}
			kept.WriteString(before)
			text = rest[min(len(rest), 100)-len(after):]
		}
		text = kept.String() + text
	}
	lines := slices.DeleteFunc(strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), func(line string) bool {
		word := strings.Trim(line, " \t*`.!")
		return word == "NO_REPLY" || word == "HEARTBEAT_OK" || word == "ANNOUNCE_SKIP" || word == "REPLY_SKIP"
	})
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// Occasion implements action.Talk.
func (Tools) Occasion(first *record.Envelope) action.Occasion {
	o := action.Occasion{Internal: strings.Contains(first.Session, ":subagent:")}
	if first.Event != record.RunStart {
		o.Scheduled = strings.Contains(first.Session, ":cron:")
		return o
	}
	o.Scheduled = first.Trigger == "cron" || first.Trigger == "heartbeat"
	o.Internal = o.Internal || first.Trigger == "memory"
	o.Relayed = strings.HasPrefix(first.Run, "announce:")
	return o
}

// AgentName implements action.Talk. The name is in the workspace's IDENTITY.md.
func (Tools) AgentName(state, agent, workspace string) string {
	if !filepath.IsAbs(workspace) {
		// Where OpenClaw puts a workspace unless it is told otherwise.
		workspace = filepath.Join(state, "workspace")
		if agent != "" && agent != "main" {
			workspace += "-" + agent
		}
	}
	return identityName(filepath.Join(workspace, "IDENTITY.md"))
}

// identityName returns the value of "- Name:" or "- **Name:**". As in OpenClaw, the last one counts.
func identityName(path string) (name string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, 64<<10))
	const decoration = "*_` \t\r\n"
	for line := range strings.Lines(string(plain.Decode(text))) {
		key, value, _ := strings.Cut(line, ":")
		value = strings.Trim(value, decoration)
		placeholder := value == "" || strings.HasPrefix(value, "(") && strings.HasSuffix(value, ")")
		if strings.EqualFold(strings.Trim(key, "-"+decoration), "name") && !placeholder {
			name = value
		}
	}
	return name
}
