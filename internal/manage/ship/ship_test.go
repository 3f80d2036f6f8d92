package ship

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// receiver is an OTLP/HTTP server. Its answers are used up first, one a request, and then it accepts.
type receiver struct {
	*httptest.Server
	sync.Mutex
	answers  []http.HandlerFunc
	maxBytes int
	requests []*http.Request
	bodies   []string
}

func newReceiver(t *testing.T, answers ...http.HandlerFunc) *receiver {
	r := &receiver{answers: answers}
	r.Server = httptest.NewServer(r)
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.Lock()
	defer r.Unlock()
	body := io.Reader(request.Body)
	if request.Header.Get("Content-Encoding") == "gzip" {
		body, _ = gzip.NewReader(body)
	}
	message, _ := io.ReadAll(body)
	r.requests = append(r.requests, request)
	switch {
	case len(r.answers) > 0:
		answer := r.answers[0]
		r.answers = r.answers[1:]
		answer(w, request)
	case r.maxBytes > 0 && len(message) > r.maxBytes:
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	default:
		for number, f := range fields(fieldOf(fieldOf(message, 1).bytes, 2).bytes) {
			if number == 2 {
				r.bodies = append(r.bodies, string(fieldOf(fieldOf(f.bytes, 5).bytes, 1).bytes))
			}
		}
	}
}

// seqs returns the "seq" of each record that has arrived.
func (r *receiver) seqs() (seqs []int64) {
	r.Lock()
	defer r.Unlock()
	for _, body := range r.bodies {
		seq, _ := record.Peek([]byte(body))
		seqs = append(seqs, seq)
	}
	return seqs
}

func (r *receiver) expect(t *testing.T, want ...int64) {
	t.Helper()
	if got := r.seqs(); !slices.Equal(got, want) {
		t.Fatalf("records %v arrived, want %v", got, want)
	}
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting for", what)
		}
	}
}

// site is a log that is shipped by its config.
type site struct {
	*logtest.Log
	t     *testing.T
	env   map[string]string
	notes bytes.Buffer
}

func newSite(t *testing.T, endpoint string, records int) *site {
	s := &site{Log: logtest.New(t), t: t}
	s.configure("endpoint: " + endpoint)
	s.write(records, "echo private")
	return s
}

func (s *site) configure(section string) {
	s.Must(disk.WriteFile(s.Config(), []byte("ship: {"+section+"}")))
}

func (s *site) write(n int, command string) {
	s.Must(s.Writer.Update(func(tx *store.Tx) (err error) {
		for range n {
			content, _ := (&record.Content{Params: map[string]any{"command": command}}).Encode(nil)
			err = cmp.Or(err, tx.Append(&record.Envelope{Event: record.ToolCall, Tool: "exec"}, content))
		}
		return err
	}))
}

// cut does what someone with the key can: it drops all but the first records, and the head with them.
func (s *site) cut(keep int) {
	s.Edit(s.Current(), func(b []byte) []byte { return bytes.Join(slices.Collect(bytes.Lines(b))[:keep], nil) })
	s.Must(os.Remove(s.Head()))
	s.Restart()
}

func (s *site) shipper() *Shipper {
	return &Shipper{
		Paths: s.Paths, Pace: 2 * time.Millisecond,
		Note: func(format string, args ...any) { fmt.Fprintf(&s.notes, format+"\n", args...) },
		Settings: func() (*Settings, error) {
			cfg, err := config.Load(s.Config(), config.ShipSection)
			if err != nil {
				return nil, err
			}
			return NewSettings(s.Paths, cfg.Ship, func(name string) string { return s.env[name] }, "test")
		},
	}
}

func (s *site) ship() (Result, error) { return s.shipper().Run(s.t.Context()) }

func (s *site) mustShip() Result {
	s.t.Helper()
	result, err := s.ship()
	s.Must(err)
	return result
}

// follow starts a follower, and returns what stops it and what waits for it.
func (s *site) follow() (stop func(), wait func() error) {
	shipper, stopped := s.shipper(), make(chan struct{})
	shipper.Follow, shipper.Stop = true, stopped
	ended := make(chan error, 1)
	go func() {
		_, err := shipper.Run(s.t.Context())
		ended <- err
	}()
	return func() { close(stopped) }, func() error { return <-ended }
}

func (s *site) shipped() int64 {
	cfg, err := config.Load(s.Config())
	s.Must(err)
	seq, shipping, err := Shipped(s.Paths, cfg)
	if s.Must(err); !shipping {
		return -1
	}
	return seq
}

