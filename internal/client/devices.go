package client

import (
	"context"
	"net/http"
	"net/url"

	"tiffin/internal/auth"
	"tiffin/internal/devices"
)

func devicesOf(rider string) string { return "/v1/riders/" + url.PathEscape(rider) + "/devices" }

// Enroll makes a device credential.
func (c *Client) Enroll(ctx context.Context, rider, name string) (e devices.Enrolment, err error) {
	err = c.call(ctx, auth.Service, backend, http.MethodPost, devicesOf(rider), object{"name": name}, &e)
	return e, err
}

// Devices are a rider's, newest first.
func (c *Client) Devices(ctx context.Context, rider string) ([]devices.Device, error) {
	var all devices.Devices
	err := c.call(ctx, auth.Service, backend, http.MethodGet, devicesOf(rider), nil, &all)
	return all.Devices, err
}

// Revoke revokes one of a rider's devices, or all of them if device is "".
func (c *Client) Revoke(ctx context.Context, rider, device string) error {
	path := devicesOf(rider)
	if device != "" {
		path += "/" + url.PathEscape(device)
	}
	return c.call(ctx, auth.Service, backend, http.MethodDelete, path, nil, nil)
}
