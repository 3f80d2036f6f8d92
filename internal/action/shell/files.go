package shell

import (
	"path"
	"strings"
)

// maxDir is the longest working folder that is tracked, since every relative
// path pays for it.
const maxDir = 512

// file is what the command line itself has put in a file.
type file struct {
	content []byte
	known   bool
	marks   Marks
}

func (w *walker) store(name string, d Data, appending bool) {
	f := w.files[name]
	if f == nil || !appending {
		f = &file{known: !appending}
		put(&w.files, name, f)
	}
	if w.spend(len(d.Text) / 2) {
		f.content = append(f.content, d.Text...)
	}
	f.known, f.marks = f.known && d.Known, f.marks|d.Marks
}

func (w *walker) load(name string) Data {
	f := w.files[name]
	if f == nil {
		return Data{}
	}
	if !w.spend(len(f.content) / 2) {
		return Data{Marks: f.marks}
	}
	return Data{Text: string(f.content), Known: f.known, Marks: f.marks}
}

// Resolve spells a path, seen from the folder dir, in one way: cleaned, with
// anybody's home folder as ~, and without macOS's /private.
func Resolve(dir, name string) string {
	switch {
	case name == "":
		return ""
	case name[0] == '~':
		_, rest, _ := strings.Cut(name, "/")
		name = "/home/~/" + rest
	case name[0] == '/' || strings.HasPrefix(name, "${") || dir == "":
	case dir[0] == '~':
		name = "/home/" + dir + "/" + name
	default:
		name = dir + "/" + name
	}
	name = path.Clean(name)
	if name[0] != '/' {
		// Enough steps up reach the root from anywhere.
		if rest := strings.TrimLeft(name, "./"); strings.HasPrefix(name, "../../") && (strings.HasPrefix(rest, "etc/") || strings.HasPrefix(rest, "root/")) {
			return Resolve("", "/"+rest)
		}
		return name
	}
	for _, prefix := range [...]string{"/proc/self/root/", "/proc/1/root/", "/private/"} {
		if strings.HasPrefix(name, prefix) {
			name = name[len(prefix)-1:]
		}
	}
	top, rest, _ := strings.Cut(name[1:], "/")
	switch {
	case top == "root":
	case (top == "home" || top == "Users") && rest != "":
		if !strings.HasPrefix(rest, "…/") { // what find selects lies at any depth
			_, rest, _ = strings.Cut(rest, "/")
		}
	default:
		return name
	}
	if rest == "" {
		return "~"
	}
	return "~/" + rest
}

