package shell

import (
	"path"
	"slices"
	"strings"
)

// maxPath is the longest word that can be a path.
const maxPath = 4096

// file is what the command line itself has put in a file.
type file struct {
	content []byte
	known   bool
	marks   Marks
}

func (w *walker) store(name string, d Data, appending bool) {
	name = asDescriptor(Usual(name))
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

// stored returns what the command line has put in a file, or nil.
func (w *walker) stored(name string) *file {
	if w.files == nil {
		return nil
	}
	return w.files[asDescriptor(Usual(name))]
}

func (w *walker) load(name string) Data {
	f := w.stored(name)
	if f == nil {
		return Data{}
	}
	if !w.spend(len(f.content) / 2) {
		return Data{Marks: f.marks}
	}
	return Data{Text: string(f.content), Known: f.known, Marks: f.marks}
}

// content returns what is known of the files that c reads, and notes their marks in c.
func (w *walker) content(c *Command) Data {
	if w.files == nil {
		return Data{}
	}
	if c.Name == "chmod" { // it reads nothing, but what it makes executable matters
		for _, o := range c.Operands {
			c.FileMarks |= w.load(Resolve(c.Dir, o.Text)).Marks
		}
	}
	if len(c.Reads) == 0 {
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

// addFiles adds files to one of the command's lists.
func (c *Command) addFiles(list *[]string, names ...Data) {
	for _, name := range names {
		c.AddFile(list, name.Text)
	}
}

// AddFile adds a file, as the command spells it, to its Reads, Writes or Deletes.
func (c *Command) AddFile(list *[]string, name string) {
	if name != "" && name != "-" && name != "/dev/null" && len(name) <= maxPath && !strings.Contains(name, "\n") {
		*list = append(*list, Resolve(c.Dir, name))
	}
}

// findFiles fills in the files that c affects.
func (c *Command) findFiles(spec program) {
	operands := c.Operands
	hasPattern := spec.files == searches && !c.Has("-e", "-f", "--regexp", "--expression", "--files")
	if hasPattern || c.Language == "sh" && c.Has("-c") {
		operands = operands[min(len(operands), 1):]
	}
	inPlace := listed("sed perl yq", c.Name) && c.Has("-i", "--in-place")
	switch {
	case inPlace || spec.files == writes:
		c.addFiles(&c.Writes, operands...)
	case spec.files == edits:
		c.addFiles(&c.Writes, operands...)
		c.addFiles(&c.Reads, operands...)
	case spec.files == deletes:
		c.addFiles(&c.Deletes, operands...)
	case spec.files == copies:
		c.findCopies(operands)
	case spec.files == reads || spec.files == searches:
		c.addFiles(&c.Reads, operands...)
		if len(operands) == 0 && !c.Piped && (c.Name == "rg" || c.Name == "grep" && c.Has("-r", "-R")) {
			c.AddFile(&c.Reads, ".")
		}
	case spec.files == guessed:
		c.guessReads(operands)
	default:
		c.findOwnFiles()
	}
	c.findScriptedFiles()
	for _, o := range c.Options {
		if listed(spec.inputs, o.Name) {
			c.addFiles(&c.Reads, o.Value)
		} else if listed(spec.outputs, o.Name) {
			c.addFiles(&c.Writes, o.Value)
		}
	}
}

// guessReads takes the operands that look like files to be read, so that an unknown program hides nothing.
func (c *Command) guessReads(operands []Data) {
	for i, o := range operands {
		if c.Windows && (strings.HasPrefix(o.Text, "/") || strings.HasPrefix(c.Name, ".")) {
			continue // a switch, or an argument of a .NET call
		}
		isScript := i == 0 && c.Language != "" && c.Code.Text == "" && !c.Interactive && !strings.Contains(o.Text, " ")
		if isScript && c.Name != "deno" && c.Name != "bun" || looksLikePath(o.Text) && !c.logsInWith(o.Text) {
			c.addFiles(&c.Reads, o)
		}
	}
	for _, o := range c.Options {
		if strings.HasPrefix(o.Value.Text, "~/.") && listed("--input --in --file --source --from --path", o.Name) {
			c.addFiles(&c.Reads, o.Value)
		}
	}
}

// logsInWith reports a file that is named only as the key or the account to log in with.
func (c *Command) logsInWith(file string) bool {
	const maxSearched = 64
	if len(c.Options) == 0 || len(c.Args) > maxSearched {
		return false
	}
	for i, a := range c.Args {
		if a.Text == file && (i == 0 || !namesLoginFile(c.Args[i-1].Text)) {
			return false
		}
	}
	return true
}

func namesLoginFile(option string) bool {
	switch option {
	case "--ssh-key", "--private-key", "--key-file", "--identity", "--identity-file", "--kubeconfig", "--env-file",
		"--credentials-file", "--token-file":
		return true
	}
	return false
}

// findOwnFiles handles the programs that have a way of their own to name files.
func (c *Command) findOwnFiles() {
	switch c.Name {
	case "tar", "bsdtar":
		c.findArchived()
	case "zip", "7z", "7za", "rar":
		c.findZipped()
	case "unzip":
		c.AddFile(&c.Reads, c.Operand(0))
	case "dd", "socat", "http", "https", "xh":
		c.findNamedByKey()
	case "curl", "wget":
		c.findTransferred()
	case "git":
		c.findGitFiles()
	case "sqlite":
		c.AddFile(&c.Reads, strings.TrimPrefix(c.Operand(0), ":memory:"))
	case "find":
		if c.Has("-delete") {
			c.addFiles(&c.Deletes, found(c)...)
		}
	case "kubectl", "oc", "docker", "podman":
		if c.Operand(0) == "cp" {
			_, source := SplitRemote(c.Operand(1))
			c.AddFile(&c.Reads, source)
		}
	case "file":
		if c.Has("-f") { // it prints each line as a name that it cannot find
			c.addFiles(&c.Reads, c.Operands...)
		}
	case "ssh-keygen":
		if c.Has("-p") { // it changes or removes the passphrase
			c.addFiles(&c.Reads, c.Operands...)
		}
	case "wc":
		if !c.Has("-l", "-c", "-w") {
			c.addFiles(&c.Reads, c.Operands...)
		}
	case "rclone", "gsutil", "azcopy", "s3cmd", "mc":
		c.findCloudCopies(c.Operands)
	case "aws", "gcloud":
		if c.Operand(0) == "s3" || c.Operand(0) == "storage" {
			c.findCloudCopies(c.Operands[1:])
		}
	}
}

func (c *Command) findCloudCopies(operands []Data) {
	if len(operands) > 2 && listed("cp copy copyto sync rsync mv move moveto put get mirror", operands[0].Text) {
		c.findCopies(operands[1:3])
	}
}

// findCopies handles a copy or a move, whose sources or target may be on another machine.
func (c *Command) findCopies(operands []Data) {
	target, isFolder := c.Option("--target-directory", "-t")
	if !isFolder || c.Name == "rsync" || c.Name == "scp" {
		if len(operands) < 2 {
			return
		}
		operands, target = operands[:len(operands)-1], operands[len(operands)-1]
		isFolder = len(operands) > 1 || strings.HasSuffix(target.Text, "/") || strings.HasSuffix(target.Text, ":") ||
			listed(". .. ~ /tmp", target.Text)
	}
	if IsRemote(target.Text) {
		c.send(target.Text)
	}
	moves := c.Name == "mv" || c.Has("--remove-source-files")
	folder := unpadded(target.Text)
	isWritten := false // the target itself, and not a file in it
	for _, source := range operands {
		if IsRemote(source.Text) {
			c.fetch(source.Text)
		}
		c.addCopied(&c.Reads, source.Text)
		if moves {
			c.addCopied(&c.Deletes, source.Text)
		}
		_, name := SplitRemote(source.Text)
		spills := c.Name == "rsync" && strings.HasSuffix(name, "/")
		if isFolder && !spills && len(folder) < maxDir {
			c.addCopied(&c.Writes, within(folder, path.Base(name)))
		} else {
			isWritten = true
		}
	}
	if isWritten {
		c.addCopied(&c.Writes, target.Text)
	}
	if c.Mirrors() {
		c.addCopied(&c.Deletes, within(folder, "**/*"))
	}
}

// Mirrors reports a copy that deletes from its target whatever its source lacks.
func (c *Command) Mirrors() bool {
	if c.Has("--dry-run", "--dryrun") || c.Name == "rsync" && c.Has("-n") {
		return false
	}
	return c.Name == "rclone" && c.Operand(0) == "sync" ||
		c.Has("--delete", "--del", "--delete-before", "--delete-during", "--delete-after", "--delete-excluded")
}

// unpadded cleans the path of a copy's target, so that padding cannot take it past maxDir.
func unpadded(target string) string {
	host, local := SplitRemote(target)
	switch {
	case host != "":
		return host + ":" + Resolve("", local)
	case IsRemote(target):
		return target
	case Anchored(target):
		return Resolve("", target)
	}
	return "./" + Resolve("", target) // without it, ./a:b would name a machine
}

func within(folder, name string) string {
	if strings.HasSuffix(folder, ":") {
		return folder + name
	}
	return strings.TrimSuffix(folder, "/") + "/" + name
}

// addCopied adds one end of a copy. An object in a bucket is no file.
func (c *Command) addCopied(list *[]string, name string) {
	if !IsRemote(name) {
		c.AddFile(list, name)
	} else if host, local := SplitRemote(name); host != "" && len(name) <= maxPath {
		*list = append(*list, Host(host)+":"+Resolve("~", path.Clean(local)))
	}
}

func (c *Command) findArchived() {
	operands := c.Operands
	archive, named := c.Option("-f", "--file")
	creates := c.Has("-c", "-r", "--create")
	if mode := c.Operand(0); len(c.Args) > 0 && c.Args[0].Text == mode && len(mode) < 7 { // tar czf, without a dash
		creates, operands = strings.ContainsAny(mode, "cr"), operands[1:]
		if !named && strings.Contains(mode, "f") && len(operands) > 0 {
			archive, operands = operands[0], operands[1:]
		}
	}
	if !creates {
		c.addFiles(&c.Reads, archive)
		return
	}
	dir := c.folder("-C", "--directory")
	for _, o := range operands {
		c.AddFile(&c.Reads, Resolve(dir, o.Text))
	}
	if IsRemote(archive.Text) && strings.Contains(archive.Text, "@") {
		c.send(archive.Text)
	} else {
		c.addFiles(&c.Writes, archive)
	}
}

func (c *Command) findZipped() {
	operands := c.Operands
	if c.Name != "zip" {
		if c.Operand(0) != "a" {
			c.AddFile(&c.Reads, c.Operand(1))
			return
		}
		operands = operands[1:]
	}
	if len(operands) > 0 {
		c.addFiles(&c.Writes, operands[0])
		c.addFiles(&c.Reads, operands[1:]...)
	}
}

// findNamedByKey handles operands such as if=FILE, open:FILE and field@FILE.
func (c *Command) findNamedByKey() {
	for _, o := range c.Operands {
		at := strings.IndexAny(o.Text, "=@:")
		if at < 0 {
			continue
		}
		name, _, _ := strings.Cut(o.Text[at+1:], ",")
		switch key := strings.ToLower(o.Text[:at]); {
		case key == "of":
			c.AddFile(&c.Writes, name)
		case listed("if file open", key) || o.Text[at] == '@':
			c.AddFile(&c.Reads, name)
		}
	}
}

// findTransferred adds the files that curl or wget sends or saves, other than those that an option names outright.
func (c *Command) findTransferred() {
	for _, o := range c.Options {
		if !listed("-d -F -H --data --data-binary --data-ascii --data-urlencode --json --form", o.Name) {
			continue
		}
		text := o.Value.Text
		if at := strings.IndexAny(text, "@<"); at == 0 && text[0] == '@' || at > 0 && text[at-1] == '=' ||
			at > 0 && o.Name == "--data-urlencode" && text[at] == '@' && !strings.Contains(text[:at], "=") {
			name, _, _ := strings.Cut(text[at+1:], ";")
			c.AddFile(&c.Reads, strings.Trim(name, `"`))
		}
	}
	saves := c.Name == "curl" && c.Has("-O", "--remote-name") ||
		c.Name == "wget" && !c.Has("-O", "--output-document", "--spider")
	dir := c.folder("-P", "--directory-prefix", "--output-dir")
	for _, url := range c.Operands {
		if name, isLocal := strings.CutPrefix(url.Text, "file://"); isLocal {
			c.AddFile(&c.Reads, name)
		} else if saves {
			name, _, _ = strings.Cut(url.Text, "?")
			c.AddFile(&c.Writes, Resolve(dir, path.Base(name)))
		}
	}
}

// folder returns an option's value as a clean path, so that padding cannot take it past maxDir.
func (c *Command) folder(names ...string) string {
	dir, _ := c.Option(names...)
	return Resolve("", dir.Text)
}

func (c *Command) findGitFiles() {
	if dir, found := c.Option("-C", "--work-tree"); found {
		c.Dir = Resolve(c.Dir, dir.Text)
	}
	switch c.Operand(0) {
	case "show", "cat-file":
		for _, o := range c.Operands[1:] {
			if _, name, isFile := strings.Cut(o.Text, ":"); isFile {
				c.AddFile(&c.Reads, name)
			}
		}
	case "notes", "commit", "tag":
		if at := slices.IndexFunc(c.Args, func(a Data) bool { return a.Text == "-F" }); at >= 0 && at+1 < len(c.Args) {
			c.addFiles(&c.Reads, c.Args[at+1])
		}
	case "add", "hash-object":
		c.addFiles(&c.Reads, c.Operands[1:]...)
		if len(c.Operands) == 1 && c.Has("-A", "--all") {
			c.AddFile(&c.Reads, ".")
		}
	case "diff":
		for _, o := range c.Operands[1:] {
			if !strings.Contains(o.Text, "..") && looksLikePath(o.Text) {
				c.addFiles(&c.Reads, o)
			}
		}
	case "rm":
		if !c.Has("--cached") {
			c.addFiles(&c.Deletes, c.Operands[1:]...)
		}
	case "clone":
		name := c.Operand(2)
		if name == "" && len(c.Operands) > 1 {
			name = strings.TrimSuffix(path.Base(c.Operand(1)), ".git")
		}
		c.AddFile(&c.Writes, name)
	}
}
