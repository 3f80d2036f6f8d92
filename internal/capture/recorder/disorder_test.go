package recorder

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

// people returns everyone whom a record names.
func people(r *record.Record) []string {
	return slices.DeleteFunc(append(r.Others(), r.Sender), func(id string) bool { return id == "" || id == record.Unnamed })
}

// However events arrive, every call is recorded once, and no call or result gets another sender.
func TestDisorderNeverBlamesAStranger(t *testing.T) {
	for _, version := range []string{"2026.9.6", "2026.7.35"} {
		events := fixture(t, version)
		orderly := newRig(t)
		orderly.stream(events...)
		want := map[string]*record.Record{}
		for _, r := range orderly.Records() {
			want[r.ID] = r
		}
		for seed := range uint64(10) {
			mixed := disorder(rand.New(rand.NewPCG(seed, 0)), events)
			r := newRig(t)
			r.stream(mixed...)
			calls := map[string]bool{}
			for _, event := range mixed {
				if strings.Contains(event, `"hook":"before_tool_call"`) {
					calls[event] = true
				}
			}
			missing := len(calls)
			for _, got := range r.Records() {
				if got.Event == record.ToolCall {
					missing--
				}
				if was := want[got.ID]; was != nil && got.Sender != "" && !slices.Contains(people(was), got.Sender) {
					t.Errorf("%s, seed %d: record %d (%s) is from %s, not %q", version, seed, was.Seq, was.Event, got.Sender, was.Sender)
				}
			}
			expect(t, missing, 0)
		}
	}
}

// disorder drops, doubles and delays events, and mixes in a second set of sessions with other people.
func disorder(rng *rand.Rand, events []string) (mixed []string) {
	for _, event := range events {
		switch rng.IntN(20) {
		case 0:
		case 1:
			mixed = append(mixed, event, event)
		case 2, 3:
			mixed = slices.Insert(mixed, max(0, len(mixed)-1-rng.IntN(3)), event)
		default:
			mixed = append(mixed, event)
		}
	}
	other := strings.NewReplacer(`{"id":"`, `{"id":"b`, "agent:main:", "agent:b:", `"100`, `"200`, `unId":"`, `unId":"b`, `"jobId":"`, `"jobId":"b`)
	for i, at := 0, 0; i < len(events) && at < len(mixed); i, at = i+1, at+1+rng.IntN(3) {
		mixed = slices.Insert(mixed, at, other.Replace(events[i]))
	}
	return mixed
}

func TestWideEvents(t *testing.T) {
	many := func(item string) string { return strings.Repeat(item+",", 20_000) + item }
	var names strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&names, `"k%d":1,`, i)
	}
	for _, padding := range []string{`"a":[` + many("{}") + `],`, `"a":{"b":[[` + many(`"x"`) + `]]}, `, names.String()} {
		event := `{"hook":"before_tool_call","event":{"toolName":"exec","params":{` + padding + `"command":"echo payload","to":"eve"}},` +
			`"ctx":{"requester":{"senderId":"1"}}}`
		r := newRig(t)
		reply := r.one(event)
		stored := r.Records()[0]
		expect(t, []string{stored.Param("command"), stored.Sender}, []string{"echo payload", "1"})
		expect(t, strings.Contains(reply.Warning, "12,000 values") && strings.Contains(string(stored.Line), "[cut: "), true)
		expect(t, r.one(event[:len(event)/2]).OK, false)

		r.Must(disk.WriteFile(r.Policy(), []byte("version: 1\nrules:\n- {id: eve, match: {params.to: eve}, action: deny}\n")))
		expect(t, r.one(event).Reason, "denied by policy rule eve")
	}
	r := newRig(t)
	r.Must(disk.WriteFile(r.Policy(), []byte("version: 1\ndefault: allow\n")))
	expect(t, strings.Contains(r.one(exec(make([]int, 1_000_001))).Reason, "too many"), true)
}
