package openclaw

import (
	"cmp"
	"os"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

func (e draft) readGateway(action string, event host.Object) {
	e.Event, e.Action, e.Reason = record.Gateway, action, event.Str("reason")
	if e.Reason == "plugin replacement" {
		// The plugin is being unloaded, and the gateway runs on unrecorded.
		e.Event, e.Action = record.Recording, "off"
	}
	if action != "start" {
		return
	}
	host, _ := os.Hostname()
	e.Add("host", host)
	e.Add("host_version", event.Str("hostVersion"))
	e.Add("plugin_version", event.Str("pluginVersion"))
	if access := event.Flag("conversationAccess"); access.Set {
		e.Add("conversation_access", access.Value)
	}
}

// readSwitch reads the state of the hook's switch, which every start reports. Only a change is recorded.
func (e draft) readSwitch(event host.Object) {
	e.Event, e.Action = record.Recording, "off"
	if event.Flag("enabled").Value {
		e.Action = "on"
	}
	e.Resolver = func(h host.History) (int64, bool) {
		last := host.Latest(h, record.Recording, func(r *record.Envelope) bool { return r.Event == record.Recording })
		if last == nil {
			return 0, e.Action == "off"
		}
		return last.Seq, last.Action != e.Action
	}
}

func (e draft) readGap(event host.Object) {
	e.Event, e.Action, e.Reason = record.Gap, "lost", event.Str("reason")
	if count := event.Int("count"); count.Set {
		e.Add("count", count.Value)
	}
	e.Add("from", event.Str("from"))
	e.Add("to", event.Str("to"))
}

func (e draft) readCron(event host.Object) {
	job := event.Obj("job")
	payload, schedule := job.Obj("payload"), job.Obj("schedule")
	e.Event, e.Action, e.Job = record.Cron, event.Str("action"), event.Str("jobId")
	e.Agent, e.Run, e.DurationMS = cmp.Or(e.Agent, job.Str("agentId")), "", event.Int("durationMs")
	switch event.Str("status") {
	case "ok":
		e.Result = record.Success
	case "error":
		e.Result = record.Error
	}
	e.Content.Text = cmp.Or(payload.Text("message"), payload.Text("text"))
	e.Content.Error = event.Text("error")

	params := map[string]any{}
	for name, value := range payload {
		if name != "message" && name != "text" && name != "argv" && name != "input" {
			params[name] = value
		}
	}
	for _, name := range [...]string{"name", "enabled", "schedule", "trigger"} {
		if job[name] != nil {
			params[name] = job[name]
		}
	}
	// A job can run a shell as its payload, and another to decide when.
	command := shellLine(payload["argv"])
	if input := payload.Str("input"); command != "" && input != "" {
		command += " <<< " + shellLine([]any{input}) // it may be the script
	}
	if both := strings.TrimSpace(shellLine(schedule["command"]) + "\n" + command); both != "" {
		params["command"] = both
		e.Add("shell", true) // so that its runs count as actions also when the content cannot be read
	}
	if len(params) > 0 {
		e.Content.Params = params
	}
	if command != "" {
		e.Content.Output = event.Text("summary") // an agent job's summary is its reply, which llm_end has
	}
	e.Resolver = func(h host.History) (int64, bool) {
		if e.Action == "finished" {
			e.Parent = jobStart(h, e.Job)
		}
		return 0, true
	}
}

// jobStart returns the "seq" at which a job last started, or 0.
func jobStart(h host.History, job string) int64 {
	start := host.Latest(h, job, func(r *record.Envelope) bool {
		return r.Event == record.Cron && r.Job == job && r.Action == "started"
	})
	if start == nil {
		return 0
	}
	return start.Seq
}

// shellLine returns a command, given as a string or as arguments, as a user would type it.
func shellLine(command any) string {
	argv, ok := command.([]any)
	if !ok {
		return host.AsText(command)
	}
	if len(argv) == 3 && path.Base(host.AsText(argv[0])) == "sh" && (argv[1] == "-c" || argv[1] == "-lc") {
		return host.AsText(argv[2])
	}
	words := make([]string, len(argv))
	for i, arg := range argv {
		// Quote fails only on NUL, which no argument can carry.
		word := strings.ReplaceAll(host.AsText(arg), "\x00", "")
		if words[i], _ = syntax.Quote(word, syntax.LangBash); strings.HasPrefix(words[i], "$'") {
			// Redaction reads real line breaks better than spelled ones.
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
