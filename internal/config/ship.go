package config

// Ship is the "ship" section.
type Ship struct {
	Endpoint string `yaml:"endpoint"`
}

func (*Ship) validate(*Config) error { return nil }
