package ui

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// badRequest is an error in what the page asked for.
type badRequest struct{ error }

// request is one question about the log.
type request struct {
	url.Values
	ctx    context.Context
	source store.Source // narrowed by "since" and "until"
	filter action.Filter

	unread unread
	asOf   time.Time // when the log was read for the answer

	// ahead says that no page is waiting to show the answer.
	ahead bool
	// A reader has these: see there.
	pause  func(answer any) error
	moment moment
}

// view answers a request.
type view func(*request) (any, error)

// unread is what could not be read for an answer.
type unread struct {
	Damaged bool `json:"damaged,omitempty"`
	Locked  bool `json:"encrypted,omitempty"`
}

func (u *unread) add(more unread) {
	u.Damaged, u.Locked = u.Damaged || more.Damaged, u.Locked || more.Locked
}

// fork returns the same question, with an account of its own of what could not be read.
func (r *request) fork(ctx context.Context) *request {
	f := &request{Values: r.Values, ctx: ctx, source: r.source, filter: r.filter, ahead: r.ahead, asOf: time.Now()}
	f.source.Progress, f.source.Locked = nil, &atomic.Bool{}
	f.source.Damaged = func(store.Place, error) { f.unread.Damaged = true }
	return f
}

func newRequest(r *http.Request, source store.Source, filter action.Filter) (*request, error) {
	if err := r.ParseForm(); err != nil {
		return nil, badRequest{err}
	}
	req := &request{Values: r.Form, ctx: r.Context(), source: source}
	req.filter = action.Filter{
		Sender:  cmp.Or(req.Get("sender"), filter.Sender),
		Session: cmp.Or(req.Get("session"), filter.Session),
		Tool:    cmp.Or(req.Get("tool"), filter.Tool),
		Target:  cmp.Or(req.Get("target"), filter.Target),
		Grep:    cmp.Or(req.Get("grep"), filter.Grep),
	}
	if err := req.filter.Check(); err != nil {
		return nil, badRequest{err}
	}
	since, err := req.time("since")
	if err != nil {
		return nil, err
	}
	until, err := req.time("until")
	if since.After(source.Since) {
		req.source.Since = since
	}
	if !until.IsZero() && (source.Until.IsZero() || until.Before(source.Until)) {
		req.source.Until = until
	}
	return req.fork(req.ctx), err
}

func (r *request) time(name string) (time.Time, error) {
	if r.Get(name) == "" {
		return time.Time{}, nil
	}
	t, err := record.ParseTime(r.Get(name), time.Local)
	if err != nil {
		return t, badRequest{fmt.Errorf("%s is not a date or a timestamp", name)}
	}
	return t, nil
}

// number returns a parameter, or 0.
func (r *request) number(name string) int64 {
	n, _ := strconv.ParseInt(r.Get(name), 10, 64)
	return n
}

// part is the piece of a long list that a request asks for.
type part struct {
	Total int `json:"total"`
	// From and To are its bounds in the list.
	From int `json:"from"`
	To   int `json:"to"`
}

// partOf reads "skip" and "limit".
func (r *request) partOf(total int) part {
	from := int(min(max(r.number("skip"), 0), int64(total)))
	return part{Total: total, From: from, To: min(from+r.limit(), total)}
}

const (
	defaultRows = 100
	maxRows     = 2000
)

func (r *request) limit() int { return int(min(max(r.number("limit"), defaultRows), maxRows)) }
