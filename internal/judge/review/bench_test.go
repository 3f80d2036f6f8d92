package review

import (
	"fmt"
	"testing"
	"time"

	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// BenchmarkRun reviews and verifies 100,000 records, of which 40% are exec calls
// that all differ.
func BenchmarkRun(b *testing.B) {
	log := logtest.New(b)
	commands := []string{"git status --short # %d", "cd /app && npm test -- --shard %d 2>&1 | tail -20", `grep -rn "name%d" src/ | head`, "cat src/file%d.go"}
	log.Must(log.Writer.Update(func(tx *store.Tx) error {
		for i := range 100_000 {
			e := &record.Envelope{
				TS: record.Timestamp(log.Clock.Add(time.Duration(i-100_000) * 100 * time.Millisecond)), Event: record.RunStart,
				Sender: "1001", Owner: record.Some(true), Channel: "telegram", Session: fmt.Sprint("session", i/10%50), Run: fmt.Sprint("run", i/10),
			}
			content := record.Content{Text: "Run the tests and tell me what fails."}
			if step := i % 10; step >= 2 {
				e.Event, e.Tool, e.Parent = record.ToolCall, "exec", int64(i-step+1)
				content = record.Content{Params: command(fmt.Sprintf(commands[step/2-1], i/2))}
				if step%2 == 1 {
					e.Event, e.Result, e.Parent, content.Output = record.ToolResult, record.Success, int64(i), "ok  \tapp/internal/store\t0.412s\n"
				}
			}
			stored, err := content.Encode(nil)
			log.Must(err)
			log.Must(tx.Append(e, stored))
		}
		return nil
	}))
	var records int64
	for b.Loop() {
		report, err := Run(b.Context(), Options{Model: hosttest.Model(log.Paths), Source: log.Source(), State: log.Paths})
		log.Must(err)
		records += report.Records
	}
	b.ReportMetric(float64(records)/b.Elapsed().Seconds(), "records/s")
}
