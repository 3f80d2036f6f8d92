//go:build unix

package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// search is one question, as each tool asks it.
type search struct {
	// flags and filter are for jq and its kin, which are left out without them.
	flags, filter string
	// sql gives the same lines of JSON. FILES stands for the log's files.
	sql string
	// targets say how many times faster than a peer we must be.
	targets map[string]float64
}

// seqsWhere is DuckDB at its best: told the columns and their types, and asked for one of them.
func seqsWhere(condition string, columns ...string) string {
	return "SELECT seq FROM " + table(columns...) + " WHERE " + condition
}

func table(columns ...string) string {
	return "read_ndjson(FILES, columns = {seq: 'BIGINT', " + strings.Join(columns, ": 'VARCHAR', ") + ": 'VARCHAR'})"
}

const phrase = "budget travel"

func bySender(targets map[string]float64) search {
	return search{"-c", `select(.sender == "1007") | .seq`, seqsWhere(`sender = '1007'`, "sender"), targets}
}

func byOutput() search {
	return search{
		"-c", `select(.output // "" | contains("` + phrase + `")) | .seq`,
		seqsWhere(`contains(output, '`+phrase+`')`, "output"), map[string]float64{"duckdb": 2},
	}
}

func (b *bench) selective() {
	targets := map[string]float64{"duckdb": 3, "jq": 25}
	b.ask(bySender(targets))
	b.portable(bySender(map[string]float64{"duckdb": 2}))
	b.ask(search{
		"-c", `select(.event == "tool_call" and (.tool | startswith("email"))) | .seq`,
		seqsWhere(`event = 'tool_call' AND starts_with(tool, 'email')`, "event", "tool"), targets,
	})
	b.ask(search{
		"-c", `select(.tool == "cron" or .result == "error") | .seq`,
		seqsWhere(`tool = 'cron' OR result = 'error'`, "tool", "result"), targets,
	})
}

// portable asks as on a processor for which there is no assembly. The peers keep theirs.
func (b *bench) portable(s search) {
	ours := b.on(b.huge(), "query", s.filter)
	ours.args = append([]string{"env", "GODEBUG=cpu.avx2=off"}, ours.args...)
	b.compare("`query '"+s.filter+"'`, without AVX2", b.huge(), ours, answer(ours), search{sql: s.sql, targets: s.targets})
}

func (b *bench) content() {
	b.ask(byOutput())
	b.grep(b.huge(), "")
}

func (b *bench) grep(s state, note string) {
	ours := b.on(s, "query", "--grep", phrase, ".seq")
	text := `contains(lower(concat_ws(chr(10), text, output, error, params)), '` + phrase + `')`
	b.compare("`query --grep TEXT .seq`"+note, s, ours, answer(ours),
		search{sql: seqsWhere(text, "text", "output", "error", "params"), targets: map[string]float64{"duckdb": 2}})
}

func (b *bench) gzipped() {
	const note = ", gzipped"
	s := b.zipped()
	for _, q := range []search{bySender(map[string]float64{"duckdb": 2}), byOutput()} {
		ours, work := b.on(s, "query", q.filter), "`query '"+q.filter+"'`"+note
		b.compare(work, s, ours, answer(ours), search{sql: q.sql, targets: q.targets})
	}
	b.grep(s, note)
}

func (b *bench) actions() {
	const filter = `select(.tool == "exec" and .result == "error") | .seq`
	ours, records := b.on(b.huge(), "query", "--actions", filter), table("event", "tool", "call", "result")
	b.compare("`query --actions '"+filter+"'`", b.huge(), ours, answer(ours), search{
		sql: `WITH r AS MATERIALIZED (FROM ` + records + ` WHERE tool = 'exec') SELECT c.seq FROM r c JOIN r d ON c.call = d.call
			WHERE c.event = 'tool_call' AND d.event = 'tool_result' AND d.result = 'error' ORDER BY c.seq`,
		targets: map[string]float64{"duckdb": 2},
	})
	b.rate("stats --by target", 300_000, "stats", "--by", "target")
}

func (b *bench) fields() {
	targets := map[string]float64{"jq": 5}
	b.ask(search{"-c", `{ts, tool, sender}`, "", targets})
	b.ask(search{"-c", `select((.params // {}).command // "" | test("^git (add|commit) ")) | .seq`, "", targets})
	b.ask(search{"-cn", `reduce inputs as $r (0; . + ($r.duration_ms // 0))`, "", targets})
}

