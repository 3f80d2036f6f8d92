package coding

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"

	"audit-logger/internal/action"
)

func runsShell(p action.Params) action.Request {
	if p["command"] == nil && p["code"] != nil {
		return RunsCode(p)
	}
	return action.Request{Subject: p.Command(), Scripts: p.Shell()}
}

// RunsCode reads a call that runs JavaScript.
func RunsCode(p action.Params) action.Request {
	code := p.Text("code", "command")
	return action.Request{Subject: code, Scripts: []action.Script{{Language: "node", Text: code}}}
}

// typesInProgram takes what is sent to a running program for a shell's input, which it often is.
func typesInProgram(p action.Params) (r action.Request) {
	var typed strings.Builder
	typed.WriteString(p.Text("data") + p.Text("text") + p.Text("literal") + p.Text("chars"))
	for _, digits := range p.Words("hex") {
		b, _ := hex.DecodeString(strings.TrimPrefix(digits, "0x")) // the tool skips bad bytes too
		typed.Write(b)
	}
	for _, key := range p.Words("keys") {
		switch strings.ToLower(key) {
		case "enter", "return", "c-m", "c-c":
			key = "\n"
		case "space", "tab":
			key = " "
		}
		typed.WriteString(key)
	}
	r.Scripts = p.Shell()
	if typed.Len() > 0 {
		text := strings.ReplaceAll(typed.String(), "\r", "\n")
		parts := p.All("data", "text", "literal", "chars")
		r.Scripts = append(r.Scripts, action.Script{Language: "sh", Text: text, Parts: parts})
	}
	r.Polls = r.Scripts == nil && slices.Contains([]string{"poll", "log", "list", "read"}, p.Text("action"))
	return r
}

func pathsIn(p action.Params) []string { return p.All("path", "filePath", "file", "notebookPath") }

func readsFiles(p action.Params) (r action.Request) {
	r.Subject = cmp.Or(pathsIn(p)...)
	r.Add(action.Read, "", pathsIn(p)...)
	return r
}

func writesFiles(p action.Params) (r action.Request) {
	edits := p.Objects("edits")
	// Claude CLI gives one edit in both forms.
	if len(edits) != 1 || newText(edits[0]) != newText(p) {
		edits = append(edits, p)
	}
	var before, after []string
	for _, edit := range edits {
		if old, text := edit.Text("oldText", "oldString"), newText(edit); old != "" || text != "" {
			before, after = append(before, old), append(after, text)
		}
	}
	r.Subject = cmp.Or(pathsIn(p)...)
	r.Add(action.Write, strings.Join(after, "\n"), pathsIn(p)...)
	for i := range r.Effects {
		r.Effects[i].Old = strings.Join(before, "\n")
	}
	return r
}

func newText(p action.Params) string {
	decoded, _ := base64.StdEncoding.DecodeString(p.Text("contentBase64")) // what came before a fault still counts
	return cmp.Or(p.Text("content", "newText", "newString", "newSource"), string(decoded))
}

// patchesFiles reads a patch, which Codex gives as a command.
func patchesFiles(p action.Params) (r action.Request) {
	for _, patch := range p.All("input", "command", "patch") {
		addPatch(&r, patch)
	}
	var names []string
	for _, e := range r.Effects {
		names = append(names, e.Target)
	}
	r.Subject = strings.Join(names, " ")
	return r
}

func addPatch(r *action.Request, patch string) {
	var name string
	var added, removed strings.Builder
	endFile := func() {
		count := len(r.Effects)
		r.Add(action.Write, added.String(), name)
		if len(r.Effects) > count {
			r.Effects[count].Old = removed.String()
		}
		name = ""
		added.Reset()
		removed.Reset()
	}
	for line := range strings.Lines(patch) {
		header, target, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch {
		case header == "*** Add File" || header == "*** Update File":
			endFile()
			name = target
		case header == "*** Move to":
			r.Add(action.Delete, "", name)
			name = target
		case header == "*** Delete File":
			endFile()
			r.Add(action.Delete, "", target)
		case line[0] == '+':
			added.WriteString(line[1:])
		case line[0] == '-':
			removed.WriteString(line[1:])
		}
	}
	endFile()
}

// viewsMedia gives pictures, documents or sound to a model. Each is a file or a URL.
func viewsMedia(p action.Params) (r action.Request) {
	places := p.All("path", "paths", "filePath", "image", "images", "pdf", "pdfs",
		"video", "videos", "audioRef", "audioRefs")
	r.Subject = strings.Join(places, " ")
	r.Open(places...)
	return r
}
