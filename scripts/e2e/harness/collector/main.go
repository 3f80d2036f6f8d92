// Command collector runs the OpenTelemetry Collector's OTLP receiver on the address that it is given, and prints each
// batch of logs as the receiver understood it: one line of OTLP JSON. It is a module of its own, to keep the
// Collector out of the product's go.mod.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
)

func main() {
	if err := start(os.Args[1]); err != nil {
		log.Fatal(err)
	}
	select {}
}

func start(address string) error {
	factory := otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig()
	protocols := confmap.NewFromStringMap(map[string]any{"protocols::http::endpoint": address})
	if err := protocols.Unmarshal(config); err != nil {
		return err
	}
	printer, err := consumer.NewLogs(printLogs)
	if err != nil {
		return err
	}
	settings := receiver.Settings{
		ID:                component.NewID(factory.Type()),
		TelemetrySettings: componenttest.NewNopTelemetrySettings(),
	}
	logs, err := factory.CreateLogs(context.Background(), settings, config, printer)
	if err != nil {
		return err
	}
	return logs.Start(context.Background(), componenttest.NewNopHost())
}

func printLogs(_ context.Context, logs plog.Logs) error {
	line, err := new(plog.JSONMarshaler).MarshalLogs(logs)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s\n", line)
	return err
}
