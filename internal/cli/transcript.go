package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"audit-logger/internal/config"
	"audit-logger/internal/plain"
	"audit-logger/internal/view/transcript"
)

func init() { register("transcript", newTranscript) }

func newTranscript(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "transcript [FILE...]",
		GroupID: groupRead,
		Short:   "Render the conversations as daily Markdown files",
		Long: `Renders the log's conversations as Markdown, with the "transcript" settings of
config.yaml. It prints them, or with --out writes the same files that
transcript.dir gets as each turn ends. Files hold whole days. A filter picks whole
turns, and with --out never replaces a file.`,
		Example: `  audit-logger transcript --since 24h
  audit-logger transcript --out ~/transcripts
  audit-logger transcript --identity key.txt --since 2027-01-02 --until 2027-01-02`,
	}
	read, filter := addReadFlags(cmd), addFilterFlags(cmd)
	out := cmd.Flags().StringP("out", "o", "", "write the files into this `folder`, and list them")
	force := cmd.Flags().Bool("force", false, "with --out, also replace files that hold other text")
	asJSON := cmd.Flags().Bool("json", false, "print a line of JSON for each file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := filter.Check(); err != nil {
			return err
		}
		if *force && *out == "" {
			return errors.New("--force goes with --out")
		}
		paths, cfg, err := a.settings(config.TranscriptSection)
		if err != nil {
			return err
		}
		source, err := a.source(read, args)
		if err != nil {
			return err
		}
		settings, files := transcript.Settings{Model: a.model(), Paths: paths, Config: cfg, Filter: *filter}, 0
		show := func(name string, text []byte) (err error) {
			switch files++; {
			case *asJSON:
				err = a.printJSON(struct {
					File string `json:"file"`
					Text string `json:"text,omitempty"`
				}{name, string(text)})
			case text == nil:
				_, err = fmt.Fprintln(a.Stdout, plain.Line(name))
			default:
				_, err = fmt.Fprintf(a.Stdout, "<!-- %s -->\n%s\n", plain.Line(name), text)
			}
			return err
		}
		if *out == "" {
			err = transcript.Print(cmd.Context(), settings, source, show)
		} else {
			var written []string
			written, err = transcript.Render(cmd.Context(), settings, source, *out, *force)
			for _, path := range written {
				err = errors.Join(err, show(path, nil))
			}
		}
		if err == nil && files == 0 && !filter.IsZero() {
			a.note("no turn passes the filter")
		} else if err == nil && files == 0 {
			a.note("no conversation was found: transcripts need turns that were recorded with `content: full`")
		}
		return err
	}
	return cmd
}
