// Package auth turns tokens into identities, and says what each identity may do.
package auth

import (
	"slices"
	"strings"
	"time"

	"tiffin/internal/wire"
)

// A Role is the kind of caller.
type Role string

// The roles.
const (
	Rider      Role = "rider"
	Customer   Role = "customer"
	Restaurant Role = "restaurant"
	Agent      Role = "agent"
	Service    Role = "service"
	// Link is whoever holds the tracking link of the order that their ID names. No token has this role.
	Link Role = "link"
	// Device is whoever holds a device credential of the rider that their ID names. No token has this role either.
	Device Role = "device"
)

// DevicePrefix starts every device credential, and no token or link. Its 1 is the format's version.
const DevicePrefix = "tfd1_"

// IsDevice reports whether what was given as a token is meant as a device credential.
func IsDevice(token string) bool { return strings.HasPrefix(token, DevicePrefix) }

// Roles lists the roles that a token may have.
var Roles = []Role{Rider, Customer, Restaurant, Agent, Service}

// An Identity is who a token names. Ids are unique only within a role: rider "7" is not customer "7".
type Identity struct {
	Role    Role
	ID      string
	Expires time.Time
}

// ActsFor reports whether the caller is the one named, or the operator's backend, which acts for everyone.
func (i Identity) ActsFor(role Role, id string) bool {
	return i.Role == Service || i.Role == role && i.ID == id
}

// Staff are agents, and the operator's backend.
var Staff = []Role{Agent, Service}

// IsStaff reports whether the caller is one of them.
func (i Identity) IsStaff() bool { return slices.Contains(Staff, i.Role) }

// SendsFixes reports whether the caller's own fixes are those of the rider that their ID names.
func (i Identity) SendsFixes() bool { return i.Role == Rider || i.Role == Device }

// Sees reports whether the caller is a party to the order, holds its link, or is staff. A kitchen and a rider become
// parties once it is paid for.
func (i Identity) Sees(o wire.Order) bool {
	return i.Role == Agent || i.ActsFor(Link, o.ID) || i.ActsFor(Customer, o.Customer) ||
		!o.Unpaid() && (i.ActsFor(Rider, o.Rider) || i.ActsFor(Restaurant, o.Restaurant))
}
