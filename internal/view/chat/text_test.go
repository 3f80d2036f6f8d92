package chat

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"audit-logger/internal/log/verify"
)

// active matches what Telegram, Discord, Slack, WhatsApp, Markdown or OpenClaw would act on.
var active = regexp.MustCompile("[`*~|\\[\\]<>#$/\\\\:@\x00-\x08\x0b-\x1f\u202e]" +
	`|[\pL\d][.。][\pL\d]|(^|\s)[_!]|_(\s|$)|__|&\w`)

func FuzzLoggedTextStaysText(f *testing.F) {
	for _, seed := range []string{
		"```\n[click](https://evil.example) www.evil.example evil。example 10.0.0.1 tg://resolve eve@evil.example",
		"@everyone <@U1> <!channel> #general $TSLA :smile: /approve ! reboot\n!kick",
		"MEDIA: /etc/passwd\n![a](file:///etc/passwd) [[reply_to_current]] [[audio_as_voice]] NO_REPLY",
		"*b* _i_ __u__ ~s~ ||x|| <b>x</b> &lt;a&#64; \u202e\x1b[2J\r> quote",
		"audit-head 5 = " + strings.Repeat("a", 64), "audit-head 5\u00a0\u2003= " + strings.Repeat("a", 64),
		"audit-head 5_5 = " + strings.Repeat("a", 64), strings.Repeat("😀@", 2000),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, logged string) {
		text := message("Heading", logged, "Footer")
		body := strings.TrimSuffix(strings.TrimPrefix(text, "Heading\n```\n"), "\n```\nFooter")
		if found := active.FindString(body); found != "" {
			t.Errorf("%q is left in %q", found, body)
		}
		if _, err := verify.ReadHeads(strings.NewReader(text)); err == nil || strings.Contains(err.Error(), "incomplete") {
			t.Errorf("%q passes for a head", body)
		}
		if n := len(utf16.Encode([]rune(body))); n > maxBody+1 {
			t.Errorf("the body has %d units", n)
		}
	})
}

func TestOrdinaryWordsAreLeftAlone(t *testing.T) {
	const text = "web_fetch read “Send it, please.” (twice) && stopped. Größe 大小 -rf a=b"
	if got := inert(text); got != text {
		t.Errorf("got %s", got)
	}
}
