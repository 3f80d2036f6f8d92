package host

import (
	"context"
	"errors"

	"audit-logger/internal/log/record"
)

// Historian is a Host that keeps transcripts, which can be read in place of a log.
type Historian interface {
	Host

	// HistoryFolders returns where transcripts may be kept.
	HistoryFolders(site Site) []string
	// OpenTranscript returns nil unless the row, one of a file's first, shows that the file is one of
	// the host's transcripts. What it returns is then given that row and all later ones, and tells c of them.
	OpenTranscript(site Site, path string, row Object, c *Conversation) func(row Object)
}

// Exporter is a Historian that keeps transcripts in a database too.
type Exporter interface {
	// IsDatabase reports whether a file is one.
	IsDatabase(path string) bool
	// Export has the host write a database's transcripts into an empty folder. Note tells the user of a wait.
	// After an error the folder may hold some of them.
	Export(ctx context.Context, site Site, database, folder string, note func(format string, args ...any)) error
}

// ParseRow decodes a line of a transcript, with the repairs that an event gets.
func ParseRow(line []byte) (Object, error) {
	value, err := record.Unmarshal(new(Event).repair(line))
	row, isObject := value.(map[string]any)
	if err != nil || !isObject {
		// The library's message quotes the input, which may hold a secret.
		return nil, errors.New("the line is not a whole JSON object, so it is left out")
	}
	return row, nil
}
