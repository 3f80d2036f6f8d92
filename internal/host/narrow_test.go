package host

import (
	"bytes"
	"encoding/json"
	"testing"
)

// FuzzNarrow checks that narrowing keeps JSON valid and makes it light, and survives anything else.
func FuzzNarrow(f *testing.F) {
	f.Add([]byte(`{"a":[1,2,3,{"b":[[],{ },"x\"]"]}], "command" : "ls"}`), uint8(4))
	f.Add([]byte(`[`+string(bytes.Repeat([]byte(`{"a":1},`), 70))+`0]`), uint8(9))
	f.Add([]byte(`{`+string(bytes.Repeat([]byte(`"a":1,`), 70))+`"code":"x"}`), uint8(9))
	f.Fuzz(func(t *testing.T, raw []byte, budget uint8) {
		if raw = bytes.TrimSpace(raw); len(raw) == 0 {
			return
		}
		got := narrow(nil, raw, int(budget), 0)
		if json.Valid(raw) && (!json.Valid(got) || weigh(got, len(got)) > weigh(raw, len(raw))) {
			t.Errorf("%s became %s", raw, got)
		}
	})
}
