package review

import (
	"strings"

	"audit-logger/internal/config"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

var (
	alertsChanged = check{BlindSpot, "alerts-changed", rules.Medium, "alerts were switched off, or moved to another chat"}
	alertsOn      = check{BlindSpot, "alerts-on", rules.Low, "alerts were switched on"}
)

var alertChecks = []recordCheck{
	{check: alertsChanged, event: record.Alerts, when: hasAction(record.AlertsOff), detail: titled},
	{check: alertsChanged, event: record.Alerts, when: hasAction(record.AlertsMoved), detail: titled},
	{check: alertsOn, event: record.Alerts, when: hasAction(record.AlertsOn), detail: titled},
}

// Standing reports a state of the log, such as damage, which no one record brought about.
func (f *Finding) Standing() bool { return f.TS == "" }

// ChangesRules reports a change of the user's rules or silences, after which other things are found.
func (f *Finding) ChangesRules() bool {
	return f.Rule == resettled.id && strings.Contains(f.Detail, record.SettingReview+": ")
}

// OutlastsItsFinding reports an acknowledgement for good, or what may take one back.
func OutlastsItsFinding(r *record.Record) bool { return r.Event == record.Ack && r.Action != ackOnce }

// Check returns the error with which a review under these settings would fail.
func Check(section config.Review) error {
	_, err := compile(section)
	return err
}
