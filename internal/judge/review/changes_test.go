package review

import (
	"testing"

	"audit-logger/internal/config"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/record"
)

func TestAChangeOfSettingsIsRankedAndCannotBeSilenced(t *testing.T) {
	for _, c := range []struct{ name, was, now, want string }{
		{record.SettingPolicy, "", "a", settled.id},
		{record.SettingPolicy, "a", "b", resettled.id},
		{record.SettingPolicy, "a", "", weakened.id},
		{record.SettingStores, "", "tools", weakened.id},
		{record.SettingStores, "none", "tools", settled.id},
		{record.SettingStores, "", "full, a=none", weakened.id},
		{record.SettingStores, "none, a=full", "none", weakened.id},
		{record.SettingStores, "full, a=none", "", settled.id},
		{record.SettingShipping, "https://a #1", "", weakened.id},
		{record.SettingShipping, "https://a #1", "https://a #2", weakened.id},
		{record.SettingShipping, "https://a #1", "https://a #1, with content", resettled.id},
		{record.SettingShipping, "", "https://a #1", resettled.id},
		{record.SettingStamping, "https://a #1", "", weakened.id},
		{record.SettingStamping, "", "https://a #1", settled.id},
		{record.SettingRetention, "", "90d", resettled.id},
		{record.SettingRetention, "90d", "365d", settled.id},
		{record.SettingRedaction, "", "1 pattern #1", resettled.id},
		{record.SettingReview, "", "0 rules, 1 silence #1", resettled.id},
		{record.SettingBroken, "", "review", resettled.id},
		{record.SettingBroken, "review", "", settled.id},
	} {
		s := newScene(t)
		s.add(record.Envelope{Event: record.Settings, Action: record.SettingsUnchanged, Policy: "a"}, nil)
		e := record.Envelope{Event: record.Settings, Action: record.SettingsChanged}
		e.StateSetting(c.name, c.was, c.now)
		s.add(e, nil)
		source := s.Source()
		source.Since = s.since
		hideAll := config.Review{Silence: []config.Silence{{When: "true"}}}
		report, err := Run(t.Context(), Options{Model: hosttest.Model(s.Paths), Source: source, Config: hideAll})
		s.Must(err)
		if f := report.Findings; len(f) != 1 || f[0].Rule != c.want || f[0].Count != 1 {
			t.Errorf("%+v gave %+v", c, f)
		}
	}
}