func (b *bench) other() {
	targets := map[string]float64{"jq": 2}
	b.ask(search{"-c", `del(.sig, .prev)`, "", targets})
	b.ask(search{"-c", `[.. | strings | length] | add`, "", targets})
	b.ask(search{"-c", `select([.. | strings] | length > 20) | .seq`, "", targets})
}

func (b *bench) ask(s search) {
	ours := b.on(b.huge(), "query", s.flags, s.filter)
	b.compare("`query "+strings.TrimPrefix(s.flags+" ", "-c ")+"'"+s.filter+"'`", b.huge(), ours, answer(ours), s)
}

func (b *bench) stats() {
	ours := b.on(b.huge(), "stats", "--by", "tool", "--json")
	var report struct {
		Groups struct {
			Tool []struct {
				Key   string
				Calls int
			}
		}
	}
	check(json.Unmarshal(ours.output(), &report))
	counts := map[string]int{}
	for _, group := range report.Groups.Tool {
		counts[group.Key] = group.Calls
	}
	b.compare("`stats --by tool`", b.huge(), ours, digest(bytes.NewReader(must(json.Marshal(counts)))), search{
		"-cn", `reduce (inputs | select(.event == "tool_call") | .tool) as $t ({}; .[$t] += 1)`,
		`SELECT json_group_object(tool, n) FROM (SELECT tool, count(*) AS n
			FROM read_ndjson(FILES, columns = {event: 'VARCHAR', tool: 'VARCHAR'}) WHERE event = 'tool_call' GROUP BY tool)`,
		map[string]float64{"duckdb": 2},
	})
}

// compare checks that every peer gives our answer, and then times them all.
func (b *bench) compare(work string, log state, ours program, want string, s search) {
	files := log.files()
	programs, names := []program{ours}, []string{"ours"}
	for _, peer := range b.peers {
		if s.filter == "" && peer != "duckdb" {
			continue
		}
		p := program{args: append([]string{peer, s.flags, s.filter}, files...)}
		if peer == "jaq" && strings.Contains(s.flags, "n") { // it would run the filter once for each file
			p.args = append([]string{"sh", "-c", `flags=$1 filter=$2; shift 2; cat "$@" | jaq "$flags" "$filter"`, "sh"}, p.args[1:]...)
		}
		if peer == "duckdb" {
			if s.sql == "" {
				continue
			}
			var list []string
			for _, path := range files {
				list = append(list, "'"+strings.ReplaceAll(path, "'", "''")+"'")
			}
			p.args = []string{peer, "-list", "-noheader", "-c", strings.Replace(s.sql, "FILES", "["+strings.Join(list, ",")+"]", 1)}
		}
		if got := answer(p); got != want {
			check(fmt.Errorf("%s: we give %s, and %s gives %s", work, want, peer, got))
		}
		programs, names = append(programs, p), append(names, peer)
	}
	times := race(7, programs...)
	var beside, targets []string
	for i, peer := range names[1:] {
		beside = append(beside, fmt.Sprintf("%s %s (%.1f×)", peer, duration(times[i+1]), ratio(times[i+1], times[0])))
	}
	pass, complete := true, true
	for peer, factor := range s.targets {
		i := slices.Index(names, peer)
		targets = append(targets, fmt.Sprintf("%g× %s", factor, peer))
		pass, complete = pass && (i < 0 || ratio(times[i], times[0]) >= factor), complete && i > 0
	}
	result := verdict(pass)
	if slices.Sort(targets); pass && !complete {
		result = "not compared"
	}
	b.row(work, duration(times[0]), strings.Join(beside, ", "), strings.Join(targets, ", "), result)
}

func answer(p program) string {
	r, w := io.Pipe()
	go func() {
		defer func() {
			failed, _ := recover().(failure)
			w.CloseWithError(failed.error)
		}()
		p.run(w)
	}()
	return digest(r)
}

// digest sums up JSON values in order, however they are spelled. There must be some.
func digest(r io.Reader) string {
	hash, values := sha256.New(), json.NewDecoder(bufio.NewReader(r))
	for n := 0; ; n++ {
		var v any
		if err := values.Decode(&v); err == io.EOF && n > 0 {
			return fmt.Sprintf("%d results (%x)", n, hash.Sum(nil)[:8])
		} else if err != nil {
			check(fmt.Errorf("after %d results: %w", n, err))
		}
		hash.Write(append(must(gojq.Marshal(v)), '\n'))
	}
}
