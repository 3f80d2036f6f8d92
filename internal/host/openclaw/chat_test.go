package openclaw_test

import (
	"fmt"
	"strings"
	"testing"

	"audit-logger/internal/host/openclaw"
)

func TestOnlyTheSendersOwnChatIsDirect(t *testing.T) {
	const main = "agent:main:main"
	for _, c := range []struct {
		channel, sender, from, session, more string
		direct                               bool
	}{
		{"telegram", "1001", "telegram:1001", "agent:main:telegram:direct:1001", "", true},
		{"telegram", "1001", "telegram:1001", main, "", true},
		{"whatsapp", "+15550100", "+15550100", main, "", true},
		{"matrix", "@a:example.org", "matrix:@a:example.org", main, "", true},
		{"telegram", "1001", "telegram:group:-500", "agent:main:telegram:group:-500", "", false},
		{"telegram", "1001", "telegram:group:-500:topic:1001", main, "", false},
		{"whatsapp", "+15550100", "1203@g.us", main, "", false},
		{"discord", "77", "discord:77", "agent:main:discord:channel:5", "", false},
		{"telegram", "", "", main, "", false},
		{"webchat", "cli", "cli", main, "", false},
		{"telegram", "1001", "telegram:1001", main, `,"gatewayClientScopes":[]`, false},
	} {
		context := fmt.Sprintf(`{"channel":%q,"senderId":%q,"from":%q,"sessionKey":%q%s}`,
			c.channel, c.sender, c.from, c.session, c.more)
		got, err := openclaw.ReadChatCommand(strings.NewReader(context))
		if err != nil || (got.Chat.To != "") != c.direct || got.Owner {
			t.Errorf("%s gives %+v, %v", context, got, err)
		}
	}
}
