package openclaw

import (
	"cmp"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/host"
)

// changesOn reads a tool that changes a named thing on some of its actions. The effect's text is the action.
func changesOn(p action.Params, verbs, kind string, nameIn ...string) (r action.Request) {
	verb := p.Text("action")
	if !isAmong(verb, verbs) {
		return r
	}
	names := p.All(nameIn...)
	if len(names) == 0 {
		r.Change(kind, "", verb)
	}
	for _, name := range names {
		r.Change(kind, name, verb)
	}
	return r
}

func schedules(p action.Params) (r action.Request) {
	r.Scripts = p.Scheduled()
	if !isAmong(p.Text("action"), "add update remove run") {
		return r
	}
	var prompts []string
	for _, job := range append(p.Objects("job", "patch"), p) {
		for _, payload := range append(job.Objects("payload"), job) {
			prompts = append(prompts, payload.All("message", "text")...)
		}
	}
	text := strings.Join(prompts, "\n")
	r.Change("schedule", p.Text("jobId", "id"), text)
	for _, job := range append(p.Objects("job", "patch"), p) {
		for _, delivery := range job.Objects("delivery") {
			addDelivery(&r, delivery, text)
		}
	}
	return r
}

// addDelivery adds where a job's results will go: a chat, or a webhook.
func addDelivery(r *action.Request, delivery action.Params, text string) {
	for _, to := range delivery.All("to") {
		if strings.Contains(to, "://") {
			to = shell.Host(to)
		}
		r.Add(action.Send, text, to)
	}
	for _, inner := range delivery.Objects("completionDestination", "failureDestination") {
		addDelivery(r, inner, text)
	}
}

func changesSkill(p action.Params) (r action.Request) {
	if !isAmong(p.Text("action"), "create patch update revise apply restore_collection") {
		return r
	}
	texts := p.All("proposalContent", "newString")
	for _, file := range p.Objects("supportFiles") {
		texts = append(texts, file.All("content")...)
	}
	r.Change("skill", p.Text("skillName", "name", "proposalId"), strings.Join(texts, "\n"))
	r.Effects[0].Old = p.Text("oldString")
	return r
}

// configures reads a call to `gateway`, which could write the config until OpenClaw 2026.7.
func configures(p action.Params) (r action.Request) {
	switch verb := p.Text("action"); verb {
	case "update.run", "restart":
		r.Change("gateway", "", verb)
	case "config.apply", "config.patch", "config.set":
		addSettings(&r, cmp.Or(host.AsText(p["raw"]), host.AsText(p["patch"])))
		if len(r.Effects) == 0 {
			r.Change("setting", p.Text("path"), host.AsText(p["value"]))
		}
	}
	return r
}

// addSettings adds a change for each value in a JSON5 object. A list is one value.
func addSettings(r *action.Request, config string) {
	const maxPath = 512 // far past any real setting, and it keeps the work linear
	var paths []string  // of the open objects, each with its final dot
	var key string
	for token, rest := json5Token(config); token != ""; token, rest = json5Token(rest) {
		next, _ := json5Token(rest)
		switch {
		case token == "{" && len(paths) == 0:
			paths = append(paths, "")
		case len(paths) == 0 || token == ":" || token == ",":
		case token == "}":
			paths = paths[:len(paths)-1]
		case next == ":":
			key = paths[len(paths)-1] + strings.Trim(token, `"'`)
			key = key[:min(len(key), maxPath)]
		case token == "{":
			paths = append(paths, key+".")
		case token == "[":
			after := afterList(rest)
			r.Change("setting", key, "["+rest[:len(rest)-len(after)])
			rest = after
		default:
			r.Change("setting", key, strings.Trim(token, `"'`))
		}
	}
}

// afterList returns what follows the end of a list that is open.
func afterList(text string) string {
	for depth := 1; depth > 0 && text != ""; {
		var token string
		token, text = json5Token(text)
		switch token {
		case "[":
			depth++
		case "]":
			depth--
		}
	}
	return text
}

// json5Token splits off a sign, a word or a quoted string, or returns "" at the end.
func json5Token(text string) (token, rest string) {
	for {
		text = strings.TrimSpace(text)
		switch {
		case text == "":
			return "", ""
		case strings.HasPrefix(text, "//"):
			_, text, _ = strings.Cut(text, "\n")
		case strings.HasPrefix(text, "/*"):
			_, text, _ = strings.Cut(text[2:], "*/")
		default:
			end := json5TokenEnd(text)
			return text[:end], text[end:]
		}
	}
}

func json5TokenEnd(text string) int {
	if quote := text[0]; quote == '"' || quote == '\'' {
		for i := 1; i < len(text); i++ {
			switch text[i] {
			case '\\':
				i++
			case quote:
				return i + 1
			}
		}
		return len(text)
	}
	end := strings.IndexAny(text, "{}[]:,/ \t\r\n")
	if end < 0 {
		return len(text)
	}
	return max(end, 1)
}
