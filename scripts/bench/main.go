//go:build unix

// Command bench measures bin/audit-logger beside its peers, and prints Markdown tables.
// docs/reference/performance.md explains the method.
package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

type bench struct {
	binary, cache, temp string
	records             int
	seed                uint64
	peers               []string
	tenfold             bool

	heading string // of the table that is being printed
	failed  bool
}

// sections are in the order in which they are printed.
var sections = []struct {
	name string
	run  func(*bench)
}{
	{"hook", (*bench).hook}, {"stream", (*bench).stream},
	{"selective", (*bench).selective}, {"content", (*bench).content}, {"gzip", (*bench).gzipped}, {"actions", (*bench).actions},
	{"stats", (*bench).stats}, {"fields", (*bench).fields}, {"other", (*bench).other},
	{"recent", (*bench).recent}, {"verify", (*bench).verify}, {"review", (*bench).review},
	{"audit", (*bench).audit}, {"dashboard", (*bench).dashboard},
	{"memory", (*bench).memory}, {"binary", (*bench).size}, {"commands", (*bench).commands}, {"ui", (*bench).dashboardViews},
}

// failure unwinds to attempt, so that scratch folders and children are cleaned up.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, "bench: "+format+"\n", args...) }

// attempt reports a failure of part, and lets the run go on. The exit code will be 1.
func (b *bench) attempt(part func()) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			progress("%v", r.error)
			b.failed = true
		default:
			panic(r)
		}
	}()
	part()
}

func main() {
	b := &bench{}
	if b.attempt(b.run); b.failed {
		os.Exit(1)
	}
}

func (b *bench) run() {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	flag.StringVar(&b.binary, "binary", "bin/audit-logger", "the `program` to measure")
	flag.StringVar(&b.cache, "cache", filepath.Join(must(os.UserCacheDir()), "audit-logger", "bench"), "where logs are kept between runs: a `folder` on a real disk")
	flag.IntVar(&b.records, "records", 219_000, "the size of the year's log")
	flag.Uint64Var(&b.seed, "seed", 1, "of the made-up events: tune on 1, and report on another")
	flag.BoolVar(&b.tenfold, "tenfold", false, "also measure memory on a log of ten times the size")
	rows := flag.String("rows", strings.Join(names, ","), "what to measure")
	peers := flag.String("peers", "jq,jaq,gojq,duckdb", "whom to compare with")
	write := flag.String("write", "", "only write a year's log into this new state `folder`")
	flag.Parse()
	b.binary = must(filepath.Abs(b.binary))
	if b.records < 1000 {
		check(fmt.Errorf("-records must be at least 1000"))
	}
	if *write != "" {
		check(os.Mkdir(*write, 0o700))
		b.generate(state(*write), workload{records: b.records, span: year})
		return
	}
	wanted := strings.Split(*rows, ",")
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			check(fmt.Errorf("-rows has %q: choose from %s", name, strings.Join(names, ",")))
		}
	}
	check(os.MkdirAll(b.cache, 0o700))
	b.temp = must(os.MkdirTemp(b.cache, "scratch"))
	defer func() { _ = os.RemoveAll(b.temp) }()

	b.binary = b.installed(b.binary)
	versions := b.findPeers(strings.FieldsFunc(*peers, func(r rune) bool { return r == ',' }))
	huge := b.huge()
	fmt.Printf("%s/%s, %d cores, %s. The year's log: %s records, %d MB, %d files. Peers: %s.\n", runtime.GOOS, runtime.GOARCH,
		runtime.NumCPU(), runtime.Version(), number(float64(b.records)), huge.bytes()/1e6, len(huge.files()), strings.Join(versions, ", "))
	for _, s := range sections {
		if slices.Contains(wanted, s.name) {
			b.attempt(func() { s.run(b) })
		}
	}
}

// installed copies a program, as `install` does. The linker's own file is cached in smaller pages, and starts more slowly.
func (b *bench) installed(program string) string {
	copied := filepath.Join(must(os.MkdirTemp(b.temp, "bin")), filepath.Base(program))
	check(os.WriteFile(copied, must(os.ReadFile(program)), 0o700))
	return copied
}

// findPeers returns the versions of those that are installed. It builds gojq, at the version that is embedded.
func (b *bench) findPeers(wanted []string) []string {
	tools := filepath.Join(must(os.UserCacheDir()), "audit-logger", "tools", "bin")
	check(os.Setenv("PATH", strings.Join([]string{b.cache, tools, os.Getenv("PATH")}, string(os.PathListSeparator))))
	versions := map[string]string{}
	for _, peer := range wanted {
		if peer == "gojq" {
			version := strings.TrimSpace(string(must(exec.Command("go", "list", "-m", "-f", "{{.Version}}", "github.com/itchyny/gojq").Output())))
			install := exec.Command("go", "install", "github.com/itchyny/gojq/cmd/gojq@"+version)
			install.Env = append(os.Environ(), "GOBIN="+b.cache)
			_ = install.Run() // without a network, an earlier build serves
		}
		said, err := exec.Command(peer, "--version").Output()
		if err != nil {
			progress("%s is left out: %v", peer, err)
			continue
		}
		b.peers = append(b.peers, peer)
		versions[peer] = peer + " " + strings.Fields(strings.TrimLeft(strings.TrimPrefix(string(said), peer), " -v"))[0]
	}
	if len(versions) == 0 {
		return []string{"none"}
	}
	return slices.Sorted(maps.Values(versions))
}
