//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"audit-logger/internal/plain"
)

// program is a command line. Each run gets a fresh stdin.
type program struct {
	args     []string
	stdin    func() io.Reader
	findings bool // exit 1 is an answer
}

func (b *bench) on(s state, args ...string) program {
	return program{args: append([]string{b.binary, "--state-dir", string(s)}, args...), findings: args[0] == "review"}
}

// run returns the time from start to exit, and the peak memory in MB. A nil stdout is the null device.
func (p program) run(stdout io.Writer) (time.Duration, float64) {
	var stderr bytes.Buffer
	cmd := exec.Command(p.args[0], p.args[1:]...)
	if cmd.Stdout, cmd.Stderr = stdout, &stderr; p.stdin != nil {
		cmd.Stdin = p.stdin()
	}
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !p.findings || exit.ExitCode() != 1) {
		check(fmt.Errorf("%s: %w\n%s", plain.Clip(strings.Join(p.args, " "), 300), err, plain.Prefix(stderr.String(), 2000)))
	}
	return took, peakOf(cmd.ProcessState)
}

func peakOf(ended *os.ProcessState) float64 {
	peak := float64(ended.SysUsage().(*syscall.Rusage).Maxrss) / 1e6
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return peak
}

func (p program) output() []byte {
	var out bytes.Buffer
	p.run(&out)
	return out.Bytes()
}

func (p program) peak() float64 {
	shrink()
	_, peak := p.run(nil)
	return peak
}

// shrink lowers this process's own peak memory, at which Linux starts a child's.
func shrink() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

// race returns each program's median time. They take turns, so that a slow moment hits all alike.
func race(rounds int, programs ...program) []time.Duration {
	times := make([][]time.Duration, len(programs))
	spent := make([]time.Duration, len(programs))
	for range rounds {
		for i, p := range programs {
			if spent[i] < 5*time.Second {
				took, _ := p.run(nil)
				times[i], spent[i] = append(times[i], took), spent[i]+took
			}
		}
	}
	medians := make([]time.Duration, len(programs))
	for i := range times {
		medians[i] = median(times[i])
	}
	return medians
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[len(times)/2] + times[(len(times)-1)/2]) / 2
}

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }

func number(n float64) string { return plain.Number(int64(n)) }

func duration(d time.Duration) string {
	switch ms := d.Seconds() * 1000; {
	case ms < 10:
		return fmt.Sprintf("%.2f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// print writes a table's row, after its heading if that is new.
func (b *bench) print(heading string, cells ...string) {
	if heading != b.heading {
		b.heading = heading
		fmt.Printf("\n| %s |\n|%s\n", heading, strings.Repeat("---|", len(cells)))
	}
	for i := range cells {
		cells[i] = strings.ReplaceAll(cells[i], "|", `\|`)
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
}

func (b *bench) row(work, ours, beside, target, result string) {
	b.print("Work | Ours | Beside | Target | Result", work, ours, beside, target, result)
}

func verdict(pass bool) string {
	if pass {
		return "pass"
	}
	return "**miss**"
}

// same reports whether a cost on the huge log counts as the same as on a small one.
func same(huge, small time.Duration) bool { return ratio(huge, small) <= 1.25 }
