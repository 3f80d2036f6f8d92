//go:build !unix

package amend

func checkOwner(string) error { return nil }
