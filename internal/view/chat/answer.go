// Package chat answers /audit, and sends alerts and a daily digest to an owner's chat. No model has a part in it.
//
// Where alerts go is a signed record (route.go). A watcher follows the log in a process of its own (watch.go),
// and hands each message to the host's plugin (pipe.go). Logged text reaches a chat only through text.go.
package chat

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/config"
	"audit-logger/internal/host"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/view/report"
	"audit-logger/internal/view/trace"
)

const day = 24 * time.Hour

const help = `/audit: what deserves a look in the last 24 hours
/audit why SEQ: what caused a record
/audit ack SEQ [note]: close a finding
/audit on, /audit off: alerts and a daily digest in this chat`

// Log is a state folder, as a chat sees it.
type Log struct {
	Paths  config.Paths
	Model  *action.Model
	Writer *store.Writer
	Now    func() time.Time
	// Acknowledge closes findings, as `review ack` does.
	Acknowledge func(context.Context, review.Request) ([]*review.Finding, error)
	// Behind, if set, returns a line for the digest on other work that is overdue, or "".
	Behind func(*config.Config) (string, error)
	// Warn writes to the host's log.
	Warn func(format string, args ...any)
}

// Message is text for a chat.
type Message struct {
	// Chat is absent from a refusal, which holds nothing of the log, and is said wherever the command was typed.
	Chat host.Chat `json:"chat,omitzero"`
	Text string    `json:"text"`
}

func (l *Log) source() store.Source { return store.Source{Dir: l.Paths.Logs()} }

// settings returns the defaults in place of a broken config, which must not silence alerts.
func (l *Log) settings() (*config.Config, error) {
	cfg, err := config.Load(l.Paths.Config(), config.ReviewSection)
	if err == nil {
		err = review.Check(cfg.Review)
	}
	if err != nil {
		return &config.Config{}, err
	}
	return cfg, nil
}

func styleOf(cfg *config.Config) describe.Style {
	return describe.Style{Location: cfg.Review.Timezone.Location}
}

// Answer carries out one use of /audit.
func (l *Log) Answer(ctx context.Context, c host.ChatCommand) Message {
	switch {
	case !c.Owner:
		return Message{Text: "Only an owner may use /audit."}
	case c.Chat.To == "":
		return Message{Text: "/audit works only in a direct chat with me, in a messenger."}
	}
	text, err := l.answer(ctx, c)
	if err != nil {
		text = message("Audit: that did not work", err.Error(), "/audit help lists what does.")
	}
	return Message{Chat: c.Chat, Text: text}
}

func (l *Log) answer(ctx context.Context, c host.ChatCommand) (string, error) {
	words := strings.Fields(c.Words)
	if len(words) == 0 {
		return l.review(ctx)
	}
	verb, rest := strings.ToLower(words[0]), words[1:]
	switch {
	case verb == "on" && len(rest) == 0:
		return l.switchOn(c)
	case verb == "off" && len(rest) == 0:
		return l.switchOff(c)
	case verb == "why" && len(rest) == 1:
		return l.why(ctx, rest[0])
	case verb == "ack" && len(rest) > 0:
		return l.ack(ctx, c, rest[0], strings.Join(rest[1:], " "))
	}
	return help, nil
}

// parseSeq takes a number as a message shows it.
func parseSeq(word string) (int64, error) {
	seq, err := strconv.ParseInt(strings.TrimLeft(word, "#♯"), 10, 64)
	if err != nil || seq < 1 {
		return 0, fmt.Errorf("%s is not the number of a record", word)
	}
	return seq, nil
}

func (l *Log) review(ctx context.Context) (string, error) {
	cfg, err := l.settings()
	if err != nil {
		return "", err
	}
	if store.IsEmpty(l.Paths.Logs()) {
		return "", errors.New("there is no log: run audit-logger doctor")
	}
	o := review.Options{Model: l.Model, Source: l.source(), State: l.Paths, Config: cfg.Review, Now: l.Now()}
	o.Source.Since = o.Now.Add(-day)
	if o.Recap, err = l.recap(ctx, o.Source.Since); err != nil {
		return "", err
	}
	result, err := review.Run(ctx, o)
	if err != nil {
		return "", err
	}
	current, err := l.currentRoute()
	footer := "/audit why SEQ tells a record's story, and /audit ack SEQ closes a finding."
	if !current.on() {
		footer += " Alerts are off: /audit on."
	}
	screen := strings.TrimSuffix(report.Review(result, styleOf(cfg), "last 24 hours", false), report.Hint+"\n")
	return message("Audit review", unindent(screen), footer), err
}

func (l *Log) why(ctx context.Context, word string) (string, error) {
	seq, err := parseSeq(word)
	if err != nil {
		return "", err
	}
	found, _, err := trace.Find(ctx, l.Model, l.source(), strconv.FormatInt(seq, 10), nil)
	if err != nil {
		return "", err
	}
	tree, err := trace.Why(ctx, l.Model, l.source(), found[0], trace.Options{Steps: 2})
	if err != nil {
		return "", err
	}
	tree.Earlier = nil     // the room is for the run itself
	cfg, _ := l.settings() // only the time zone is needed
	style := styleOf(cfg)
	style.Width = 100
	return message("Audit story", tree.Text(style), fmt.Sprintf("In full: `audit-logger why %d`", seq)), nil
}

func (l *Log) ack(ctx context.Context, c host.ChatCommand, word, note string) (string, error) {
	seq, err := parseSeq(word)
	if err != nil {
		return "", err
	}
	closed, err := l.Acknowledge(ctx, review.Request{Seqs: []int64{seq}, By: c.Chat.Channel + ":" + c.Sender, Note: note})
	if err != nil {
		return "", err
	}
	var names []string
	for _, f := range closed {
		names = append(names, fmt.Sprintf("%s %s #%d", f.Severity, f.Rule, f.Seq))
	}
	return message("Audit: closed", strings.Join(names, "\n"), "If it happens again, that is a new finding."), nil
}

func (l *Log) switchOn(c host.ChatCommand) (string, error) {
	current, err := l.currentRoute()
	if err != nil {
		return "", err
	}
	action, text := record.AlertsOn, "Alerts are on: this chat gets each high finding, and a digest now and every day."
	if current.on() && current.chat() != c.Chat {
		action, text = record.AlertsMoved, text+" The chat that had them is told."
	}
	return text, l.writeRoute(action, c.Sender, c.Chat)
}

func (l *Log) switchOff(c host.ChatCommand) (string, error) {
	current, err := l.currentRoute()
	if err != nil || !current.on() {
		return "Alerts were off already.", err
	}
	return "Alerts are off. Recording goes on.", l.writeRoute(record.AlertsOff, c.Sender, c.Chat)
}