// Remote reports whether an operand names a place on another machine, as a URL
// or as host:path.
func Remote(operand string) bool {
	host, rest, ok := strings.Cut(operand, ":")
	return ok && host != "" && !strings.HasPrefix(rest, `\`) && host != "file" && !strings.ContainsAny(host, "/ =")
}

// findFiles fills in the files that c affects, and returns what is known of the
// content of those it reads.
func (w *walker) findFiles(c *Command, spec program) Data {
	add := func(list *[]string, names ...Data) {
		for _, name := range names {
			text := name.Text
			// Prose and code are not paths, though "~/Application Support" is.
			if text == "" || text == "-" || len(text) > 4096 || text[0] != '/' && text[0] != '~' && strings.ContainsAny(text, " \n") {
				continue
			}
			if *list == nil {
				*list = make([]string, 0, len(names))
			}
			*list = append(*list, Resolve(w.dir, text))
		}
	}
	operands := c.Operands
	if spec.files == searches && !c.Has("-e", "-f", "--regexp", "--expression") || c.Language == "sh" && c.Has("-c") {
		operands = operands[min(len(operands), 1):]
	}
	inPlace := (c.Name == "sed" || c.Name == "perl") && c.Has("-i", "--in-place") || c.Name == "yq" && c.Has("-i")
	switch {
	case inPlace || spec.files == writes || spec.files == edits:
		add(&c.Writes, operands...)
		if spec.files == edits && c.Name != "touch" {
			add(&c.Reads, operands...)
		}
	case spec.files == deletes:
		add(&c.Deletes, operands...)
	case spec.files == copies:
		sources, targets := copied(c)
		add(&c.Reads, sources...)
		add(&c.Writes, targets...)
		if c.Name == "mv" {
			add(&c.Deletes, sources...)
		}
	case spec.files != ignores:
		in, out := readAndWritten(c, operands)
		add(&c.Reads, in...)
		add(&c.Writes, out...)
	case c.Name == "chmod" && w.files != nil: // it reads nothing, but what it makes executable matters
		for _, o := range operands {
			if f := w.files[Resolve(w.dir, o.Text)]; f != nil {
				c.FileMarks |= f.marks
			}
		}
	case c.Name == "git" && listed("diff add hash-object", c.Operand(0)):
		add(&c.Reads, operands[1:]...)
	case c.Name == "wc":
		if !c.Has("-l", "-c", "-w") {
			add(&c.Reads, operands...)
		}
	case c.Name == "find" && c.Has("-delete"):
		add(&c.Deletes, found(c)...)
	case c.Name == "curl" || c.Name == "wget":
		in, out := transferred(c)
		add(&c.Reads, in...)
		add(&c.Writes, out...)
	}
	for _, o := range c.Options {
		if listed(spec.inputs, o.Name) {
			add(&c.Reads, o.Value)
		} else if listed(spec.outputs, o.Name) && o.Value.Text != "/dev/null" {
			add(&c.Writes, o.Value)
		}
	}
	if w.files == nil || len(c.Reads) == 0 {
		return Data{}
	}
	contents := make([]Data, len(c.Reads))
	for i, name := range c.Reads {
		contents[i] = w.load(name)
	}
	all := concat(contents, "")
	c.FileMarks = all.Marks
	return all
}

// copied returns the local sources and targets of a copy. The last operand may
// be a folder, so it counts both as itself and with each source's name.
func copied(c *Command) (sources, targets []Data) {
	operands := c.Operands
	target, ok := c.Option("--target-directory", "-t")
	if !ok || c.Name == "rsync" {
		if len(operands) < 2 {
			return nil, nil
		}
		operands, target = operands[:len(operands)-1], operands[len(operands)-1]
	}
	local := !Remote(target.Text)
	if local {
		targets = append(targets, target)
	}
	folder := ok || len(operands) > 1 || strings.HasSuffix(target.Text, "/") || listed(". ~ /tmp", target.Text)
	for _, source := range operands {
		if !Remote(source.Text) {
			sources = append(sources, source)
		}
		if local && folder && len(target.Text) < maxDir {
			targets = append(targets, target.with(target.Text+"/"+path.Base(source.Text)))
		}
	}
	return sources, targets
}

// readAndWritten sorts the operands of a program that mostly reads them.
func readAndWritten(c *Command, operands []Data) (in, out []Data) {
	switch c.Name {
	case "tar", "bsdtar":
		archive, ok := c.Option("-f", "--file")
		creates := c.Has("-c", "-r", "--create")
		if mode := c.Operand(0); !ok && len(operands) > 1 && len(mode) < 7 && strings.Contains(mode, "f") {
			archive, creates, operands = operands[1], strings.Contains(mode, "c"), operands[2:]
		}
		if !creates {
			return []Data{archive}, nil
		}
		if dir, ok := c.Option("-C", "--directory"); ok && len(dir.Text) < maxDir {
			for _, o := range operands {
				in = append(in, o.with(Resolve(Resolve("", dir.Text), o.Text)))
			}
			return in, []Data{archive}
		}
		return operands, []Data{archive}
	case "zip":
		if len(operands) > 0 {
			return operands[1:], operands[:1]
		}
	case "dd", "socat", "http", "https", "xh":
		for _, o := range operands {
			if name, ok := strings.CutPrefix(o.Text, "of="); ok {
				out = append(out, o.with(name))
			} else if i := strings.IndexAny(o.Text, "=@:"); i >= 0 && (listed("if file open", strings.ToLower(o.Text[:i])) || o.Text[i] == '@') {
				name, _, _ = strings.Cut(o.Text[i+1:], ",")
				in = append(in, o.with(name))
			}
		}
		return in, out
	}
	return operands, nil
}

// transferred returns the files that curl or wget sends or saves, other than
// those that an option names outright.
func transferred(c *Command) (in, out []Data) {
	for _, o := range c.Options {
		if listed("-d -F -H --data --data-binary --data-ascii --data-urlencode --json --form", o.Name) {
			text := o.Value.Text
			if i := strings.IndexAny(text, "@<"); i == 0 && text[0] == '@' || i > 0 && text[i-1] == '=' {
				name, _, _ := strings.Cut(text[i+1:], ";")
				in = append(in, o.Value.with(name))
			}
		}
	}
	saves := c.Name == "curl" && c.Has("-O", "--remote-name") || c.Name == "wget" && !c.Has("-O", "--output-document")
	dir, _ := c.Option("-P", "--directory-prefix")
	for _, url := range c.Operands {
		if name, ok := strings.CutPrefix(url.Text, "file://"); ok {
			in = append(in, url.with(name))
		} else if saves && len(dir.Text) < maxDir {
			name, _, _ = strings.Cut(url.Text, "?")
			out = append(out, url.with(path.Join(dir.Text, path.Base(name))))
		}
	}
	return in, out
}
