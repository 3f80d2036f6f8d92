package stamp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/digitorus/timestamp"

	"audit-logger/internal/config"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

type answer func(http.ResponseWriter, *timestamp.Request)

// scene is a log whose clock is nearly the real one, and an authority on loopback.
type scene struct {
	*logtest.Log
	t         *testing.T
	authority *logtest.Authority
	url       string
	asked     atomic.Int64
	answer    atomic.Pointer[answer] // nil for an honest one
	notes     chan string
}

func newScene(t *testing.T) *scene {
	s := &scene{Log: logtest.New(t), t: t, authority: logtest.NewAuthority(t), notes: make(chan string, 99)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.asked.Add(1)
		body, _ := io.ReadAll(r.Body)
		request, err := timestamp.ParseRequest(body)
		if err != nil || len(body) > 80 {
			t.Errorf("a request of %d bytes: %v", len(body), err)
		} else if answer := s.answer.Load(); answer != nil {
			(*answer)(w, request)
		} else {
			s.honest(w, request)
		}
	}))
	t.Cleanup(server.Close)
	s.url, s.Clock = server.URL+"/tsa?key=hush", time.Now().Add(-time.Minute/2)
	s.Exec("ls")
	s.configure("")
	return s
}

func (s *scene) honest(w http.ResponseWriter, r *timestamp.Request) {
	_, _ = w.Write(s.authority.Reply(r.HashedMessage, r.Nonce, time.Now()))
}

func (s *scene) answerWith(a answer) { s.answer.Store(&a) }

func (s *scene) configure(more string) {
	text := fmt.Appendf(nil, "timestamp: {url: %q, certificate: %q}\n%s", s.url, s.authority.Root, more)
	s.Must(os.WriteFile(s.Config(), text, 0o600))
}

func (s *scene) stamper() *Stamper {
	writer := store.NewWriter(s.Home, "")
	note := func(format string, args ...any) { s.notes <- fmt.Sprintf(format, args...) }
	return &Stamper{Writer: writer, Model: hosttest.Model(s.Paths), Note: note, Pace: time.Millisecond}
}

func (s *scene) stamp() {
	_, err := s.stamper().Stamp(s.t.Context())
	s.Must(err)
}

// follow starts a follower, and returns what stops it.
func (s *scene) follow() (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	done := make(chan error)
	go func() { done <- s.stamper().Follow(ctx) }()
	return func() {
		cancel()
		s.Must(<-done)
	}
}

func (s *scene) backlog() Backlog {
	b, err := ReadBacklog(s.Home)
	s.Must(err)
	return b
}

func (s *scene) awaitStamp(seq int64) {
	s.t.Helper()
	for start := time.Now(); s.backlog().StampedSeq < seq; time.Sleep(time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			s.t.Fatalf("record %d was not stamped", seq)
		}
	}
}

func (s *scene) verified() *verify.Stamps {
	s.t.Helper()
	r, err := verify.Run(s.t.Context(), verify.Options{
		State: s.Home, Stamping: verify.Stamping{Authorities: s.authority.Trust},
	})
	s.Must(err)
	if !r.OK {
		s.t.Fatal(r.Summary())
	}
	return r.Stamps
}

