package recorder

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
)

func TestRetention(t *testing.T) {
	for _, damaged := range []bool{false, true} {
		r := newRig(t)
		for range 4 {
			r.one(exec("some words"))
			r.NextDay()
		}
		if damaged {
			r.Edit(filepath.Join(r.Logs(), "audit-2030-01-01.jsonl"), func(b []byte) []byte { return bytes.Replace(b, []byte("some"), []byte("more"), 1) })
		}
		r.configure("retention: 2d")
		r.one(exec(nil))
		r.one(exec(nil))
		if damaged {
			expect(t, r.Records()[0].Seq, 1)
			expect(t, len(r.warnings) == 1 && strings.Contains(r.warnings[0], "does not verify"), true)
		} else {
			expect(t, r.story(), []string{
				"3 tool_call exec", "4 tool_call exec", "5 settings changed", "6 tool_call exec", "7 prune days",
				"8 tool_call exec",
			})
			expect(t, r.warnings, nil)
		}
	}
}
