package verify_test

import (
	"bytes"
	"crypto/ed25519"
	"os"
	"strings"
	"testing"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/managetest"
)

const (
	day1  = "audit-2026-03-01.jsonl"
	day2  = "audit-2026-03-02.jsonl"
	day3  = "audit-2026-03-03.jsonl"
	today = store.CurrentName
	older = "audit-legacy-2026-02-01.jsonl"
)

// scene is a log of three days, and what its auditor holds. Records 1 to 3 are
// the first day's, of which 1 adopts a file, 4 to 6 the second's, and 7 to 9 today's.
type scene struct {
	*managetest.Log
	t       testing.TB
	key     *keys.Key
	trusted []keys.Public
	heads   []string
	partial bool
}

func newScene(t testing.TB) *scene {
	s := &scene{Log: managetest.New(t), t: t}
	s.Put("audit-2026-02-01.jsonl", `{"ts":"2026-02-01T10:00:00Z","event":"tool_call","tool":"exec","args":"old"}`+"\n")
	for i, command := range strings.Fields("b c d e f g h i") {
		if i == 2 || i == 5 {
			s.NextDay()
		}
		s.Exec(command)
	}
	var err error
	s.key, err = s.Writer.Keys.Newest()
	s.Must(err)
	s.trusted = []keys.Public{{Key: s.key.Public()}}
	return s
}

func (s *scene) copy(t testing.TB) *scene {
	c := *s
	c.Log, c.t = s.Copy(t), t
	return &c
}

func (s *scene) options() verify.Options {
	o := verify.Options{Keys: s.trusted, Partial: s.partial}
	if len(s.heads) > 0 {
		var err error
		o.Heads, err = verify.ReadHeads(strings.NewReader(strings.Join(s.heads, "\n")))
		s.Must(err)
	}
	return o
}

func (s *scene) read(name string) []string {
	text, err := os.ReadFile(s.Path(name))
	s.Must(err)
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

func (s *scene) lines(name string, change func([]string) []string) {
	s.Put(name, strings.Join(change(s.read(name)), "\n")+"\n")
}

func (s *scene) line(name string, number int, change func(string) string) {
	s.lines(name, func(l []string) []string { l[number-1] = change(l[number-1]); return l })
}

func (s *scene) replace(name string, number int, old, text string) {
	s.line(name, number, func(l string) string { return strings.Replace(l, old, text, 1) })
}

func (s *scene) split(line string) *record.Line {
	l, err := record.Split([]byte(line))
	s.Must(err)
	return &l
}

func (s *scene) strip(line string) string { return string(s.split(line).Head()) }

func (s *scene) remove(names ...string) {
	for _, name := range names {
		s.Must(os.Remove(s.Path(name)))
	}
}

func (s *scene) keepHead(name string, number int) {
	s.heads = append(s.heads, s.strip(s.read(name)[number-1]))
}

func stranger() *keys.Key {
	private := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{7}, ed25519.SeedSize))
	return &keys.Key{Fingerprint: record.Fingerprint(private.Public().(ed25519.PublicKey)), Private: private}
}

// mend recomputes every "seq", "prev" and "digest", and head.json. With a key it signs again too.
func (s *scene) mend(key *keys.Key) {
	seq, prev, last := int64(0), record.Zero(), ""
	for _, name := range []string{day1, day2, today} {
		s.lines(name, func(lines []string) []string {
			for i, text := range lines {
				l := s.split(text)
				var e record.Envelope
				s.Must(e.DecodeFields(l.Fields()))
				seq++
				e.Seq = seq
				signer := record.Signer{Log: string(l.Log), Key: string(l.Key), Private: stranger().Private}
				if key != nil {
					signer.Key, signer.Private = key.Fingerprint, key.Private
				}
				if last = string(signer.Seal(nil, &e, prev, l.Content)); key == nil {
					last = strings.Replace(last, string(s.split(last).Sig), string(l.Sig), 1)
				}
				lines[i], prev = last, s.split(last).Hash()
			}
			return lines
		})
	}
	s.Must(os.WriteFile(s.Head(), []byte(s.strip(last)+"\n"), 0o600))
}

// forge appends a record that follows on, signed with signer under the name of a key.
func (s *scene) forge(name string, signer *keys.Key, e record.Envelope, content string, facts ...any) {
	s.lines(today, func(lines []string) []string {
		last := s.split(lines[len(lines)-1])
		e.Seq, e.TS = last.Seq+1, max(e.TS, string(last.TS))
		for i := 0; i < len(facts); i += 2 {
			e.Add(facts[i].(string), facts[i+1])
		}
		var stored []byte
		if content != "" {
			stored = []byte(`"salt":"` + record.NewID() + `",` + content)
		}
		return append(lines, string(record.Signer{Log: string(last.Log), Key: name, Private: signer.Private}.Seal(nil, &e, last.Hash(), stored)))
	})
}

// sign appends a record as the key's holder could.
func (s *scene) sign(e record.Envelope, content string, facts ...any) {
	s.forge(s.key.Fingerprint, s.key, e, content, facts...)
}

func (s *scene) loseKey() {
	s.Must(os.Remove(s.Writer.Keys.PrivatePath(s.key.Fingerprint)))
	s.Restart()
	s.Exec("after")
}

func (s *scene) nameAll() {
	var err error
	s.trusted, err = keys.Gather(nil, []string{s.Keys()})
	s.Must(err)
}
