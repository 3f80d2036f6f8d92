package config

// Review is the "review" section.
type Review struct{}

func (*Review) validate(*Config) error { return nil }
