package amend

import (
	"io"

	"audit-logger/internal/plain"
)

// Transcripts is what applying a plan did to live transcripts.
type Transcripts struct {
	Files []string `json:"changed,omitempty"`
	// Edited are those in which a passage was no longer as it had been written, so that it may still be there.
	Edited []string `json:"edited,omitempty"`
}

// Print says what was changed, and what needs a look.
func (t Transcripts) Print(w io.Writer) {
	if len(t.Files) > 0 {
		plain.Linef(w, "Took the same out of %s.", plain.Count(len(t.Files), "transcript"))
	}
	for _, path := range t.Edited {
		plain.Linef(w, "%s was edited after it was written, and may still hold the text: look at it", path)
	}
}
