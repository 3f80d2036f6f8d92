package trace_test

import (
	"fmt"
	"testing"

	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/view/trace"
)

func TestAResultIsFoundHoweverMuchCameBetween(t *testing.T) {
	c := &chat{logtest.New(t), "s", "1", ""}
	call := c.call(c.start("r", c.say("build it"), "build it"), "exec", "command", "make")
	pad(c.Log, 9*store.WindowSize)
	result := c.result(call, "exec", record.Success, "built")
	if got, want := shape(why(t, c.Source(), "3", trace.Options{}).Root), fmt.Sprintf("1c(2c(3t(%de)))", result); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
