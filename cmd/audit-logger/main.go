// Command audit-logger records what an OpenClaw agent does in a signed log, and reads that log.
package main

import (
	"context"
	"os"

	"audit-logger/internal/cli"
	"audit-logger/internal/manage/companion"
)

func main() {
	app := &cli.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}
	app.Detach = companion.Detach
	os.Exit(app.Run(context.Background(), os.Args[1:]))
}
