package verify_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

var (
	call            = record.Envelope{Event: record.ToolCall}
	erase           = record.Envelope{Event: record.Erase, Action: verify.OfContent}
	prune           = record.Envelope{Event: record.Prune, Action: verify.OfDays}
	repairOfContent = record.Envelope{Event: record.Repair, Action: verify.OfContent}
	rotation        = record.Envelope{Event: record.KeyChange, Action: store.KeyRotated}
	addedContent    = `","salt":"` + strings.Repeat("0", 32) + `","text":"x"}`
	unsignedAt      = `{"ts":"2026-03-02T12:00:00Z","event":"tool_call","tool":"exec"}`
)

// A sceneCase changes the scene. Want is the first problem, as "kind file:line", or "" for a pass.
type sceneCase struct {
	name, want string
	change     func(*scene)
	// healed says that the writer undoes it, so that it does not outlast later writes.
	healed bool
}

var cases = []sceneCase{
	{name: "untouched", change: func(*scene) {}},
	{name: "gzipped", change: func(s *scene) { s.Zip(day1, false); s.Zip(day2, true); s.Zip(older, false) }},
	{name: "unknown event and fields", change: func(s *scene) { s.sign(record.Envelope{Event: "new"}, `"more":[{"seq":1}]`, "novel", 1.5) }},
	{name: "torn end", change: func(s *scene) { s.Tear("j", 3) }},
	{name: "torn end after a brace", change: func(s *scene) { s.Tear("j", 2) }},
	{name: "torn end recovered", change: func(s *scene) { s.Tear("j", 40); s.Exec("k") }},
	{name: "last line feed missing", change: func(s *scene) { s.Tear("j", 1) }},
	{name: "zeros at the end", change: func(s *scene) { s.Edit(s.Current(), func(b []byte) []byte { return append(b, 0, 0, 0) }) }},
	{name: "rotation unfinished", change: func(s *scene) { s.Must(os.Rename(s.Current(), s.Path("audit-2026-03-04T00-00-01.000.jsonl"))) }},
	{name: "own head half written", change: func(s *scene) {
		s.Edit(s.Head(), func(b []byte) []byte { return bytes.Replace(b, []byte(`"seq":9`), []byte(`"seq":10`), 1) })
	}},
	{name: "key rotated", change: func(s *scene) { s.Must(s.Rotate()); s.Exec("j") }},
	{name: "key lost and both named", change: func(s *scene) { s.loseKey(); s.nameAll() }},
	{name: "erased", change: func(s *scene) { s.Check(s.Erase(`.seq | IN(null, 2, 4, 5, 9)`)) }},
	{name: "erase unfinished", change: func(s *scene) { s.sign(erase, "", "records", "2,4-5"); s.line(day1, 2, s.strip) }},
	{name: "pruned", change: func(s *scene) { s.Check(s.Prune(1)) }},
	{name: "prune unfinished", change: func(s *scene) {
		kept := s.read(day2)
		s.Check(s.Prune(0))
		s.Put(day2, strings.Join(kept, "\n")+"\n")
	}},
	{name: "rotation pruned", change: func(s *scene) { s.Must(s.Rotate()); s.NextDay(); s.Check(s.Prune(0)) }},
	{name: "cut archive adopted", change: func(s *scene) {
		s.Must(os.RemoveAll(s.Logs()))
		s.Must(os.Remove(s.Head()))
		s.Put(day1, unsignedAt+"\n")
		s.Zip(day1, false)
		s.Edit(s.Path(day1+".gz"), func(b []byte) []byte { return b[:len(b)-8] })
		s.Restart()
		s.Exec("j")
	}},
	{name: "heads found", change: func(s *scene) { s.keepHead(today, 3); s.keepHead(day1, 1) }},
	{name: "excerpt", change: func(s *scene) { s.partial = true; s.remove(older, day1); s.line(day2, 2, s.strip) }},

	{name: "rotated by logrotate", change: func(s *scene) {
		s.Must(os.Rename(s.Current(), s.Path(today+".1")))
		s.Zip(today+".1", false)
		s.Must(os.Rename(s.Path(day2), s.Path(day2+"-20260303")))
		s.Exec("j")
	}},
	{name: "copy with a name of logrotate", change: func(s *scene) { s.Put(today+".1", s.read(today)[0]+"\n") }},
	{name: "hole repaired", change: repairHole},
	{name: "start repaired", change: func(s *scene) { s.remove(older, day1); s.Check(s.Repair()) }},
	{name: "content repaired", change: repairContent},
	{name: "adopted file repaired", change: func(s *scene) { s.replace(older, 1, "exec", "read"); s.Check(s.Repair()) }},
	{name: "adopted file given up", change: func(s *scene) { s.remove(older); s.Check(s.Repair()) }},
	{name: "pruned up to a repaired hole", change: func(s *scene) { repairHole(s); s.Check(s.Prune(1)) }},
	{name: "evidence erased", change: func(s *scene) { repairContent(s); s.Check(s.Erase(".seq == 5")) }},
	{name: "heads on each side of a repair", change: func(s *scene) { s.keepHead(day1, 3); repairHole(s); s.keepHead(today, 2) }},

	{name: "hole widened after a repair", want: "sequence " + day3 + ":1", change: func(s *scene) {
		repairHole(s)
		s.lines(day3, func(l []string) []string { return l[1:] })
	}},
	{name: "record replaced before a repaired hole", want: "sequence " + day3 + ":1", change: func(s *scene) {
		fork := s.copy(s.t)
		fork.replace(day1, 3, `"exec"`, `"read"`)
		fork.mend(s.key)
		repairHole(s)
		s.lines(day1, func([]string) []string { return fork.read(day1) })
	}},
	{name: "start deleted up to a repaired hole", want: "start " + day3 + ":1", change: func(s *scene) { repairHole(s); s.remove(older, day1) }},
	{name: "more stripped than repaired", want: "content " + day2 + ":3", change: func(s *scene) { repairContent(s); s.line(day2, 3, s.strip) }},
	{name: "evidence deleted", want: "pin " + today + ":3", change: func(s *scene) {
		repairContent(s)
		found, _ := filepath.Glob(s.Path(store.EvidencePrefix + "*"))
		s.Must(os.Remove(found[0]))
	}},
	{name: "evidence planted", want: "pin", change: func(s *scene) { s.Put(store.EvidencePrefix+"0.txt", unsignedAt+"\n") }},
	{name: "repair forged", want: "signature " + today + ":4", change: func(s *scene) {
		s.line(day2, 2, s.strip)
		s.forge(s.key.Fingerprint, stranger(), repairOfContent, "", "records", "5")
	}},
	{name: "repair by another key", want: "key " + today + ":4", change: func(s *scene) {
		s.line(day2, 2, s.strip)
		s.forge(stranger().Fingerprint, stranger(), repairOfContent, "", "records", "5")
	}},
	{name: "repair replayed", want: "sequence " + today + ":6", change: func(s *scene) {
		other := s.copy(s.t)
		repairHole(other)
		s.Exec("j")
		s.Exec("k")
		s.remove(day2)
		s.lines(today, func(l []string) []string { return append(l, other.read(today)[1]) })
	}},
	{name: "repair of later records", want: "content " + today + ":5", change: func(s *scene) {
		s.sign(repairOfContent, "", "records", "1-999999999999999")
		s.Exec("j")
		s.line(today, 5, s.strip)
	}},
	{name: "head in a repaired hole", want: "head " + day3 + ":1", change: func(s *scene) { s.keepHead(day2, 2); repairHole(s) }},
	{name: "head cut off and repaired", want: "head audit-2026-03-04.jsonl:1", change: func(s *scene) {
		s.keepHead(today, 3)
		cutEnd(s)
		s.NextDay()
		s.Exec("j")
		s.Check(s.Repair())
	}},
	{name: "head across a repaired hole", want: "unprovable", change: func(s *scene) { s.keepHead(today, 3); repairHole(s) }},

	{name: "no records", want: "empty", change: func(s *scene) { s.remove(older, day1, day2); s.Put(today, "") }},
	{name: "envelope edited", want: "signature " + day2 + ":2", change: func(s *scene) { s.replace(day2, 2, `"exec"`, `"read"`) }},
	{name: "envelope edited and mended", want: "signature " + day2 + ":2", change: func(s *scene) { s.replace(day2, 2, `"exec"`, `"read"`); s.mend(nil) }},
	{name: "last record edited", want: "signature " + today + ":3", change: func(s *scene) { s.replace(today, 3, `"exec"`, `"read"`) }},
	{name: "record removed", want: "sequence " + day2 + ":2", change: func(s *scene) { s.lines(day2, dropSecond) }},
	{name: "record removed and mended", want: "signature " + day2 + ":2", change: func(s *scene) { s.lines(day2, dropSecond); s.mend(nil) }},
	{name: "record repeated", want: "sequence " + day2 + ":3", change: func(s *scene) { s.lines(day2, repeatSecond) }},
	{name: "record repeated and mended", want: "signature " + day2 + ":3", change: func(s *scene) { s.lines(day2, repeatSecond); s.mend(nil) }},
	{name: "record moved", want: "sequence " + day2 + ":2", change: func(s *scene) { s.lines(day2, swapLast) }},
	{name: "record moved and mended", want: "signature " + day2 + ":2", change: func(s *scene) { s.lines(day2, swapLast); s.mend(nil) }},
	{name: "record inserted", want: "signature " + day2 + ":2", change: insert},
	{name: "record inserted and mended", want: "signature " + day2 + ":2", change: func(s *scene) { insert(s); s.mend(nil) }},
	{name: "record appended", want: "signature " + today + ":4", change: func(s *scene) { s.forge(s.key.Fingerprint, stranger(), call, "") }},
	{name: "day of a fork", want: "link " + today + ":1", change: func(s *scene) {
		kept := s.read(today)
		s.replace(day2, 3, `"exec"`, `"read"`)
		s.mend(s.key)
		s.lines(today, func([]string) []string { return kept })
	}},
	{name: "signed again by another key", want: "key " + day1 + ":1", change: func(s *scene) { s.mend(stranger()) }},
	{name: "continued by another key", want: "key " + today + ":4", change: func(s *scene) { s.forge(stranger().Fingerprint, stranger(), call, "") }},
	{name: "rotation forged", want: "signature " + today + ":4", change: func(s *scene) {
		other := stranger()
		s.forge(s.key.Fingerprint, other, rotation, "", "new_key", other.Fingerprint, "public_key", hex.EncodeToString(other.Public()))
		s.forge(other.Fingerprint, other, call, "")
	}},
	{name: "rotation to a key with another name", want: "key " + today + ":4", change: func(s *scene) {
		s.sign(rotation, "", "new_key", record.NewID(), "public_key", hex.EncodeToString(stranger().Public()))
	}},
	{name: "retired key signs", want: "key " + today + ":5", change: func(s *scene) { s.Must(s.Rotate()); s.nameAll(); s.sign(call, "") }},
	{name: "only the later key trusted", want: "key " + day1 + ":1", change: func(s *scene) {
		s.Must(s.Rotate())
		s.Exec("j")
		s.nameAll()
		s.trusted = slices.DeleteFunc(s.trusted, func(p keys.Public) bool { return p.Fingerprint() == s.key.Fingerprint })
	}},
	{name: "key lost", want: "key " + today + ":4", change: (*scene).loseKey},
	{name: "edited after a pruned rotation", want: "signature " + today + ":3", change: func(s *scene) {
		s.Must(s.Rotate())
		s.NextDay()
		s.Check(s.Prune(0))
		s.Exec("j")
		s.replace(today, 3, `"exec"`, `"read"`)
	}},
	{name: "pruned rotation forged", want: "key " + today + ":1", change: func(s *scene) {
		s.Must(s.Rotate())
		s.NextDay()
		s.Check(s.Prune(0))
		s.replace(verify.HandoverName, 1, `"ts":"2026`, `"ts":"2025`)
	}},
	{name: "content edited", want: "content " + day2 + ":2", change: func(s *scene) { s.replace(day2, 2, `"command":"e"`, `"command":"x"`) }},
	{name: "content edited and mended", want: "signature " + day2 + ":2", change: func(s *scene) { s.replace(day2, 2, `"command":"e"`, `"command":"x"`); s.mend(nil) }},
	{name: "content stripped", want: "content " + day2 + ":2", change: func(s *scene) { s.line(day2, 2, s.strip) }},
	{name: "content of the last record stripped", want: "content " + today + ":3", change: func(s *scene) { s.line(today, 3, s.strip) }},
	{name: "content swapped", want: "content " + day2 + ":1", change: func(s *scene) {
		s.lines(day2, func(l []string) []string {
			a, b := string(s.split(l[0]).Content), string(s.split(l[1]).Content)
			return []string{strings.Replace(l[0], a, b, 1), strings.Replace(l[1], b, a, 1), l[2]}
		})
	}},
	{name: "content added", want: "framing " + day1 + ":1", change: func(s *scene) { s.replace(day1, 1, `"}`, addedContent) }},
	{name: "content added after an erase", want: "content " + day2 + ":2", change: func(s *scene) {
		s.Check(s.Erase(".seq == 5"))
		s.replace(day2, 2, `"}`, addedContent)
	}},
	{name: "content overrules the envelope", want: "framing " + today + ":4", change: func(s *scene) { s.sign(call, `"\u0065vent":"session"`) }},
	{name: "two objects in a line", want: "framing " + today + ":4", change: func(s *scene) { s.sign(call, `"text":""}{"event":"session"`) }},
	{name: "name twice in the envelope", want: "framing " + today + ":4", change: func(s *scene) { s.sign(call, "", "event", "session") }},
	{name: "event hidden by an escape", want: "framing " + today + ":4", change: func(s *scene) {
		s.sign(record.Envelope{Event: "recovery", Action: store.Cut}, "")
		s.line(today, 4, func(l string) string {
			signed, _, _ := strings.Cut(strings.Replace(l, "recovery", `rec\u006fvery`, 1), `,"sig":"`)
			return fmt.Sprintf(`%s,"sig":"%x"}`, signed, ed25519.Sign(s.key.Private, []byte("audit-logger record v1\n"+signed)))
		})
	}},
	{name: "current file gzipped", want: "name " + today + ".gz:1", change: func(s *scene) { s.Zip(today, false) }},
	{name: "end cut with its rotation", want: "head " + today + ":4", change: func(s *scene) {
		s.Must(s.Rotate())
		s.Exec("j")
		s.remove(verify.HandoverName)
		s.lines(today, func(l []string) []string { return l[:3] })
	}},
	{name: "oldest day deleted", want: "start " + day2 + ":1", change: func(s *scene) { s.remove(day1, older) }},
	{name: "middle day deleted", want: "sequence " + today + ":1", change: func(s *scene) { s.remove(day2) }},
	{name: "oldest day renamed", want: "name audit-2026-02-20.jsonl:1", change: func(s *scene) { s.Must(os.Rename(s.Path(day1), s.Path("audit-2026-02-20.jsonl"))) }},
	{name: "middle day renamed", want: "name audit-old.jsonl:1", change: func(s *scene) { s.Must(os.Rename(s.Path(day2), s.Path("audit-old.jsonl"))) }},
	{name: "middle day renamed as rotating", want: "name audit-2026-03-03T00-00-01.000.jsonl", healed: true, change: func(s *scene) {
		s.Must(os.Rename(s.Path(day2), s.Path("audit-2026-03-03T00-00-01.000.jsonl")))
	}},
	{name: "middle day renamed as adopted", want: "sequence " + today + ":1", change: func(s *scene) { s.Must(os.Rename(s.Path(day2), s.Path("audit-legacy-x.jsonl"))) }},
	{name: "day hidden in the one before", want: "name " + day1 + ":4", change: func(s *scene) {
		s.lines(day1, func(l []string) []string { return append(l, s.read(day2)...) })
		s.remove(day2)
	}},
	{name: "newest day deleted", want: "head " + day2 + ":4", change: func(s *scene) { s.remove(today) }},
	{name: "end cut", want: "head " + today + ":3", change: cutEnd},
	{name: "end cut in a line", want: "head " + today + ":3", change: func(s *scene) { s.Edit(s.Current(), func(b []byte) []byte { return b[:len(b)-9] }) }},
	{name: "end cut and recorded", want: "sequence " + today + ":3", change: func(s *scene) { cutEnd(s); s.Exec("j") }},
	{name: "end cut, recorded and put back", change: func(s *scene) {
		kept := s.read(today)[2]
		cutEnd(s)
		s.Exec("j")
		s.lines(today, func(l []string) []string { return slices.Insert(l, 2, kept) })
	}},
	{name: "end and own head cut", want: "head " + today + ":3", change: func(s *scene) { s.keepHead(today, 3); cutEnd(s); s.Must(os.Remove(s.Head())) }},
	{name: "rewritten with the key", want: "head " + today + ":2", change: func(s *scene) { s.keepHead(today, 2); s.replace(day2, 2, `"exec"`, `"read"`); s.mend(s.key) }},
	{name: "head pruned", want: "unprovable", change: func(s *scene) { s.keepHead(day1, 3); s.Check(s.Prune(1)) }},
	{name: "unsigned line planted", want: "unsigned " + day2 + ":2", change: func(s *scene) { s.lines(day2, func(l []string) []string { return slices.Insert(l, 1, unsignedAt) }) }},
	{name: "unsigned line appended", want: "unsigned " + today + ":4", change: func(s *scene) { s.lines(today, func(l []string) []string { return append(l, unsignedAt) }) }},
	{name: "unsigned line appended without a line feed", want: "unsigned " + today + ":4", healed: true, change: func(s *scene) {
		s.Edit(s.Current(), func(b []byte) []byte { return append(b, unsignedAt...) })
	}},
	{name: "unsigned day planted", want: "unsigned audit-2026-02-28.jsonl:1", change: func(s *scene) { s.Put("audit-2026-02-28.jsonl", unsignedAt+"\n") }},
	{name: "adopted file planted", want: "pin audit-legacy-x.jsonl", change: func(s *scene) { s.Put("audit-legacy-x.jsonl", unsignedAt+"\n") }},
	{name: "adopted file edited", want: "pin " + older, change: func(s *scene) { s.replace(older, 1, "exec", "read") }},
	{name: "adopted file deleted", want: "pin " + day1 + ":1", change: func(s *scene) { s.remove(older) }},
	{name: "erase forged", want: "signature " + today + ":4", change: func(s *scene) {
		s.line(day2, 2, s.strip)
		s.forge(s.key.Fingerprint, stranger(), erase, "", "records", "5")
	}},
	{name: "erase by another key", want: "key " + today + ":4", change: func(s *scene) {
		s.line(day2, 2, s.strip)
		s.forge(stranger().Fingerprint, stranger(), erase, "", "records", "5")
	}},
	{name: "more stripped than erased", want: "content " + day2 + ":3", change: func(s *scene) { s.Check(s.Erase(".seq == 5")); s.line(day2, 3, s.strip) }},
	{name: "erase of later records", want: "content " + today + ":5", change: func(s *scene) {
		s.sign(erase, "", "records", "1-999999999999999")
		s.Exec("j")
		s.line(today, 5, s.strip)
	}},
	{name: "prune forged", want: "signature " + today + ":4", change: func(s *scene) {
		s.forge(s.key.Fingerprint, stranger(), prune, "", "last_seq", 3, "last_hash", string(s.split(s.read(day2)[0]).Prev), "next_key", s.key.Fingerprint)
		s.remove(day1, older)
	}},
	{name: "prune of another chain", want: "start " + day2 + ":1", change: func(s *scene) {
		s.sign(prune, "", "last_seq", 3, "last_hash", record.Zero().String(), "next_key", s.key.Fingerprint)
		s.remove(day1, older)
	}},
	{name: "more deleted than pruned", want: "start " + today + ":1", change: func(s *scene) { s.Check(s.Prune(1)); s.remove(day2) }},
	{name: "excerpt with a hole", want: "sequence " + day2 + ":2", change: func(s *scene) { s.partial = true; s.lines(day2, dropSecond) }},
	{name: "stray byte after the last record", want: "framing " + today + ":3", change: func(s *scene) {
		s.Edit(s.Current(), func(b []byte) []byte { return append(b[:len(b)-1], 'x') })
	}},
	{name: "earlier day torn", want: "framing " + day2 + ":4", change: func(s *scene) { s.Edit(s.Path(day2), func(b []byte) []byte { return append(b, record.Opening...) }) }},
	{name: "earlier day without its line feed", want: "framing " + day2 + ":3", change: func(s *scene) { s.Edit(s.Path(day2), bytes.TrimSpace) }},
	{name: "CRLF", want: "framing " + day2 + ":1", change: func(s *scene) { s.Put(day2, strings.Join(s.read(day2), "\r\n")+"\r\n") }},
	{name: "byte order mark", want: "framing " + day2 + ":1", change: func(s *scene) { s.replace(day2, 1, "{", "\ufeff{") }},
	{name: "blank line", want: "framing " + day2 + ":4", change: func(s *scene) { s.replace(day2, 3, "}}", "}}\n") }},
	{name: "archive cut", want: "framing " + day2 + ".gz:4", change: func(s *scene) {
		s.Zip(day2, false)
		s.Edit(s.Path(day2+".gz"), func(b []byte) []byte { return b[:len(b)-4] })
	}},
}

func repairHole(s *scene) {
	s.remove(day2)
	s.Check(s.Repair())
}

func repairContent(s *scene) {
	s.replace(day2, 2, `"command":"e"`, `"command":"x"`)
	s.Check(s.Repair())
}

func dropSecond(l []string) []string   { return slices.Delete(l, 1, 2) }
func repeatSecond(l []string) []string { return slices.Insert(l, 1, l[1]) }
func swapLast(l []string) []string     { return []string{l[0], l[2], l[1]} }
func cutEnd(s *scene)                  { s.lines(today, func(l []string) []string { return l[:2] }) }

func insert(s *scene) {
	s.lines(day2, func(l []string) []string { return slices.Insert(l, 1, strings.Replace(l[1], `"exec"`, `"write"`, 1)) })
}
