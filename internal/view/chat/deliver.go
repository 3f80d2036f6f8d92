package chat

import (
	"slices"
	"time"

	"audit-logger/internal/host"
)

const (
	firstPause   = 2 * time.Second
	longestPause = time.Minute
)

// retry is when a chat that could not be reached is tried again.
type retry struct {
	failed time.Time
	pause  time.Duration
}

// deliver reports whether the channel took a message.
func (w *watcher) deliver(chat host.Chat, text string) bool {
	last := w.retries[chat]
	if w.Now().Sub(last.failed).Abs() < last.pause {
		return false
	}
	err := w.send(Message{Chat: chat, Text: text})
	if err == nil {
		delete(w.retries, chat)
		return true
	}
	if last.pause == 0 {
		w.Warn("an alert could not be delivered, and will be tried again: %v", err)
	}
	w.retries[chat] = retry{failed: w.Now(), pause: min(max(firstPause, 2*last.pause), longestPause)}
	return false
}

// notice is a message that is no finding. The state changes only once it is delivered, so a restart makes it again.
type notice struct {
	kind      string
	text      string
	delivered func()
}

func (w *watcher) isQueued(kind string) bool {
	return slices.ContainsFunc(w.notices, func(n notice) bool { return n.kind == kind })
}

func (w *watcher) deliverNotices() {
	for len(w.notices) > 0 && w.deliver(w.route.chat(), w.notices[0].text) {
		w.notices[0].delivered()
		w.notices = w.notices[1:]
		w.save()
	}
}

func (w *watcher) deliverFarewells() {
	owed := len(w.Farewells)
	w.Farewells = slices.DeleteFunc(w.Farewells, func(f farewell) bool {
		return w.deliver(f.Chat, f.Text) || w.Now().Sub(f.Time) > farewellLife
	})
	if len(w.Farewells) < owed {
		w.save()
	}
}
