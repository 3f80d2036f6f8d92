//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"
)

// dashboard times the request behind each view, over the whole log: the first time, and once it is open.
func (b *bench) dashboard() {
	views := []string{
		"status", "overview", "findings", "sessions", "touched",
		"timeline", "timeline?q=nowhere", "timeline?jq=.seq==9", "record?seq=9",
	}
	rows := make([][]string, len(views))
	for _, s := range []state{b.tiny(), b.huge(), b.long()} {
		b.serve(s, func(link *url.URL) {
			for i, view := range views {
				first := fetch(link, view)
				rows[i] = append(rows[i], duration(first)+", then "+duration(fetch(link, view)))
			}
		})
	}
	for i, view := range views {
		b.print("Dashboard view | "+threeLogs, append([]string{"`" + view + "`"}, rows[i]...)...)
	}
}

func (b *bench) serve(s state, use func(link *url.URL)) {
	server := exec.Command(b.binary, "--state-dir", string(s), "ui", "--port", "0")
	server.Stderr = os.Stderr
	stdout := must(server.StdoutPipe())
	check(server.Start())
	defer func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}()
	use(must(url.Parse(strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n'))))))
}

func fetch(link *url.URL, view string) time.Duration {
	request := must(http.NewRequest(http.MethodGet, "http://"+link.Host+"/api/"+view, nil))
	request.Header.Set("Authorization", "Bearer "+link.Query().Get("token"))
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	if body := must(io.ReadAll(response.Body)); response.StatusCode != http.StatusOK {
		check(fmt.Errorf("the view %s gave %s: %s", view, response.Status, body))
	}
	return time.Since(start)
}
