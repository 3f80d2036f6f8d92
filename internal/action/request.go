package action

import (
	neturl "net/url"
	"strings"

	"audit-logger/internal/action/shell"
)

// Request is what a call asks for, in words that every host shares.
type Request struct {
	// Subject is what it acts on, for people: a command, a path or an address.
	Subject string
	// Scripts are the shell commands and other code that it runs.
	Scripts []Script
	// Effects are those that it has by itself, with targets as the call spells them.
	Effects []Effect
	// Outside says that someone other than the user may have written its result.
	Outside bool
	// Polls says that it asks after other work, and is meant to be repeated.
	Polls bool
}

// Script is a shell command line, or code in another language.
type Script struct {
	// Language is "sh", or an interpreter's name.
	Language, Text string
	// Parts are the arguments that Text was put together from, where it is not simply one of them.
	Parts []string
	// Dir is the folder that it starts in, if the call names one. Env holds NAME=value.
	Dir string
	Env []string
	// Scheduled says that it runs later, where no policy sees it.
	Scheduled bool
}

// Request returns what the action asks for. It is empty if the log does not show its arguments.
func (a *Action) Request() *Request {
	if a.request == nil {
		a.request = new(a.requestOf(ParamsOf(a.Params())))
	}
	return a.request
}

func (a *Action) requestOf(params Params) Request {
	if request, known := a.host.Request(a.Tool, a.First.ToolKind, params); known {
		return request
	}
	return Infer(a.Tool, params)
}

// Add gives the request an effect on each target, with the text that is written or sent.
func (r *Request) Add(kind Kind, text string, targets ...string) {
	for _, target := range targets {
		if kind.OnFile() {
			target = filePath(target)
		}
		if target != "" {
			r.Effects = append(r.Effects, Effect{Kind: kind, Target: target, Text: text})
		}
	}
}

// Change gives the request a change to a kind of thing, which may have a name.
func (r *Request) Change(kind, name, text string) {
	if name != "" {
		kind += ":" + name
	}
	r.Add(Change, text, kind)
}

// Open gives the request a read of each file, or a fetch of each URL, whose text is the whole URL.
func (r *Request) Open(places ...string) {
	for _, place := range places {
		scheme, _, hasScheme := strings.Cut(strings.ToLower(strings.TrimSpace(place)), "://")
		switch {
		case strings.HasPrefix(place, "data:"): // it carries its own content
		case hasScheme && scheme != "file":
			r.Visit(place)
		default:
			r.Add(Read, "", place)
		}
	}
}

// Visit is Open for what is meant as a URL, even without a scheme.
func (r *Request) Visit(urls ...string) {
	for _, url := range urls {
		url = strings.TrimPrefix(strings.TrimSpace(url), "view-source:")
		switch scheme, _, _ := strings.Cut(strings.ToLower(url), ":"); scheme {
		case "file":
			r.Add(Read, "", url)
		case "about", "data", "javascript", "blob", "chrome":
		default:
			r.Add(Fetch, url, shell.Host(url))
			r.Outside = true
		}
	}
}

// filePath returns the path that a tool means by a name, which may be a file URL or an @mention.
func filePath(name string) string {
	name = strings.TrimPrefix(strings.TrimSpace(name), "@")
	if !strings.HasPrefix(strings.ToLower(name), "file:") {
		return name
	}
	if parsed, err := neturl.Parse(name); err == nil && parsed.Path != "" {
		return parsed.Path
	}
	return strings.TrimPrefix(name[len("file:"):], "//")
}
