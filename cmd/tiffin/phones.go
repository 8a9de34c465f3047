package main

import (
	"context"
	"errors"
	"net"
	"net/url"
	"strconv"

	"tiffin/broker"
	"tiffin/internal/devices"
)

type phoneFlags struct {
	PublicMQTT *url.URL `env:"TIFFIN_PUBLIC_MQTT" group:"Listeners" name:"public-mqtt" placeholder:"URL" help:"Where OwnTracks reaches MQTT, for setup links: tls://HOST:PORT or tcp://HOST:PORT (default: the host of --public-url, at the listener's port)."`
}

// addPhones adds device credentials.
func (n *node) addPhones(ctx context.Context, config *broker.Config) error {
	mqtt, err := n.publicMQTT()
	if err != nil {
		return err
	}
	config.Devices = devices.New(n.stores.db, n.stores.bus == nil)
	config.Devices.Serve(n.routes, devices.Addresses{HTTP: n.links.Base, MQTT: mqtt})
	n.jobs = append(n.jobs, config.Devices.Run)
	return n.stores.db.Migrate(ctx, "devices", devices.Migrations)
}

// publicMQTT is nil if there is no listener, or only one that is less safe, or less public, than the public URL.
func (n *node) publicMQTT() (*url.URL, error) {
	if given := n.config.Phones.PublicMQTT; given != nil && *given != (url.URL{}) {
		if _, err := strconv.ParseUint(given.Port(), 10, 16); err != nil || given.Hostname() == "" || given.Scheme != "tls" && given.Scheme != "tcp" {
			return nil, errors.New("--public-mqtt must look like tls://mqtt.example.com:8883")
		}
		return given, nil
	}
	base, err := url.Parse(n.links.Base)
	if err != nil {
		return nil, err
	}
	scheme, listener := "tls", n.listeners["mqtts"]
	if listener == nil && base.Scheme == "http" {
		scheme, listener = "tcp", n.listeners["mqtt"]
	}
	if listener == nil {
		return nil, nil
	}
	host, port, err := net.SplitHostPort(listener.Addr().String())
	if devices.Local(host) && !devices.Local(base.Hostname()) {
		return nil, err
	}
	return &url.URL{Scheme: scheme, Host: net.JoinHostPort(base.Hostname(), port)}, err
}
