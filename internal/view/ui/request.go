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
	ctx     context.Context
	source  store.Source // narrowed by "since" and "until"
	filter  action.Filter
	damaged int
}

func newRequest(r *http.Request, source store.Source, filter action.Filter) (*request, error) {
	req := &request{Values: r.URL.Query(), ctx: r.Context(), source: source}
	req.filter = action.Filter{
		Sender:  cmp.Or(req.Get("sender"), filter.Sender),
		Session: cmp.Or(req.Get("session"), filter.Session),
		Tool:    cmp.Or(req.Get("tool"), filter.Tool),
		Target:  cmp.Or(req.Get("target"), filter.Target),
		Grep:    cmp.Or(req.Get("grep"), filter.Grep),
	}
	req.source.Progress, req.source.Locked = nil, &atomic.Bool{}
	req.source.Damaged = func(store.Place, error) { req.damaged++ }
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
	return req, err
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
