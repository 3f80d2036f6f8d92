package openclaw

import (
	"cmp"
	"strings"

	"audit-logger/internal/action"
)

// openPage is the recipient of what is typed or uploaded in the browser, since the call does not name its host.
const openPage = "page"

func drivesBrowser(p action.Params) (r action.Request) {
	r.Subject = p.Text("targetUrl", "url")
	verb := strings.ToLower(p.Text("action"))
	if verb != "act" { // there a URL is a pattern to wait for
		r.Visit(p.All("targetUrl", "url")...)
	}
	switch verb {
	case "importprofile":
		r.Change("device", "cookies", strings.Join(p.All("domains"), " "))
	case "upload":
		r.Add(action.Read, "", p.All("paths", "path")...)
		r.Add(action.Send, "", openPage)
	case "download", "waitfordownload":
		r.Add(action.Write, "", p.All("path")...)
	}
	typed, scripts := pageSteps(p)
	if len(typed) > 0 {
		r.Add(action.Send, strings.Join(typed, "\n"), openPage)
	}
	if len(scripts) > 0 {
		r.Change(openPage, "script", strings.Join(scripts, "\n"))
	}
	r.Outside = !isAmong(verb, "doctor status start stop profiles importprofile focus close emulate")
	return r
}

// pageSteps returns what a browser step, and the steps inside it, type and run in the page.
func pageSteps(p action.Params) (typed, scripts []string) {
	if p.Text("kind") == "type" {
		typed = p.All("text")
	}
	typed = append(typed, p.All("promptText")...)
	for _, field := range p.Objects("fields") {
		typed = append(typed, field.All("value")...)
	}
	scripts = p.All("fn")
	for _, step := range p.Objects("request", "actions") {
		moreTyped, moreScripts := pageSteps(step)
		typed, scripts = append(typed, moreTyped...), append(scripts, moreScripts...)
	}
	return typed, scripts
}

// usesNode reads a call to `nodes`. Its `invoke` takes the same commands under other names, such as camera.snap.
func usesNode(p action.Params) (r action.Request) {
	verb, node := p.Text("action"), p.Text("node")
	r.Scripts = p.Shell()
	if verb == "invoke" {
		verb = action.SnakeCase(p.Text("invokeCommand"))
		for _, inner := range p.Objects("invokeParamsJson") {
			r.Scripts = append(r.Scripts, inner.Shell()...)
			r.Add(action.Read, "", inner.All("path")...)
			r.Add(action.Send, inner.Text("message"), inner.All("to")...)
		}
	}
	r.Add(action.Write, "", p.All("outPath")...)
	sensor, _, _ := strings.Cut(verb, "_")
	switch {
	case isAmong(verb, "status describe pending which camera_list notify reject") || sensor == "device":
	case verb == "approve":
		r.Change("pairing", p.Text("requestId"), verb)
	case verb == "notifications_action":
		r.Change("device", "input", p.Text("notificationReplyText"))
	case isAmong(sensor, "camera screen photos location notifications"):
		r.Change("device", sensor, verb)
		r.Outside = sensor != "location"
	default:
		r.Change("node", node, verb+" "+p.Text("invokeParamsJson"))
		r.Outside = true
	}
	return r
}

// drivesScreen reads a call that looks at a desktop or a phone, or works its mouse and keys. Each returns the screen.
func drivesScreen(p action.Params) (r action.Request) {
	r.Outside = true
	r.Visit(p.All("url")...)
	verb := p.Text("action")
	looks := isAmong(verb, "screenshot observe wait zoom") ||
		strings.HasPrefix(verb, "get_") || strings.HasPrefix(verb, "list_")
	if looks {
		r.Change("device", "screen", verb)
		return r
	}
	typed := p.Text("text", "value", "promptText")
	for _, step := range p.Objects("mobileAction") {
		typed = cmp.Or(step.Text("text"), typed)
	}
	r.Change("device", "input", typed)
	return r
}
