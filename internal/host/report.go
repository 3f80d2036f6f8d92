package host

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/plain"
)

// Report tells what an install or uninstall did.
type Report struct {
	Host    string   // its name and version, for people
	Hook    string   // where the hook is
	Access  []string // what the hook can see and do
	Changed bool
	Restart bool     // a running host needs one
	Notes   []string // what the user should know besides
	Next    string   // what the user should do now
}

// Note adds a note, once.
func (r *Report) Note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// PrintInstalled prints the report of an install that succeeded. Version is ours.
func (r *Report) PrintInstalled(w io.Writer, site Site, version string) {
	headline := "Installed audit-logger %s for %s.\n\n"
	if !r.Changed {
		headline = "audit-logger %s is already installed for %s.\n\n"
	}
	fmt.Fprintf(w, headline, version, r.Host)
	printRow(w, "Binary", site.Binary())
	printRow(w, "Hook", r.Hook)
	printRow(w, "Log", site.Logs())
	printRow(w, "Settings", site.Config())
	printRow(w, "Access", r.Access...)
	cfg, err := config.Load(site.Config())
	if err != nil {
		printRow(w, "Stores", "Envelopes only, until you mend "+err.Error())
	} else {
		printRow(w, "Stores", whatIsStored(cfg), howItIsStored(cfg))
		printRow(w, "Keeps", howLong(cfg))
		if err := cfg.Faults(); err != nil {
			r.Note("%v", err)
		}
	}
	r.PrintNotes(w)
	fmt.Fprintf(w, "\n%s\nAfter the agent's next tool call, `%s` proves that it was recorded.\n",
		r.Next, site.Command("doctor"))
}

// PrintUninstalled prints the report of an uninstall that succeeded.
func (r *Report) PrintUninstalled(w io.Writer, site Site) {
	if !r.Changed {
		fmt.Fprintf(w, "audit-logger is not installed in %s.\n", plain.Line(site.State))
		return
	}
	fmt.Fprintf(w, "Uninstalled audit-logger. %s tool calls are no longer recorded or checked against a policy.\n",
		cmp.Or(r.Host, "OpenClaw")+"'s")
	fmt.Fprintf(w, "The logs stay in %s, and the keys and settings in %s.\n",
		plain.Line(site.Logs()), plain.Line(site.Own()))
	r.PrintNotes(w)
	fmt.Fprintf(w, "\n%s\n", r.Next)
}

// PrintNotes prints the notes alone, as after a failure.
func (r *Report) PrintNotes(w io.Writer) {
	for _, note := range r.Notes {
		fmt.Fprintf(w, "\nNote: %s\n", plain.Line(note))
	}
}

func printRow(w io.Writer, label string, lines ...string) {
	for _, line := range lines {
		fmt.Fprintf(w, "  %-9s %s\n", label, plain.Line(line))
		label = ""
	}
}

func whatIsStored(cfg *config.Config) string {
	switch cfg.Content {
	case config.Tools:
		return "Tool calls with their arguments and output. No conversation text."
	case config.None:
		return "Who called which tool, when, and the outcome. No arguments, output or conversation text."
	default:
		return "Tool calls with their arguments and output, commands, and conversation text."
	}
}

func howItIsStored(cfg *config.Config) string {
	how := []string{
		fmt.Sprintf("This is content: %s; --content changes it.", cfg.Content),
		"Recognised secrets are redacted first.",
	}
	if len(cfg.Agents) > 0 {
		how = append(how, "Some agents have a setting of their own.")
	}
	if len(cfg.EncryptTo) > 0 {
		how = append(how, "Content is encrypted.")
	}
	return strings.Join(how, " ")
}

func howLong(cfg *config.Config) string {
	const day = 24 * time.Hour
	if cfg.Retention.Duration == 0 {
		return "Everything, until you run `audit-logger prune` or set retention."
	}
	days := (cfg.Retention.Duration + day - 1) / day
	return plain.Count(int64(days), "day") + ", as retention says."
}
