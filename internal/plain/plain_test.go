package plain

import "testing"

func TestText(t *testing.T) {
	for _, c := range [][2]string{
		{Line("a\x1b[2J\nb\u202ec\u009b\U000e0041\xff"), `a\u001b[2J\nb\u202ec\u009b\U000e0041` + "\ufffd"},
		{Line("héllo 👩\u200d💻"), "héllo 👩\u200d💻"},
		{Block("a\n\tb\r"), "a\n\tb\\r"},
		{string(JSON([]byte("{\n\"a\":\"\u202e\x7f\U000e0041\"}"))), "{\n" + `"a":"\u202e\u007f\udb40\udc41"}`},
		{Clip("ééé", 3), "ééé"},
		{Clip("éééé", 3), "ééé…"},
		{Prefix("éé", 3), "é"},
		{Count(1, "day") + Count(1234567, "day") + Number(-123), "1 day1,234,567 days-123"},
		{string(Decode([]byte("\ufeffa"))) + string(Decode([]byte("\xff\xfeb\x00"))), "ab"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
