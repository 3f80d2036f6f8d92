package rekey

import (
	"io"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// Print describes the key.
func (key Key) Print(w io.Writer) {
	plain.Linef(w, "%s: %s", keys.Label(key.Fingerprint, key.Name, key.Owner), key.Status)
	if key.Created != "" {
		plain.Linef(w, "  Created  %s", plain.Clip(key.Created, 40))
	}
	plain.Linef(w, "  Public   %s", key.Path)
	plain.Linef(w, "  Private  %s", privateWords(key))
}

func privateWords(key Key) string {
	switch {
	case key.Status == Retired && key.Private:
		return "still here, but no longer needed: delete its .key file"
	case key.Status == Retired:
		return "deleted"
	case !key.Private:
		return "missing"
	case key.Protected:
		return "here, with a passphrase"
	}
	return "here, without a passphrase"
}

// PrintMade introduces a key that has just been made, and says whether the log will start with it.
func PrintMade(w io.Writer, home store.Home, fingerprint, name, owner string) {
	folder := keys.Dir{Path: home.Keys()}
	plain.Linef(w, "Made key %s", keys.Label(fingerprint, name, owner))
	plain.Linef(w, "  Public   %s", folder.PublicPath(fingerprint))
	last, _ := store.Source{Dir: home.Logs()}.Last()
	all, _ := folder.Publics()
	if len(all) == 1 && last == nil {
		plain.Linef(w, "The log will start with this key.")
	} else {
		plain.Linef(w, "It is a spare. To sign with it: audit-logger keys rotate --to %s", fingerprint)
	}
}

// PrintRotated says which key took over from which.
func PrintRotated(w io.Writer, folder keys.Dir, old, next string) {
	plain.Linef(w, "Key %s is retired, and %s is in force.", old, next)
	plain.Linef(w, "  Public   %s", folder.PublicPath(next))
}
