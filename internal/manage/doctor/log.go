package doctor

import (
	"context"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/ship"
	"audit-logger/internal/plain"
)

// shipLag is how long a record may wait. A working shipper takes seconds.
const shipLag = 5 * time.Minute

func (e *exam) checkChain(ctx context.Context) host.Check {
	if _, err := store.ReadHead(e.Head()); err != nil && store.IsEmpty(e.Logs()) {
		return host.Fine("there is no record yet")
	}
	r, err := verify.Run(ctx, verify.Options{State: e.Home, Source: store.Source{Progress: e.Progress}})
	switch {
	case err != nil:
		return host.Finding(host.Fail, e.Command("verify"), "the log cannot be checked: %v", err)
	case !r.OK:
		return host.Finding(host.Fail, e.Command("verify"), "%s", r.Summary())
	}
	return host.Fine("%s", r.Summary())
}

// checkShipping adds a check only where an endpoint is configured.
func (e *exam) checkShipping(ctx context.Context) {
	cfg, err := config.Load(e.Config(), config.ShipSection)
	if err != nil {
		return // checkConfig has said so
	}
	seq, shipping, err := ship.Shipped(e.Paths, cfg)
	if err == nil && !shipping {
		return
	}
	check := host.Fine("the endpoint has accepted %s", plain.Count(seq, "record"))
	if err == nil {
		err = store.Source{Dir: e.Logs(), After: seq}.Records(ctx, func(r *record.Record) error {
			if !r.Sealed {
				return nil
			}
			if e.Now.Sub(r.Time()) > shipLag {
				check = host.Finding(host.Warn, e.Command("ship"),
					"nothing from record %d on, of %s, has left this machine", r.Seq, r.TS)
			}
			return store.ErrStop
		})
	}
	if err != nil {
		check = host.Finding(host.Warn, e.Command("ship"), "%v", err)
	}
	e.add("shipping", check)
}
