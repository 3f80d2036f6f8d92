package doctor

import (
	"audit-logger/internal/config"
	"audit-logger/internal/host"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/manage/stamp"
	"audit-logger/internal/plain"
)

// checkStamping adds a check only where an authority is configured. It does not contact it.
func (e *exam) checkStamping() {
	cfg, err := config.Load(e.Config())
	if err == nil && cfg.Timestamp.URL != "" { // checkConfig speaks of a fault
		e.add("stamping", e.stamping(cfg.Timestamp))
	}
}

func (e *exam) stamping(c config.Timestamp) host.Check {
	if _, err := keys.ReadAuthorities(e.Resolve(c.Certificate)); err != nil {
		return host.Finding(host.Warn, edit(e.Config()), "nothing can be stamped: timestamp.certificate: %v", err)
	}
	backlog, err := stamp.ReadBacklog(e.Home)
	overdue := backlog.Overdue(e.Now)
	switch {
	case err != nil:
		return host.Finding(host.Warn, e.Command("verify"), "%v", err)
	case overdue != "":
		return host.Finding(host.Warn, e.Command("head --stamp"), "%s", overdue)
	case backlog.StampedSeq == 0:
		return host.Fine("no stamp is due yet")
	}
	return host.Fine("stamped up to record %d at %s, with %s since",
		backlog.StampedSeq, backlog.StampedAt, plain.Count(backlog.Records, "record"))
}
