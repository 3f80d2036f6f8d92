package review

import (
	"cmp"
	"math"
	"strings"
	"time"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/config"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

var (
	uninstalled = check{BlindSpot, "uninstalled", rules.High, "the logger was uninstalled"}
	weakened    = check{BlindSpot, "settings-weakened", rules.High, "less is now guarded, stored or sent away"}
	resettled   = check{BlindSpot, "settings-changed", rules.Medium, "the policy or the logger's settings changed"}
	settled     = check{BlindSpot, "settings-noted", rules.Low, "settings were first recorded, or guard or keep more"}
)

var changeChecks = []recordCheck{
	{check: uninstalled, event: record.Settings, when: hasAction(record.SettingsUninstall)},
	{check: weakened, event: record.Settings, when: weakens, detail: describe.Body},
	{check: resettled, event: record.Settings, when: mayWeaken, detail: describe.Body},
	{check: settled, event: record.Settings, when: hasAction(record.SettingsChanged), detail: describe.Body},
	{check: settled, event: record.Settings, when: hasAction(record.SettingsInitial), detail: describe.Body},
}

func hasAction(action string) func(*record.Record) bool {
	return func(r *record.Record) bool { return r.Action == action }
}

// isChangeRule reports whether a rule is one of changeChecks.
func isChangeRule(id string) bool {
	return id == uninstalled.id || id == weakened.id || id == resettled.id || id == settled.id
}

// weakens reports a change after which calls go unjudged or unseen, or no longer reach their witness.
func weakens(r *record.Record) bool {
	policy, _ := r.SettingWas(record.SettingPolicy)
	stores, _ := r.SettingWas(record.SettingStores)
	shipping, _ := r.SettingWas(record.SettingShipping)
	endpoint, _, _ := strings.Cut(shipping, ",")
	authority, _ := r.SettingWas(record.SettingStamping)
	return policy != "" && r.Policy == "" ||
		authority != "" && r.Setting(record.SettingStamping) != authority ||
		storesLess(stores, r.Setting(record.SettingStores)) ||
		!strings.HasPrefix(r.Setting(record.SettingShipping), endpoint)
}

// mayWeaken reports a change that only a person can judge.
func mayWeaken(r *record.Record) bool {
	changed := func(name string) bool {
		_, changed := r.SettingWas(name)
		return changed
	}
	policy, _ := r.SettingWas(record.SettingPolicy)
	retention, _ := r.SettingWas(record.SettingRetention)
	return changed(record.SettingPolicy) && policy != "" ||
		changed(record.SettingBroken) && r.Setting(record.SettingBroken) != "" ||
		keptFor(r.Setting(record.SettingRetention)) < keptFor(retention) ||
		changed(record.SettingEncryption) || changed(record.SettingRedaction) ||
		changed(record.SettingShipping) || changed(record.SettingReview)
}

func keptFor(retention string) time.Duration {
	d, err := config.ParseDuration(retention)
	if err != nil {
		return math.MaxInt64
	}
	return d
}

// storesLess compares two values such as "tools, family=none", for every agent.
func storesLess(was, now string) bool {
	before, after := contentLevels(was), contentLevels(now)
	for _, levels := range []map[string]config.Content{before, after} {
		for agent := range levels {
			if cmp.Or(after[agent], after[""]) > cmp.Or(before[agent], before[""]) {
				return true
			}
		}
	}
	return false
}

// contentLevels returns each agent's setting, and the general one under "".
func contentLevels(stores string) map[string]config.Content {
	levels := map[string]config.Content{}
	for item := range strings.SplitSeq(cmp.Or(stores, config.Full.String()), ", ") {
		agent, name, own := strings.Cut(item, "=")
		if !own && len(levels) == 0 {
			agent, name = "", item
		}
		level, err := config.ParseContent(name)
		if err != nil {
			level = config.None // a list that was cut short
		}
		levels[agent] = level
	}
	return levels
}