func TestShipsEachRecordOnceAcrossDays(t *testing.T) {
	r := newReceiver(t)
	s := newSite(t, r.URL, 2)
	if s.shipped() != 0 || s.mustShip().Sent != 2 || s.mustShip().Sent != 0 {
		t.Fatal("the first two runs sent the wrong records")
	}
	s.write(1, "id")
	s.NextDay()
	s.write(1, "id")
	s.mustShip()
	r.expect(t, 1, 2, 3, 4)
	for i, stored := range s.Records() {
		if l, _ := record.Split(stored.Line); r.bodies[i] != string(l.Head()) {
			t.Errorf("record %d arrived as %s", l.Seq, r.bodies[i])
		}
	}
	if got := r.requests[0]; len(r.requests) != 2 || got.URL.Path != "/v1/logs" || got.Header.Get("Content-Type") != "application/x-protobuf" || s.shipped() != 4 {
		t.Errorf("%d requests, the first to %s with %v", len(r.requests), got.URL, got.Header)
	}
}

func TestContentIsSentAsStored(t *testing.T) {
	r := newReceiver(t)
	s := newSite(t, r.URL, 0)
	s.configure("content: true, compression: gzip, endpoint: " + r.URL)
	s.write(1, "echo '<é\u2028>' && id")
	s.write(1, strings.Repeat("x", longLine))
	s.mustShip()
	r.expect(t, 1, 2, 2)
	if stored := s.Records(); r.bodies[0] != string(stored[0].Line) || strings.Contains(r.bodies[1], "salt") || r.bodies[2] != string(stored[1].Line) {
		t.Errorf("arrived as %.600q", r.bodies)
	}
}

func TestAnswers(t *testing.T) {
	const secret = "s3cr3t-t0ken"
	elsewhere := newReceiver(t)
	for name, c := range map[string]struct {
		answers  []http.HandlerFunc
		requests int
		failure  string
	}{
		"retried":     {[]http.HandlerFunc{answer(429, ""), answer(502, ""), answer(503, ""), answer(504, "")}, 5, ""},
		"hung up":     {[]http.HandlerFunc{hangUp}, 2, ""},
		"not forever": {slices.Repeat([]http.HandlerFunc{answer(503, "")}, 9), maxTries, "503 Service Unavailable"},
		"bad data":    {[]http.HandlerFunc{answer(400, string(appendText(nil, 2, "no \x1b")), "Content-Type", "application/x-protobuf")}, 1, `400 Bad Request (no \u001b)`},
		"broken":      {[]http.HandlerFunc{answer(500, "")}, 1, "500"},
		"echo":        {[]http.HandlerFunc{answer(401, "bad token "+secret+" at ?key=q-"+secret)}, 1, "bad token [REDACTED] at ?[REDACTED]"},
		"login page":  {[]http.HandlerFunc{answer(200, "<html>", "Content-Type", "text/html")}, 1, "web page"},
		"to a GET":    {[]http.HandlerFunc{answer(302, "", "Location", "/login")}, 1, "redirects"},
		"other host":  {[]http.HandlerFunc{answer(307, "", "Location", elsewhere.URL)}, 1, "redirects"},
		"same host":   {[]http.HandlerFunc{answer(308, "", "Location", "/moved")}, 2, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newReceiver(t, c.answers...)
			s := newSite(t, `"`+r.URL+"/logs?key=q-"+secret+`"`, 1)
			s.env = map[string]string{"OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer%20" + secret}
			_, err := s.ship()
			said, want := fmt.Sprint(err, s.notes.String()), int64(1)
			if c.failure != "" {
				want = 0
			}
			if _, failed := errors.AsType[*Failure](err); failed != (c.failure != "") || !strings.Contains(said, c.failure) || strings.Contains(said, secret) {
				t.Errorf("it said %s", said)
			}
			if len(r.requests) != c.requests || s.shipped() != want || r.requests[0].Header.Get("Authorization") != "Bearer "+secret {
				t.Errorf("%d requests, shipped up to %d", len(r.requests), s.shipped())
			}
		})
	}
	elsewhere.expect(t)
}

func TestRetryAfterIsHonoured(t *testing.T) {
	s, start := newSite(t, newReceiver(t, answer(429, "", "Retry-After", "1")).URL, 1), time.Now()
	if s.mustShip(); time.Since(start) < time.Second {
		t.Error("it tried again too soon")
	}
	if wait := retryAfter(time.Now().Add(48 * time.Hour).UTC().Format(http.TimeFormat)); wait != time.Hour {
		t.Errorf("a date gave %v", wait)
	}
}

