package install

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// WhatsAppSettings is channels.whatsapp, or one of its accounts. Unlike other
// channels, WhatsApp shows its messages to plugins only when it is told to.
type WhatsAppSettings struct {
	Switch
	PluginHooks struct{ MessageReceived *bool }
	Accounts    map[string]WhatsAppSettings
}

// wholeChannel stands for the channel's own setting among those of its accounts.
const wholeChannel = ""

// InUse reports whether WhatsApp is configured and not switched off. W may be nil.
func (w *WhatsAppSettings) InUse() bool { return w != nil && !w.Off() }

// told returns the setting of an account, or of the whole channel.
func (w *WhatsAppSettings) told(account string) Switch {
	switch {
	case w == nil:
		return Switch{}
	case account == wholeChannel:
		return Switch{w.PluginHooks.MessageReceived}
	}
	return Switch{w.Accounts[account].PluginHooks.MessageReceived}
}

// silent returns the accounts whose settings keep messages from us. An account's overrules the channel's.
func (w *WhatsAppSettings) silent() (accounts []string) {
	if !w.InUse() {
		return nil
	}
	if !w.told(wholeChannel).On() {
		accounts = append(accounts, wholeChannel)
	}
	for _, account := range slices.Sorted(maps.Keys(w.Accounts)) {
		if !w.Accounts[account].Off() && w.told(account).Off() {
			accounts = append(accounts, account)
		}
	}
	return accounts
}

// Unset names the settings that must be true for every message to be recorded, and are not.
func (w *WhatsAppSettings) Unset() string { return whatsAppNames(w.silent()) }

func whatsAppPath(account string) []string {
	if account == wholeChannel {
		return []string{"channels", "whatsapp", "pluginHooks", "messageReceived"}
	}
	return []string{"channels", "whatsapp", "accounts", account, "pluginHooks", "messageReceived"}
}

func whatsAppNames(accounts []string) string {
	names := make([]string, len(accounts))
	for i, account := range accounts {
		names[i] = strings.Join(whatsAppPath(account), ".")
	}
	return strings.Join(names, " and ")
}

// openWhatsApp has WhatsApp pass its messages on. The receipt is written first, so that it misses no change.
func (r registrar) openWhatsApp(ctx context.Context, layout Layout, w *WhatsAppSettings) error {
	accounts := w.silent()
	if len(accounts) == 0 {
		return nil
	}
	receipt, changes := layout.Receipt(), patch{}
	if receipt.WhatsApp == nil {
		receipt.WhatsApp = map[string]*bool{}
	}
	for _, account := range accounts {
		receipt.WhatsApp[account] = w.told(account).Enabled
		changes.set(true, whatsAppPath(account)...)
	}
	if err := layout.saveReceipt(receipt); err != nil {
		return err
	}
	if err := r.apply(ctx, changes); err != nil {
		return err
	}
	r.report.Note("Set %s to true, because WhatsApp messages are not recorded without it. "+
		"Your other plugins can now see those messages too. `uninstall` puts it back.", whatsAppNames(accounts))
	return nil
}

// closeWhatsApp puts back what openWhatsApp changed. A setting that the user made, before or since, stays.
func (r registrar) closeWhatsApp(ctx context.Context, layout Layout, w *WhatsAppSettings) error {
	before, changes := layout.Receipt().WhatsApp, patch{}
	var accounts []string
	for _, account := range slices.Sorted(maps.Keys(before)) {
		if w.told(account).On() {
			accounts = append(accounts, account)
			changes.set(before[account], whatsAppPath(account)...) // nil removes it
		}
	}
	if len(accounts) == 0 {
		return nil
	}
	if err := r.apply(ctx, changes); err != nil {
		return err
	}
	r.report.Note("Put %s back as it was before the install. "+
		"Set it again if another plugin has come to need WhatsApp's messages.", whatsAppNames(accounts))
	return nil
}
