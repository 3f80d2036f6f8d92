package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"audit-logger/internal/log/logtest"
)

func TestShip(t *testing.T) {
	l := logtest.New(t)
	l.Exec("echo private")
	arrived := make(chan string, 9)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/logs" {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		arrived <- string(body)
	}))
	defer server.Close()
	expect := func(code int, words, stdin string, args ...string) {
		t.Helper()
		stdout, stderr, got := runIn(t, l.State, stdin, append([]string{"ship"}, args...)...)
		if got != code || !strings.Contains(stdout+stderr, words) {
			t.Fatalf("ship %s: exit %d, want %d and %q in\n%s%s", args, got, code, words, stdout, stderr)
		}
	}
	expect(2, "nowhere to ship to", "")
	expect(0, "", "", "--follow", "--until-stdin-closes")
	expect(1, "check the endpoint's path", "", "--endpoint", server.URL+"/wrong")
	expect(0, "Sent 1 record to", "", "--endpoint", server.URL)
	if body := <-arrived; strings.Contains(body, "private") || !strings.Contains(body, `"sig":"`) {
		t.Errorf("by default it sent %q", body)
	}
	expect(0, `"sent":1,"rejected":0,"seq":1`, "", "--endpoint", server.URL, "--content", "--from", "1", "--json")
	if body := <-arrived; !strings.Contains(body, "echo private") {
		t.Errorf("with --content it sent %q", body)
	}

	l.Exec("id")
	l.Must(os.WriteFile(l.Config(), []byte("ship:\n  endpoint: "+server.URL), 0o600))
	expect(0, "", "", "--follow", "--until-stdin-closes")
	if len(arrived) != 1 {
		t.Errorf("it sent %d requests once stdin closed", len(arrived))
	}

	shipped, err := os.ReadFile(l.Current())
	l.Must(err)
	expect(0, "2 given heads found", string(shipped), "verify")
	expect(2, "found no records", "{}", "verify")
	expect(2, "no-such-file", "", "verify", filepath.Join(l.State, "no-such-file"))
	l.Must(os.Remove(l.Head()))
	l.Edit(l.Current(), func(b []byte) []byte { return b[:strings.IndexByte(string(b), '\n')+1] })
	expect(1, "record 2, which the local log lacks", string(shipped), "verify")
}
