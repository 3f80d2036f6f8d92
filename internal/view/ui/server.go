// Package ui serves the dashboard. Its only write is to acknowledge a finding.
//
// The page's own files hold no data, and are served to anyone on loopback.
// Everything under /api/ needs the token. The page keeps it in localStorage,
// not in a cookie, because browsers send cookies to every port of a host.
//
// A view's reader pauses at the end of the log, and later reads only what that has gained (kept.go).
// It may do so while nothing that it has read has changed (watch.go), and what came since verifies (stretch.go).
package ui

import (
	"context"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

//go:embed assets
var assets embed.FS

const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Server shows one log.
type Server struct {
	Model  *action.Model
	Paths  config.Paths
	Source store.Source
	// Filter holds for every page. A request may name other values for its parts.
	Filter action.Filter
	// Verify says whom the chain check trusts.
	Verify verify.Options
	Token  string
	// Acknowledge closes findings of the state's own log. Without it the dashboard only reads.
	Acknowledge func(context.Context, review.Request) error

	watcher   watcher
	follower  follower
	keeper    keeper
	rechecker rechecker
}

// Serve listens on a loopback port, calls ready with the link to open, and returns when ctx is done.
func (s *Server) Serve(ctx context.Context, port int, ready func(link string)) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return fmt.Errorf("%w: choose another with --port, or --port 0 for any", err)
	}
	server := &http.Server{Handler: s.Handler(), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	defer s.keeper.forget()
	ready(fmt.Sprintf("http://%s/?token=%s", listener.Addr(), s.Token))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Handler returns the dashboard.
func (s *Server) Handler() http.Handler {
	files, _ := fs.Sub(assets, "assets") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	for name, view := range map[string]view{
		"pulse": s.pulse, "chain": s.chain, "status": s.status, "prepare": s.prepare,
		"overview": s.overview, "findings": s.findings, "touched": s.touched,
		"sessions": s.sessions, "conversation": s.whole("conversation", s.conversation),
		"timeline": s.timeline, "record": s.whole("record", s.detail),
	} {
		mux.Handle("GET /api/"+name, s.api(view))
	}
	mux.Handle("POST /api/ack", http.NewCrossOriginProtection().Handler(s.api(s.acknowledge)))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Another name that resolves to loopback is a web page trying to read the log.
		if host, _, _ := strings.Cut(r.Host, ":"); host != "127.0.0.1" && host != "localhost" {
			http.Error(w, "open the dashboard as 127.0.0.1 or localhost", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", securityPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

func (s *Server) authorised(r *http.Request) bool {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !ok && r.Method == http.MethodGet {
		token = r.URL.Query().Get("token")
	}
	return s.Token != "" && subtle.ConstantTimeCompare([]byte(token), []byte(s.Token)) == 1
}

// answer is what every endpoint returns: a view's data, and what could not be read for it.
type answer struct {
	Data  any    `json:"data,omitempty"`
	Error string `json:"error,omitempty"`
	unread
	// AsOf is when the log was read.
	AsOf string `json:"as_of,omitempty"`
}

func (s *Server) api(view view) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status, reply := http.StatusUnauthorized, answer{Error: "open the link that `audit-logger ui` printed"}
		if s.authorised(r) {
			status, reply = s.run(view, r)
		}
		body, err := record.Marshal(reply)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write(body) // the page has moved on
	}
}

func (s *Server) run(view view, r *http.Request) (int, answer) {
	req, err := newRequest(r, s.Source, s.Filter)
	var data any
	if err == nil {
		data, err = view(req)
	}
	if _, bad := errors.AsType[badRequest](err); bad {
		return http.StatusBadRequest, answer{Error: err.Error()}
	} else if err != nil {
		return http.StatusInternalServerError, answer{Error: err.Error()}
	}
	return http.StatusOK, answer{Data: data, unread: req.unread, AsOf: record.Timestamp(req.asOf)}
}
