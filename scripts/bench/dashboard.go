//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// views are the requests behind the pages, over the whole log.
var views = []string{
	"status", "overview", "findings", "sessions", "touched", "timeline", "timeline?q=nowhere", "timeline?jq=.seq==9",
	"record?seq=9", "conversation?key=agent:main:slack:direct:1001",
}

// searches are first searches. None finds a page of rows, so each reads the whole log.
var searches = []string{
	"q=elsewhere", "q=budget+zebra", "jq=.seq==10", "jq=" + url.QueryEscape(`.output // "" | contains("zebra")`),
}

const (
	millionRecords = 1_000_000
	// appendEvery is the pace of the events that are recorded while the views are timed.
	appendEvery = 10 * time.Millisecond
	viewRounds  = 7
)

// dashboard holds the views of a million records to their targets, while the log grows.
func (b *bench) dashboard() {
	s := b.clone(b.log("year", workload{records: millionRecords, span: year}), math.MaxInt)
	var slowest, slowestSearch timing
	peak := b.serve(s, func(link *url.URL) {
		for _, view := range views {
			fetch(link, view)
		}
		defer b.keepAppending(s)()
		slowest = timeOpenViews(link)
		for _, search := range searches {
			took, _ := fetch(link, "timeline?"+search)
			slowestSearch.note(must(url.QueryUnescape(search)), took)
		}
	})
	b.row("An open dashboard view, on a million records that grow", duration(slowest.took),
		fmt.Sprintf("`%s` is the slowest. The server's memory: %.0f MB", slowest.name, peak),
		"at most 0.3 s", verdict(slowest.took <= 300*time.Millisecond))
	b.row("A first search there", duration(slowestSearch.took), "`"+slowestSearch.name+"` is the slowest",
		"at most 1 s", verdict(slowestSearch.took <= time.Second))
}

// timing is the slowest of some requests.
type timing struct {
	name string
	took time.Duration
}

func (t *timing) note(name string, took time.Duration) {
	progress("%s: %s", name, duration(took))
	if took > t.took {
		*t = timing{name, took}
	}
}

// timeOpenViews asks for each view after the log has grown, and returns the slowest median.
func timeOpenViews(link *url.URL) (slowest timing) {
	times, rows := make([][]time.Duration, len(views)), 0
	for range viewRounds {
		for i, view := range views {
			time.Sleep(10 * appendEvery)
			took, body := fetch(link, view)
			times[i] = append(times[i], took)
			if view != "overview" {
				continue
			}
			var overview struct{ Data struct{ Rows int } }
			if check(json.Unmarshal(body, &overview)); overview.Data.Rows <= rows {
				check(errors.New("the overview has not followed the log"))
			}
			rows = overview.Data.Rows
		}
	}
	for i, view := range views {
		slowest.note(view, median(times[i]))
	}
	return slowest
}

// keepAppending records events until stop is called.
func (b *bench) keepAppending(s state) (stop func()) {
	hook := exec.Command(b.binary, "--state-dir", string(s), "hook", "--stream")
	hook.Stderr = os.Stderr
	stdin := must(hook.StdinPipe())
	check(hook.Start())
	out, ended := &paced{to: stdin}, make(chan error)
	go func() { ended <- workload{seed: b.seed, records: millionRecords}.write(out) }()
	return func() {
		out.stopped.Store(true)
		if err := <-ended; !errors.Is(err, errStopped) {
			check(fmt.Errorf("the appending ended early: %w", err))
		}
		check(errors.Join(stdin.Close(), hook.Wait()))
	}
}

var errStopped = errors.New("stopped")

// paced takes one event at a time.
type paced struct {
	to      io.Writer
	stopped atomic.Bool
}

func (p *paced) Write(event []byte) (int, error) {
	if time.Sleep(appendEvery); p.stopped.Load() {
		return 0, errStopped
	}
	return p.to.Write(event)
}

// dashboardViews times each view the first time, and again after one more event.
func (b *bench) dashboardViews() {
	rows := make([][]string, len(views))
	for _, s := range []state{b.tiny(), b.huge(), b.long()} {
		s = b.clone(s, math.MaxInt)
		event := b.oneEvent(s, 0)
		b.serve(s, func(link *url.URL) {
			for i, view := range views {
				first, _ := fetch(link, view)
				event.run(nil)
				again, _ := fetch(link, view)
				rows[i] = append(rows[i], duration(first)+", then "+duration(again))
			}
		})
	}
	for i, view := range views {
		b.print("Dashboard view | "+threeLogs, slices.Insert(rows[i], 0, "`"+view+"`")...)
	}
}

// serve returns the server's peak memory in MB.
func (b *bench) serve(s state, use func(link *url.URL)) (peak float64) {
	shrink()
	server := exec.Command(b.binary, "--state-dir", string(s), "ui", "--port", "0")
	server.Stderr = os.Stderr
	stdout := must(server.StdoutPipe())
	check(server.Start())
	defer func() {
		_ = server.Process.Kill()
		_ = server.Wait()
		peak = peakOf(server.ProcessState)
	}()
	use(must(url.Parse(strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n'))))))
	return 0
}

func fetch(link *url.URL, view string) (time.Duration, []byte) {
	request := must(http.NewRequest(http.MethodGet, "http://"+link.Host+"/api/"+view, nil))
	request.Header.Set("Authorization", "Bearer "+link.Query().Get("token"))
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	body := must(io.ReadAll(response.Body))
	if response.StatusCode != http.StatusOK {
		check(fmt.Errorf("the view %s gave %s: %s", view, response.Status, body))
	}
	return time.Since(start), body
}