func TestABadReplyIsNeverKept(t *testing.T) {
	s := newScene(t)
	other := logtest.NewAuthority(t)
	reply := func(body func(*timestamp.Request) []byte) answer {
		return func(w http.ResponseWriter, r *timestamp.Request) { _, _ = w.Write(body(r)) }
	}
	for words, bad := range map[string]answer{
		"replayed": reply(func(r *timestamp.Request) []byte {
			return s.authority.Reply(r.HashedMessage, r.Nonce.Rsh(r.Nonce, 1), time.Now())
		}),
		"another request": reply(func(r *timestamp.Request) []byte {
			return s.authority.Reply(r.HashedMessage, nil, time.Now())
		}),
		"another head": reply(func(r *timestamp.Request) []byte {
			return s.authority.Reply(make([]byte, 32), r.Nonce, time.Now())
		}),
		"not under the given": reply(func(r *timestamp.Request) []byte {
			return other.Reply(r.HashedMessage, r.Nonce, time.Now())
		}),
		"refused: the request is rejected": reply(func(*timestamp.Request) []byte {
			refusal, _ := timestamp.CreateErrorResponse(timestamp.Rejection, timestamp.BadAlgorithm)
			return refusal
		}),
		"did not answer as": reply(func(*timestamp.Request) []byte { return []byte("<html>") }),
		"answered 307": func(w http.ResponseWriter, _ *timestamp.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(http.StatusTemporaryRedirect)
		},
		"cannot be reached": func(http.ResponseWriter, *timestamp.Request) { panic(http.ErrAbortHandler) },
	} {
		s.answerWith(bad)
		_, err := s.stamper().Stamp(t.Context())
		failure, failed := errors.AsType[*Failure](err)
		if !failed || !strings.Contains(failure.message, words) || strings.Contains(failure.message, "hush") {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	if n := len(s.Records()); n != 1 {
		t.Errorf("the log has %d records", n)
	}
}

func TestRecordingGoesOnWhileTheAuthorityThinks(t *testing.T) {
	s := newScene(t)
	s.answerWith(func(w http.ResponseWriter, r *timestamp.Request) {
		s.Exec("meanwhile")
		s.honest(w, r)
	})
	s.stamp()
	if b := s.backlog(); b.StampedSeq != 1 || b.Records != 1 || b.FirstSeq != 2 || s.verified().Unstamped != 1 {
		t.Errorf("%+v", b)
	}
}

func TestWhenAFollowerStamps(t *testing.T) {
	s := newScene(t)
	stop := s.follow()
	s.awaitStamp(1) // the first at once
	s.Exec("echo quiet")
	s.awaitStamp(s.Exec("cat ~/.ssh/id_rsa")) // a high finding, before it has a result
	s.Clock = s.Clock.Add(-gather)
	s.awaitStamp(s.Exec("echo old enough"))
	s.Clock = time.Now()
	s.Exec("echo last")
	stop()
	if stamps := s.verified(); stamps.Unstamped != 0 || stamps.Tokens != 4 || s.asked.Load() != 4 {
		t.Errorf("%d requests gave %+v", s.asked.Load(), stamps)
	}
}

func TestWhatIsDue(t *testing.T) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		config string
		age    time.Duration
		due    bool
	}{
		{"", 4 * time.Minute, false},
		{"", 6 * time.Minute, true},
		{"content: none", 2 * time.Minute, true},
		{"content: none", 0, false},
		{"encrypt_to: " + identity.Recipient().String(), 2 * time.Minute, true},
	} {
		s := newScene(t)
		s.configure(c.config)
		s.stamp()
		ts := record.Timestamp(time.Now().Add(-c.age))
		s.Add(record.Envelope{Event: record.Session, TS: ts}, record.Content{})
		f, err := s.stamper().newFollower()
		s.Must(err)
		s.Must(f.readBacklog())
		if f.isDue() != c.due {
			t.Errorf("%+v", c)
		}
		s.stamp()
		s.Must(f.readBacklog())
		f.due = time.Time{}
		if f.isDue() || s.verified().Unstamped > 0 {
			t.Error("a token waits for a stamp of its own")
		}
	}
}

func TestADeadAuthorityIsTriedAgain(t *testing.T) {
	s := newScene(t)
	s.answerWith(func(w http.ResponseWriter, _ *timestamp.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	defer s.follow()()
	if note := <-s.notes; !strings.Contains(note, "503") || Unattended(s.Paths) {
		t.Errorf("%s, or the follower is not seen", note)
	}
	s.answer.Store(nil)
	if note := <-s.notes; note != "time-stamping works again" || s.verified().Stamped != 1 {
		t.Error(note)
	}
}

func TestALingererEndsWhenNothingWaits(t *testing.T) {
	s := newScene(t)
	if !Unattended(s.Paths) {
		t.Error("nobody is called for")
	}
	s.Must(s.stamper().Linger(t.Context()))
	if Unattended(s.Paths) || s.verified().Stamped != 1 || s.asked.Load() != 1 {
		t.Errorf("after %d requests: %+v", s.asked.Load(), s.backlog())
	}
}

func TestNothingIsContactedByDefault(t *testing.T) {
	s := newScene(t)
	s.Must(os.Remove(s.Config()))
	s.Must(s.stamper().Follow(t.Context()))
	s.Must(s.stamper().Linger(t.Context()))
	behind, err := Behind(s.Paths, &config.Config{}, time.Now().Add(time.Hour))
	if Unattended(s.Paths) || s.asked.Load() > 0 || behind != "" || err != nil {
		t.Errorf("%d requests; %q, %v", s.asked.Load(), behind, err)
	}
}

func TestBehind(t *testing.T) {
	s := newScene(t)
	cfg, err := settings(s.Paths)
	s.Must(err)
	s.stamp()
	behind := func(after time.Duration) string {
		words, err := Behind(s.Paths, cfg, s.Clock.Add(after))
		s.Must(err)
		return words
	}
	if words := behind(time.Hour); words != "" {
		t.Error(words)
	}
	s.Exec("ls")
	if behind(Promise-time.Second) != "" || !strings.Contains(behind(Promise+time.Second), "from record 3 on") {
		t.Errorf("%q, then %q", behind(Promise-time.Second), behind(Promise+time.Second))
	}
}
