package ship

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

func (s *site) lines() (lines []string) {
	for _, r := range s.Records() {
		lines = append(lines, string(r.Line))
	}
	return lines
}

func envelopes(lines []string) (heads []string) {
	for _, line := range lines {
		l, _ := record.Split([]byte(line))
		heads = append(heads, string(l.Head()))
	}
	return heads
}

// check reads text back on a site, and trusts the keys of the given sites, or else its own.
func (s *site) check(text string, trusted ...*site) *ReadBack {
	s.t.Helper()
	o := verify.Options{State: s.Home, Source: store.Source{Paths: []string{store.Stdin}, Stdin: strings.NewReader(text)}}
	for _, other := range trusted {
		publics, err := keys.Gather(nil, []string{other.Keys()})
		s.Must(err)
		o.Keys = append(o.Keys, publics...)
	}
	found, err := Check(s.t.Context(), o)
	s.Must(err)
	return found
}

func TestAnyOrderAndLayout(t *testing.T) {
	defer func(n int) { runBytes = n }(runBytes)
	runBytes = 8 << 10
	a, b := newSite(t, "", 40), newSite(t, "", 30)
	a.write(1, "echo '"+b.lines()[0][:500]+"' \\ <é>") // not a record of its own
	lines := slices.Concat(a.lines(), envelopes(a.lines()), envelopes(b.lines()), envelopes(b.lines()[5:15]))
	rand.New(rand.NewPCG(3, 4)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })

	var wrapped strings.Builder
	for _, line := range lines {
		row, _ := json.Marshal(map[string]string{"_msg": line, "audit.sender": `{"v":1,"seq":1,"ts":"`})
		fmt.Fprintf(&wrapped, "%s\n", row)
	}
	document, _ := json.MarshalIndent(map[string]any{"data": []any{map[string]any{"values": lines}}}, "", " ")
	raw := strings.Join(lines, "\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(raw)
	for name, text := range map[string]string{
		"raw": raw, "wrapped": wrapped.String(), "one document": string(document), "on one line": strings.ReplaceAll(string(document), "\n", ""),
		"from Windows": "\ufeff" + strings.ReplaceAll(raw, "\n", "\r\n\r\n"), "UTF-16": wide,
		"other escapes": strings.NewReplacer(`\\`, `\u005c`, `\"`, `\u0022`).Replace(wrapped.String()),
	} {
		found := a.check(text, a, b)
		if !found.OK || len(found.Logs) != 2 || found.Logs[0].Records+found.Logs[1].Records != 71 || found.Repeats != 51 ||
			found.Logs[0].Withheld+found.Logs[1].Withheld != 30 || found.Local.Heads != 41 {
			t.Errorf("%s: %s", name, describe(found))
		}
	}
	if found := a.check(raw); found.OK || !strings.Contains(describe(found), "not trusted") {
		t.Errorf("without b's key: %s", describe(found))
	}
}

func describe(found *ReadBack) string {
	text, _ := json.Marshal(found)
	return string(text)
}

func TestWhatIsExposed(t *testing.T) {
	edit := func(at int, old, text string) func(*site, []string) []string {
		return func(_ *site, lines []string) []string { return append(lines, strings.Replace(lines[at], old, text, 1)) }
	}
	for want, tamper := range map[string]func(s *site, shipped []string) []string{
		"record 3 is missing":               func(_ *site, lines []string) []string { return slices.Delete(lines, 2, 3) },
		"more than one version of record 2": edit(1, `"exec"`, `"read"`),
		"record 7 is not as its key signed": edit(5, `"seq":6`, `"seq":7`),
		"content for record 2 that is not":  edit(1, "private", "public"),
		"re-encoded on 1 line":              edit(1, `"}}`, ""),
		"holds records 4 to 6, which the local log lacks": func(s *site, lines []string) []string {
			s.cut(3)
			return lines
		},
		"differs from the engine in records 4 to 6": func(s *site, lines []string) []string {
			s.cut(3)
			s.write(5, "echo harmless")
			return lines
		},
		"more than one version of records 4 to 5": func(s *site, lines []string) []string {
			s.cut(3)
			s.write(2, "echo harmless")
			return append(lines, s.lines()...)
		},
		"records 1 to 2 are missing, and no prune": func(s *site, lines []string) []string {
			s.Edit(s.Current(), func(b []byte) []byte { return bytes.SplitAfterN(b, []byte("\n"), 3)[2] })
			return lines
		},
		"deleted or replaced": func(s *site, lines []string) []string {
			s.cut(0)
			s.write(6, "echo harmless")
			return lines
		},
	} {
		s := newSite(t, "", 6)
		if found := s.check(strings.Join(tamper(s, s.lines()), "\n")); found.OK || !strings.Contains(describe(found), want) {
			t.Errorf("want %q in %s", want, describe(found))
		}
	}
}

func TestExcerptPassesAndSaysWhatItLacks(t *testing.T) {
	s := newSite(t, "", 6)
	found := s.check(strings.Join(envelopes(s.lines()[1:4]), "\n"))
	if !found.OK || found.Logs[0].FirstSeq != 2 || !strings.Contains(describe(found), "vouches for records 5 to 6") {
		t.Error(describe(found))
	}
}

func TestNoRecordsIsAnError(t *testing.T) {
	if _, err := Check(t.Context(), verify.Options{Source: store.Source{Paths: []string{os.DevNull}}}); err == nil {
		t.Error("nothing passed for a log")
	}
}

func FuzzUnwrap(f *testing.F) {
	f.Add(`{"a":["\"`, `x\y"`)
	f.Fuzz(func(t *testing.T, junk, payload string) {
		body := record.Opening + strings.Repeat("1", record.MaxString) + strings.ToValidUTF8(payload, "") + "}"
		quoted, _ := json.Marshal(body)
		var last string
		err := unwrap(strings.NewReader("#"+junk+"\n["+string(quoted)+"]"), func(_ int, text []byte) error {
			last = string(text)
			return nil
		})
		if err != nil || last != body {
			t.Errorf("got %q, %v", last, err)
		}
	})
}