func TestPartialSuccessIsNotRetriedButHoldsRetention(t *testing.T) {
	// ExportLogsServiceResponse{partial_success: {rejected_log_records: 1, error_message: "old"}}
	r := newReceiver(t, answer(200, ""), answer(200, "\x0a\x07\x08\x01\x12\x03old"))
	s := newSite(t, r.URL, 1)
	s.mustShip()
	s.write(2, "id")
	if result := s.mustShip(); result.Rejected != 1 || !strings.Contains(s.notes.String(), "1 record among 2 to 3 (old)") {
		t.Errorf("%+v, %s", result, &s.notes)
	}
	if s.write(1, "id"); s.mustShip().Sent != 1 || s.shipped() != 1 {
		t.Errorf("retention may prune up to %d", s.shipped())
	}
	again := s.shipper()
	again.From = 2
	_, err := again.Run(t.Context())
	s.Must(err)
	if r.expect(t, 4, 2, 3, 4); s.shipped() != 4 {
		t.Errorf("retention may prune up to %d", s.shipped())
	}
}

func TestTooLargeIsSplit(t *testing.T) {
	r := newReceiver(t)
	r.maxBytes = 2000
	s := newSite(t, r.URL, 4)
	s.configure("content: true, endpoint: " + r.URL)
	s.write(1, strings.Repeat("x", 3000))
	s.mustShip()
	if r.expect(t, 1, 2, 3, 4, 5); !strings.Contains(r.bodies[3], "private") || !strings.Contains(s.notes.String(), "record 5 too large") {
		t.Errorf("%s", &s.notes)
	}
}

func TestEngineThatDiedGetsRecentRecordsOnceMore(t *testing.T) {
	r := newReceiver(t)
	s := newSite(t, r.URL, 2)
	s.mustShip()
	s.write(1, "id")
	r.answers = []http.HandlerFunc{hangUp, hangUp}
	s.mustShip()
	r.expect(t, 1, 2, 1, 2, 3)

	c, start := &cursor{}, time.Now()
	for i := range int64(100) {
		c.advance(place{Seq: i + 1}, start.Add(time.Duration(i)*time.Second))
	}
	if resent := int64(settleTime.Seconds()); !c.unsettle() || c.Seq > 100-resent || c.Seq < 100-2*resent-2 || c.unsettle() {
		t.Errorf("after a record a second, it went back to %d", c.Seq)
	}
}

func TestChangedLogIsSentAgain(t *testing.T) {
	for added, want := range map[int][]int64{0: {1, 2, 3, 1}, 2: {1, 2, 3, 1, 2, 3}, 3: {1, 2, 3, 1, 2, 3, 4}} {
		r := newReceiver(t)
		s := newSite(t, r.URL, 3)
		s.mustShip()
		s.cut(1)
		s.write(added, "echo harmless")
		s.mustShip()
		if r.expect(t, want...); !strings.Contains(s.notes.String(), "no longer holds record 3") {
			t.Errorf("it said %q", &s.notes)
		}
	}
}

func TestDamageDoesNotStopShipping(t *testing.T) {
	r := newReceiver(t)
	s := newSite(t, r.URL, 3)
	s.Edit(s.Current(), func(b []byte) []byte {
		return append(bytes.Replace(b, []byte(`{"v":1,"seq":2`), []byte("junk"), 1), `{"v":1,"se`...)
	})
	s.mustShip()
	if r.expect(t, 1, 3); strings.Count(s.notes.String(), "was not shipped") != 1 {
		t.Errorf("it said %q", &s.notes)
	}
	cursors, _ := filepath.Glob(filepath.Join(cursorDir(s.Paths), "*.json"))
	s.Must(os.WriteFile(cursors[0], []byte("{"), 0o600))
	s.mustShip()
	r.expect(t, 1, 3, 1, 3)
}

func TestFollower(t *testing.T) {
	first, second := newReceiver(t, slices.Repeat([]http.HandlerFunc{answer(503, "")}, 2*maxTries)...), newReceiver(t)
	s := newSite(t, first.URL, 1)
	_, wait := s.follow()
	arrived := func(r *receiver, n int) {
		t.Helper()
		eventually(t, fmt.Sprint(n, " records"), func() bool { return len(r.seqs()) >= n })
	}
	arrived(first, 1)
	if _, err := s.ship(); !errors.Is(err, ErrBusy) {
		t.Errorf("a second shipper got %v", err)
	}
	s.configure("no_such_key: 1")
	s.NextDay()
	s.write(2, "id")
	arrived(first, 3)
	s.cut(1)
	arrived(first, 5)
	s.configure("endpoint: " + second.URL)
	arrived(second, 2)
	s.configure("")
	s.Must(wait())
	first.expect(t, 1, 2, 3, 1, 2)
	second.expect(t, 1, 2)
}

func TestFollowerFlushesWhenStopped(t *testing.T) {
	r := newReceiver(t)
	s := newSite(t, r.URL, 0)
	s.Must(os.RemoveAll(s.Logs()))
	s.Restart()
	stop, wait := s.follow()
	s.write(1, "id")
	eventually(t, "the first record", func() bool { return len(r.seqs()) == 1 })
	s.write(1, "id")
	stop()
	s.Must(wait())
	r.expect(t, 1, 2)
}

