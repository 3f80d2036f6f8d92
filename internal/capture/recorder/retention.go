package recorder

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/store"
)

// retain applies the settings for old days once a day, beside the recording and
// after the replies. A stamp spares the day's other processes the look.
func (r *Recorder) retain(cfg *config.Config) {
	if cfg.Retention.Duration == 0 && !cfg.Compress || r.Retain == nil {
		return
	}
	now := r.writer.Now()
	due := fmt.Sprintln(now.UTC().Format(time.DateOnly), cfg.Retention, cfg.Compress)
	if r.retained == due {
		return
	}
	r.retained = due
	stamp := filepath.Join(r.paths.Own(), "retention-applied")
	if done, _ := os.ReadFile(stamp); string(done) == due {
		return
	}
	writer := store.NewWriter(r.writer.Home, r.writer.Keys.Passphrase)
	writer.Now = r.writer.Now
	r.background.Go(func() {
		err := r.Retain(context.Background(), writer, cfg)
		if err = errors.Join(err, disk.WriteFile(stamp, []byte(due))); err != nil {
			r.Warn("retention: " + err.Error())
		}
	})
}
