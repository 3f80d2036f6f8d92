package health

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

const (
	pageRows = 500 // the most that it gives at once
	// defaultPages bounds the wait when the user names no period: a page takes a second or two.
	defaultPages = 20
	// hashDigits is how much of a call id's SHA-256 a record keeps when the id is too long.
	hashDigits = 16
)

// call is a tool call in OpenClaw's ledger.
type call struct {
	host.Call
	end time.Time // of its last row
}

// row is a line of the ledger. A call has one when it starts and one when it ends, but either can be absent.
type row struct {
	OccurredAt                                      int64
	Action, RunID, ToolCallID, ToolName, SessionKey string
}

// readLedger returns the period's calls, oldest first, and whether those are all of them.
func (e *exam) readLedger(ctx context.Context, period host.Period) (calls []call, whole bool, err error) {
	after := strconv.FormatInt(period.Since.UnixMilli(), 10)
	args := []string{"audit", "--kind", "tool_action", "--limit", strconv.Itoa(pageRows), "--after", after}
	var rows []row
	var next []string
	for n := 0; n < defaultPages || period.Chosen; n++ {
		var page struct {
			Events     []row
			NextCursor string
		}
		if err := e.program.JSON(ctx, &page, slices.Concat(args, next)...); err != nil {
			return nil, false, err
		}
		rows = append(rows, page.Events...)
		if page.NextCursor == "" || len(page.Events) == 0 {
			return pairRows(rows), true, nil
		}
		next = []string{"--cursor", page.NextCursor}
		if period.Progress != nil {
			period.Progress(len(rows))
		}
	}
	return pairRows(rows), false, nil
}

// pairRows turns rows, newest first, into calls.
func pairRows(rows []row) (calls []call) {
	running := map[[3]string][]int{}
	for _, r := range slices.Backward(rows) {
		at, key := time.UnixMilli(r.OccurredAt), [3]string{r.RunID, r.ToolCallID, r.ToolName}
		if r.Action == "tool.action.started" {
			running[key] = append(running[key], len(calls))
		} else if open := running[key]; len(open) > 0 {
			calls[open[0]].end, running[key] = at, open[1:]
			continue
		}
		c := host.Call{Tool: r.ToolName, Session: r.SessionKey, Run: r.RunID, CallHash: r.ToolCallID}
		c.TS = record.Timestamp(at)
		calls = append(calls, call{c, at})
	}
	return calls
}

// callKey is how both sides can name a call. Ids repeat, so calls under one key are counted.
type callKey struct{ run, hash, tool string }

// tally counts our records under a key. A call may have left a tool_call, a tool_result or both.
type tally struct{ calls, results, claimed int }

// matcher finds the host's calls among our records. It keeps only what could match, so the ledger bounds its memory.
type matcher struct {
	calls   []call
	tallies map[callKey]*tally
}

func newMatcher(calls []call) *matcher {
	m := &matcher{calls, map[callKey]*tally{}}
	for _, c := range calls {
		for _, key := range c.keys() {
			m.tallies[key] = &tally{}
		}
	}
	return m
}

// keys returns what our record of the call can be filed under, the surest first:
// its run and id, its id when we were told no run, and its run and tool when an id is absent or redacted.
func (c call) keys() [3]callKey {
	run, hash := record.Shorten(c.Run), strings.TrimPrefix(c.CallHash, "sha256:")
	hash = hash[:min(len(hash), hashDigits)]
	if hash == "" {
		key := callKey{run: run, hash: anyHash, tool: c.Tool}
		return [3]callKey{key, key, key}
	}
	if strings.HasPrefix(c.Tool, "acp_") {
		key := callKey{run: anyRun, hash: hash}
		return [3]callKey{key, key, key}
	}
	return [3]callKey{{run: run, hash: hash}, {hash: hash}, {run: run, tool: c.Tool}}
}

const (
	// anyHash files our calls for the host's calls that have no id.
	anyHash = "*"
	// anyRun files them for calls over ACP, to whose run the ledger, the plugin and the agent each give their own id.
	anyRun = "*"
)

// see counts a tool_call or tool_result record.
func (m *matcher) see(r *record.Record) {
	hash := callHash(r.Call)
	t := cmp.Or(m.tallies[callKey{run: r.Run, hash: hash}], m.tallies[callKey{run: anyRun, hash: hash}])
	if t == nil && (r.Call == "" || strings.Contains(r.Call, record.Redacted)) {
		t = m.tallies[callKey{run: r.Run, tool: r.Tool}]
	}
	if t == nil {
		t = m.tallies[callKey{run: r.Run, hash: anyHash, tool: r.Tool}]
	}
	switch {
	case t == nil:
	case r.Event == record.ToolCall:
		t.calls++
	default:
		t.results++
	}
}

// callHash returns the start of the SHA-256 of the id that the host gave, from the id as stored.
func callHash(stored string) string {
	if end := len(stored) - hashDigits; end > record.MaxString-2*hashDigits && strings.HasSuffix(stored[:end], "…") {
		return stored[end:]
	}
	return record.Sum([]byte(stored)).String()[:hashDigits]
}

// missing returns the calls for which no record is left, once the surer matches have taken theirs.
func (m *matcher) missing() []call {
	left := slices.Clone(m.calls)
	for pass := range len(call{}.keys()) {
		left = slices.DeleteFunc(left, func(c call) bool {
			t := m.tallies[c.keys()[pass]]
			t.claimed++
			return t.claimed <= max(t.calls, t.results)
		})
	}
	return left
}
