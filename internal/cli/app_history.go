package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"audit-logger/internal/capture/history"
	"audit-logger/internal/host"
	"audit-logger/internal/plain"
)

// readHistory returns the files as they are, unless they are a host's transcripts: then one file of their records.
func (a *App) readHistory(cmd *cobra.Command, files []string) ([]string, error) {
	site, _ := a.site() // files can be read without a state folder
	reader := &history.Reader{Hosts: a.hosts(), Site: site, Model: a.model, Damaged: a.noteDamage, Note: a.note}
	first := slices.IndexFunc(files, reader.Holds)
	if first < 0 {
		return files, nil
	}
	if cmd.GroupID == groupProve {
		a.note("%s: a transcript is not a signed log, so nothing in it can be proved", files[first])
		return nil, ExitFinding
	}
	if follow, _ := cmd.Flags().GetBool("follow"); follow {
		return nil, errors.New("a transcript cannot be followed: leave out --follow, or the files")
	}
	if err := reader.Check(files); err != nil {
		return nil, err
	}
	ctx, stop := untilSignal(cmd.Context()) // so that an interrupted reader takes a host's exports away
	defer stop()
	records, err := reader.Read(ctx, files)
	if err != nil {
		return nil, err
	}
	a.history = records
	a.note("read %s: unsigned, and numbered apart from the log",
		plain.Count(records.Transcripts, "transcript"))
	return []string{records.Path}, nil
}

// offerHistory gives the command that reviews what a host did before it was recorded.
func (a *App) offerHistory(h host.Host, site host.Site) {
	historian, ok := h.(host.Historian)
	if !ok {
		return
	}
	folders := slices.DeleteFunc(historian.HistoryFolders(site), func(folder string) bool {
		entries, _ := os.ReadDir(folder) // it may not be there
		return len(entries) == 0
	})
	if len(folders) > 0 {
		fmt.Fprintf(a.Stdout, "\nTo review what the agent has done until now, from its own transcripts:\n  %s\n",
			site.Command(append([]string{"review"}, folders...)...))
	}
}
