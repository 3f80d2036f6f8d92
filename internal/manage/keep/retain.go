package keep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

// Retain applies the config's retention, without asking. It needs a writer of
// its own, returns nil at once when nothing is old enough, and may be cut off
// at any point. It refuses a log that does not verify, and keeps what has not been shipped.
//
// A lost key does not stop it, since every record is still as it was signed. The prune admits the change.
func Retain(ctx context.Context, writer *store.Writer, cfg *config.Config) (*Pruning, error) {
	if cfg.Retention.Duration == 0 {
		return nil, nil
	}
	before := writer.Now().Add(-cfg.Retention.Duration)
	files, err := store.List(writer.Home.Logs())
	if err != nil || len(files) == 0 || files[0].FirstDay >= before.UTC().Format(time.DateOnly) {
		return nil, err
	}
	k, err := Open(writer, cfg)
	if errors.Is(err, ErrBusy) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer k.Close()
	p, err := k.PlanPrune(ctx, before, "retention")
	if errors.As(err, new(*DamageError)) {
		if k.AdmitDamage = k.onlyKeysChanged(ctx); !k.AdmitDamage {
			return nil, fmt.Errorf("%w (to delete old days all the same: `audit-logger prune --admit-damage`)", err)
		}
		p, err = k.PlanPrune(ctx, before, "retention")
	}
	if err != nil {
		return nil, err
	}
	return p, p.Apply(ctx)
}

// onlyKeysChanged reports whether the log verifies once each of the state's own keys is named.
func (k *Keeper) onlyKeysChanged(ctx context.Context) bool {
	own, _ := keys.Dir{Path: k.paths.Keys()}.Publics() // the check fails for want of one
	report, err := verify.Run(ctx, verify.Options{State: k.paths.Home, Keys: own})
	return err == nil && report.OK
}
