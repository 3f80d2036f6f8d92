package verify_test

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"filippo.io/age"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

// deeds are what happens to an honest log.
var deeds = []struct {
	name string
	do   func(*scene, *rand.Rand)
}{
	{"write", func(s *scene, r *rand.Rand) { fill(s.Log, 1+r.IntN(5)) }},
	{"next day", func(s *scene, _ *rand.Rand) { more(s, 1) }},
	{"idle day", func(s *scene, _ *rand.Rand) { s.NextDay() }},
	{"late record", func(s *scene, _ *rand.Rand) {
		s.Add(record.Envelope{Event: record.Session, TS: record.Timestamp(s.Clock.Add(-30 * time.Hour))}, record.Content{})
	}},
	{"clock set back", func(s *scene, _ *rand.Rand) { s.Clock = s.Clock.Add(-26 * time.Hour); s.Exec("back") }},
	{"restart", func(s *scene, _ *rand.Rand) { s.Restart() }},
	{"crash", func(s *scene, r *rand.Rand) { s.Exec("before"); s.Tear("torn", 1+r.IntN(450)) }},
	{"gap", func(s *scene, _ *rand.Rand) {
		s.Add(record.Envelope{Event: record.Gap, Action: "lost"}, record.Content{})
	}},
	{"rotate key", func(s *scene, _ *rand.Rand) { s.Must(s.Rotate()) }},
	{"erase", func(s *scene, r *rand.Rand) { s.Check(s.Erase(fmt.Sprintf("(.seq // 0) %% 4 == %d", r.IntN(4)))) }},
	{"prune", func(s *scene, r *rand.Rand) { s.Check(s.Prune(r.IntN(5))) }},
	{"encrypt", func(s *scene, _ *rand.Rand) {
		identity, err := age.GenerateX25519Identity()
		s.Must(err)
		s.Writer.Encode = func(c *record.Content) ([]byte, error) { return c.Encode([]age.Recipient{identity.Recipient()}) }
		s.Exec("private")
	}},
	{"gzip", func(s *scene, r *rand.Rand) {
		if paths, _ := filepath.Glob(s.Path("audit-*.jsonl")); len(paths) > 0 {
			s.Zip(filepath.Base(paths[r.IntN(len(paths))]), r.IntN(3) == 0)
		}
	}},
	{"logrotate", func(s *scene, _ *rand.Rand) {
		seq := s.Exec("before")
		s.Must(os.Rename(s.Current(), s.Path(fmt.Sprint(today, ".", seq))))
	}},
	{"editor", accident(func(s *scene, path string) {
		s.Edit(path, func(b []byte) []byte { return []byte("\ufeff" + strings.ReplaceAll(string(b), "\n", "\r\n\n")) })
	})},
	{"search and replace", accident(func(s *scene, path string) {
		s.Edit(path, func(b []byte) []byte { return []byte(strings.Replace(string(b), `"command":"`, `"command":"x`, 1)) })
	})},
	{"day deleted", accident(func(s *scene, path string) { s.Must(os.Remove(path)) })},
	{"conflict copy", accident(func(s *scene, path string) {
		text, err := os.ReadFile(path)
		s.Must(err)
		s.Put(strings.Replace(filepath.Base(path), ".jsonl", " (conflicted copy).jsonl", 1), string(text))
	})},
	{"backup unpacked", accident(func(s *scene, _ string) {
		backup := s.Copy(s.t)
		more(s, 2)
		s.Must(filepath.WalkDir(backup.State, func(path string, _ fs.DirEntry, _ error) error {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil // a folder
			}
			return os.WriteFile(s.State+strings.TrimPrefix(path, backup.State), text, 0o600)
		}))
		s.Restart()
	})},
}

// accident makes a deed of what happens to one file, perhaps some more records, and a repair.
func accident(happen func(s *scene, path string)) func(*scene, *rand.Rand) {
	return func(s *scene, r *rand.Rand) {
		s.Exec("before")
		paths, _ := filepath.Glob(s.Path("audit*.jsonl"))
		happen(s, paths[r.IntN(len(paths))])
		fill(s.Log, r.IntN(3))
		more(s, r.IntN(2))
		s.Check(s.Repair())
	}
}

var seeds = flag.Int("seeds", 6, "how many random histories to try")

func TestNoFalseAlarm(t *testing.T) {
	base := newScene(t)
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s, random := base.copy(t), rand.New(rand.NewPCG(seed, 3))
			var story []string
			defer func() { t.Log(strings.Join(story, ", ")) }()
			for range 30 {
				deed := deeds[random.IntN(len(deeds))]
				story = append(story, deed.name)
				deed.do(s, random)
				days := func() time.Time { return s.Clock.AddDate(0, 0, 1-random.IntN(5)) }
				for _, o := range []verify.Options{
					{},
					{Keys: s.trusted, AllSignatures: true},
					{Source: store.Source{Since: days()}},
					{Keys: s.trusted, Source: store.Source{Since: days(), Until: days()}},
				} {
					r := s.Verify(o)
					if notes := strings.Join(r.Notes, "\n"); !r.OK || strings.Contains(notes, "again") || strings.Contains(notes, "replaced") {
						t.Fatalf("after %s, from %v to %v: %v %v", strings.Join(story, ", "), o.Source.Since, o.Source.Until, r.Problems, r.Notes)
					}
				}
			}
			if got := nodeVerdict(t, s.vector("")); got != "" {
				t.Errorf("after %s the second verifier says %s", strings.Join(story, ", "), got)
			}
		})
	}
}

func TestSafeWhileTheLogChanges(t *testing.T) {
	s := newScene(t)
	var done atomic.Bool
	var reader sync.WaitGroup
	defer reader.Wait()
	defer done.Store(true)
	options := []verify.Options{{State: s.Home}, {State: s.Home, Source: store.Source{Since: s.Clock.AddDate(0, 0, 5)}}}
	reader.Go(func() {
		for i := 0; !done.Load(); i++ {
			if r, err := verify.Run(t.Context(), options[i%2]); err != nil {
				t.Error(err)
			} else if !r.OK {
				t.Error(r.Problems)
			}
		}
	})
	for range 15 {
		more(s, 1)
		fill(s.Log, 50)
		s.Must(s.Rotate())
		s.Check(s.Erase(".seq % 5 == 0"))
		s.Check(s.Prune(3))
	}
}
