// Package tiffinpb is the compact form in which phones send fixes. The schema is tiffin.proto.
package tiffinpb

//go:generate protoc --go_out=. --go_opt=paths=source_relative tiffin.proto

// Version is the value of Fixes.Version.
const Version = 1

// The columns' units, as tiffin.proto states them.
const (
	PerDegree         = 1e6 // of Lat and Lon
	PerMetre          = 10  // of Acc
	PerMetrePerSecond = 10  // of Speed
	PerBearingDegree  = 1   // of Bearing
)

// Unknown is the Acc, Speed or Bearing of a fix that has none. Any other value is the measurement plus 1.
const Unknown = 0
