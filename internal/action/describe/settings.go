package describe

import (
	"cmp"
	"strings"

	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// settingsBody says what a settings record changed, or else what it states.
func settingsBody(e *record.Envelope) string {
	var parts []string
	for _, name := range record.SettingNames {
		now := e.Setting(name)
		was, changed := e.SettingWas(name)
		if name == record.SettingPolicy {
			was, now = plain.Prefix(was, 12), plain.Prefix(now, 12)
		}
		switch {
		case changed && now == "":
			parts = append(parts, name+": no longer "+was)
		case changed:
			parts = append(parts, name+": "+now+" (was "+cmp.Or(was, "not set")+")")
		case now != "" && e.Action != record.SettingsChanged:
			parts = append(parts, name+": "+now)
		}
	}
	return strings.Join(parts, "; ")
}
