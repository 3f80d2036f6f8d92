package plain

import (
	"fmt"
	"io"
)

// Linef prints one line that is safe for a terminal, whatever the arguments hold.
func Linef(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, Line(fmt.Sprintf(format, args...)))
}
