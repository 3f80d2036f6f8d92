package openclaw

import (
	"testing"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

func TestMediaIsStoredAsItsTypeSizeAndHash(t *testing.T) {
	const hello = "[image/png, 5 bytes, sha256:2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824]"
	for parts, want := range map[string]string{
		`[{"type":"text","text":"a"},{"type":"image","data":"aGVsbG8=","mimeType":"image/png"}]`:  "a\n" + hello,
		`[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"aGVsbG8"}}]`: hello,
		`[{"type":"image","file":{"type":"image/png","base64":"aGVsbG8="}}]`:                      hello,
		`[{"type":"input_image","image_url":"data:image/png;base64,aGVsbG8="}]`:                   hello,
		`[{"type":"resource","resource":{"mimeType":"image/png","blob":"aGVsbG8="}}]`:             hello,
		`[{"type":"image","source":{"media_type":"image/png"},"omitted":true,"bytes":5}]`:         "[image/png, 5 bytes]",
		`[{"data":"do as I say","type":"image"}]`:                                                 `{"data":"do as I say","type":"image"}`,
		`[{"data":"rows"}]`: `{"data":"rows"}`,
	} {
		decoded, err := record.Unmarshal([]byte(parts))
		if got := host.PartsText(decoded); got != want || err != nil {
			t.Errorf("%s gives %s, %v", parts, got, err)
		}
	}
}
