// Command bare is the floor that gateway.mjs compares the recorder with: for each line on stdin it makes one
// signature, appends the line to a file, syncs it and replies. It parses, redacts, chains and locks nothing.
package main

import (
	"bufio"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log"
	"os"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: bare FILE")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(name string) (err error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		if _, err := fmt.Fprintf(file, "%s %x\n", lines.Bytes(), ed25519.Sign(key, lines.Bytes())); err != nil {
			return err
		}
		if err := file.Sync(); err != nil {
			return err
		}
		fmt.Println(`{"ok":true}`)
	}
	return lines.Err()
}
