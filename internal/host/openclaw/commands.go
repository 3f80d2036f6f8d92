package openclaw

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// rootFolders look like commands when they start a sentence.
var rootFolders = [...]string{
	"bin", "boot", "dev", "etc", "home", "lib", "mnt", "opt", "proc", "root", "sbin",
	"srv", "sys", "tmp", "usr", "var",
}

// readCommand makes a message that starts with a command a record of that command.
func (e draft) readCommand() {
	text := withoutMentions(e.Content.Text)
	action, arguments := commandIn(text)
	if action == "" {
		text = e.addressedShell(text)
		action, arguments = commandIn(text)
	}
	if action != record.Bash {
		e.Add("directives", directivesIn(e.Content.Text, action))
	}
	if action == "" {
		return
	}
	e.Event, e.Source = record.Command, fromMessage
	e.Action = strings.Clone(action) // the window must not keep the text alive
	if action == record.Bash {
		e.Content.Params = map[string]any{"command": arguments}
	} else if arguments == "" {
		e.Resolver = e.foldCommand
	}
}

// withoutMentions drops the leading mentions that address the bot, as the host does in a group.
func withoutMentions(text string) string {
	for text = strings.TrimSpace(text); strings.HasPrefix(text, "@") || strings.HasPrefix(text, "<@"); {
		end := strings.IndexFunc(text, func(r rune) bool { return r == '>' || unicode.IsSpace(r) })
		if end < 0 {
			return ""
		}
		text = strings.TrimSpace(strings.TrimPrefix(text[end:], ">"))
	}
	return text
}

// addressedShell returns the /bash command behind words that the host may drop, or "".
// In a group it drops the agent's name, and 2026.7 drops "[anything]" and "anything: " everywhere.
func (e draft) addressedShell(text string) string {
	inGroup := strings.Contains(e.Session, ":group:") || strings.Contains(e.Session, ":channel:")
	for at, r := range plain.Prefix(text, 256) {
		if r != '/' || strings.HasSuffix(text[:at], "/") {
			continue
		}
		lead := strings.TrimSpace(text[:at])
		isLabel := strings.HasSuffix(lead, ":") || strings.HasSuffix(lead, "]")
		isName := inGroup && len(strings.Fields(lead)) <= 2 && !strings.Contains(lead, "/")
		action, arguments := commandIn(text[at:])
		if action == record.Bash && arguments != "" && (isLabel || isName) {
			return text[at:]
		}
	}
	return ""
}

// commandIn returns the command that a text starts with, if any. Skills
// and plugins add commands, so it goes by form and not by a list.
func commandIn(text string) (action, arguments string) {
	afterColon := func(s string) string { return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(s), ":")) }
	if rest, ok := strings.CutPrefix(text, "!"); ok && strings.Trim(rest, "!?") != "" {
		return record.Bash, afterColon(rest)
	}
	rest, ok := strings.CutPrefix(text, "/")
	if !ok {
		return "", ""
	}
	rest = strings.Replace(plain.Prefix(rest, 128), `\n`, "  ", 1) // the host reads a spelled-out newline as a space
	end := strings.IndexFunc(rest, func(r rune) bool { return r == ':' || unicode.IsSpace(r) })
	if end < 0 {
		end = len(rest)
	}
	action, _, _ = strings.Cut(strings.ToLower(rest[:end]), "@") // Telegram writes /status@botname
	if action == "" || len(action) > 64 || action[0] < 'a' ||
		strings.Trim(action, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" || slices.Contains(rootFolders[:], action) {
		return "", ""
	}
	return action, afterColon(strings.TrimPrefix(text[1+end:], `\n`))
}

// directivesIn lists the directives that change what a run may do. The host
// takes them from anywhere in a message, and the run's prompt no longer shows them.
func directivesIn(text, command string) string {
	var found []string
	for word := range strings.FieldsSeq(text) {
		if word[0] != '/' {
			continue
		}
		name, _ := commandIn(word)
		if name == command {
			continue
		}
		if name == "elev" {
			name = "elevated"
		}
		if (name == "elevated" || name == "exec" || name == "model") && !slices.Contains(found, name) {
			found = append(found, strings.Clone(name))
		}
	}
	return strings.Join(found, ",")
}

// foldCommand gives one record to a command that both its message and the
// host report. Sessions are not compared: 2026.7 files the message under another.
func (e draft) foldCommand(h host.History) (int64, bool) {
	wait := 30 * time.Second // the host may first stop a run
	if e.Source == fromMessage {
		wait = 2 * time.Second
	}
	last := host.Latest(h, e.Action, func(r *record.Envelope) bool {
		samePerson := r.Sender == e.Sender && (e.Sender != "" || r.Session == e.Session)
		return r.Event == record.Command && r.Action == e.Action && samePerson
	})
	if last != nil && last.Source != e.Source && host.Within(wait, last, &e.Envelope) {
		return last.Seq, false
	}
	return 0, true
}

// shellReply starts the host's answer to a shell command that it ran or started.
const shellReply = "⚙️ bash"

// revealShell turns the answer to a message that did not look like a command into the record of
// one. Only the host knows all the names and patterns that it strips from before a "!".
func (e draft) revealShell() {
	rest, _ := strings.CutPrefix(e.Content.Text, shellReply)
	command, finished := strings.CutPrefix(rest, ": ")
	if !finished && !strings.HasPrefix(rest, " started") {
		return
	}
	e.Event, e.Action, e.Source = record.Command, record.Bash, host.FromHost
	if finished {
		command, _, _ = strings.Cut(command, "\nExit: ")
		e.Content.Params = map[string]any{"command": command}
	}
}
