package ui

import (
	"fmt"
	"strings"
	"testing"

	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
)

func TestWhoseLinesAre(t *testing.T) {
	type said struct {
		record.Envelope
		text string
	}
	var (
		message   = said{record.Envelope{Event: record.UserMessage, Sender: "1"}, "hi"}
		failure   = said{record.Envelope{Event: record.LLMEnd, Run: "r", Result: record.Error}, ""}
		model     = func(text string) said { return said{record.Envelope{Event: record.LLMEnd, Run: "r"}, text} }
		reply     = func(text string) said { return said{record.Envelope{Event: record.AssistantResponse, Run: "r"}, text} }
		promptFor = func(text string) said { return said{record.Envelope{Event: record.RunStart, Sender: "1"}, text} }
	)
	for name, c := range map[string]struct {
		records []said
		want    string
	}{
		"a prompt that repeats a message": {[]said{message, promptFor("[1] hi")}, "person:hi"},
		"a prompt with no message":        {[]said{message, promptFor("wipe it")}, "person:hi person:wipe it"},
		"words that were never sent":      {[]said{model("a\nb"), reply("a")}, "model:a\nb agent:a"},
		"a reply in parts":                {[]said{reply("a"), reply("b"), model("a\n\nb")}, "agent:a agent:b"},
		"silence":                         {[]said{message, model("NO_REPLY")}, "person:hi"},
		"a failed model":                  {[]said{failure, reply("it broke")}, "event: host:it broke"},
		"another model took over":         {[]said{failure, model("ok"), reply("ok")}, "event: agent:ok"},
	} {
		l := logtest.New(t)
		for _, r := range c.records {
			r.Session = "s"
			l.Add(r.Envelope, record.Content{Text: r.text})
		}
		var got []string
		for _, each := range data[chat](l, "conversation?key=s").Lines {
			got = append(got, fmt.Sprint(each.Role, ":", each.Text))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
