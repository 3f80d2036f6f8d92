//go:build !unix

package keep

func checkOwner(string) error { return nil }
