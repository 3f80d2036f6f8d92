package trace

import "audit-logger/internal/log/record"

// awaited names the runs and jobs of a story that have not ended. Any number of other records may come before they do.
type awaited map[string]bool

// waitingMessage stands for the run that the target is yet to start.
const waitingMessage = "message"

// follow takes the story's next record.
func (open awaited) follow(r, target *record.Record) {
	if r.Parent == target.Seq {
		delete(open, waitingMessage)
	}
	switch {
	case r.Event == record.LLMEnd, r.Event == record.AgentError:
		delete(open, "run "+r.Run)
	case r.Event == record.Subagent && r.Action == "ended":
		delete(open, "run "+r.ChildRun)
	case r.Event == record.Subagent:
		open["run "+r.ChildRun] = true
	case r.Event == record.RunStart, r.Event == record.ToolCall && r.Run != "":
		open["run "+r.Run] = true
	case r.Event == record.Cron && r.Action == "started":
		open["job "+r.Job] = true
	case r.Event == record.Cron && r.Action == "finished":
		delete(open, "job "+r.Job)
	}
}
