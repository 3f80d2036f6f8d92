package install

import (
	"strings"
	"testing"

	"audit-logger/internal/host"
	"audit-logger/internal/host/openclaw/install/fakehost"
)

func TestWhatsApp(t *testing.T) {
	const on, off = `"pluginHooks":{"messageReceived":true}`, `"pluginHooks":{"messageReceived":false}`
	for name, c := range map[string]struct{ before, installed, uninstalled string }{
		"not configured":  {`null`, `null`, `null`},
		"switched off":    {`{"enabled":false}`, `{"enabled":false}`, `{"enabled":false}`},
		"set by the user": {`{` + on + `}`, `{` + on + `}`, `{` + on + `}`},
		"unset":           {`{"dmPolicy":"pairing"}`, `{"dmPolicy":"pairing",` + on + `}`, `{"dmPolicy":"pairing","pluginHooks":{}}`},
		"refused by an account": {
			`{` + on + `,"accounts":{"work":{` + off + `},"home":{}}}`,
			`{` + on + `,"accounts":{"work":{` + on + `},"home":{}}}`,
			`{` + on + `,"accounts":{"work":{` + off + `},"home":{}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, fakehost.Current, `{"channels":{"whatsapp":`+c.before+`}}`)
			mentions := func(r *host.Report) bool { return strings.Contains(strings.Join(r.Notes, ""), "messageReceived") }
			saidSet := mentions(m.install())
			m.wantConfig("channels.whatsapp", c.installed)
			if again := m.install(); again.Changed {
				t.Errorf("a repeat changed something: %+v", again)
			}
			saidPutBack := mentions(m.uninstall())
			m.wantConfig("channels.whatsapp", c.uninstalled)
			if changed := c.before != c.installed; saidSet != changed || saidPutBack != changed {
				t.Errorf("install said so: %v, uninstall: %v", saidSet, saidPutBack)
			}
		})
	}
}