func TestTLS(t *testing.T) {
	r := &receiver{}
	r.Server = httptest.NewUnstartedServer(r)
	r.Config.ErrorLog = log.New(io.Discard, "", 0)
	r.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	r.StartTLS()
	defer r.Close()
	s := newSite(t, r.URL, 1)
	if _, err := s.ship(); err == nil || !strings.Contains(err.Error(), "ship.certificate") {
		t.Errorf("an unknown authority gave %v", err)
	}
	s.Must(os.WriteFile(filepath.Join(s.Own(), "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw}), 0o600))
	key, err := x509.MarshalPKCS8PrivateKey(r.TLS.Certificates[0].PrivateKey)
	s.Must(err)
	s.Must(os.WriteFile(filepath.Join(s.Own(), "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	s.configure("certificate: ca.pem, client_certificate: ca.pem, client_key: key.pem, endpoint: " + r.URL)
	s.mustShip()
	r.expect(t, 1)
}

func TestSettings(t *testing.T) {
	for _, c := range []struct {
		ship      config.Ship
		env, want string
	}{
		{config.Ship{}, "", "nowhere to ship"},
		{config.Ship{}, "ENDPOINT=http://a:1", "http://a:1/v1/logs map[]"},
		{config.Ship{}, "ENDPOINT=http://a/base/", "http://a/base/v1/logs map[]"},
		{config.Ship{}, "ENDPOINT=http://a LOGS_ENDPOINT=https://b", "https://b/ map[]"},
		{config.Ship{}, "ENDPOINT=a:4318", "OTEL_EXPORTER_OTLP_ENDPOINT: not an http"},
		{config.Ship{}, "ENDPOINT=http://a PROTOCOL=grpc", "is grpc"},
		{config.Ship{Endpoint: "http://c/x"}, "ENDPOINT=http://a PROTOCOL=grpc", "http://c/x map[]"},
		{config.Ship{Endpoint: "http://u:p@c/"}, "", "http://c/v1/logs map[Authorization:[Basic dTpw]]"},
		{config.Ship{Endpoint: "http://c", Headers: config.Headers{"B": "own"}}, "HEADERS=x=1 LOGS_HEADERS=a=1+%2C=,b=2,", "map[A:[1+,=] B:[own]]"},
		{config.Ship{Endpoint: "http://c"}, "HEADERS=a=1,hunter2", "map[] [ignoring OTEL_EXPORTER_OTLP_HEADERS: item 2"},
		{config.Ship{Endpoint: "http://c"}, "HEADERS=a=hunter2%0Ab", "map[] [ignoring OTEL_EXPORTER_OTLP_HEADERS: a header"},
		{config.Ship{Endpoint: "http://c"}, "HEADERS=x=1 LOGS_HEADERS=Authorization:hunter2==", "map[X:[1]] [ignoring"},
		{config.Ship{Endpoint: "http://c"}, "TIMEOUT=5s", "[ignoring OTEL_EXPORTER_OTLP_TIMEOUT: it is a number"},
		{config.Ship{Endpoint: "http://c"}, "COMPRESSION=zstd", "[ignoring OTEL_EXPORTER_OTLP_COMPRESSION: it is gzip"},
		{config.Ship{Endpoint: "http://c"}, "CLIENT_KEY=k.pem", "[ignoring OTEL_EXPORTER_OTLP_CLIENT_KEY: a client"},
		{config.Ship{Endpoint: "http://c"}, "CERTIFICATE=none.pem", "[ignoring OTEL_EXPORTER_OTLP_CERTIFICATE: open"},
		{config.Ship{Endpoint: "http://c", ClientKey: "k.pem"}, "", "error: a client certificate and a client key"},
		{config.Ship{Endpoint: "http://c", Certificate: "none.pem"}, "", "error: open"},
		{config.Ship{Endpoint: "http://c", Headers: config.Headers{"a b": "hunter2"}}, "", "error: ship.headers"},
	} {
		env := map[string]string{}
		for pair := range strings.FieldsSeq(c.env) {
			name, value, _ := strings.Cut(pair, "=")
			env["OTEL_EXPORTER_OTLP_"+name] = value
		}
		s, err := NewSettings(config.Paths{}, c.ship, func(name string) string { return env[name] }, "")
		got := fmt.Sprint("error: ", err)
		if err == nil {
			got = fmt.Sprint(s.Endpoint(), " ", s.headers, " ", s.warnings)
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%+v with %s: got %s, want %s", c.ship, c.env, got, c.want)
		}
	}
}

func FuzzResponse(f *testing.F) {
	f.Add([]byte("\x0a\x07\x08\x01\x12\x03old"))
	f.Fuzz(func(t *testing.T, response []byte) {
		if _, message := partialSuccess(response); !bytes.Contains(response, []byte(message)) {
			t.Errorf("invented %q", message)
		}
	})
}
