package companion

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Detach starts this program again, to outlive its caller. It gets none of
// our streams, because a host that ran a hook waits for those to close.
func Detach(args ...string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.SysProcAttr = filepath.Dir(program), ownSession()
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // a caller that lives on must not collect zombies
	return nil
}
