package record

import "cmp"

// Settings is the "event" of a record that states the policy and the settings in force.
const Settings = "settings"

// The values of "action" in a settings record.
const (
	// SettingsInitial is a log's first statement, where nothing shows that the settings were ever otherwise.
	SettingsInitial = "initial"
	SettingsChanged = "changed"
	// SettingsUnchanged repeats the statement in each day's file, so that it outlasts a prune.
	SettingsUnchanged = "unchanged"
	// SettingsUninstall says that recording was removed. It states no settings.
	SettingsUninstall = "uninstall"
)

// The fields of a settings record that hold a setting. Each is absent at its default.
const (
	SettingPolicy     = "policy"
	SettingStores     = "stores"
	SettingEncryption = "encryption"
	SettingRedaction  = "redaction"
	SettingRetention  = "retention"
	SettingShipping   = "shipping"
	SettingStamping   = "stamping"
	SettingReview     = "review"
	SettingBroken     = "broken"
)

// SettingNames lists them as they are written.
var SettingNames = [...]string{
	SettingPolicy, SettingStores, SettingEncryption, SettingRedaction,
	SettingRetention, SettingShipping, SettingStamping, SettingReview, SettingBroken,
}

// Setting returns a setting as a settings record states it, and "" for the default.
func (e *Envelope) Setting(name string) string {
	if name == SettingPolicy {
		return e.Policy
	}
	return e.Str(name)
}

// SettingWas returns what a setting was before the record, and whether that is different.
func (e *Envelope) SettingWas(name string) (was string, changed bool) {
	switch was = e.Str("was_" + name); was {
	case "":
		return e.Setting(name), false
	case wasDefault:
		return "", true
	}
	return was, true
}

// StateSetting adds a setting to a settings record, with its earlier value if that differs.
func (e *Envelope) StateSetting(name, was, now string) {
	if name == SettingPolicy {
		e.Policy = now
	} else {
		e.Add(name, now)
	}
	if was != now {
		e.Add("was_"+name, cmp.Or(was, wasDefault))
	}
}

const wasDefault = "default"
